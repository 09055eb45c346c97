"""The sweeps that are settled on overrule as few of the ops' claims as any that could be."""

import itertools
import random

from irlens.record import ordering


def overruled(claims, reverse):
    wrong = {True: "forward", False: "reverse"}
    return sum(claim == wrong[op in reverse] for op, claim in enumerate(claims))


def is_closed(readers, reverse):
    return all(reader in reverse for op in reverse for reader in readers[op])


def test_it_is_the_best_of_all_cuts():
    rng, ops = random.Random(0), range(8)
    subsets = [set(some) for size in range(9) for some in itertools.combinations(ops, size)]
    for _ in range(300):
        readers = {op: [later for later in ops[op + 1 :] if rng.random() < 0.3] for op in ops}
        claims = rng.choices(["forward", "reverse", ""], [3, 3, 1], k=len(ops))
        best = min(overruled(claims, cut) for cut in subsets if is_closed(readers, cut))
        found = ordering.reverse_sweep(readers, claims)
        assert is_closed(readers, found)
        assert overruled(claims, found) == best
