"""Modules with no function behind them. The expected values are derived by hand, or JAX's."""

import jax
import jax.numpy as jnp
import jax.scipy.linalg as jsl
import numpy as np
import pytest

import irlens
from broken_programs import PROGRAMS
from support import EXAMPLES, TAN, T, autodiff, bare, function, slow_except

X = np.array([0.3, -0.5, 0.8, 0.1], np.float32)
ONES = np.ones(4, np.float32)


def gradient_of(*lines):
    return function(*lines, name="f", arguments="x") + function(autodiff("%g", "f"))


def test_a_repaired_module_compiles_without_irlens_and_is_right():
    repair = irlens.load(gradient_of("%t = stablehlo.tan %x")).repair()
    [change] = repair.changes
    assert (change.what, change.source) == ("Give Enzyme JAX's rule for stablehlo.tan", "<text>:2")
    assert repair.remaining == repair.unchecked == []
    [compiled] = bare((repair.trace[0].text, repair.trace.pipeline))
    runnable = irlens.load(compiled.replace("private @main", "@main"), pipeline="none")
    np.testing.assert_allclose(runnable.final.run(X, ONES)[0], 1 / np.cos(X) ** 2, rtol=1e-5)
    with pytest.raises(irlens.InputError, match="traced in this process"):
        _ = repair.function


def test_a_function_that_also_runs_outside_ad_is_grafted_only_inside():
    inner = function("%t = stablehlo.tan %x", name="inner", arguments="x")
    call = f"func.call @inner(%x) : ({T}) -> {T}"
    outer = function(f"%t = {call}", f"%s = chlo.atanh %t : {T} -> {T}", name="f", arguments="x")
    value = f"%v = func.call @f(%x) : ({T}) -> {T}"
    main = function(value, autodiff("%g", "f"), "%r = stablehlo.add %v, %g")
    repair = irlens.load(inner + outer + main).repair()
    assert [change.what.split()[-1] for change in repair.changes] == ["stablehlo.tan", "chlo.atanh"]
    assert repair.remaining == repair.unchecked == []
    x = X / 2
    expected = np.arctanh(np.tan(x)) + 1 / np.cos(2 * x)
    np.testing.assert_allclose(repair.trace.final.run(x, ONES)[0], expected, rtol=1e-5)


@pytest.mark.slow
def test_a_rule_is_grafted_inside_a_loop_that_was_bounded_first():
    def shrink(x):
        def step(v):
            return jnp.arctanh(jnp.tanh(v) / 2)

        return jax.lax.while_loop(lambda v: v.max() > 0.2, step, x).sum()

    text = irlens.trace(shrink, X, ad="reverse", pipeline="none")[0].text
    repair = irlens.load(text).repair(max_steps=6)
    assert [change.what.split()[0] for change in repair.changes] == ["Bound", "Give"]
    assert repair.remaining == []
    np.testing.assert_allclose(repair.trace.final.run(X)[0], jax.jacfwd(shrink)(X), rtol=1e-4)


def test_a_graft_is_held_to_the_true_derivative():
    text = irlens.load(TAN).repair().trace[0].text
    assert irlens.load(text).verify() == []
    wrong = text.replace("dense<1.000000e+00>", "dense<2.000000e+00>")
    assert wrong != text and [f.kind for f in irlens.load(wrong).verify()] == ["wrong-gradient"]


@pytest.mark.parametrize(
    ("file", "what"),
    [
        ("wrong-value-pad.mlir", "Leave out the pattern pad_pad"),
        ("unraised-constant.mlir", "Append arith-raise"),
    ],
)
def test_a_fault_of_the_pipeline_changes_only_the_pipeline(file, what):
    trace = irlens.load(EXAMPLES / file)
    repair = trace.repair()
    assert [change.what for change in repair.changes] == [what] and repair.remaining == []
    assert repair.trace[0].text == trace[0].text and repair.trace.pipeline != trace.pipeline


def test_strong_zero_removes_the_nan_of_an_untaken_branch():
    def loss(x):
        return jnp.where(x > 20, x, jnp.log1p(jnp.exp(x))).sum()

    x = np.array([120, 0], np.float32)
    repair = irlens.trace(loss, x, ad="reverse").repair()
    assert [change.what[:15] for change in repair.changes] == ["Set strong_zero"]
    np.testing.assert_allclose(repair.function(x), [1, 0.5], rtol=1e-6)


def test_nested_ad_gets_its_postpasses():
    inner = function("%s = stablehlo.sine %x", name="f", arguments="x")
    one = f"%one = stablehlo.constant dense<1.0> : {T}"
    middle = function(one, autodiff("%g", "f", seed="%one"), name="g", arguments="x")
    pipeline = "enzyme,canonicalize,remove-unnecessary-enzyme-ops,arith-raise{stablehlo=true}"
    repair = irlens.load(inner + middle + function(autodiff("%h", "g")), pipeline).repair()
    assert len(repair.changes) == 1 and "postpasses" in repair.changes[0].what
    np.testing.assert_allclose(repair.trace.final.run(X, ONES)[0], -np.sin(X), rtol=1e-5)


PASTED = ["cumprod", "sort_rows", "segment_max", "cho_solve", "rnn"]


@pytest.mark.parametrize("name", slow_except([], PASTED))
def test_a_module_that_jax_printed(name):
    _, loss, inputs = PROGRAMS[name]
    random = np.random.default_rng(0)
    text = irlens.trace(loss, inputs(random), ad="reverse", pipeline="none")[0].text
    repair = irlens.load(text).repair()
    assert repair.changes and repair.remaining == []
    x = inputs(random)
    ours, theirs = repair.trace.final.run(x)[0], jax.grad(loss)(x)
    if name == "cho_solve":  # the module reads one triangle, and JAX's rule assumes symmetry
        ours, theirs = ours + ours.T, theirs + theirs.T
    np.testing.assert_allclose(ours, theirs, atol=1e-4)


@pytest.mark.slow
def test_stablehlos_own_linear_algebra():
    m = "tensor<4x4xf32>"
    options = "left_side = true, lower = true, unit_diagonal = false, transpose_a = #stablehlo<transpose NO_TRANSPOSE>"
    text = gradient_of(
        f"%a = stablehlo.dot_general %x, %x, contracting_dims = [1] x [1] : ({m}, {m}) -> {m}",
        "%l = stablehlo.cholesky %a, lower = true",
        f'%s = "stablehlo.triangular_solve"(%l, %x) <{{{options}}}> : ({m}, {m}) -> {m}',
    ).replace(T, m)
    repair = irlens.load(text).repair()
    assert repair.changes and repair.remaining == repair.unchecked == []

    def whiten(x):
        return jsl.solve_triangular(jnp.linalg.cholesky(x @ x.T), x, lower=True)

    random = np.random.default_rng(0)
    x, seed = PROGRAMS["inv"][2](random), random.normal(size=(4, 4)).astype(np.float32)
    expected = jax.vjp(whiten, x)[1](seed)[0]
    np.testing.assert_allclose(repair.trace.final.run(x, seed)[0], expected, atol=1e-4)
