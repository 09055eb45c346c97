"""has_aux, Flax nnx and Equinox models, and Hessian-vector products, against JAX's own."""

from functools import cache

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from flax import nnx

import irlens
from irlens.inputs.jax import flattening

X = jnp.arange(12.0).reshape(4, 3) / 7
PARAMS = {"w": jnp.array([0.3, -0.2, 0.5]), "b": jnp.array(0.1)}
TANGENT = {"w": jnp.array([1.0, 2.0, -1.0]), "b": jnp.array(0.5)}


def assert_close(got, want):
    got, want = jax.tree.leaves(got), jax.tree.leaves(want)
    assert [(a.shape, a.dtype) for a in got] == [(a.shape, a.dtype) for a in want]
    for array, expected in zip(got, want, strict=True):
        np.testing.assert_allclose(array, expected, rtol=2e-4, atol=2e-5)


def assert_gives(trace, args, want, added=()):
    """As flat results, and put back into the pytree that JAX returns."""
    results = trace.final.run(*args, *added)
    assert_close(results, want)
    rebuilt = flattening.results(trace.state.run.program.traced.call, results)
    assert jax.tree.structure(rebuilt) == jax.tree.structure(want)
    assert_close(rebuilt, want)


def with_metrics(params, x):
    y = jnp.tanh(x @ params["w"] + params["b"])
    return (y**2).sum(), {"y": y, "best": y.argmax(), "positive": y > 0.4}


@cache
def traced(ad):
    return irlens.trace(with_metrics, PARAMS, X, ad=ad, has_aux=True)


def test_aux_follows_the_gradient():
    trace = irlens.trace(with_metrics, PARAMS, X, ad="reverse", argnums=(1, 0), has_aux=True)
    assert_gives(trace, (PARAMS, X), jax.grad(with_metrics, (1, 0), has_aux=True)(PARAMS, X))


def test_aux_follows_the_tangents():
    trace = traced("forward")
    want = jax.jvp(lambda p: with_metrics(p, X), [PARAMS], [TANGENT], has_aux=True)
    assert_gives(trace, (PARAMS, X), want, [TANGENT])


def test_a_pair_and_has_aux_go_together():
    with pytest.raises(irlens.InputError, match="pass has_aux=True"):
        irlens.trace(with_metrics, PARAMS, X, ad="reverse")
    with pytest.raises(irlens.InputError, match=r"returns one array; .* leave has_aux out"):
        irlens.trace(jnp.sum, X, ad="reverse", has_aux=True)


class Net(nnx.Module):
    def __init__(self):
        rngs = nnx.Rngs(0)
        self.layers = nnx.List([nnx.Linear(3, 3, rngs=rngs), nnx.BatchNorm(3, rngs=rngs)])
        self.tied = self.layers[0]

    def __call__(self, x):
        return self.tied(jnp.tanh(self.layers[1](self.layers[0](x))))


def net_loss(model, x):
    y = model(x)
    return (y**2).mean(), {"statistics": nnx.state(model, nnx.BatchStat), "n": (y > 0).sum()}


def test_an_nnx_model_has_the_gradient_of_its_parameters_and_is_left_alone():
    model = Net()
    before = jax.tree.map(np.array, nnx.state(model))
    trace = irlens.trace(net_loss, model, X, ad="reverse", has_aux=True)
    assert_gives(trace, (model, X), nnx.grad(net_loss, has_aux=True)(Net(), X))
    assert_close(nnx.state(model), before)

    traced = trace.state.run.program.traced
    inside_jit = nnx.jit(lambda *args: traced.call.flat(*traced.flatten(*args)))
    assert_close(inside_jit(model, X), net_loss(Net(), X))


def test_an_equinox_model_with_aux():
    model = eqx.nn.MLP(3, 2, 4, 1, activation=jnp.tanh, key=jax.random.key(0))

    def loss(model, x):
        return (model(x) ** 2).sum(), model(x)

    trace = irlens.trace(loss, model, X[1], ad="reverse", has_aux=True)
    assert_gives(trace, (model, X[1]), eqx.filter_grad(loss, has_aux=True)(model, X[1]))


def test_hvp_is_jaxs(tmp_path):
    trace = traced("hvp")
    gradient = jax.grad(with_metrics, has_aux=True)
    _, *want = jax.jvp(lambda p: gradient(p, X), [PARAMS], [TANGENT], has_aux=True)
    assert trace.findings == []
    assert_gives(trace, (PARAMS, X), tuple(want), [TANGENT])
    trace.save(tmp_path / "hvp.irlens")
    assert_close(irlens.load(tmp_path / "hvp.irlens").final.run(PARAMS, X, TANGENT), want)


def test_results_are_named_by_their_paths_also_after_saving(tmp_path):
    path = tmp_path / "named.irlens"
    traced("hvp").save(path)
    final = irlens.load(path).final
    names = ["hvp for params['w']", "aux['best']", "aux['positive']"]
    for shown in (final.graph(limit=500).dot, repr(final.values(PARAMS, X, TANGENT))):
        assert all(name in shown for name in names)


@pytest.mark.slow
def test_verify_holds_an_hvp_against_jaxs():
    verified = traced("hvp").verify()
    assert verified == []
    (line,) = (what for what in verified.covered if "against JAX's" in what)
    assert "the Hessian-vector product for params['w']" in line


@pytest.mark.slow
def test_verify_takes_an_nnx_model_with_dropout():
    def make():
        rngs = nnx.Rngs(0)
        return nnx.Sequential(nnx.Linear(3, 3, rngs=rngs), nnx.Dropout(0.5, rngs=rngs))

    model = make()
    trace = irlens.trace(net_loss, model, X, ad="reverse", has_aux=True)
    assert trace.verify(model, X) == []
    assert_gives(trace, (model, X), nnx.grad(net_loss, has_aux=True)(make(), X))


@pytest.mark.slow
def test_a_fault_of_the_second_derivative_alone_is_laid_to_the_users_op():
    """Enzyme's rule for polygamma, which the rule for lgamma makes, swaps its operands."""
    trace = irlens.trace(lambda x: jax.lax.lgamma(x).sum(), X[1], ad="hvp")
    (found,) = (f for f in trace.verify() if f.severity == "error")
    assert (found.kind, found.op) == ("wrong-gradient", "chlo.lgamma")
    assert found.message.startswith("The second derivative of chlo.lgamma")
    assert "the Hessian-vector product for x[" in found.in_full


def test_arguments_may_not_share_a_variable():
    model = nnx.Linear(3, 3, rngs=nnx.Rngs(0))
    with pytest.raises(irlens.InputError, match="a and b share an nnx variable"):
        irlens.trace(lambda a, b: a(b(X)).sum(), model, model, ad="reverse")


@pytest.mark.slow
def test_findings_name_results_by_their_paths():
    def f(params, x):
        y = params["w"] * x
        return {"y": jnp.arctanh(y)}, {"log": jnp.log(y - 0.1)}

    trace = irlens.trace(f, PARAMS, X[1], ad="forward", has_aux=True)
    wrong, undefined = trace.verify(PARAMS, X[1], TANGENT)
    assert "the tangent of result['y'][1] is" in wrong.in_full
    assert undefined.message.endswith("makes aux['log'][1] NaN.")
