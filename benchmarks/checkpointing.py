"""Which checkpointing settings give a right gradient, on loops of several kinds.

make benchmark NAME=checkpointing ARGS="[NAME ...]"
"""

import sys

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

import irlens

X = np.linspace(0.1, 0.5, 200)
TIMES = np.linspace(0, 1, 53)


def step(v, t=1.0):
    return v + 0.01 * t * jnp.sin(v)


def prime(x):
    return lax.fori_loop(0, 53, lambda i, v: step(v, i / 53), x).sum()


def offset(x):
    return lax.while_loop(
        lambda s: s[0] < 110, lambda s: (s[0] + 2, step(s[1], s[0] / 99)), (5, x)
    )[1].sum()


def outputs(x):
    return (lax.scan(lambda v, t: (step(v, t), v * v), x, TIMES)[1] ** 2).sum()


def backwards(x):
    return lax.scan(lambda v, t: (step(v, t * x), None), x, TIMES, reverse=True)[0].sum()


def nested(x):
    return lax.fori_loop(0, 21, lambda _, v: lax.fori_loop(0, 13, lambda _, w: step(w), v), x).sum()


def branch(x):
    return lax.fori_loop(0, 53, lambda i, v: lax.cond(i % 3 == 0, step, jnp.sin, v), x).sum()


def until(x):
    return lax.while_loop(lambda v: v.sum() < 100, step, x).sum()


def counted(x, steps):
    return lax.fori_loop(0, steps, lambda i, v: step(v, i / 53), x).sum()


LOOPS = [prime, offset, outputs, backwards, nested, branch, until, counted]

if __name__ == "__main__":
    jax.config.update("jax_enable_x64", True)
    for loss in LOOPS:
        if loss.__name__ in sys.argv[1:] or not sys.argv[1:]:
            args = (X, np.int64(53)) if loss is counted else (X,)
            tape = irlens.trace(loss, *args, ad="reverse").tape()
            for loop in range(2 if loss is nested else 1):
                print(f"{loss.__name__}: {tape.checkpointing(loop=loop)}\n", flush=True)
