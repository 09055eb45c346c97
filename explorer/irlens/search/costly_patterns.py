"""The patterns that make a run cost too much.

A pattern counts in all the pattern steps at once, since a later step redoes its work.
"""

from collections.abc import Callable, Collection
from dataclasses import replace
from typing import NamedTuple

from irlens.analyses.profile.results import Site
from irlens.model import halving
from irlens.model.errors import InputError, Refused
from irlens.model.words import listed
from irlens.pipeline import steps
from irlens.pipeline.steps import Step
from irlens.record import sources
from irlens.record.run import Run
from irlens.record.stage import StageRecord
from irlens.search.case import Case
from irlens.search.regressions import Regression
from irlens.workers import limits

_MOST_MAKERS = 6
"""When one pattern is left out, another may make the same op."""


class Guilty(NamedTuple):
    patterns: tuple[str, ...]
    words: str
    case: Case


class PatternSearch:
    def __init__(self, run: Run, symptom: Regression) -> None:
        self._gap = symptom.excess(run.final) if run.final else 0
        if self._gap <= 0:
            raise InputError(
                "This trace is not worse than the other in that way, so there is nothing to find."
            )
        self._run, self._symptom = run, symptom
        given = [array for array in run.program.arguments if array is not None]
        self._whole = Case.at(run.stages[0], run.steps, given)
        self._as_written = replace(self._whole, program=run.program.derived(run.program.text, ""))
        self._own, self._other = _listed(run.steps), _listed(symptom.better_steps)
        shared = [pattern for pattern in self._own if pattern in self._other]
        self._shared = shared if len(shared) < len(self._own) else []
        self._extra = [pattern for pattern in self._own if pattern not in self._shared]

    def guilty(self, costly: Site | None = None) -> Guilty:
        """`costly` is the op in which the time is lost, if that is known."""
        if found := (costly and self._making(costly)) or self._needed() or self._lacking():
            return found
        if self._is_worse(self._keeping(self._shared)):
            words = f"No pattern is guilty: it is {self._symptom.worse} without them too."
            return Guilty((), words, self._whole)
        return Guilty((), "No few patterns were seen to make the difference.", self._whole)

    def _making(self, costly: Site) -> Guilty | None:
        """Those without which the op is not made, if all is well then.

        With no patterns at all the line may be slow for another reason, which would hide them.
        """

        def count(chosen: list[Step]) -> int | None:
            if (final := self._final(chosen)) is None:
                return None
            named = (op for op, one in enumerate(final.table.ops) if one.name == costly.name)
            return sum(sources.source(final, op) == costly.source for op in named)

        def makes(some: Collection[str]) -> bool:
            return (count(self._keeping({*self._shared, *some})) or 0) > usual

        def prevents(names: Collection[str]) -> bool:
            return (made := count(self._without(names))) is not None and made <= usual

        usual, suspects = count(self._keeping(self._shared)) or 0, list[str]()
        while not prevents(suspects):
            rest = [one for one in self._extra if steps.pattern_name(one) not in suspects]
            needed = _names(halving.needed(rest, makes))[::-1] if makes(rest) else ()
            if not needed or len(suspects) == _MOST_MAKERS:
                return None
            suspects.append(next((one for one in needed if prevents([*suspects, one])), needed[0]))
        names = tuple(halving.needed(suspects, prevents))
        if not names or self._is_worse(self._without(names)) is not False:
            return None
        who = f"Patterns {listed(names)} each make" if names[1:] else f"Pattern {names[0]} makes"
        return Guilty(names, f"{who} the difference.", self._whole)

    def _needed(self) -> Guilty | None:
        """The fewest with which it is worse."""

        def is_worse(some: Collection[str]) -> bool | None:
            return self._is_worse(self._keeping({*self._shared, *some}))

        guilty = halving.needed(self._extra, lambda some: bool(is_worse(some)))
        # A pattern that AD needs is in any set that shows it, and is not to blame.
        names = _names([one for one in guilty if is_worse({*guilty} - {one}) is False])
        if not names:
            return None
        curing = tuple(name for name in names if self._is_worse(self._without([name])) is False)
        names = curing or names
        words = f"Pattern {' with '.join(names)} makes the difference."
        if not curing and self._is_worse(self._without(names)):
            words += " Leaving that out is not enough, since other patterns then do the same."
        return Guilty(names, words, self._whole.with_steps(self._keeping({*self._shared, *guilty})))

    def _lacking(self) -> Guilty | None:
        theirs = self._symptom.better_steps
        lacking = [pattern for pattern in self._other if pattern not in self._own]
        if not lacking or self._is_worse(theirs) is not False:
            return None

        def cured(some: list[str]) -> bool:
            return self._is_worse(_filtered(theirs, {*self._own, *some}.__contains__)) is False

        names = _names(halving.needed(lacking, cured))
        words = f"It lacks pattern {' with '.join(names)}, which the other has."
        return Guilty(names, words, self._whole) if names else None

    def _keeping(self, wanted: Collection[str]) -> list[Step]:
        return _filtered(self._run.steps, wanted.__contains__)

    def _without(self, names: Collection[str]) -> list[Step]:
        return _filtered(self._run.steps, lambda one: steps.pattern_name(one) not in names)

    def _final(self, chosen: list[Step]) -> StageRecord | None:
        limits.report(f"Trying {len(_listed(chosen))} patterns")
        return self._as_written.with_steps(chosen).run().final

    def _is_worse(self, chosen: list[Step]) -> bool | None:
        """By half of the gap, so that noise and side effects do not decide. None if it fails."""
        try:
            final = self._final(chosen)
            return self._symptom.excess(final) >= self._gap / 2 if final else None
        except Refused:
            return None


def _listed(pipeline: list[Step]) -> list[str]:
    return list(dict.fromkeys(p for step in pipeline for p in steps.patterns(step.first)))


def _filtered(pipeline: list[Step], keeps: Callable[[str], bool]) -> list[Step]:
    return [steps.with_patterns(one, filter(keeps, steps.patterns(one.first))) for one in pipeline]


def _names(patterns: list[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(steps.pattern_name, patterns)))
