"""`irlens.grad`, against `jax.grad`. A warning is an error here: Enzyme has to do the AD."""

import collections
import dataclasses
import subprocess
import sys

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from flax import nnx
from jax import lax

import irlens
from repair.gradients import assert_same, searches
from support import line_of

pytestmark = pytest.mark.filterwarnings("error:JAX computes")

X = jnp.array([0.1, 0.5, -0.9])


def tan(x):
    return jnp.tan(x).sum()


def test_it_drops_in_under_jit_and_vmap_and_is_repaired_once():
    ours, theirs = irlens.grad(tan), jax.grad(tan)
    assert_same(ours(X), theirs(X))
    with searches() as made:
        assert_same(jax.jit(ours)(2 * X), theirs(2 * X))
        assert_same(
            jax.vmap(irlens.grad(tan))(jnp.stack([X, -X])), [theirs(X), theirs(-X)], flat=True
        )
    assert made == []
    assert "irlens_repaired" in str(jax.make_jaxpr(ours)(X))


def test_value_aux_keywords_and_several_argnums():
    def loss(params, x, key, *, power=2, how="sum"):
        y = jnp.tan(params["w"] * x) + jax.random.normal(key)
        return getattr(jnp, how)(y**power), {"largest": y.argmax(), "key": jax.random.split(key)}

    args, options = ({"w": X}, X, jax.random.key(0)), {"power": 3, "how": "mean"}
    ours, theirs = (
        grad(loss, (0, 1), has_aux=True) for grad in (irlens.value_and_grad, jax.value_and_grad)
    )
    jitted = jax.jit(ours, static_argnames=("power", "how"))
    assert_same(jitted(*args, **options), theirs(*args, **options))


@pytest.mark.slow
def test_a_closure_over_a_tracer_and_a_later_x64():
    def step(grad, w, x):
        return grad(lambda w: tan(w * x))(w)

    assert_same(jax.jit(step, static_argnums=0)(irlens.grad, X, X), step(jax.grad, X, X))
    ours = irlens.grad(tan)
    ours(X)
    with jax.enable_x64(True):
        wide = jnp.array([0.1, 0.5, -0.9])
        np.testing.assert_allclose(ours(wide), jax.grad(tan)(wide), rtol=1e-13)


@pytest.mark.slow
def test_a_loop_that_closes_over_its_batch_is_not_repaired_in_each_round():
    with searches() as made:
        for step in range(1, 6):
            batch = X / step

            def loss(w, batch=batch, step=step):
                return tan(w * batch) * 2**-step

            assert_same(irlens.grad(loss)(X), jax.grad(loss)(X))
    assert len(made) == 2


@dataclasses.dataclass(eq=False)
class Settings:
    power: int


def changed_settings():
    settings = Settings(2)
    yield (X, settings)
    settings.power = 3
    yield (X, settings)


STRUCTURES = {
    "function": (lambda x, f: tan(f(x)), lambda: [(X, jnp.sin), (X, jnp.cos)]),
    "field": (lambda x, settings: tan(x**settings.power), changed_settings),
    "order": (
        lambda x, d: tan(x * next(iter(d.values()))),
        lambda: [
            (X, kind(pairs))
            for kind in (collections.OrderedDict, dict)
            for pairs in ([("a", X), ("b", X / 2)], [("b", X / 2), ("a", X)])
        ],
    ),
}


@pytest.mark.parametrize(
    "name", ["function", *(pytest.param(n, marks=pytest.mark.slow) for n in ("field", "order"))]
)
def test_what_is_no_array_counts(name):
    loss, calls = STRUCTURES[name]
    ours = irlens.grad(loss)
    for args in calls():
        assert_same(ours(*args), jax.grad(loss)(*args))


