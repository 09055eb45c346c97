"""What a repair costs: the first call, each later call, and digits.

make benchmark NAME=repair_costs ARGS="[first_call] [transformer] [solve]"
"""

import multiprocessing
import os
import statistics
import sys
import tempfile
import time
import warnings
from concurrent.futures import ProcessPoolExecutor

import jax
import jax.numpy as jnp
import numpy as np

import irlens
import models
from irlens.engine import runtimes
from irlens.execute import arguments, timing
from irlens.execute.runnable import Runnable


def first_call(rounds: int = 5) -> None:
    """Of `irlens.grad` and of `jax.grad`, on four layers with one fault, each in a new process."""

    def seconds(is_ours: bool) -> float:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            return process.submit(_time_first_call, is_ours).result()

    pairs = [(seconds(True), seconds(False)) for _ in range(rounds)]
    ours, jaxs = map(statistics.median, zip(*pairs, strict=True))
    ratios = [one / other for one, other in pairs]
    print(
        f"first call: {ours:.1f} s, JAX's {jaxs:.2f} s: {statistics.median(ratios):.1f} times "
        f"({min(ratios):.1f} to {max(ratios):.1f})"
    )


def _time_first_call(is_ours: bool) -> float:
    warnings.filterwarnings("error", "JAX computes")  # a repair that gave up must not count
    loss, args = models.transformer(4, lambda x: x + jnp.tan(jnp.tanh(x)))
    with tempfile.TemporaryDirectory() as cache:
        os.environ["IRLENS_CACHE"] = cache
        began = time.monotonic()
        grad = irlens.grad(loss) if is_ours else jax.grad(loss)
        jax.block_until_ready(jax.jit(grad)(*args))
        return time.monotonic() - began


def transformer() -> None:
    """With three faults, against the same without them."""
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
    """The error of its gradient, as its condition worsens."""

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
    for measure in (first_call, transformer, solve):
        if measure.__name__ in sys.argv[1:] or not sys.argv[1:]:
            measure()
