"""How often `bench` calls equal things equal, and sees one that is twice as slow.

make benchmark NAME=noise
"""

from collections import Counter

import jax
import jax.numpy as jnp
import numpy as np

import irlens


def work(x):
    return jax.lax.fori_loop(0, 4, lambda _, carried: jnp.tanh(carried @ x / 16), x)


def copy(x):
    """The same module under another name, so that it is compiled and timed on its own."""
    return work(x)


def twice(x):
    """The second run waits for the first, and XLA may not assume that it is finite."""
    first = work(x)
    return first + 0 * work(first)


def main() -> None:
    verdicts = {"copy": Counter(), "twice": Counter()}
    for seed in range(20):
        x = np.random.default_rng(seed).normal(size=(96 + 8 * seed,) * 2).astype("f")
        table = irlens.bench(work, x, variants=["XLA", ("copy", copy), ("twice", twice)])
        for name, counts in verdicts.items():
            assert table[name].same_as is None
            counts[table[name].verdict] += 1
    for name, counts in verdicts.items():
        print(name, dict(counts))


if __name__ == "__main__":
    main()