class Net(nnx.Module):
    def __init__(self):
        rngs = nnx.Rngs(0)
        self.linear, self.norm = nnx.Linear(3, 2, rngs=rngs), nnx.BatchNorm(2, rngs=rngs)
        self.dropout = nnx.Dropout(0.3, rngs=rngs)

    def __call__(self, x):
        return self.dropout(self.norm(self.linear(x)))


def net_loss(model, x):
    return tan(0.3 * model(x))


BATCH = jnp.sin(jnp.arange(12.0) ** 2).reshape(4, 3)


@pytest.mark.slow
@pytest.mark.parametrize("how", ["grad", "nnx.jit", "repair"])
def test_an_nnx_model_is_updated_and_its_mode_counts(how):
    ours, theirs, function = Net(), Net(), irlens.grad(net_loss)
    if how == "repair":
        function = irlens.trace(net_loss, ours, BATCH, ad="reverse").repair().function
    function = nnx.jit(function) if how == "nnx.jit" else function
    for mode in ("train", "train", "eval"):
        for model in (ours, theirs):
            getattr(model, mode)()
        assert_same(function(ours, BATCH), nnx.grad(net_loss)(theirs, BATCH))
        assert_same(nnx.state(ours), nnx.state(theirs))


@pytest.mark.slow
def test_an_equinox_model_and_its_inference_mode():
    layers = [
        eqx.nn.Linear(3, 4, key=jax.random.key(0)),
        eqx.nn.Dropout(0.5),
        eqx.nn.Lambda(jnp.tanh),
    ]
    model, key = eqx.nn.Sequential(layers), jax.random.key(1)

    def loss(model, x, key):
        return tan(model(x, key=key))

    ours = eqx.filter_jit(irlens.grad(loss))
    for one in (model, eqx.nn.inference_mode(model)):
        assert_same(ours(one, X, key), eqx.filter_grad(loss)(one, X, key))


def test_running_a_stage_refuses_what_makes_another_program():
    loss, _ = STRUCTURES["function"]
    stage = irlens.trace(loss, X, jnp.sin).final
    for same in ((X,), (X, jnp.sin), (X, lambda x: jnp.sin(x))):
        assert_same(stage.run(*same), [loss(X, jnp.sin)])
    model = Net()
    of_model = irlens.trace(net_loss, model, BATCH).final
    model.eval()
    first, reordered, *_ = STRUCTURES["order"][1]()
    of_order = irlens.trace(lambda x, d: x * d["a"] + d["b"], *first).final
    for one, args in ((stage, (X, jnp.cos)), (of_model, (model, BATCH)), (of_order, reordered)):
        with pytest.raises(irlens.InputError, match="another program than the one that was traced"):
            one.run(*args)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (
            lambda: irlens.grad(lambda x, n: tan(x), (0, 1))(X, jnp.arange(2)),
            "argnums=1 selects no floating",
        ),
        (lambda: irlens.grad(tan, 1)(X), "does not fit a call with 1"),
        (lambda: irlens.grad(jnp.tan)(X), r"needs a real scalar, but tan returns float32\[3\]"),
        (lambda: irlens.grad(lambda x: (x.sum(), x))(X), "pass has_aux=True"),
        (lambda: irlens.grad(tan, has_aux=True)(X), "needs a pair"),
        (lambda: irlens.grad(tan, inputs=[X]), "list with one or more tuples"),
        (lambda: irlens.grad(tan, inputs=[({"w": X},)])(X), r"inputs\[0\] has no x"),
        (lambda: irlens.grad(tan, seconds=-1), "seconds must be"),
        (lambda: irlens.grad(tan, max_steps=0), "max_steps must be"),
        (lambda: irlens.grad("tan"), "must be a function"),
    ],
)
def test_bad_calls(call, words):
    with pytest.raises(irlens.InputError, match=words):
        call()


def test_it_can_be_differentiated_again():
    assert_same(jax.jacrev(irlens.grad(tan))(X), jax.hessian(tan)(X))


@jax.custom_vjp
def clipped(x):
    return x


