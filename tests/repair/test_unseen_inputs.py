"""A repaired gradient is JAX's on values, shapes and structures that its repair never saw."""

import functools
import itertools
import warnings

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

import irlens
from irlens.repair.jax import precautions
from repair.gradients import assert_same
from support import slow_except

pytestmark = pytest.mark.filterwarnings("error:JAX computes")

EDGES = np.array([0, 1, -1, 0.5, 2, -3, 100, -100, np.inf, -np.inf, np.nan], np.float32)

STEPS = {
    "tan": lambda x: jnp.tan(x / 256),
    "atanh": jnp.arctanh,
    "max": lambda x: x + x.max(),
    "maximum": lambda x: jnp.maximum(x, x[::-1] * 2),
    "top_k": lambda x: x.at[:2].add(lax.top_k(x, 2)[0]),
    "sort": jnp.sort,
    "sigmoid": jax.nn.sigmoid,
    "softplus": jax.nn.softplus,
    "softmax": jax.nn.softmax,
    "product": lambda x: x + jnp.prod(x),
    "gated": lambda x: x * jnp.where(x > 50, lax.stop_gradient(x), x),
    "late atanh": lambda x: jnp.where(x > 50, jnp.arctanh(jnp.clip(x / 200, -0.9, 0.9)), x),
    "norm": lambda x: x / jnp.sqrt((x * x).sum() + 1),
    "relu": jax.nn.relu,
    "elu": jax.nn.elu,
    "where": lambda x: jnp.where(x > 0, x, 0),
}


def loss(x, steps):
    for step in steps:
        x = STEPS[step](x)
    return (x * jnp.arange(1.0, len(x) + 1)).sum()


def assert_like_jax(got, want, x):
    got, want = np.asarray(got), np.asarray(want)
    finite = np.isfinite(want)
    scale = np.abs(want[finite]).max(initial=1)
    np.testing.assert_allclose(
        got[finite], want[finite], rtol=2e-3, atol=1e-5 * scale, err_msg=str(x)
    )
    if np.isnan(x).any() and np.isnan(want).any():
        assert np.isnan(got).any(), x


@pytest.mark.parametrize("seed", slow_except([0], range(8)))
def test_other_values_shapes_and_structures(seed):
    random, names = np.random.default_rng(seed), list(STEPS)
    first = (names[2 * seed], names[2 * seed + 1])
    calm = jnp.array([0.1, 0.3, -0.2, 0.4])
    function = irlens.trace(loss, calm, first, ad="reverse", static_argnums=1).repair().function
    ours, theirs = (jax.jit(f, static_argnums=1) for f in (function, jax.grad(loss)))
    other = tuple(map(str, random.choice(names, 2)))
    for size, steps in ((4, first), (int(random.integers(5, 9)), other)):
        for share in np.repeat([0, 0.3, 1], 40):
            x = np.where(
                random.random(size) < share, random.choice(EDGES, size), random.normal(size=size)
            )
            x = x.astype(np.float32)
            assert_like_jax(ours(x, steps), theirs(x, steps), x)


def test_a_graft_keeps_what_is_not_finite():
    def f(x):
        return (
            jnp.arctanh(x[:2]).sum()
            + jnp.tan(x[2:4]).sum()
            + x[4:6].max()
            + lax.top_k(x[6:], 1)[0][0]
        )

    function = irlens.trace(f, jnp.linspace(0.1, 0.8, 8), ad="reverse").repair().function
    inf, nan = np.inf, np.nan
    got = function(jnp.array([1, nan, nan, inf, inf, 1, -inf, -inf]))
    np.testing.assert_array_equal(got, [inf, nan, nan, nan, 1, 0, 1, 0])


@pytest.mark.parametrize("name", slow_except(["abs"], ["abs", "sin", "cos"]))
def test_a_complex_number_on_an_axis(name):
    def f(x, y):
        result = getattr(jnp, name)(lax.complex(x, y))
        return (1.5 * result.real - 0.7 * result.imag).sum()

    function = irlens.trace(f, jnp.ones(3), jnp.ones(3), ad="reverse").repair().function
    x, y = jnp.array([0.0, 0, 2]), jnp.array([0.0, 1, 0])
    np.testing.assert_allclose(function(x, y), jax.grad(f)(x, y), rtol=1e-5, equal_nan=False)


def pooled(x):
    return (lax.reduce_window(x**3, -jnp.inf, lax.max, (2,), (2,), "VALID") ** 2).sum()


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["hvp of tan", "hvp of pooling", "select_and_scatter_add", "select_and_gather_add"]
)
def test_second_derivatives_end_right(name):
    x, v = jnp.array([0.1, 0.5, -0.8, 0.3]), jnp.array([1.0, -2, 0.5, 3])
    if name.startswith("hvp"):
        f = pooled if "pooling" in name else lambda x: jnp.tan(x * x).sum()
        function = irlens.trace(f, x, ad="hvp").repair().function
        with warnings.catch_warnings(action="ignore"):  # it may be JAX's
            assert_same(function(-x, v), jax.jvp(jax.grad(f), [-x], [v])[1])
        return

    def outer(x):
        inner = jax.grad(pooled)(x) if "scatter" in name else jax.jvp(pooled, [x], [v * x])[1]
        return (inner**2).sum()

    assert name in str(jax.make_jaxpr(outer)(x))
    assert_same(irlens.trace(outer, x, ad="reverse").repair().function(-x), jax.grad(outer)(-x))


