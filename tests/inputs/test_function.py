"""The entry function that irlens.trace builds, against JAX's own AD."""

import functools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from numpy.testing import assert_allclose

import irlens

X, Y = jnp.array([0.5, -1.0, 2.0]), jnp.array([1.5, 0.25, -3.0])


def mixed(x, n, y):
    return jnp.sum(jnp.sin(x) * y * n)


@pytest.mark.parametrize("argnums", [0, 2, -1, (0, 2), (2, 0)])
def test_argnums_choose_and_order_the_gradients(argnums):
    got = irlens.trace(mixed, X, 3, Y, ad="reverse", argnums=argnums).final.run(X, 3, Y)
    assert_allclose(got, jax.tree.leaves(jax.grad(mixed, argnums)(X, 3, Y)), rtol=1e-5)


def test_integer_leaves_are_constant():
    tree = {"count": jnp.array([1, 2, 3]), "x": X}
    trace = irlens.trace(lambda t: jnp.sum(t["x"] ** 2 * t["count"]), tree, ad="reverse")
    assert_allclose(trace.final.run(tree), [2 * X * tree["count"]])


def test_an_unused_argument_stays_and_gets_zeros():
    trace = irlens.trace(lambda x, y: jnp.sum(y), X, Y, ad="reverse", argnums=(0, 1))
    assert_allclose(trace.final.run(X, Y), [np.zeros(3), np.ones(3)])


def test_forward_mode_puts_tangents_after_arguments_and_after_outputs():
    def f(x, y):
        return jnp.sin(x) * y, jnp.argmax(x), x + y

    got = irlens.trace(f, X, Y, ad="forward").final.run(X, Y, 2 * Y)
    outputs, tangents = jax.jvp(lambda x: f(x, Y), (X,), (2 * Y,))
    for array, expected in zip(got, [*outputs, tangents[0], tangents[2]], strict=True):
        assert_allclose(array, expected, rtol=1e-5)


def test_cotangents_are_further_arguments():
    def f(x):
        return {"a": jnp.exp(x), "b": jnp.sum(x * x)}

    cotangent = {"a": Y, "b": jnp.float32(2)}
    got = irlens.trace(f, X, ad="reverse", cotangent=cotangent).final.run(X, cotangent)
    assert_allclose(got, jax.vjp(f, X)[1](cotangent), rtol=1e-5)


def test_complex_gradients_follow_the_convention_of_jax():
    z = jnp.array([1 + 2j, 3 - 1j])
    got = irlens.trace(lambda z: z * z * (1 + 2j), z, ad="reverse", cotangent=z).final.run(z, z)
    assert_allclose(got, jax.vjp(lambda z: z * z * (1 + 2j), z)[1](z), rtol=1e-5)


def test_shapes_stand_in_for_arrays_and_partial_binds_static_arguments():
    f = functools.partial(lambda x, how: getattr(jnp, how)(x), how="cos")
    trace = irlens.trace(f, jax.ShapeDtypeStruct((3,), jnp.float32))
    assert_allclose(trace.final.run(X), [np.cos(X)], rtol=1e-6)
    assert trace.before_ad is trace.after_ad is None


def test_code_hlo_unoptimised_is_the_module_before_ad():
    def names(**options):
        return {op.name for op in irlens.code_hlo(mixed, X, 3, Y, ad="reverse", **options).ops}

    assert "enzyme.autodiff" in names(optimize=False)
    assert "stablehlo.cosine" not in names(optimize=False)
    assert "stablehlo.cosine" in names() & names(optimize="only_enzyme")
    with pytest.raises(irlens.EngineError, match=r"No derivative for stablehlo\.tan"):
        irlens.code_hlo(lambda x: jnp.tan(x).sum(), X, ad="reverse")


@pytest.mark.parametrize("name", ["before_enzyme", "after_enzyme", "only_enzyme"])
def test_named_pipelines_put_the_optimiser_where_they_say(name):
    trace = irlens.trace(mixed, X, 3, Y, ad="reverse", pipeline=name)
    sides = {s.index < trace.after_ad.index for s in trace if s.name == "patterns"}
    assert sides == {"before_enzyme": {True}, "after_enzyme": {False}, "only_enzyme": set()}[name]
    assert_allclose(trace.final.run(X, 3, Y), [jax.grad(mixed)(X, 3, Y)], rtol=1e-5)


@pytest.mark.parametrize(
    ("args", "options", "cause"),
    [
        ((jnp.sin, X), {"ad": "reverse"}, r"scalar loss, but sin returns float32\[3\].*cotangent="),
        ((jnp.sin, X), {"ad": "backward"}, "not 'backward'"),
        ((jnp.sin, X), {"ad": "reverse", "cotangent": X[:2]}, r"cotangent has shapes \[\(2,\)\]"),
        ((jnp.sin, X), {"ad": "reverse", "cotangent": X * 1j}, "cotangent is complex"),
        ((mixed, X, 3, Y), {"ad": "reverse", "argnums": 1}, "no floating-point array"),
        ((mixed, X, 3, Y), {"ad": "reverse", "argnums": 3}, "does not fit"),
        ((mixed, X, "three", Y), {}, "Argument n is a str"),
        ((jnp.sin, X), {"pipeline": "al"}, "nearest name is 'all'"),
        ((jnp.sin, X), {"pipeline": "cse,enzyme-hlo-op"}, "nearest name is 'enzyme-hlo-opt'"),
        ((jnp.sin, X), {"pipeline": "enzyme{postpasses=no-such}"}, "no pass named 'no-such'"),
        ((jnp.sin, X), {"pipeline": "cse{fast=1}"}, "cse has no option 'fast'"),
        ((jnp.sin, X), {"timeout": 0}, "positive number"),
        (("module {}",), {}, "needs irlens.load"),
    ],
)
def test_a_wrong_call_names_its_cause(args, options, cause):
    with pytest.raises(irlens.InputError, match=cause):
        irlens.trace(*args, **options)


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ((X, 3), "takes 3 argument"),
        ((X, 3, Y[:2]), r"Argument 2 \(y\) must be a tensor<3xf32>, but it is float32\[2\]"),
        ((X, 0.5, Y), r"Argument 1 \(n\) must be a tensor<i32>"),
    ],
)
def test_run_names_the_wrong_argument(args, cause):
    with pytest.raises(irlens.InputError, match=cause):
        irlens.trace(mixed, X, 3, Y).final.run(*args)


@pytest.mark.parametrize("dtype", ["float16", "float32", "complex64"])
def test_a_cotangent_takes_the_type_of_its_result(dtype):
    x = X.astype(dtype)
    trace = irlens.trace(lambda x: x * x, x, ad="reverse", cotangent=np.array([1, 2, 3]))
    assert_allclose(trace.final.run()[0], 2 * x * np.array([1, 2, 3]))


def test_the_cotangent_of_an_integer_result_is_no_argument():
    trace = irlens.trace(lambda x: ((x > 0).sum(), x * x), X, ad="reverse", cotangent=(0, Y))
    assert_allclose(trace.final.run(), [2 * X * Y])
