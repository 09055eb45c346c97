"""Name the pattern behind a single rewrite. The driver does not say, so it is replayed with fewer.

`first_firings.py` names each rewrite that is its pattern's first in a sweep. Any other is by a
pattern that has fired before, so those are tried alone on the module before it.
Where that tells nothing, two looser tests follow.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count, groupby, pairwise

from irlens.pipeline import steps
from irlens.record import history, rewrites
from irlens.record.rewrites import Rewrite, Sweep, same
from irlens.record.scripts import Trial
from irlens.record.stage import StageRecord
from irlens.surveys.experiment import first_firings
from irlens.workers import limits, parallel

FOLD, UNKNOWN = "(folding)", "(not found)"

_PAGE = 128
"""So many rewrites are named together, since they can share runs of the compiler."""
_MOST_WAITS = 2
"""Turns in which a rewrite waits for the name of one that looks like it."""
_SWEEPS = 10
"""As many as the driver allows itself."""
_OP = re.compile(r'"([\w.]+)"\([^)]*\)(.*)')

_Look = tuple[frozenset[str], frozenset[str]]
"""The kinds of op that went and that came. Rewrites that look alike are mostly by one pattern."""


@dataclass
class _Naming:
    stage: StageRecord
    rewrite: Rewrite
    look: _Look
    name: str = UNKNOWN
    """A pattern with its benefit and parameter, or FOLD."""
    fired: Sequence[str] = ()
    """In its sweep, up to it."""
    untried: list[str] = field(default_factory=list)
    elsewhere: list[str] = field(default_factory=list)
    """The patterns that were tried, and made some other rewrite."""

    def instead(self, *patterns: str) -> Trial:
        """The sweep up to the rewrite before, and then one rewrite of a fresh sweep."""
        sweep, number, _ = self.rewrite
        fresh = sweep.script._replace(patterns=patterns, rewrites=1)
        return [*sweep.up_to(number - 1, self.fired), fresh]


def of(stage: StageRecord) -> str | None:
    """A pattern's name, FOLD or UNKNOWN. None for a stage that is no rewrite."""
    if stage.remember(rewrites.rewrite_of) is None:
        return None
    for first in stage.run.stages[: stage.index + 1 : _PAGE]:
        named = first.remember(_through_page)
    return steps.pattern_name(named[stage.index].name) or named[stage.index].name


def plain(name: str | None) -> str | None:
    """None unless it is a pattern's."""
    return None if name in (FOLD, UNKNOWN) else name


def maker(stage: StageRecord, op: int) -> str | None:
    """The pattern that made the op an op of its kind, if one did."""
    made, op = history.made(stage, op)
    if rewrites.has_rewrites(made.run, made.index):
        inner = rewrites.all_of(made.run, made.index).stages
        if not (inner and same(inner[-1].snapshot, made.snapshot)):
            return UNKNOWN
        made, _ = history.made(inner[-1], op)
    return of(made)


def _through_page(first: StageRecord) -> list[_Naming]:
    """The step's rewrites, up to the end of the page that begins with this one."""
    stages = first.run.stages
    named = [*stages[first.index - _PAGE].remember(_through_page)] if first.index else []
    page = _unnamed(stages[first.index : first.index + _PAGE])
    for _, group in groupby(page, lambda one: one.rewrite.sweep.start):
        of_one_sweep = list(group)
        _name_first_firings(of_one_sweep, named)
        named += of_one_sweep
        _name_by_one_rewrite(_unknown(of_one_sweep), named)
        _name_by_catching_up(_unknown(of_one_sweep), named)
        left = _unknown(of_one_sweep)
        for one, found in zip(left, parallel.each(_replacer, left, local=True), strict=True):
            one.name = found
    return named


def _unnamed(stages: Sequence[StageRecord]) -> list[_Naming]:
    def ops(stage: StageRecord | None) -> Counter[tuple[str, str]]:
        """Without their operands and locations, which change when other ops do."""
        assert stage
        found = _OP.findall(stage.generic)
        return Counter((kind, rest.rsplit(" loc(", 1)[0]) for kind, rest in found)

    unnamed = []
    sides = pairwise(map(ops, [stages[0].previous, *stages]))
    for stage, (old, new) in zip(stages, sides, strict=True):
        rewrite = stage.remember(rewrites.rewrite_of)
        assert rewrite
        went, came = (frozenset(kind for kind, _ in some) for some in (old - new, new - old))
        unnamed.append(_Naming(stage, rewrite, (went, came)))
    return unnamed


def _unknown(some: Sequence[_Naming]) -> list[_Naming]:
    return [one for one in some if one.name == UNKNOWN]


def _by_look(named: Sequence[_Naming]) -> defaultdict[_Look, Counter[str]]:
    names = defaultdict[_Look, Counter[str]](Counter)
    for one in named:
        names[one.look][one.name] += 1
    return names


