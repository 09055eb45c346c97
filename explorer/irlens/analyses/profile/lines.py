"""Two programs' times, line by line."""

import difflib
import statistics
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from irlens.analyses.profile.results import Cost, LineAgainst, Verdict
from irlens.execute import timing
from irlens.record import sources
from irlens.record.sources import Source
from irlens.record.stage import StageRecord

Rounds = NDArray[np.float64]
"""Seconds, for each round."""

NOISE = 1.25
"""A line varies more than a whole program, with what runs beside it and what is in the cache."""
_LEAST_SHARE = 0.01
"""Of a call. A line that differs by less counts as the same."""
_CONTROL_FLOW = ("stablehlo.while", "stablehlo.if", "stablehlo.case")
"""Their own time goes to waking threads and to the profiler, and says nothing about their line."""
_TINY = 1e-9
"""Seconds, added to both sides of a ratio, since a line may take no time at all."""


class Timed(NamedTuple):
    stage: StageRecord
    costs: Sequence[tuple[Cost, Rounds]]

    @property
    def total(self) -> Rounds:
        return np.asarray(sum(rounds for _, rounds in self.costs) + _TINY)


def compared(ours: Timed, theirs: Timed) -> list[LineAgainst]:
    """The rounds of both were taken in turns."""
    renamed = _counterparts(ours.stage, theirs.stage)
    own, other = _Lines(ours, {}), _Lines(theirs, renamed)
    least = _LEAST_SHARE * min(statistics.median(ours.total), statistics.median(theirs.total))

    def is_slower(a: Rounds, b: Rounds) -> bool:
        return timing.ratio(a, b).low > NOISE and bool(np.median(a - b) > least)

    def verdict(line: Source, more: "_Lines", less: "_Lines", word: Verdict) -> Verdict | None:
        if not is_slower(more.of(line), less.of(line)):
            return None
        moved = _moved(line, more, less)
        return word if is_slower(more.of(line) - moved, less.of(line)) else "fused"

    found = []
    for line in dict.fromkeys([*own.times, *other.times]):
        a, b = own.of(line), other.of(line)
        ratio = timing.ratio(a, b)
        word = verdict(line, own, other, "slower") or verdict(line, other, own, "faster") or "same"
        loser = _loser(line, own, other)
        if word == "fused":
            partners = sorted({*own.partners(line), *other.partners(line)})
        else:
            partners = loser.sources[1:] if loser else []
        times = [sum(cost.seconds or 0.0 for cost in side.costs[line]) for side in (own, other)]
        site = loser.site if loser else None
        found.append(
            LineAgainst(
                line, times[0], times[1], ratio.low, ratio.high, word, tuple(partners), site
            )
        )
    return sorted(found, key=lambda one: (one.verdict != "slower", one.other_seconds - one.seconds))


class _Lines:
    def __init__(self, timed: Timed, renamed: dict[Source, Source]) -> None:
        self._none = np.full(len(timed.total), _TINY)
        self.times: dict[Source, Rounds] = {}
        self.fused: dict[Source, dict[Source, float]] = defaultdict(lambda: defaultdict(float))
        """`fused[a][b]` is the time of the fusions that count for line a, and hold ops of b."""
        self.within: dict[Source, set[Source]] = defaultdict(set)
        """The other way: the lines that a line's ops count for."""
        self.costs: dict[Source, list[Cost]] = defaultdict(list)
        for cost, rounds in timed.costs:
            if cost.site.source and cost.seconds:
                line, *others = (renamed.get(source, source) for source in cost.sources)
                is_waiting = cost.site.name in _CONTROL_FLOW and not (cost.added or cost.sites[1:])
                self.times[line] = self.of(line) + (0 if is_waiting else rounds)
                self.costs[line].append(cost)
                for other in others:
                    self.fused[line][other] += cost.seconds
                    self.within[other].add(line)

    def of(self, line: Source) -> Rounds:
        return self.times.get(line, self._none)

    def partners(self, line: Source) -> set[Source]:
        return {*self.fused[line], *self.within[line]}


def _loser(line: Source, own: _Lines, other: _Lines) -> Cost | None:
    lost: dict[str, float] = defaultdict(float)
    for sign, side in ((1, own), (-1, other)):
        for cost in side.costs[line]:
            lost[cost.site.name] += sign * (cost.seconds or 0.0)
    return max(own.costs[line], key=lambda cost: lost[cost.site.name], default=None)


def _moved(line: Source, more: _Lines, less: _Lines) -> float:
    """The most of a line's extra time that may only have come from lines that it is fused with."""
    moved = 0.0
    for other in {*more.fused[line], *less.within[line]}:
        gained = float(np.median(less.of(other) - more.of(other)))
        shared = more.fused[line].get(other, 0.0) + less.fused[other].get(line, 0.0)
        moved += min(max(gained, 0.0), shared)
    return moved


def _counterparts(ours: StageRecord, theirs: StageRecord) -> dict[Source, Source]:
    """Our line for each of theirs, if the code was edited or its cell was run again."""
    if ours.run.program.sources == theirs.run.program.sources:
        return {}
    here, there = _lines(ours), _lines(theirs)
    own, other = sorted(here - there), sorted(there - here)
    matcher = difflib.SequenceMatcher(
        None, [line.code for line in other], [line.code for line in own], autojunk=False
    )
    pairs: dict[Source, Source] = {}
    for _, start, end, own_start, own_end in matcher.get_opcodes():
        pairs |= zip(other[start:end], own[own_start:own_end], strict=False)
    return pairs


def _lines(stage: StageRecord) -> set[Source]:
    first = stage.run.stages[0]
    found = (sources.source(first, op) for op in range(len(first.table.ops)))
    return {source for source in found if source and source.code}
