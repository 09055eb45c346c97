"""The patterns, or else the derivative rule, that make a run cost too much.

A pattern counts in all the pattern steps at once, since a later step redoes its work.
"""

from collections.abc import Callable, Collection
from dataclasses import replace
from typing import NamedTuple

from irlens.analyses.profile.results import Site
from irlens.model import halving
from irlens.model.errors import EngineError, InputError, Refused
from irlens.model.finding import Finding
from irlens.model.sizes import duration
from irlens.model.table import NONE
from irlens.model.words import listed
from irlens.pipeline import steps
from irlens.pipeline.steps import Step
from irlens.record import derivatives, sources
from irlens.record.run import Run
from irlens.record.stage import StageRecord
from irlens.search.case import Case
from irlens.search.regressions import MoreOf, Regression, Slower
from irlens.workers import limits

_MOST_MAKERS = 6
"""When one pattern is left out, another may make the same op."""


class Guilty(NamedTuple):
    patterns: tuple[str, ...]
    words: str
    case: Case
    op: str | None = None
    source: str | None = None
    rule_of: str | None = None
    """The pass of AD, if its rule for the op is guilty."""


def guilty(run: Run, finding: Finding | None, symptom: Regression) -> Guilty:
    search = _PatternSearch(run, symptom)
    if isinstance(symptom, Slower):
        return _of_time(search, run.stages[-1], symptom)
    found = search.guilty()
    if isinstance(symptom, MoreOf):
        return found._replace(op=symptom.op)
    return found._replace(op=finding.op, source=finding.source) if finding else found


def _of_time(search: "_PatternSearch", final: StageRecord, symptom: Slower) -> Guilty:
    """A rule is named only against a program that did not get its derivative from Enzyme."""
    try:
        line = symptom.slowest_line(final)
    except EngineError as error:  # the pattern can be found all the same
        found = search.guilty()
        return found._replace(words=f"{found.words} No line can be named. {error}")
    if line is None or line.site is None:
        return search.guilty()
    found = search.guilty(line.site)
    times = f"takes {duration(line.seconds)} in place of {duration(line.other_seconds)}"
    words = f"{found.words} {line.source.label} {times}, mostly in {line.where}."
    found = found._replace(words=words, op=line.site.name, source=str(line.source))
    roles = derivatives.roles(final)
    is_derived = line.site.phase in ("reverse", "tangent") and not symptom.other.run.after_ad
    if found.patterns or not (roles and is_derived) or roles.owners[line.site.op] == NONE:
        return found
    primal = roles.before_ad.table.ops[roles.owners[line.site.op]].name
    words += f" That comes from Enzyme's derivative rule of {primal}."
    ad = final.run.stages[roles.before_ad.index + 1].name
    return found._replace(words=words, op=primal, rule_of=ad)


class _PatternSearch:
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

        fewest = halving.needed(self._extra, lambda some: bool(is_worse(some)))
        # A pattern that AD needs is in any set that shows it, and is not to blame.
        names = _names([one for one in fewest if is_worse({*fewest} - {one}) is False])
        if not names:
            return None
        curing = tuple(name for name in names if self._is_worse(self._without([name])) is False)
        names = curing or names
        words = f"Pattern {' with '.join(names)} makes the difference."
        if not curing and self._is_worse(self._without(names)):
            words += " Leaving that out is not enough, since other patterns then do the same."
        return Guilty(names, words, self._whole.with_steps(self._keeping({*self._shared, *fewest})))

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
