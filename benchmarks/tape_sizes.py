"""The tape beside XLA's temporaries, on the suite's models and on loops.

make benchmark NAME=tape_sizes ARGS="[--full] [NAME...]"

Each derivative is also cut at its rows. The cut holds if the second half gives JAX's gradient,
reads every row, and runs no op of the forward sweep again.
"""

import argparse
import sys
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np

import irlens
import tapes
from irlens.surveys.bench.suite import MODELS, Built, Model


def loop(shape: str, full: bool) -> Built:
    def step(_: jax.Array, v: jax.Array) -> jax.Array:
        return jnp.sin(v) * jnp.cos(v) + 0.5 * v

    def repeat(_: jax.Array, v: jax.Array) -> jax.Array:
        return jax.lax.fori_loop(0, 25, step, v)

    def branch(_: jax.Array, v: jax.Array) -> jax.Array:
        return jax.lax.cond(v[0] > 0.5, lambda v: jnp.sin(jnp.exp(v)), jnp.cos, v)

    steps, body = {"plain": (1000, step), "nested": (40, repeat), "branching": (1000, branch)}[
        shape
    ]

    def loss(x: jax.Array) -> jax.Array:
        return jnp.sum(jax.lax.fori_loop(0, steps, body, x) * x)

    return f"{shape} loop [1000, 1000]", loss, (np.linspace(0.1, 0.9, 1000),)


LOOPS = {name: Model(partial(loop, name), x64=True) for name in ("plain", "nested", "branching")}


def measure(model: Model, full: bool) -> bool:
    with jax.enable_x64(model.x64):
        title, loss, arguments = model.build(full)
        trace = irlens.trace(loss, *arguments, ad="reverse")
        tape, expected = trace.tape(), jax.tree.leaves(jax.jit(jax.grad(loss))(*arguments))
        sizes = [f"{count:,}" for count in (tape.bytes, tape.xla_bytes, tape.jax_bytes)]
    cut = tapes.cut(trace)
    pairs = zip(cut.results, expected, strict=True)
    is_right = all(
        np.allclose(a, b, rtol=1e-2, atol=1e-3 * np.abs(b).max() + 1e-6) for a, b in pairs
    )
    faults = [*cut.forward_ops, *cut.unread, *([] if is_right else ["another gradient"])]
    faults += [] if cut.bytes == tape.bytes else [f"{cut.bytes:,} bytes"]
    faults += [f"{cut.extra_products} more products"] if cut.extra_products else []
    print(f"| {title} | {len(tape)} | {' | '.join(sizes)} | {faults or 'holds'} |", flush=True)
    return not faults


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=[*MODELS, *LOOPS])
    parser.add_argument("--full", action="store_true", help="the suite's full sizes")
    options = parser.parse_args()
    print("| program | rows | tape | XLA | XLA, JAX's AD | cut |")
    held = [measure((MODELS | LOOPS)[name], options.full) for name in options.names]
    sys.exit(not all(held))
