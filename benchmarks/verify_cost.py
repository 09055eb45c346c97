"""What `verify` costs beside running each changed stage once, in one run of this script.

python benchmarks/verify_cost.py
"""

import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import jax.numpy as jnp

import irlens
from irlens.checks.run import verify
from irlens.workers import pool

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import models

CASES = {
    "MLP gradient": (models.mlp(), "reverse"),
    "transformer, no AD": (models.transformer(), None),
    "transformer gradient": (models.transformer(), "reverse"),
}


def seconds(work: Callable[[], object]) -> float:
    """With a warm XLA worker that has compiled nothing of this."""
    pool.stop_idle()
    irlens.trace(jnp.sin, 1.0).final.run()
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def measure(name: str, trace: irlens.Trace) -> None:
    stages = [stage for stage in trace if stage.changed or stage.index == 0]
    done = []
    checking = seconds(lambda: done.append(verify.verify(trace._run)))
    final = seconds(trace.final.run)
    each = seconds(lambda: [stage.run() for stage in stages])
    ran = f"{len(done[0].marks)} of {len(stages)}"
    print(f"| {name} | {ran} | {checking / final:.1f} | {checking / each:.1f} |")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print("| program | modules run | verify / final.run | verify / running each once |")
    for name, ((function, args), ad) in CASES.items():
        measure(name, irlens.trace(function, *args, ad=ad))
