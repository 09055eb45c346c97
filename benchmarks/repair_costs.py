"""What a repair costs: a transformer with three faults, and a solve as its condition worsens.

make benchmark NAME=repair_costs
"""

import time

import jax
import jax.numpy as jnp
import numpy as np

import irlens
import models
from irlens.engine import runtimes
from irlens.execute import arguments, timing
from irlens.execute.runnable import Runnable


def transformer() -> None:
    loss, args = models.transformer(middle=models.three_faults)
    began = time.monotonic()
    repair = irlens.trace(loss, *args, ad="reverse").repair()
    print(f"{len(repair.changes)} changes in {time.monotonic() - began:.0f} s")
    sound, _ = models.transformer()
    finals = [
        trace[-1].record for trace in (repair.trace, irlens.trace(sound, *args, ad="reverse"))
    ]
    arrays = arguments.for_stage(finals[0], ())[0].arrays
    rounds = runtimes.time([Runnable(one).lowered.text for one in finals], arrays, "cpu", 2, 120)
    ratio = timing.ratio(*zip(*rounds, strict=True))
    print(f"{ratio.value:.2f} ({ratio.low:.2f} to {ratio.high:.2f}) of the time without the faults")


def solve(size: int = 32) -> None:
    def loss(a: jax.Array) -> jax.Array:
        return jnp.sin(jnp.linalg.solve(a, a.sum(0) / 2 + a[0])).sum()

    random = np.random.default_rng(0)
    ours = jax.jit(irlens.trace(loss, jnp.eye(size), ad="reverse").repair().function)
    for condition in (1e1, 1e3, 1e5):
        errors = []
        for _ in range(20):
            q, _ = np.linalg.qr(random.normal(size=(size, size)))
            a = (q * np.geomspace(1, 1 / condition, size) @ q.T).astype(np.float32)
            with jax.enable_x64(True):
                exact = np.asarray(jax.grad(loss)(a.astype(np.float64)))
            gaps = [np.abs(np.asarray(one(a)) - exact).max() for one in (ours, jax.grad(loss))]
            errors.append(np.array(gaps) / np.abs(exact).max())
        repaired, jaxs = np.median(errors, axis=0)
        print(f"condition {condition:.0e}: error {repaired:.1e}, JAX's {jaxs:.1e}")


if __name__ == "__main__":
    transformer()
    solve()
