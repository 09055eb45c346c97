"""A NaN or an infinity in a result is followed back to the op that causes it."""

import inspect

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from enzyme_ad.jax import enzyme_jax_ir

import irlens

A = jnp.array

RAMP = """\
// RUN: enzymexlamlir-opt %s --enzyme --canonicalize --remove-unnecessary-enzyme-ops --arith-raise
// ARGUMENT: dense<[2.0, 0.0]> : tensor<2xf32>
// ARGUMENT: dense<1.0> : tensor<2xf32>
func.func private @f(%x: tensor<2xf32>) -> tensor<2xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<2xf32>
  %log = stablehlo.log %x : tensor<2xf32>
  %ok = stablehlo.compare GT, %x, %zero : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xi1>
  %y = stablehlo.select %ok, %log, %zero : tensor<2xi1>, tensor<2xf32>
  return %y : tensor<2xf32>
}
func.func @main(%x: tensor<2xf32>, %seed: tensor<2xf32>) -> tensor<2xf32> {
  %g = enzyme.autodiff @f(%x, %seed) <{activity = [#enzyme.activity<enzyme_active>], ret_activity = [#enzyme.activity<enzyme_activenoneed>]}> : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return %g : tensor<2xf32>
}
"""


def non_finite(trace, *args):
    return [finding for finding in trace.verify(*args) if finding.kind == "non-finite"]


def line_of(function, text):
    lines, first = inspect.getsourcelines(function)
    return first + next(n for n, line in enumerate(lines) if text in line)


def softplus(w, x):
    z = w * jnp.where(x != 0, 1 / x, 0.0)
    soft = jnp.log1p(jnp.exp(z))
    return jnp.where(z > 50, z, soft).sum()


def test_an_overflow_in_an_untaken_branch_past_a_masked_infinity(tmp_path):
    x = A([0.0, 1.0, 2.0])
    trace = irlens.trace(softplus, A([1.0, 100.0, 2.0]), x, ad="reverse")
    (found,) = trace.verify()
    assert (found.kind, found.severity, found.op) == (
        "non-finite",
        "error",
        "stablehlo.exponential",
    )
    assert found.source.endswith(f":{line_of(softplus, 'jnp.exp')}")
    branch = f"the where on line {line_of(softplus, 'return')} does not take"
    for words in ("w[1] NaN", "0 * inf", branch, "exp(100)", "JAX gives NaN too"):
        assert words in found.in_full
    strong_zero, guard = found.remedies
    assert strong_zero.endswith("`strong_zero = true`. Tested: then it is 1.")
    assert guard.endswith("where(x >= 88, 0, x). Tested: then it is 1.")
    assert trace.after_ad.values().first_non_finite.name == "stablehlo.exponential"

    assert "No pass is guilty" in str(trace.bisect(found))
    with pytest.raises(irlens.InputError, match="nothing to reduce"):
        trace.reduce(found)
    assert trace.report(tmp_path / "report").reproduced is None
    assert "This exp overflows" in (tmp_path / "report" / "issue.md").read_text()
    assert not non_finite(trace, A([1.0, 3.0, 2.0]), x)


def test_a_module_needs_arguments_of_its_own():
    (found,) = irlens.load(RAMP).verify()
    assert (found.op, found.source[-2:]) == ("stablehlo.log", ":6")
    assert "the select on line 8 does not take" in found.in_full
    assert not non_finite(irlens.load(RAMP.replace("// ARGUMENT", "// was")))


def test_generated_arguments_among_the_given_are_no_alarm():
    shape = jax.ShapeDtypeStruct((9,), jnp.float32)
    trace = irlens.trace(lambda a, b: a * jnp.log(b), jnp.ones(9), shape)
    assert not non_finite(trace)
    assert non_finite(trace, jnp.ones(9), -jnp.ones(9))