clipped.defvjp(lambda x: (x, None), lambda _, g: (jnp.clip(g, -1e4, 1e4),))


def with_a_clip_that_bites_late(x):
    return (clipped(x) ** 2).sum()


def with_a_print(x):
    jax.debug.print("")
    return tan(x)


def with_an_if(x):
    return tan(x) if x[0] > 0 else x.sum()


@pytest.mark.parametrize(
    ("loss", "words", "line"),
    [
        (with_a_clip_that_bites_late, "cannot be given the custom_vjp of clipped", "clipped(x)"),
        (with_a_print, "acts outside the function", "debug.print"),
        (with_an_if, "cannot be traced", "x[0] > 0"),
    ],
)
def test_the_last_resort_is_jax_and_warns_once_with_the_cause_and_the_line(loss, words, line):
    ours = irlens.grad(loss)
    with pytest.warns(UserWarning, match=words) as caught:
        for x in (X, 1e5 * X):
            assert_same(ours(x), jax.grad(loss)(x))
    [warning] = caught
    assert line_of(loss, line).rpartition("/")[2] in str(warning.message)
    assert warning.filename == __file__


def test_when_the_time_runs_out_it_is_jaxs():
    with pytest.warns(UserWarning, match="the 0 s for the repair ran out"):
        assert_same(
            irlens.grad(lambda x: tan(x * 1.25), seconds=0)(X), jax.grad(lambda x: tan(x * 1.25))(X)
        )


@pytest.mark.slow
def test_a_large_new_shape_is_not_used_unverified():
    def loss(x):
        return jnp.arctanh(x[0])

    function = irlens.trace(loss, X, ad="reverse").repair().function
    with pytest.warns(UserWarning, match="too much to generate"):
        jaxpr = jax.make_jaxpr(function)(jax.ShapeDtypeStruct((70_000_000,), jnp.float32))
    assert "irlens_repaired" not in str(jaxpr)


@pytest.mark.slow
def test_a_loop_of_unknown_length_needs_a_bound():
    def halve(x):
        return lax.while_loop(lambda v: v.max() > 1, lambda v: jnp.sin(v) + v / 2 - 1, x).sum()

    x = jnp.array([9.0, 4.0])
    with pytest.raises(irlens.InputError, match=r"Neither Enzyme nor JAX.*max_steps"):
        irlens.grad(halve)(jnp.tile(x, 2100))  # too large for a Jacobian
    assert_same(irlens.grad(halve, max_steps=6)(x), jax.jacfwd(halve)(x))


@pytest.mark.slow
def test_an_export_runs_without_irlens_and_enzyme(tmp_path):
    exported = jax.export.export(jax.jit(irlens.grad(tan)))(X)
    (tmp_path / "gradient").write_bytes(exported.serialize())
    script = """if True:
        import sys
        sys.modules["irlens"] = sys.modules["enzyme_ad"] = None
        import jax, pathlib
        exported = jax.export.deserialize(bytearray(pathlib.Path("gradient").read_bytes()))
        print(*exported.call(jax.numpy.array([0.3, 0.2, 0.1])).tolist())
    """
    said = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    np.testing.assert_allclose(
        list(map(float, said.split())), np.cos([0.3, 0.2, 0.1]) ** -2, rtol=1e-6
    )


@pytest.mark.slow
def test_another_platform_gets_the_same_changes_to_its_own_lowering():
    def loss(a):
        return tan(jnp.linalg.cholesky(a @ a.T + jnp.eye(3)) / 9)

    ours, a = jax.jit(irlens.grad(loss)), jnp.outer(X, X + 1)
    on_cpu, on_tpu = (
        ours.trace(a).lower(lowering_platforms=(p,)).as_text() for p in ("cpu", "tpu")
    )
    assert "lapack" in on_cpu and "lapack" not in on_tpu
    assert "@repaired" in on_tpu and "stablehlo.cholesky" in on_tpu
    assert_same(ours(a), jax.grad(loss)(a))
