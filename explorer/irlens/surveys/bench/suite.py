"""Real models in plain JAX. Each gives a scalar loss and its arguments, the parameters first."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

Built = tuple[str, Callable[..., Array], tuple[Any, ...]]
"""A label that gives the size, the loss, and its arguments."""
Dense = tuple[Array, Array]


class _Weights:
    def __init__(self) -> None:
        self._random = np.random.default_rng(0)

    def data(self, *shape: int) -> Any:
        return self._random.standard_normal(shape, np.float32)

    def new(self, *shape: int) -> Any:
        return self.data(*shape) / np.float32(np.sqrt(np.prod(shape[:-1])))

    def dense(self, inputs: int, outputs: int) -> Dense:
        return self.new(inputs, outputs), self.data(outputs) / 10

    def stack(self, *sizes: int) -> list[Dense]:
        return [self.dense(*pair) for pair in pairwise(sizes)]

    def norm(self, size: int) -> Dense:
        return 1 + self.data(size) / 10, self.data(size) / 10


def _dense(layer: Dense, x: Array) -> Array:
    return x @ layer[0] + layer[1]


def _mlp(layers: list[Dense], x: Array, activation: Callable[[Array], Array]) -> Array:
    for layer in layers[:-1]:
        x = activation(_dense(layer, x))
    return _dense(layers[-1], x)


def _normalised(layer: Dense, x: Array, axes: tuple[int, ...]) -> Array:
    centred = x - x.mean(axes, keepdims=True)
    return (
        centred * jax.lax.rsqrt((centred**2).mean(axes, keepdims=True) + 1e-5) * layer[0] + layer[1]
    )


def deeponet(full: bool) -> Built:
    w = _Weights()
    sensors, samples, points, width = (64, 1024, 128, 256) if full else (8, 32, 16, 16)

    def loss(p: Any, u: Array, y: Array) -> Array:
        branch, trunk = _mlp(p["branch"], u, jax.nn.gelu), _mlp(p["trunk"], y, jax.nn.gelu)
        return jnp.mean((branch @ trunk.T) ** 2)

    p = {"branch": w.stack(sensors, *[width] * 4, 16), "trunk": w.stack(1, *[width] * 4, 16)}
    label = f"DeepONet ([{sensors}, {samples}], [1, {points}])"
    return label, loss, (p, w.data(samples, sensors), w.data(points, 1))


def fno(full: bool) -> Built:
    w = _Weights()
    size, batch, width, modes, depth = (64, 4, 32, 16, 4) if full else (8, 2, 4, 3, 2)

    def loss(p: Any, x: Array) -> Array:
        x = _dense(p["lift"], x)
        for real, imaginary, bypass in p["layers"]:
            low = jnp.fft.rfft2(x, axes=(1, 2))[:, :modes, :modes]
            mixed = jnp.einsum("bxyi,xyio->bxyo", low, jax.lax.complex(real, imaginary))
            padded = jnp.pad(mixed, ((0, 0), (0, size - modes), (0, size // 2 + 1 - modes), (0, 0)))
            x = jax.nn.gelu(jnp.fft.irfft2(padded, (size, size), (1, 2)) + _dense(bypass, x))
        return jnp.mean(_mlp(p["project"], x, jax.nn.gelu) ** 2)

    shape = (modes, modes, width, width)
    layers = [
        (w.data(*shape) / width, w.data(*shape) / width, w.dense(width, width))
        for _ in range(depth)
    ]
    p = {"lift": w.dense(1, width), "layers": layers, "project": w.stack(width, 2 * width, 1)}
    return f"FNO [{size}, {size}, 1, {batch}]", loss, (p, w.data(batch, size, size, 1))


def vgg11(full: bool) -> Built:
    w = _Weights()
    size, batch, unit, hidden, classes = (224, 4, 64, 4096, 1000) if full else (32, 4, 2, 16, 10)
    channels, pooled = [3, *(unit * n for n in (1, 2, 4, 4, 8, 8, 8, 8))], (0, 1, 3, 5, 7)

    def loss(p: Any, x: Array) -> Array:
        for number, (kernel, norm) in enumerate(p["features"]):
            x = jax.lax.conv_general_dilated(
                x, kernel, (1, 1), "SAME", dimension_numbers=("NHWC", "HWIO", "NHWC")
            )
            x = jax.nn.relu(_normalised(norm, x, (0, 1, 2)))
            if number in pooled:
                x = jax.lax.reduce_window(
                    x, -jnp.inf, jax.lax.max, (1, 2, 2, 1), (1, 2, 2, 1), "VALID"
                )
        return jnp.mean(_mlp(p["head"], x.reshape(batch, -1), jax.nn.relu) ** 2)

    p = {
        "features": [(w.new(3, 3, a, b), w.norm(b)) for a, b in pairwise(channels)],
        "head": w.stack((size // 32) ** 2 * channels[-1], hidden, hidden, classes),
    }
    return f"VGG11 bn [{size}, {size}, 3, {batch}]", loss, (p, w.data(batch, size, size, 3))


def vit(full: bool) -> Built:
    w = _Weights()
    size, batch, patch, width, heads, depth, classes = (
        (256, 4, 16, 192, 3, 12, 1000) if full else (16, 2, 4, 12, 3, 2, 10)
    )
    across = size // patch

    def attend(block: Any, x: Array) -> Array:
        qkv = _dense(block["qkv"], x).reshape(batch, -1, 3, heads, width // heads)
        scores = (
            jnp.einsum("bqhd,bkhd->bhqk", qkv[:, :, 0], qkv[:, :, 1]) * (width // heads) ** -0.5
        )
        mixed = jnp.einsum("bhqk,bkhd->bqhd", jax.nn.softmax(scores), qkv[:, :, 2])
        return _dense(block["out"], mixed.reshape(x.shape))

    def loss(p: Any, images: Array) -> Array:
        tiles = images.reshape(batch, across, patch, across, patch, 3).swapaxes(2, 3)
        x = _dense(p["embed"], tiles.reshape(batch, across**2, -1))
        x = (
            jnp.concatenate([jnp.broadcast_to(p["token"], (batch, 1, width)), x], 1)
            + p["positions"]
        )
        for block in p["blocks"]:
            x = x + attend(block, _normalised(block["first"], x, (2,)))
            x = x + _mlp(block["mlp"], _normalised(block["second"], x, (2,)), jax.nn.gelu)
        return jnp.mean(_dense(p["head"], _normalised(p["norm"], x[:, 0], (1,))) ** 2)

    def block() -> dict[str, Any]:
        attention = {"qkv": w.dense(width, 3 * width), "out": w.dense(width, width)}
        return attention | {
            "first": w.norm(width),
            "second": w.norm(width),
            "mlp": w.stack(width, 4 * width, width),
        }

    p = {
        "embed": w.dense(3 * patch**2, width),
        "token": w.data(width),
        "positions": w.data(across**2 + 1, width) / 10,
        "blocks": [block() for _ in range(depth)],
        "norm": w.norm(width),
        "head": w.dense(width, classes),
    }
    return f"ViT tiny [{size}, {size}, 3, {batch}]", loss, (p, w.data(batch, size, size, 3))


def rnn(full: bool) -> Built:
    w, (steps, batch, inputs, hidden) = _Weights(), (128, 32, 64, 256) if full else (8, 4, 4, 8)

    def loss(p: Any, xs: Array) -> Array:
        def step(state: Array, x: Array) -> tuple[Array, None]:
            return jnp.tanh(state @ p["recur"] + _dense(p["input"], x)), None

        return jnp.mean(jax.lax.scan(step, jnp.zeros((batch, hidden), xs.dtype), xs)[0] ** 2)

    p = {"recur": w.new(hidden, hidden), "input": w.dense(inputs, hidden)}
    return f"RNN [{steps}, {batch}, {inputs}]", loss, (p, w.data(steps, batch, inputs))


def lu(full: bool) -> Built:
    """Without pivoting, and without LAPACK, whose calls have no derivative."""
    size, block = (64, 8) if full else (8, 4)

    def panel(top: Array, left: Array) -> tuple[Array, Array]:
        """Eliminate within a block's rows and columns: gives its rows of U and columns of L."""
        rows, columns = [], []
        for k in range(block):
            row, column = top[k], left[:, k] / top[k, k]
            top, left = top - jnp.outer(column[:block], row), left - jnp.outer(column, row[:block])
            rows.append(row)
            columns.append(column)
        return jnp.stack(rows), jnp.stack(columns, 1)

    def loss(a: Array) -> Array:
        total = jnp.zeros(())
        for _ in range(size // block):
            upper, lower = panel(a[:block], a[:, :block])
            total += jnp.sum(upper**2) + jnp.sum(lower**2)
            a = a[block:, block:] - lower[block:] @ upper[:, block:]
        return total

    matrix = _Weights().new(size, size) + 4 * np.eye(size, dtype=np.float32)
    return f"blocked LU [{size}, {size}]", loss, (matrix,)


def add_two(full: bool) -> Built:
    w, size = _Weights(), 1 << (20 if full else 10)

    def loss(pair: Any, _unused: Array) -> Array:
        return jnp.sum(pair[0] + pair[1])

    return f"add_two [{size}]", loss, ((w.data(size), w.data(size)), w.data(size))


class Model(NamedTuple):
    build: Callable[[bool], Built]
    x64: bool = False
    """Enzyme aborts on a scan whose counter has 32 bits."""


MODELS = {
    "deeponet": Model(deeponet),
    "fno": Model(fno),
    "vgg11": Model(vgg11),
    "vit": Model(vit),
    "rnn": Model(rnn, x64=True),
    "lu": Model(lu),
    "add_two": Model(add_two),
}