def test_the_first_failure_in_time_is_the_cause():
    def f(x):
        def step(total, a):
            return total + jnp.log(4 - a) + jnp.sqrt(0.5 - a), None

        return jax.lax.scan(step, 0.0, x)[0]

    trace = irlens.trace(f, jnp.arange(8.0), pipeline="none")
    assert trace.final.values().first_non_finite.name == "stablehlo.sqrt"
    (found,) = non_finite(trace)
    assert found.severity == "warning" and "sqrt(-0.5) = NaN, in iteration 1" in found.in_full
    masked = irlens.trace(lambda x: jnp.where(x[0] < 1, 0, f(x)), jnp.arange(8.0), pipeline="none")
    assert masked.final.values().first_non_finite.name == "stablehlo.sqrt"


def test_a_mask_is_no_alarm_but_does_not_hide_one():
    def f(x):
        return jnp.where(x < 0, -jnp.inf, 1 / x)

    trace = irlens.trace(f, -jnp.ones(40))
    assert not non_finite(trace)
    (found,) = non_finite(trace, -jnp.ones(40).at[39].set(0))
    assert found.op == "stablehlo.divide" and "[39]" in found.in_full


def test_an_argument_is_named():
    data = A([[1.0, 2.0], [jnp.nan, 1.0]])
    weights = {"w": jnp.ones((2, 2))}
    trace = irlens.trace(lambda p, x: jnp.tanh(x @ p["w"]).sum(), weights, data, ad="reverse")
    (found,) = non_finite(trace)
    assert "the argument x[1, 0], which is NaN" in found.in_full


def test_a_nan_that_only_jax_gives():
    def f(x):
        squares = (x * x).sum() / 2
        return jnp.sqrt(squares) / 3

    (found,) = non_finite(irlens.trace(f, jnp.zeros(3), ad="reverse"))
    assert (found.severity, found.op) == ("warning", "stablehlo.sqrt")
    assert found.message.endswith("NaN in JAX alone.")
    assert found.source.endswith(f":{line_of(f, 'sqrt')}")


MOVES = {
    "transpose": lambda y: y.T.reshape(2, 6)[::-1, 1::2],
    "pad": lambda y: jax.lax.pad(jnp.concatenate([y, y[:1]]), 0.0, [(1, 0, 1), (-1, 2, 0)]),
    "gather": lambda y: y[A([2, 0]), 1:],
    "dot": lambda y: jnp.einsum("ij,ik->ki", y, jnp.ones((3, 2)))[:, 2],
    "reduce": lambda y: y.sum(0)[1:],
    "loops": lambda y: jax.lax.map(lambda row: jax.lax.map(lambda v: v + 1, row), y)[2],
    "branch": lambda y: jax.lax.map(lambda r: jax.lax.cond(r[0] > 0, lambda: r * 2, lambda: r), y)[
        2
    ],
}


@pytest.mark.parametrize("move", MOVES.values(), ids=MOVES)
def test_the_element_that_is_named_is_one_that_reaches_the_result(move):
    """Each element is negative in its own way, so the operand in the message tells which it was."""
    x = -np.arange(1, 13, dtype=np.float32).reshape(3, 4)
    first = tuple(np.argwhere(np.isnan(move(jnp.log(x))))[0])
    alone = (jnp.zeros(12).at[n].set(jnp.nan).reshape(3, 4) for n in range(12))
    reaching = [n + 1 for n, y in enumerate(alone) if np.isnan(move(y)[first])]
    (found,) = non_finite(irlens.trace(lambda x: move(jnp.log(x)), x, pipeline="none"))
    assert any(f"log(-{n})" in found.in_full for n in reaching), found.message


def entropy(x):
    return jax.lax.scan(lambda total, p: (total + p * jnp.log(p), None), 0.0, x)[0]


