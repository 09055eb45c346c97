"""Code that already uses enzyme_jax_ir."""

import jax
import jax.numpy as jnp
import pytest
from enzyme_ad.jax import JaXPipeline, enzyme_jax_ir, primitives
from numpy.testing import assert_allclose

import irlens
import models
import support

X = jnp.array([0.5, -1.0, 2.0])


def test_its_own_pipeline_is_shown():
    f = enzyme_jax_ir(pipeline_options=JaXPipeline("cse"))(lambda x: jnp.sin(x) + jnp.sin(x))
    trace = irlens.trace(f, X)
    assert [s.name for s in trace][1:] == [
        "cse",
        "tensor-empty-raise",
        "drop-unsupported-attributes",
    ]
    assert trace.diff(0, "cse").removed == 1


def test_a_gradient_goes_through_enzyme_wrap():
    f = enzyme_jax_ir()(lambda x: jnp.sum(jnp.sin(x) * x))
    for trace in (irlens.trace(jax.grad(f), X), irlens.trace(f, X, ad="reverse")):
        assert trace.after_ad.name == "enzyme-wrap"
        assert {"forward", "reverse"} <= {op.phase for op in trace.after_ad.ops}
        assert_allclose(trace.final.run(X), [jnp.cos(X) * X + jnp.sin(X)], rtol=1e-5)


def test_a_missing_derivative_has_its_python_line():
    def loss(x):
        slope = jnp.tan(x)
        return slope.sum()

    (found,) = irlens.trace(jax.grad(enzyme_jax_ir()(loss)), X).findings
    assert (found.kind, found.source) == ("missing-derivative", support.line_of(loss, "jnp.tan"))


def test_an_abort_does_not_reach_this_process_and_enzyme_jax_is_left_as_it_was():
    before = primitives.enzyme_call, primitives.lower
    loss, args = models.rnn()
    assert irlens.trace(jax.grad(enzyme_jax_ir()(loss)), *args).findings[0].kind == "crash"
    assert (primitives.enzyme_call, primitives.lower) == before


def smooth(x):
    return (jnp.tanh(x) ** 2).sum()


def along(f):
    return lambda x: jax.jvp(f, (x,), (x,))[1]


@pytest.mark.filterwarnings("error")
def test_a_gradient_runs_with_a_seed_of_one():
    final = irlens.trace(jax.grad(enzyme_jax_ir()(smooth)), X).final
    assert_allclose(final.run(), [jax.grad(smooth)(X)], rtol=1e-5)


def test_an_argument_that_is_made_up_is_a_warning():
    pulled = jax.grad(lambda x: enzyme_jax_ir()(jnp.sin)(x).sum())
    for trace in (irlens.trace(pulled, X), irlens.trace(jnp.sin, X, ad="forward")):
        with pytest.warns(UserWarning, match="made up for argument 1"):
            trace.final.run()


@pytest.mark.parametrize(
    ("transform", "kind", "words"),
    [
        (jax.vmap, "unbatchable-op", "vmap"),
        (lambda f: jax.grad(lambda x: jax.grad(f)(x).sum()), "missing-derivative", "second"),
        (lambda f: along(along(f)), "missing-derivative", "second"),
    ],
)
def test_a_refusal_is_a_finding(transform, kind, words):
    trace = irlens.trace(transform(enzyme_jax_ir()(smooth)), X)
    for (found,) in (trace.findings, trace.verify()):
        assert (found.kind, found.severity) == (kind, "error")
        assert words in found.in_full
        assert found.source.startswith(__file__)


def test_the_users_own_error_is_no_refusal():
    with pytest.raises(KeyError, match="missing"):
        irlens.trace(enzyme_jax_ir()(lambda x: {"x": x}["missing"]), X)


def training_step(loss):
    optax = pytest.importorskip("optax")
    optimiser, params = optax.adam(0.1), {"w": X, "b": jnp.float32(0.3)}

    def step(params, state, batch):
        value, gradient = jax.value_and_grad(enzyme_jax_ir()(loss))(params, batch)
        updates, state = optimiser.update(gradient, state)
        return optax.apply_updates(params, updates), state, value

    return step, (params, optimiser.init(params), jnp.linspace(-1, 2, 12).reshape(4, 3))


@pytest.mark.slow
def test_a_sound_training_step_verifies_and_still_runs_through_enzyme():
    step, args = training_step(lambda p, batch: smooth(batch @ p["w"] + p["b"]))
    trace = irlens.trace(step, *args)
    for verified in (trace.verify(), trace.verify(*args)):
        assert verified == []
        assert any("whole call" in what for what in verified.covered)
    assert irlens.trace(step, *args).after_ad.name == "enzyme-wrap"


@pytest.mark.slow
def test_a_rule_that_is_dropped_in_a_training_step():
    def loss(p, batch):
        values = batch @ p["w"] + p["b"]
        return ((values[:-1] - 0.9 * jax.lax.stop_gradient(values[1:])) ** 2).mean()

    step, args = training_step(loss)
    (found,) = irlens.trace(step, *args).verify()
    assert (found.kind, found.source) == ("dropped-rule", support.line_of(loss, "stop_gradient"))


@pytest.mark.slow
def test_a_rule_outside_the_wrapped_function_is_kept():
    f = enzyme_jax_ir()(smooth)
    assert irlens.trace(jax.grad(lambda x: f(x * jax.lax.stop_gradient(x))), X).verify() == []


@pytest.mark.slow
def test_a_fault_in_a_module_that_is_not_shown():
    def magnitude(x, y):
        return jnp.abs(x * y)

    def both(x):
        return enzyme_jax_ir()(magnitude)(x, -x), jax.grad(enzyme_jax_ir()(smooth))(x)

    (found,) = irlens.trace(both, X).verify()
    assert (found.kind, found.op) == ("wrong-value", "stablehlo.abs")
    assert found.source == support.line_of(magnitude, "jnp.abs")
