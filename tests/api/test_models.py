"""Whole models through the default pipeline, against jax.grad and against the bare compiler."""

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from flax import linen, nnx

import irlens
import models
import support


def assert_close(got, want):
    want = jax.tree.leaves(want)
    assert len(got) == len(want)
    for array, expected in zip(got, want, strict=True):
        np.testing.assert_allclose(array, expected, rtol=2e-4, atol=2e-5)


@pytest.mark.parametrize(
    "model", support.slow_except([models.mlp], [models.mlp, models.cnn, models.transformer])
)
def test_the_final_stage_is_the_gradient_and_the_bare_result(model):
    loss, args = model()
    trace = irlens.trace(loss, *args, ad="reverse")
    assert trace.findings == []
    assert_close(trace.final.run(*args), jax.jit(jax.grad(loss))(*args))
    (expected,) = support.bare((trace[0].text, None))
    assert support.plain(trace.final.text) == support.plain(expected)
    computing = [op for op in trace.final.ops if op.phase]
    assert sum("models.py" in (op.source or "") for op in computing) >= 0.95 * len(computing) > 0


def test_flax_linen():
    model, x = linen.Sequential([linen.Dense(4), linen.gelu, linen.Dense(1)]), jnp.ones((2, 3))
    params = jax.jit(model.init)(jax.random.key(0), x)

    def loss(params, x):
        return model.apply(params, x).sum()

    trace = irlens.trace(loss, params, x, ad="reverse")
    assert_close(trace.final.run(params, x), jax.jit(jax.grad(loss))(params, x))
    assert {op.source for op in trace[0].ops if op.name == "stablehlo.dot_general"} == {
        support.line_of(loss, "model.apply")
    }


def test_flax_nnx():
    model, x = nnx.Linear(3, 2, rngs=nnx.Rngs(0)), jnp.ones((2, 3))

    def loss(model, x):
        return (model(x) ** 2).sum()

    trace = irlens.trace(loss, model, x, ad="reverse")
    assert_close(trace.final.run(model, x), jax.grad(loss)(model, x))


def test_equinox_with_functions_and_flags_among_its_leaves():
    layers = [eqx.nn.MLP(3, 2, 4, 1, key=jax.random.key(0)), eqx.nn.Dropout(0.5, inference=True)]
    model, x = eqx.nn.Sequential(layers), jnp.arange(3.0)

    def loss(model, x):
        return (model(x) ** 2).sum()

    trace = irlens.trace(loss, model, x, ad="reverse")
    assert_close(trace.final.run(model, x), eqx.filter_grad(loss)(model, x))