ELEMENTWISE = "neg square sqrt rsqrt cbrt exp exp2 expm1 log log1p tanh sin cos erf erfc abs sign floor ceil round"
PAIRWISE = "add sub mul div atan2 rem"
COMPLEX = "neg square sqrt rsqrt exp exp2 expm1 log log1p tanh sign"


def trusted_ops(x, y, at, mode):
    pairwise = (name for name in PAIRWISE.split() if name != "div" or mode == "reverse")
    square, z = x.reshape(11, 11), lax.conj(lax.complex(x, y))
    pools = [
        lax.reduce_window(x, start, op, (3,), (2,), "VALID")
        for start, op in ((-jnp.inf, lax.max), (jnp.inf, lax.min))
    ]
    return [
        *(getattr(lax, name)(x) for name in ELEMENTWISE.split()),
        *(getattr(lax, name)(x, y) for name in pairwise),
        *(
            x**3,
            z.real,
            z.imag,
            jnp.where(x > 0.7, y, -x),
            x.astype(jnp.float16),
            x.sum(),
            jnp.array(x),
        ),
        *(
            square.T,
            square @ y[:11],
            jnp.flip(x),
            x[1:9:2],
            jnp.concatenate([x, y]),
            jnp.tile(x, 2),
        ),
        *(jnp.stack([x, y]), *jnp.unstack(square)[:1], *jnp.split(x, 11)[:1], x[None].squeeze(0)),
        lax.conv(x[None, None], y[None, None, :3], (1,), "SAME"),
        *(
            lax.dynamic_slice(x, [at], [2]),
            lax.dynamic_update_slice(x, y[:2], [at]),
            x[jnp.array([at, 1])],
        ),
        *([lax.cumsum(x), *pools] if mode == "reverse" else []),
    ]


def enzymes_and_jaxs(f, x, y, mode, seeds):
    """Each result of the two derivatives, where JAX's is finite."""
    if mode == "reverse":
        want, options = jax.vjp(f, x, y)[1](*seeds), {"cotangent": seeds[0]}
    else:
        want, options = jax.jvp(f, [x, y], seeds), {}
    got = irlens.trace(f, x, y, ad=mode, argnums=(0, 1), **options).final.run(x, y, *seeds)
    for a, b in zip(got, map(np.asarray, want), strict=True):
        yield a[np.isfinite(b)], b[np.isfinite(b)]


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["reverse", "forward"])
def test_each_rule_that_is_trusted_is_jaxs_on_any_operands(mode):
    x, y = map(np.array, zip(*itertools.product(EDGES, EDGES), strict=True))
    every = functools.partial(trusted_ops, mode=mode)
    jaxpr = jax.make_jaxpr(every)(x, y, 500)
    trusted = precautions.TRUSTED.union(precautions.TRUSTED_IF_REAL)
    untested = {name for name in trusted if f"= {name}" not in str(jaxpr)}
    assert untested <= {
        "add_any",
        "name",
        "sharding_constraint",
        "device_put",
        "copy",
        "cumsum",
    }
    for number, result in enumerate(jaxpr.out_avals):

        def one(x, y, number=number):
            return every(x, y, y.argmax() + 500)[number]

        is_reverse = mode == "reverse"
        seeds = (
            [jnp.full(result.shape, 1.5, result.dtype)]
            if is_reverse
            else [np.full_like(x, 1.5)] * 2
        )
        for got, want in enzymes_and_jaxs(one, x, y, mode, seeds):
            np.testing.assert_allclose(got, want, rtol=1e-4, atol=1e-6, err_msg=str(number))


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["reverse", "forward"])
def test_each_rule_that_is_trusted_for_complex_numbers_is_jaxs(mode):
    """One program holds them all. Each has operands of its own, so a NaN does not spread."""
    unary = [getattr(lax, name) for name in COMPLEX.split()]
    pairwise = [getattr(lax, name) for name in PAIRWISE.split() if name != "rem"]
    ops = [*unary, *(lambda z, op=op: op(z, z[::-1].conj()) for op in pairwise), lambda z: z**3]
    finite = EDGES[np.abs(EDGES) < 100]
    x, y = (np.tile(np.ravel(part), (len(ops), 1)) for part in np.meshgrid(finite, finite))

    def every(x, y):
        results = jnp.stack([op(z) for op, z in zip(ops, lax.complex(x, y), strict=True)])
        return 1.5 * results.real - 0.7 * results.imag

    seeds = [np.full_like(x, seed) for seed in ([1] if mode == "reverse" else [1.5, 0.4])]
    for got, want in enzymes_and_jaxs(every, x, y, mode, seeds):
        np.testing.assert_allclose(got, want, rtol=1e-3, atol=1e-5)
