"""XLA, StableHLO's interpreter, and XLA without its optimising passes."""

import math

import numpy as np
import pytest

import irlens
import support
from irlens.checks.run.references import interpreter
from irlens.execute.runnable import Runnable
from irlens.ir import dense

# Both starts are clamped, each to its own operand. Adding them up first clamps only once.
WINDOWS = """\
func.func @main(%x: tensor<9xf32>, %i: tensor<i32>, %j: tensor<i32>) -> tensor<3xf32> {
  %outer = stablehlo.dynamic_slice %x, %i, sizes = [6] : (tensor<9xf32>, tensor<i32>) -> tensor<6xf32>
  %inner = stablehlo.dynamic_slice %outer, %j, sizes = [3] : (tensor<6xf32>, tensor<i32>) -> tensor<3xf32>
  return %inner : tensor<3xf32>
}
"""
X = np.arange(9, dtype=np.float32)
ARGUMENTS = X, 5, 1
RIGHT = X[3:][1:4]
FOLD = support.patterns("add_simplify<16>", "dynamic_slice_dynamic_slice")


def test_a_mistake_that_a_pattern_and_xla_both_make():
    trace = irlens.load(WINDOWS, FOLD)
    assert trace[0].run(*ARGUMENTS)[0][0] == trace.final.run(*ARGUMENTS)[0][0] == 6 != RIGHT[0]
    (found,) = trace.verify(*ARGUMENTS)
    assert (found.kind, found.severity, found.pass_name) == ("wrong-value", "error", "patterns")
    assert (found.op, found.source) == ("stablehlo.dynamic_slice", "<text>:3")
    assert f"is 6 but should be {RIGHT[0]:g}" in found.in_full
    assert "XLA's pass algsimp makes the same mistake" in found.in_full
    assert trace.bisect().pattern == "dynamic_slice_dynamic_slice"


def test_a_mistake_of_xla_alone():
    trace = irlens.load(WINDOWS, "cse")
    (found,) = trace.verify(*ARGUMENTS)
    assert (found.severity, found.pass_name, found.source) == ("error", "xla", "<text>:3")
    assert "algsimp" in found.message and f"the interpreter gives {RIGHT[0]:g}" in found.in_full
    assert trace.bisect().pass_name == "xla"


def test_a_pass_that_spares_xla_its_mistake_is_not_blamed():
    """Enzyme folds the sum first, and then slices at a start that it has clamped."""
    start = """\
  %v = stablehlo.constant dense<[1, 2]> : tensor<2xi32>
  %c = stablehlo.constant dense<2> : tensor<i32>
  %i = stablehlo.reduce(%v init: %c) applies stablehlo.add across dimensions = [0] : (tensor<2xi32>, tensor<i32>) -> tensor<i32>
  %outer"""
    text = WINDOWS.replace(" %i: tensor<i32>,", "").replace("  %outer", start, 1)
    trace = irlens.load(text).without("dynamic_slice_dynamic_slice")
    assert trace[0].run(X, 1)[0][0] == 6
    np.testing.assert_array_equal(trace.final.run(X, 1)[0], RIGHT)
    verified = trace.verify(X, 1)
    assert verified == [] and "algsimp is wrong on stage 0 only" in repr(verified)


def test_a_right_derivative_of_what_xla_miscomputes():
    text = WINDOWS.replace("@main", "private @windows") + (
        "func.func @main(%x: tensor<9xf32>, %i: tensor<i32>, %j: tensor<i32>, %s: tensor<3xf32>)"
        ' -> tensor<9xf32> {\n  %d = "enzyme.autodiff"(%x, %i, %j, %s) <{fn = @windows, activity ='
        " [#enzyme.activity<enzyme_active>, #enzyme.activity<enzyme_const>,"
        " #enzyme.activity<enzyme_const>], ret_activity = [#enzyme.activity<enzyme_activenoneed>]}>"
        " : (tensor<9xf32>, tensor<i32>, tensor<i32>, tensor<3xf32>) -> tensor<9xf32>\n"
        "  return %d : tensor<9xf32>\n}\n"
    )
    ad = "enzyme,canonicalize,remove-unnecessary-enzyme-ops,arith-raise{stablehlo=true}"
    trace, given = irlens.load(text, ad), (*ARGUMENTS, np.ones(3, np.float32))
    np.testing.assert_array_equal(trace.final.run(*given)[0], np.isin(X, RIGHT))
    assert trace.verify(inputs=[given]) == []


def test_the_interpreter_is_overruled():
    """StableHLO leaves open what becomes of a scattered window that is partly outside."""
    from jax import lax

    def add_three(x, at):
        return lax.scatter_add(x, at, x[:3], lax.ScatterDimensionNumbers((0,), (), (0,)))

    given = X, np.array([7], np.int32)
    trace = irlens.trace(add_three, *given, pipeline="cse")
    np.testing.assert_array_equal(trace.final.run()[0], X)  # JAX documents that it is dropped
    assert trace.final.run(backend="interpreter")[0][8] != X[8]
    verified = trace.verify()
    assert verified.verdict == "holds"
    assert any("overrules StableHLO's interpreter on the given" in w for w in verified.covered)


def test_with_three_answers_nothing_holds(monkeypatch):
    monkeypatch.setattr(Runnable, "interpret", lambda *_: [-RIGHT])
    verified = irlens.load(WINDOWS, "cse").verify(inputs=[ARGUMENTS])
    assert verified.verdict == "unknown"
    assert any("agrees with neither" in found.in_full for found in verified)


def test_the_interpreters_scatter_leaves_its_operand_alone():
    import jax.numpy as jnp

    trace = irlens.trace(lambda x: x.at[jnp.array([4, 1])].add(10) + x, X, pipeline="cse")
    expected = 2 * X + 10 * np.isin(X, [4, 1])
    np.testing.assert_array_equal(trace[0].run(X, backend="interpreter")[0], expected)


@pytest.mark.parametrize(("size", "steps"), [(8, 2), (200, 1), (8, 100_000)])
def test_work_is_estimated_before_it_is_done(size, steps):
    import jax

    def power(x):
        return jax.lax.fori_loop(0, steps, lambda _, v: v @ x, x)

    trace = irlens.trace(power, np.eye(size, dtype=np.float32), pipeline="cse")
    products = steps * size**3
    assert products <= interpreter.work(trace[0].record) <= 10 * products < math.inf
    covered = " ".join(trace.verify(inputs=[(np.eye(size, dtype=np.float32),)]).covered)
    is_small = products < interpreter.MOST_WORK
    assert ("stage 0 against StableHLO's interpreter" in covered) == is_small
    assert ("too large" in covered) != is_small


def test_the_command_names_the_pattern():
    header = "".join(
        f"// ARGUMENT: {dense.readable(np.asarray(a))}\n" for a in (X, *np.int32([5, 1]))
    )
    done = support.command("check", "-", "--verify", "--pipeline", FOLD, stdin=header + WINDOWS)
    assert done.returncode == 1 and "Pattern dynamic_slice_dynamic_slice" in done.stdout


def test_a_branch_on_the_last_digit_is_no_error():
    import jax.numpy as jnp

    x = np.random.default_rng(0).uniform(1, 2, 200).astype(np.float32)
    trace = irlens.trace(lambda x: jnp.where(x / 7 * 7 == x, 0, x), x, pipeline="cse")
    assert (trace.final.run()[0] != np.where(x / 7 * 7 == x, 0, x)).any()
    assert trace.verify().verdict == "holds"
