"""Functions whose gradient fails under Enzyme's default pipeline, each with a maker of inputs.

A maker takes a numpy Generator, so that a repair can be tested on inputs that it never saw.
"""

import jax
import jax.numpy as jnp
import jax.scipy.linalg as jsl
import jax.scipy.special as special
import numpy as np
from jax import lax

PROGRAMS = {}
"""By name: the family, the function and the maker."""


def between(low, high, *shape):
    return lambda random: random.uniform(low, high, shape or (6,)).astype(np.float32)


def whole_numbers(low, high, *shape):
    """With zeros and ties."""
    return lambda random: random.integers(low, high, shape or (12,)).astype(np.float32)


def positive_definite(random):
    a = random.normal(size=(4, 4))
    return (a @ a.T + np.diag([2.0, 4, 6, 8])).astype(np.float32)


def well_conditioned(random):
    return (0.4 * random.normal(size=(4, 4)) + np.diag([2.0, 4, 6, 8])).astype(np.float32)


ANY, UNIT, POSITIVE, MATRIX = (
    between(-2, 2),
    between(-0.9, 0.9),
    between(1.2, 3),
    between(-1, 1, 4, 4),
)


def weigh(y):
    """A scalar that depends on each element in its own way."""
    return (jnp.sin(y) * jnp.linspace(0.5, 1.5, y.size).reshape(y.shape)).sum()


def add(family, name, function, inputs=ANY):
    def loss(x):
        y = function(x)
        return sum(map(weigh, jax.tree.leaves(y)))

    loss.__name__ = name
    PROGRAMS[name] = (family, loss, inputs)


add("missing rules", "tan", lambda x: jnp.tan(x), UNIT)
add("missing rules", "zeta", lambda x: special.zeta(2.5, x), POSITIVE)
add("missing rules", "i1e", lambda x: special.i1e(x))
add("missing rules", "i0", lambda x: jnp.i0(x))
add("missing rules", "cumprod", lambda x: jnp.cumprod(x))
add("missing rules", "cummax", lambda x: lax.cummax(x))
add("missing rules", "cumlogsumexp", lambda x: lax.cumlogsumexp(x))
add("missing rules", "reduce_precision", lambda x: lax.reduce_precision(x, 5, 10))
add("missing rules", "gammainc", lambda x: special.gammainc(2.5, x), POSITIVE)
add("missing rules", "betainc", lambda x: special.betainc(2.0, 3.0, x), between(0.1, 0.9))
add("missing rules", "erfinv", lambda x: special.erfinv(x), UNIT)
add("missing rules", "erfc", lambda x: special.erfc(x))
add("missing rules", "tan_of_tan", lambda x: jnp.tan(0.5 * jnp.tan(x)), UNIT)
add("missing rules", "tan_in_cond", lambda x: lax.cond(x[0] > 0, jnp.tan, jnp.sin, x), UNIT)

add("wrong rules", "acosh", lambda x: jnp.arccosh(x), POSITIVE)
add("wrong rules", "atanh", lambda x: jnp.arctanh(x), UNIT)
add("wrong rules", "digamma", lambda x: special.digamma(x), POSITIVE)
add("wrong rules", "polygamma", lambda x: special.polygamma(1, x), POSITIVE)
add("wrong rules", "max_with_ties", lambda x: jnp.max(x), whole_numbers(0, 2))
add("wrong rules", "product_with_a_zero", lambda x: jnp.prod(x * jnp.arange(6.0)))
add("wrong rules", "gather_out_of_range", lambda x: x[jnp.array([0, 9, 2])])
add("wrong rules", "atanh_and_tan", lambda x: jnp.arctanh(x) * jnp.tan(x), UNIT)


@jax.custom_vjp
def reversed_gradient(x):
    return x


reversed_gradient.defvjp(lambda x: (x, None), lambda _, g: (-0.5 * g,))


@jax.custom_jvp
def spike(x):
    return (x > 0).astype(x.dtype)


spike.defjvp(lambda xs, dxs: (spike(xs[0]), dxs[0] / (1 + xs[0] ** 2)))


@jax.custom_vjp
def clipped_gradient(x):
    return x


clipped_gradient.defvjp(lambda x: (x, None), lambda _, g: (jnp.clip(g, -0.1, 0.1),))

add("dropped rules", "stop_gradient", lambda x: x * lax.stop_gradient(x))
add("dropped rules", "straight_through", lambda x: x + lax.stop_gradient(jnp.round(x) - x))
add("dropped rules", "custom_vjp", lambda x: reversed_gradient(x) * x)
add("dropped rules", "custom_jvp", lambda x: spike(x) * x)
add("dropped rules", "clipped_gradient", lambda x: 3 * clipped_gradient(x))

add("bad patterns", "abs_of_product", lambda x: jnp.abs(x[0] * x[1]), MATRIX)
add("bad patterns", "guarded_sqrt", lambda x: jnp.where(x > 0, jnp.sqrt(jnp.where(x > 0, x, 1)), 0))
add(
    "bad patterns",
    "guarded_log",
    lambda x: jnp.where(x > 0, jnp.log(jnp.where(x > 0, x, 1)), x),
    whole_numbers(-1, 3),
)
add("bad patterns", "l1_of_product", lambda x: jnp.abs(jnp.sin(x) * jnp.cos(x)).sum())


def rnn(w):
    def step(h, x):
        return jnp.tanh(w @ h + x), None

    return lax.scan(step, jnp.ones(4), jnp.linspace(-1, 1, 32).reshape(8, 4))[0]


def rnn_with_outputs(w):
    def step(h, x):
        h = jnp.tanh(w @ h + x)
        return h, h.sum()

    return lax.scan(step, jnp.ones(4), jnp.linspace(-1, 1, 32).reshape(8, 4))[1]


