"""Find the rewrite of a sweep at which each pattern fires for the first time.

A sweep with only some of its patterns makes the same first N rewrites if it has all that fired in
them. So a rewrite that needs one more pattern than the one before it is that pattern's.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, combinations, compress, count
from math import comb

from irlens.model import halving
from irlens.record.rewrites import Rewrite, same

_MOST_AHEAD = 16
"""Of the rewrites that are replayed at once."""
_POOLS_OF_EACH = 4
_MOST_ALIKE = 40
"""Of the patterns that the pools leave, so many are tried one by one."""

_Question = tuple[Rewrite, Sequence[str]]
"""Whether the sweep gets as far as this rewrite with these patterns, beside those that fired."""


def of(
    rewrites: Sequence[Rewrite], fired: Sequence[str], likely: Sequence[Sequence[str] | None]
) -> Iterator[list[str]]:
    """For each of some rewrites in a row, the patterns that it is the first to need.

    `fired` are those of the sweep before them. `likely` has a rewrite's best guesses, or None if
    it looks like no earlier one. That only decides what is tried first.
    """
    replays, done = _Replays(fired), 0
    while done < len(rewrites):
        ahead = range(done, min(done + _MOST_AHEAD, len(rewrites)))
        last = next((at for at in ahead if likely[at] is None), ahead[-1])
        coming = rewrites[done : last + 1]
        # The answers about the pools are asked for early, which saves starting the compiler again.
        pools = _pools(replays.unfired(coming[-1])) if likely[last] is None else []
        questions = [*((one, ()) for one in coming), *((coming[-1], pool) for pool in pools)]
        for rewrite, suffices in zip(coming, replays.suffice(questions), strict=False):
            new = [] if suffices else _newly_needed(rewrite, replays, likely[done] or ())
            yield new
            done += 1
            if not suffices:
                replays = _Replays([*replays.fired, *new])
                break


class _Replays:
    """Of one sweep, with the patterns that have fired and a few more."""

    def __init__(self, fired: Sequence[str]) -> None:
        self.fired = fired
        self._answers: dict[tuple[int, tuple[str, ...]], bool] = {}

    def unfired(self, rewrite: Rewrite) -> list[str]:
        return [
            one for one in dict.fromkeys(rewrite.sweep.script.patterns) if one not in self.fired
        ]

    def suffice(self, questions: Iterable[_Question]) -> list[bool]:
        asked = [((rewrite.number, tuple(more)), rewrite) for rewrite, more in questions]
        if new := {key: rewrite for key, rewrite in asked if key not in self._answers}:
            sweep = asked[0][1].sweep
            trials = [sweep.up_to(number, [*self.fired, *more]) for number, more in new]
            for (key, rewrite), result in zip(new.items(), sweep.results(trials), strict=True):
                self._answers[key] = same(result, rewrite.module)
        return [self._answers[key] for key, _ in asked]


def _newly_needed(rewrite: Rewrite, replays: _Replays, likely: Sequence[str]) -> list[str]:
    def suffice(pools: Iterable[Sequence[str]]) -> list[bool]:
        return replays.suffice((rewrite, pool) for pool in pools)

    def first_that_does(patterns: Sequence[str]) -> list[str]:
        return list(compress(patterns, suffice([one] for one in patterns)))[:1]

    rest = replays.unfired(rewrite)
    if guessed := first_that_does([one for one in rest if one in likely]):
        return guessed
    pools = _pools(rest)
    lacking = (pool for pool, does in zip(pools, suffice(pools), strict=True) if not does)
    cleared = set(chain.from_iterable(lacking))
    left = [one for one in rest if one not in cleared]
    if len(left) == 1:
        return left
    # Several make the same rewrite, or none does without another.
    alone = first_that_does(left[:_MOST_ALIKE])
    return alone or halving.needed(rest, lambda more: suffice([more])[0])


def _pools(patterns: Sequence[str]) -> list[list[str]]:
    """A few lists, with each pattern in its own choice of them. Those that suffice point to one.

    That takes a few more trials than halving, but none of them waits for another.
    """
    if len(patterns) <= 2 * _POOLS_OF_EACH:
        return [[one] for one in patterns]
    size = next(size for size in count() if comb(size, _POOLS_OF_EACH) >= len(patterns))
    places = list(zip(patterns, combinations(range(size), _POOLS_OF_EACH), strict=False))
    return [[one for one, own in places if pool in own] for pool in range(size)]
