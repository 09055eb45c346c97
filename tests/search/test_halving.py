import random

import pytest

from irlens.model import halving
from irlens.model.reach import reachable


@pytest.mark.parametrize("seed", range(20))
def test_a_boundary_is_found_past_what_cannot_be_told(seed):
    rng = random.Random(seed)
    first_bad, untold = rng.randint(1, 40), set(rng.sample(range(1, 40), 10))
    told = [n for n in range(41) if n not in untold]
    expected = max(n for n in told if n < first_bad), min(n for n in told if n >= first_bad)
    assert halving.narrowed(lambda n: None if n in untold else n >= first_bad, 0, 40) == expected


@pytest.mark.parametrize("seed", range(20))
def test_each_item_fails_alone_or_passes_in_one_group(seed):
    bad, passed = sorted(random.Random(seed).sample(range(50), seed % 5)), []

    def passes(group):
        passed.extend(group if set(group).isdisjoint(bad) else ())
        return set(group).isdisjoint(bad)

    assert halving.failing(range(50), passes) == bad
    assert sorted(passed + bad) == list(range(50))


def test_a_walk_meets_each_node_once_and_the_nearest_first():
    assert list(reachable([1], lambda n: [2 * n % 7, 3 * n % 7])) == [1, 2, 3, 4, 6, 5]
