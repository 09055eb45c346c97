"""Small models of real libraries verify with no false alarm."""

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
import optax
import pytest
from flax import linen, nnx
from numpyro.infer.util import potential_energy

import irlens

pytestmark = pytest.mark.slow

KEY = jax.random.key(0)
X = np.random.default_rng(0).normal(size=(4, 6)).astype(np.float32)
LABELS = np.array([0, 2, 1, 2])


def flax_attention():
    class Block(linen.Module):
        @linen.compact
        def __call__(self, x):
            x = x + linen.SelfAttention(2)(linen.LayerNorm()(x))
            return linen.Dense(3)(linen.gelu(x))

    def loss(params, x):
        logits = Block().apply(params, x)
        return optax.softmax_cross_entropy_with_integer_labels(logits, LABELS).mean()

    return loss, jax.jit(Block().init)(KEY, X), X


def flax_nnx():
    rngs = nnx.Rngs(0)
    model = nnx.Sequential(nnx.Linear(6, 5, rngs=rngs), nnx.relu, nnx.Linear(5, 1, rngs=rngs))
    return lambda model, x: optax.huber_loss(model(x)).sum(), model, X


def equinox_mlp():
    model = eqx.nn.MLP(6, 2, 5, 2, activation=jax.nn.softplus, key=KEY)
    return lambda model, x: (jax.vmap(model)(x) ** 2).mean(), model, X


def numpyro_regression():
    def model(x):
        w = numpyro.sample("w", dist.Normal(0, 1).expand([6]))
        scale = numpyro.sample("scale", dist.HalfCauchy(1))
        numpyro.sample("y", dist.StudentT(4, x @ w, scale), obs=X[:, 0])
        numpyro.sample("hit", dist.Bernoulli(logits=x @ w), obs=LABELS % 2)

    def energy(params, x):
        return potential_energy(model, (x,), {}, params)

    return energy, {"w": X[0] / 3, "scale": np.float32(0.2)}, X


@pytest.mark.parametrize("make", [flax_attention, flax_nnx, equinox_mlp, numpyro_regression])
def test_no_false_alarm(make):
    loss, params, x = make()
    trace = irlens.trace(loss, params, x, ad="reverse")
    gradient = eqx.filter_jit(eqx.filter_grad(loss))
    expected = jax.tree.leaves(gradient(jax.tree.map(_as_array, params), x))
    for got, want in zip(trace.final.run(), expected, strict=True):
        np.testing.assert_allclose(got, want, rtol=1e-3, atol=1e-5)
    assert [f for f in [*trace.findings, *trace.verify()] if f.severity != "note"] == []


def _as_array(leaf):
    return jnp.asarray(leaf) if isinstance(leaf, np.ndarray | np.generic) else leaf
