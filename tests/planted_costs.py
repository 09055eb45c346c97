"""Programs with one line that is known to be slow, large, or doing twice the work."""

import runpy
from itertools import product
from typing import NamedTuple

import jax
import numpy as np

import irlens

SLOW = {
    "products": "h = jnp.tanh(jnp.tanh(h @ wide) @ wide.T / 64)",
    "sort": "h = h * (jnp.sort(jnp.tile(jax.lax.round(h * 99).astype('i'), (1, 2)), 1)[:, ::2] > 0)",
    "functions": "h = functools.reduce(lambda v, _: jnp.sin(v) + jnp.cos(v), range(24), h)",
    "convolution": "h = jax.lax.conv(h[None, None], w[None, None, :21, :21], (1, 1), 'SAME')[0, 0]",
}
LARGE = {
    "pairs": "k = (h * 99).astype('i').reshape(-1)[::8]; h = h * (jnp.sort(k[:, None] - k, 0).max(1)[::16] > 0)",
    "tiles": "h = (jnp.exp(jnp.tile(h, (200, 1)) * 0.1) @ w)[::200] + jnp.exp(jnp.tile(h, (200, 1)) * 0.1).max()",
}
ONCE = {
    "product": "jnp.tanh({} @ wide) @ wide.T / 64",
    "sine": "jnp.sin(jnp.sin(jnp.sin({})))",
    "convolution": "jax.lax.conv(({})[None, None], w[None, None, :5, :5], (1, 1), 'SAME')[0, 0]",
}
PLACES = {
    "straight": "block(x, w, wide)",
    "loop": "jax.lax.fori_loop(0, 6, lambda _, h: block(h, w, wide), x)",
    "nested loops": "jax.lax.fori_loop(0, 5, lambda _, h: jax.lax.fori_loop(0, 5, lambda _, h: block(h, w, wide), h), x)",
    "calls": "jax.jit(block)(jax.jit(block)(x, w, wide), w, wide)",
    "branch": "jax.lax.cond(x[0, 0] < 99, lambda h: block(h, w, wide), jnp.cos, x)",
}
_PROGRAM = """\
import functools
import jax
import jax.numpy as jnp

def block(h, w, wide):
    h = jnp.tanh(h @ w)
    h = h * 0.5 + 0.1
    {line}
    h = h @ w.T
    return h - jnp.exp(-h * h)

def loss(x, w, wide):
    h = {place}
    return jnp.mean(h * h)
"""
LINE = 8


class Planted(NamedTuple):
    name: str
    line: str
    place: str
    ad: str | None

    def trace(self, folder):
        path = folder / f"model{len(list(folder.iterdir()))}.py"
        path.write_text(_PROGRAM.format(line=self.line, place=PLACES[self.place]))
        random = np.random.default_rng(0)
        shapes = (128, 128), (128, 128), (128, 4096)
        arguments = [random.standard_normal(shape, np.float32) / 12 for shape in shapes]
        with jax.enable_x64():  # Enzyme aborts on a loop with a 32-bit counter
            return irlens.trace(runpy.run_path(str(path))["loss"], *arguments, ad=self.ad)

    def __str__(self):
        return f"{self.name}, {self.place}, {self.ad or 'no AD'}"


def every(lines, places=PLACES):
    choices = product(lines.items(), places, (None, "reverse"))
    return [Planted(name, line, place, ad) for (name, line), place, ad in choices]


def once_and_twice(planted):
    once = planted.line.format("h")
    return [
        planted._replace(line=f"h = {line}") for line in (once, planted.line.format(f"({once})"))
    ]


def is_planted(source):
    return bool(source) and source.endswith(f".py:{LINE}")