def nested_loops(x):
    def outer(_, v):
        return lax.fori_loop(0, 6, lambda _, u: 0.9 * jnp.sin(u) + 0.1 * x, v)

    return lax.fori_loop(0, 5, outer, x)


def two_loops(x):
    y = lax.fori_loop(0, 7, lambda _, v: jnp.cos(v) * x, x)
    return lax.fori_loop(0, 9, lambda _, v: jnp.tanh(v + y), y)


def loop_with_tan(x):
    def step(_, v):
        return 0.5 * jnp.tan(v)

    return lax.fori_loop(0, 6, step, x)


def loop_with_branch(x):
    def step(i, v):
        return lax.cond(i % 2 == 0, jnp.sin, lambda u: u * x, v)

    return lax.fori_loop(0, 8, step, x)


add("loops", "rnn", rnn, MATRIX)
add("loops", "rnn_with_outputs", rnn_with_outputs, MATRIX)
add("loops", "fori_loop", lambda x: lax.fori_loop(0, 10, lambda _, v: jnp.sin(v) + x, x))
add(
    "loops",
    "counter_in_body",
    lambda x: lax.fori_loop(2, 12, lambda i, v: jnp.sin(v + i) * x, x),
    UNIT,
)
add(
    "loops",
    "reverse_scan",
    lambda x: lax.scan(lambda c, a: (jnp.sin(c * a),) * 2, 1.0, x, reverse=True)[1],
)
add("loops", "nested_loops", nested_loops)
add("loops", "two_loops", two_loops, UNIT)
add("loops", "loop_with_tan", loop_with_tan, UNIT)
add("loops", "loop_with_branch", loop_with_branch, UNIT)

add("sorts", "sort", lambda x: jnp.sort(x))
add("sorts", "sort_rows", lambda x: jnp.sort(x, axis=1), MATRIX)
add("sorts", "sort_descending", lambda x: jnp.sort(x, descending=True))
add("sorts", "top_k", lambda x: lax.top_k(x, 3)[0])
add("sorts", "median", lambda x: jnp.median(x))
add("sorts", "quantile", lambda x: jnp.quantile(x, 0.3))
add("sorts", "sort_key_val", lambda x: lax.sort_key_val(jnp.cos(x), x * x))

SEGMENTS = np.array([0, 1, 0, 2, 1, 0])
add("scatters", "segment_max", lambda x: jax.ops.segment_max(x, SEGMENTS, 3))
add("scatters", "segment_min", lambda x: jax.ops.segment_min(x, SEGMENTS, 3))
add("scatters", "scatter_max", lambda x: x.at[SEGMENTS].max(x[::-1] + 0.1))
add(
    "scatters",
    "scatter_mul",
    lambda x: x.at[jnp.array([0, 2])].multiply(x[3:5], unique_indices=True),
)
add("scatters", "scatter_add_dropping", lambda x: x.at[jnp.array([0, 7, 2])].add(x[3:] ** 2))
add("scatters", "scatter_set_dropping", lambda x: x.at[jnp.array([0, 7, 2])].set(x[3:] ** 2))
add("scatters", "scatter_set_twice", lambda x: x.at[jnp.array([0, 0, 2])].set(x[3:] ** 2))

add(
    "pads",
    "crop_then_pad",
    lambda x: (lax.pad(lax.pad(x, 0.0, [(-1, 0, 0)]), 0.0, [(1, 0, 0)]) ** 2).sum(),
)
add("pads", "negative_pad", lambda x: lax.pad(x, 0.0, [(-2, 1, 0)]))
add("pads", "pad_with_an_active_value", lambda x: lax.pad(x, x[0] * 2, [(1, 2, 0)]))
add("pads", "interior_pad", lambda x: lax.pad(x, x[1], [(0, 0, 1)]))
add("pads", "pad_with_maximum", lambda x: jnp.pad(x, 2, mode="maximum"), whole_numbers(0, 2))
add("pads", "pad_with_median", lambda x: jnp.pad(x, 1, mode="median"))

ONES = np.linspace(1, 2, 4, dtype=np.float32)
add("linear algebra", "cholesky", lambda a: jnp.linalg.cholesky(a), positive_definite)
add("linear algebra", "solve", lambda a: jnp.linalg.solve(a, a[0] * ONES), well_conditioned)
add("linear algebra", "inv", lambda a: jnp.linalg.inv(a), well_conditioned)
add("linear algebra", "det", lambda a: jnp.linalg.det(a) / 300, well_conditioned)
add("linear algebra", "slogdet", lambda a: jnp.linalg.slogdet(a)[1], well_conditioned)
add("linear algebra", "qr", lambda a: jnp.linalg.qr(a), well_conditioned)
add(
    "linear algebra",
    "singular_values",
    lambda a: jnp.linalg.svd(a, compute_uv=False),
    well_conditioned,
)
add("linear algebra", "eigh", lambda a: jnp.linalg.eigh(a)[1] ** 2, positive_definite)
add("linear algebra", "solve_triangular", lambda a: jsl.solve_triangular(a, ONES), well_conditioned)
add(
    "linear algebra",
    "cho_solve",
    lambda a: jsl.cho_solve(jsl.cho_factor(a), ONES),
    positive_definite,
)
add("linear algebra", "pinv", lambda a: jnp.linalg.pinv(a[:3]), well_conditioned)
add("linear algebra", "lstsq", lambda a: jnp.linalg.lstsq(a[:, :3], ONES)[0], well_conditioned)
add("linear algebra", "expm", lambda a: jsl.expm(a), MATRIX)
