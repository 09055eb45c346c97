"""How many programs that fail does `repair` get right?

make benchmark NAME=repairs ARGS="[NAME or FAMILY ...]"

Each is repaired on one input. It counts if Enzyme's gradient then equals JAX's on five others.
"""

import sys
import time
from collections import Counter

import jax
import numpy as np

import irlens
from broken_programs import PROGRAMS


def outcome(name: str) -> tuple[str, str]:
    _, loss, inputs = PROGRAMS[name]
    random = np.random.default_rng(0)
    repair = irlens.trace(loss, inputs(random), ad="reverse").repair()
    changes = "; ".join(change.what for change in repair.changes)
    if repair.by != "enzyme":
        return "left", f"{changes} | {[*repair.remaining, *repair.unchecked][0].message}"
    ours, theirs = jax.jit(repair.function), jax.jit(jax.grad(loss))
    for x in (inputs(random) for _ in range(5)):
        expected = theirs(x)
        if not np.allclose(ours(x), expected, rtol=1e-3, atol=1e-4 * np.abs(expected).max()):
            return "differs", f"{changes} | {x} gives {ours(x)}, not {expected}"
    return "repaired" if changes else "no fault", changes


def main(chosen: list[str]) -> None:
    counts: dict[str, Counter[str]] = {}
    for name, (family, _, _) in PROGRAMS.items():
        if not chosen or name in chosen or family in chosen:
            began = time.monotonic()
            result, words = outcome(name)
            print(f"{name:26}{result:10}{time.monotonic() - began:5.1f} s  {words}", flush=True)
            counts.setdefault(family, Counter())[result] += 1
    for family, count in {**counts, "all": sum(counts.values(), Counter[str]())}.items():
        print(f"{family:16}", ", ".join(f"{n} {result}" for result, n in count.items()))


if __name__ == "__main__":
    main(sys.argv[1:])
