"""Ordinary JAX programs. Each takes `x` and `y` of shape (4, 6), and four indices `i`."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax, nn
from jax.scipy import special


def arguments():
    random = np.random.default_rng(7)
    x, y = random.normal(size=(2, 4, 6)).astype(np.float32)
    return x, y, np.array([2, 0, 3, 2], np.int32)


def as_loss(program):
    def loss(x, y, i):
        result = program(x, y, i)
        return jnp.sum(
            result * np.cos(np.arange(result.size, dtype=np.float32)).reshape(result.shape)
        )

    return loss


def conv(x, y, stride=1, padding="SAME", **options):
    return lax.conv_general_dilated(
        x[None, None], y[None, None, :2, :3], (stride, stride), padding, **options
    )


def attention(x, y, mask=True):
    return nn.softmax(jnp.where(mask, x @ y.T / 6**0.5, -1e9)) @ y


def norm(x, axis):
    return (x - x.mean(axis, keepdims=True)) / jnp.sqrt(x.var(axis, keepdims=True) + 1e-5)


def gru(x, y):
    def step(h, row):
        gate = nn.sigmoid(row + h * y[0])
        return gate * h + (1 - gate) * jnp.tanh(row * y[1]), h

    return lax.scan(step, y[2], x)[1]


def rotary(x):
    angle = jnp.arange(4)[:, None] * 0.5 ** jnp.arange(3)
    a, b = x[:, ::2], x[:, 1::2]
    return jnp.concatenate(
        [a * jnp.cos(angle) - b * jnp.sin(angle), a * jnp.sin(angle) + b * jnp.cos(angle)], 1
    )


PROGRAMS = {
    # elementwise
    "affine": lambda x, y, i: 3 * x - y / 7 + 0.1,
    "cancel": lambda x, y, i: (x + y) * 0.3 - 0.3 * x - 0.3 * y + x,
    "nearly_zero": lambda x, y, i: x / 3 * 3 - x,
    "polynomial": lambda x, y, i: jnp.polyval(jnp.array([1.0, -3, 3, -1]), x),
    "ratio": lambda x, y, i: x / (1 + y * y) / 5,
    "divide": lambda x, y, i: x / y,
    "exp_product": lambda x, y, i: jnp.exp(x) * jnp.exp(y),
    "log_square": lambda x, y, i: jnp.log(x * x + 1e-3),
    "log_product": lambda x, y, i: jnp.log((1 + x * x) * (2 + y * y)),
    "log1p_expm1": lambda x, y, i: jnp.log1p(x * x) + jnp.expm1(y * x),
    "sqrt": lambda x, y, i: jnp.sqrt(x),
    "rsqrt": lambda x, y, i: y / jnp.sqrt(x * x + 1),
    "cbrt": lambda x, y, i: jnp.cbrt(x * x + 1),
    "power": lambda x, y, i: (1 + x * x) ** y,
    "integer_power": lambda x, y, i: x**3 - x**2 * y,
    "trig": lambda x, y, i: jnp.sin(x) ** 2 + jnp.cos(x * y),
    "atan2": lambda x, y, i: jnp.arctan2(x, 2 + y * y),
    "hyperbolic": lambda x, y, i: jnp.sinh(x) - jnp.cosh(y * x / 4),
    "asinh": lambda x, y, i: jnp.arcsinh(x),
    "asin": lambda x, y, i: jnp.arcsin(jnp.tanh(x) * 0.9),
    "erf": lambda x, y, i: special.erf(x),
    "gammaln": lambda x, y, i: special.gammaln(1 + x * x),
    "abs": lambda x, y, i: jnp.abs(x - y),
    "sign": lambda x, y, i: jnp.sign(x) * y * x,
    "floor": lambda x, y, i: x - jnp.floor(3 * x) / 3,
    "round": lambda x, y, i: jnp.round(x * 10) * x,
    "modulo": lambda x, y, i: x % 0.7,
    "clip": lambda x, y, i: jnp.clip(x, -0.5, 0.5) * y,
    "min_max": lambda x, y, i: jnp.maximum(x, y) - 2 * jnp.minimum(x, y),
    "where": lambda x, y, i: jnp.where(x > y, x * x, -y * x),
    "hypot": lambda x, y, i: jnp.hypot(x, y),
    "logaddexp": lambda x, y, i: jnp.logaddexp(x, y),
    "half": lambda x, y, i: (x.astype(jnp.bfloat16) * y.astype(jnp.bfloat16)).astype(x.dtype) + x,
    # activations and losses
    "relu": lambda x, y, i: nn.relu(x) * y,
    "leaky_relu": lambda x, y, i: nn.leaky_relu(x),
    "elu": lambda x, y, i: nn.elu(x),
    "gelu": lambda x, y, i: nn.gelu(x),
    "silu": lambda x, y, i: nn.silu(x),
    "softplus": lambda x, y, i: nn.softplus(3 * x),
    "sigmoid": lambda x, y, i: 1 / (1 + jnp.exp(-x)),
    "hard_tanh": lambda x, y, i: nn.hard_tanh(x),
    "glu": lambda x, y, i: nn.glu(x),
    "softmax": lambda x, y, i: nn.softmax(x * 5) * y,
    "cross_entropy": lambda x, y, i: -jnp.sum(nn.log_softmax(x) * nn.one_hot(i, 6)),
    "binary_entropy": lambda x, y, i: -(nn.sigmoid(y) * nn.log_sigmoid(x)).mean(),
    "squared_error": lambda x, y, i: jnp.mean((x - y) ** 2),
    "huber": lambda x, y, i: jnp.where(jnp.abs(x - y) < 1, (x - y) ** 2 / 2, jnp.abs(x - y) - 0.5),
    "cosine": lambda x, y, i: jnp.vdot(x, y) / (jnp.linalg.norm(x) * jnp.linalg.norm(y) + 1e-6),
    # reductions
    "sum_twice": lambda x, y, i: (x.sum(0) * y[0]).sum() - x.T.sum(),
    "centred_sum": lambda x, y, i: (x - x.mean()).sum(),
    "variance": lambda x, y, i: (x * x).mean(1) - x.mean(1) ** 2,
    "std": lambda x, y, i: (x + y).std(0),
    "max": lambda x, y, i: x.max(1) - (x * y).min(),
    "prod": lambda x, y, i: (x + 3).prod(0),
    "logsumexp": lambda x, y, i: special.logsumexp(x, 1),
    "cumsum": lambda x, y, i: jnp.cumsum(x, 1) * y,
    "argmax": lambda x, y, i: jnp.argmax(x, 1) * x[:, 0],
    "count": lambda x, y, i: (x > y).sum() * x.mean(),
    "any": lambda x, y, i: jnp.where((x > 1).any(1), x[:, 0], y[:, 0]),
    "layer_norm": lambda x, y, i: norm(x, 1) * y,
    "batch_norm": lambda x, y, i: norm(x, 0) * y[0] + y[1],
    "rms_norm": lambda x, y, i: x * lax.rsqrt((x * x).mean(1, keepdims=True) + 1e-6),
    # linear algebra
    "matmul": lambda x, y, i: x @ y.T @ x,
    "gram": lambda x, y, i: x.T @ x + jnp.eye(6),
    "einsum": lambda x, y, i: jnp.einsum("ab,cb,cd->ad", x, y, x),
    "batched": lambda x, y, i: x.reshape(2, 3, 4) @ y.reshape(2, 4, 3),
    "outer": lambda x, y, i: jnp.outer(x[0], y[:, 1]) * 2,
    "trace": lambda x, y, i: jnp.trace(x @ y.T),
    "kron": lambda x, y, i: jnp.kron(x[:2, :2], y[:2]),
    "tril": lambda x, y, i: jnp.tril(x @ y.T) @ x,
    "distances": lambda x, y, i: ((x[:, None] - y[None]) ** 2).sum(-1),
    "triangular_solve": lambda x, y, i: jax.scipy.linalg.solve_triangular(
        jnp.tril(x[:, :4], -1) + 3 * jnp.eye(4), y, lower=True
    ),
    # shapes and indexing
    "slices": lambda x, y, i: x[1:, ::2] - y[:-1, 1::2] * x[:3, :3],
    "flip": lambda x, y, i: x[::-1, ::-1] * y,
    "transpose": lambda x, y, i: x.T.reshape(4, 6) * y,
    "concatenate": lambda x, y, i: jnp.concatenate([x, y * x, x], 1)[:, 3:14],
    "stack": lambda x, y, i: jnp.stack([x, y, -x]).mean(0) * x,
    "pad": lambda x, y, i: jnp.pad(x, 1)[1:, :-1] * 2,
    "pad_reflect": lambda x, y, i: jnp.pad(x, 2, "reflect") ** 2,
    "roll": lambda x, y, i: jnp.roll(x, 2, 1) - jnp.roll(x, -1, 0),
    "tile": lambda x, y, i: jnp.tile(x, (2, 1)) * jnp.repeat(y, 2, 0),
    "diff": lambda x, y, i: jnp.diff(x, 2),
    "laplacian": lambda x, y, i: (
        x[2:, 1:-1] + x[:-2, 1:-1] + x[1:-1, 2:] + x[1:-1, :-2] - 4 * x[1:-1, 1:-1]
    ),
    "diagonal": lambda x, y, i: jnp.diag(jnp.diag(x)) @ y,
    "gather": lambda x, y, i: x[i] * y,
    "take_along": lambda x, y, i: jnp.take_along_axis(x, i[:, None], 1, mode="clip"),
    "scatter_add": lambda x, y, i: y.at[i].add(x),
    "set_row": lambda x, y, i: y.at[1].set(x[2]).at[:, 0].multiply(2),
    "segment_sum": lambda x, y, i: jax.ops.segment_sum(x, i, 4),
    "dynamic_slice": lambda x, y, i: lax.dynamic_slice(x, (i[0], i[1]), (2, 3)),
    "dynamic_update": lambda x, y, i: lax.dynamic_update_slice(y, x[:2, :2], (i[0], i[2])),
    "sort": lambda x, y, i: jnp.sort(x) * y,
    "top_k": lambda x, y, i: lax.top_k(x, 2)[0],
    "interp": lambda x, y, i: jnp.interp(x[0], jnp.linspace(-3, 3, 6), y[0]),
    "resize": lambda x, y, i: jax.image.resize(x, (6, 9), "linear"),
    # convolution
    "conv": lambda x, y, i: conv(x, y),
    "conv_strided": lambda x, y, i: conv(x, y, 2, "VALID"),
    "conv_dilated": lambda x, y, i: conv(x, y, rhs_dilation=(2, 1)),
    "conv_transposed": lambda x, y, i: conv(x, y, padding=[(1, 1), (2, 2)], lhs_dilation=(2, 2)),
    "conv_kernel": lambda x, y, i: jnp.tanh(conv(y, x)),
    "conv_depthwise": lambda x, y, i: lax.conv_general_dilated(
        x[None], y[:, None, :3], (1,), "SAME", feature_group_count=4
    ),
    "convolve": lambda x, y, i: jnp.convolve(x[0], y[0]),
    "max_pool": lambda x, y, i: lax.reduce_window(x, -jnp.inf, lax.max, (2, 2), (2, 2), "VALID"),
    "mean_pool": lambda x, y, i: lax.reduce_window(x, 0.0, lax.add, (2, 3), (1, 1), "SAME") / 6,
    # FFT
    "fft": lambda x, y, i: jnp.fft.fft(x).real * y,
    "spectrum": lambda x, y, i: jnp.abs(jnp.fft.rfft(x)) ** 2,
    "filter": lambda x, y, i: jnp.fft.irfft(jnp.fft.rfft(x) * jnp.fft.rfft(y), 6),
    "fft2": lambda x, y, i: jnp.fft.ifft2(jnp.fft.fft2(x + 1j * y) * 2).imag + x,
    # control flow
    "cond": lambda x, y, i: lax.cond(x.sum() > 0, lambda: x * y, lambda: jnp.sin(x)),
    "switch": lambda x, y, i: lax.switch(i[0], [jnp.sin, jnp.cos, jnp.square], x),
    "fori": lambda x, y, i: lax.fori_loop(0, 3, lambda _, v: jnp.tanh(v) + y, x),
    "long_fori": lambda x, y, i: lax.fori_loop(
        0, 12, lambda n, v: 0.9 * v + jnp.sin(v) / (n + 1), x
    ),
    "scan": lambda x, y, i: lax.scan(lambda c, row: (c * 0.5 + row, c * row), y[0], x)[1],
    "while": lambda x, y, i: lax.while_loop(lambda v: jnp.abs(v).max() > 0.3, lambda v: v / 2, x),
    "map": lambda x, y, i: lax.map(lambda row: row @ y.T, x),
    "vmap": lambda x, y, i: jax.vmap(lambda a, b: jnp.outer(a, b).sum(0))(x, y),
    "gru": lambda x, y, i: gru(x, y),
    "dropout": lambda x, y, i: (
        x * jax.random.bernoulli(jax.random.key(0), np.float32(0.8), x.shape)
    ),
    # attention
    "attention": lambda x, y, i: attention(x, y),
    "causal": lambda x, y, i: attention(x, x + y, jnp.tri(4, dtype=bool)),
    "heads": lambda x, y, i: jax.vmap(attention, 1)(x.reshape(4, 2, 3), y.reshape(4, 2, 3)),
    "rotary": lambda x, y, i: attention(rotary(x), rotary(y)),
}