def _name_first_firings(some: Sequence[_Naming], earlier: Sequence[_Naming]) -> None:
    goes_on = earlier and earlier[-1].rewrite.sweep is some[0].rewrite.sweep
    fired, seen, likely = earlier[-1].fired if goes_on else (), _by_look(earlier), []
    for one in some:
        likely.append(list(seen[one.look]) if one.look in seen else None)
        seen.setdefault(one.look, Counter())
    needed = first_firings.of([one.rewrite for one in some], fired, likely)
    for one, new in zip(some, needed, strict=True):
        limits.report(f"Naming rewrite {one.stage.index + 1} of {len(one.stage.run.stages)}")
        one.untried = [*new, *reversed(fired)]
        one.fired = fired = (*fired, *new)
        if len(new) == 1:
            one.name = new[0]


def _name_by_one_rewrite(left: Sequence[_Naming], named: Sequence[_Naming]) -> None:
    """A fresh sweep may fold more on its way than the real one had, so results are folded too."""
    sweep, fired = named[-1].rewrite.sweep, named[-1].fired
    fold = sweep.script._replace(patterns=(), rewrites=1, sweeps=_SWEEPS)
    numbers = sorted({one.rewrite.number - back for one in left for back in (0, 1)})
    replays = [[*sweep.up_to(number, fired), fold] for number in numbers]
    folded = dict(zip(numbers, sweep.results(replays), strict=True))
    for one in left:
        if same(folded[one.rewrite.number - 1], folded[one.rewrite.number]) or not one.untried:
            one.name = _hidden_by_folding(one)

    for tries in _turns(left, named):
        results = sweep.results([[*one.instead(pattern), fold] for one, pattern in tries])
        for (one, pattern), result in zip(tries, results, strict=True):
            if one.name == UNKNOWN and same(result, folded[one.rewrite.number]):
                one.name = pattern
            elif not same(result, folded[one.rewrite.number - 1]):
                one.elsewhere.append(pattern)


def _name_by_catching_up(left: Sequence[_Naming], named: Sequence[_Naming]) -> None:
    """A pattern may meet another match first. Given all its matches, it catches up."""
    sweep, fired = named[-1].rewrite.sweep, named[-1].fired
    for one in left:
        one.untried = [*one.elsewhere]
    for tries in _turns(left, named):
        trials = [
            [*sweep.up_to(number, fired), sweep.script._replace(patterns=[pattern], sweeps=_SWEEPS)]
            for one, pattern in tries
            for number in (one.rewrite.number - 1, one.rewrite.number)
        ]
        ends = sweep.results(trials)
        for (one, pattern), without, with_it in zip(tries, ends[::2], ends[1::2], strict=True):
            if one.name == UNKNOWN and same(without, with_it):
                one.name = pattern


def _turns(
    left: Sequence[_Naming], named: Sequence[_Naming]
) -> Iterator[list[tuple[_Naming, str]]]:
    """What to try next on those that still have no name, until nothing is untried.

    Of those that look alike and have no good guess, one goes ahead, and may give the others one.
    """
    for turn in count():
        by_look, tries, ahead = _by_look(named), [], set[_Look]()
        for one in (one for one in _unknown(left) if one.untried):
            guess = max(one.untried, key=by_look[one.look].__getitem__)
            if by_look[one.look][guess]:
                one.untried.remove(guess)
                tries.append((one, guess))
            elif one.look not in ahead or turn >= _MOST_WAITS:
                ahead.add(one.look)
                tries += [(one, pattern) for pattern in one.untried]
                one.untried = []
        if not tries:
            return
        yield tries


def _hidden_by_folding(one: _Naming) -> str:
    """For a rewrite of which nothing is left once all is folded."""
    results = one.rewrite.sweep.results([one.instead(), *map(one.instead, one.untried)])
    names = zip([FOLD, *one.untried], results, strict=True)
    return next((name for name, result in names if same(result, one.rewrite.module)), FOLD)


def _replacer(one: _Naming) -> str:
    """The pattern that alone, given a whole sweep, replaces all that the rewrite did."""
    script, previous = one.rewrite.sweep.script, one.stage.previous
    assert previous

    def replaced(after: StageRecord) -> set[int]:
        changes = after.match.changes
        return {
            op for op, new in enumerate(after.match.newer) if new < 0 or changes[new] == "changed"
        }

    gone = replaced(one.stage)
    for pattern in one.elsewhere if gone else ():
        end = Sweep(previous, script._replace(patterns=[pattern]), None).after(script.rewrites)
        if end and gone <= replaced(rewrites.as_run(previous, [end]).stages[0]):
            return pattern
    return UNKNOWN