def attention(x):
    return jax.nn.softmax(jnp.where(x > 0, x, -jnp.inf))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("f", "x", "ad", "severity", "op", "words"),
    [
        (entropy, [1.0, 2, 0, 3, 4, 5, 6], "reverse", "error", "log", "in iteration 2"),
        (entropy, [1.0, 0, 2], "reverse", "error", "log", "in iteration 1"),
        (entropy, [1.0] * 1100 + [0], None, "warning", "log", "could not be followed back"),
        (lambda x: (x**0.5).sum(), [1.0, -1], "reverse", "error", "power", "-1 ** 0.5"),
        (lambda x: jnp.arccos(x).sum(), [0.5, 1], "reverse", "error", "acos", "at acos(1)"),
        (lambda x: jnp.std(x), [1.0, 1], "reverse", "warning", "sqrt", "derivative: at sqrt(0)"),
        (jnp.log, [1.0, 0], "forward", "error", "log", "log(0)"),
        (attention, [[1.0, -1], [-1, -1]], None, "warning", "subtract", "-inf - -inf"),
        (lambda x: jnp.take(x, A([0, 5])), [1.0, 2], None, "warning", "select", "NaN"),
        (jnp.linalg.cholesky, [[-1.0, 0], [0, 1]], None, "warning", "select", "NaN"),
    ],
)
def test_other_causes(f, x, ad, severity, op, words):
    (found,) = non_finite(irlens.trace(f, A(x), ad=ad))
    assert (found.severity, found.op.partition(".")[2]) == (severity, op)
    assert words in found.in_full


@pytest.mark.slow
def test_through_enzyme_jax_ir():
    f = enzyme_jax_ir()(softplus)
    (found,) = non_finite(irlens.trace(f, A([1.0, 100.0]), A([1.0, 1.0]), ad="reverse"))
    assert (found.severity, found.op) == ("error", "stablehlo.exponential")
    assert "`strongZero=true`. Tested: then it is 1." in found.in_full


@pytest.mark.slow
def test_a_nan_that_jax_has_too_does_not_refuse_a_workaround():
    def f(x, y):
        return jnp.where(x > 0, jnp.sqrt(jnp.where(x <= 0, 1, x)), 0).sum() + jnp.arccos(y)

    trace = irlens.trace(f, A([1.0, -1]), A(1.0), ad="reverse", argnums=(0, 1))
    wrong, infinite = trace.verify()
    assert (wrong.kind, infinite.op) == ("wrong-gradient", "chlo.acos")
    assert trace.bisect(wrong).fixes


def root(d):
    return jnp.where(d > 0, jnp.sqrt(d), 0.0)


def in_a_loop(x, root=root):
    return jax.lax.fori_loop(0, 6, lambda i, total: total + root(x - i), 0 * x).sum()


def called_often(x, root=root):
    return sum(root(x - i) for i in range(6)).sum()


@pytest.mark.slow
@pytest.mark.parametrize("f", [in_a_loop, called_often])
def test_a_right_guard_that_a_pattern_removes_is_called_right(f):
    x = np.array([20.0, 3.0])
    with jax.enable_x64():
        trace = irlens.trace(f, x, ad="reverse")
    slope = sum(0.5 / np.sqrt(d) for d in (3, 2, 1))
    (found,) = non_finite(trace)
    assert "sqrt(-1) = NaN" in found.in_full or f is called_often
    _, alone, kept = found.remedies
    assert f"Right, but the pipeline undoes it: it is {slope:.6g} without optimisation" in alone
    assert kept.endswith(f"select_known_predicate_operand. Tested: then it is {slope:.6g}.")

    def guarded(d):
        return jnp.where(d > 0, jnp.sqrt(jnp.where(d <= 0, 1, d)), 0.0)

    with jax.enable_x64():
        as_advised = irlens.trace(lambda x: f(x, guarded), x, ad="reverse")
    assert np.isnan(as_advised.final.run()[0][1])
    gradient = as_advised.without("select_known_predicate_operand").final.run()[0]
    assert gradient[1] == pytest.approx(slope)


@pytest.mark.slow
def test_a_guard_that_leaves_a_second_cause_names_it():
    def f(x):
        first = jnp.sqrt(x)
        second = (x - 1) ** 0.5
        return jnp.where(x > 1, first + second, 0.0).sum()

    (found,) = non_finite(irlens.trace(f, A([2.0, -1.0]), ad="reverse"))
    assert found.op == "stablehlo.power"
    other = f"stablehlo.sqrt (test_non_finite.py:{line_of(f, 'sqrt')})"
    assert found.remedies[-1].endswith(f"Not enough: then {other} makes it NaN.")
