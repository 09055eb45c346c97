"""The symptoms of costing too much, and the search for the patterns behind that."""

import math
from abc import abstractmethod
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from irlens.analyses.profile import measuring
from irlens.analyses.profile.results import LineAgainst
from irlens.engine import runtimes
from irlens.execute import arguments, timing
from irlens.execute.runnable import Runnable
from irlens.model import halving
from irlens.model.errors import EngineError, InputError, Refused
from irlens.pipeline import steps
from irlens.pipeline.steps import Step
from irlens.record.run import Run
from irlens.record.sources import Source
from irlens.record.stage import StageRecord
from irlens.search.case import Case, Symptom
from irlens.workers import limits

_TIMING_SECONDS = 0.4


@dataclass(frozen=True)
class Regression(Symptom):
    local = True

    @abstractmethod
    def excess(self, ours: StageRecord) -> float:
        """Above zero if this final stage is worse than it should be."""

    @property
    def better_steps(self) -> list[Step]:
        """Those of a run that does better, if there is one."""
        return []

    def seen_in(self, case: Case) -> Case | None:
        final = case.run().final
        return case if final and self.excess(final) > 0 else None


@dataclass(frozen=True)
class TooLarge(Regression):
    """It needs more memory than this machine has."""

    def excess(self, ours: StageRecord) -> float:
        memory = measuring.profile(ours, runs=False).memory
        return memory.bytes - memory.room


@dataclass(frozen=True)
class _WorseThan(Regression):
    other: StageRecord

    @property
    def better_steps(self) -> list[Step]:
        return self.other.run.steps[: self.other.index]


@dataclass(frozen=True)
class MoreOf(_WorseThan):
    op: str

    def excess(self, ours: StageRecord) -> float:
        return ours.counts.get(self.op, 0) - self.other.counts.get(self.op, 0)


@dataclass(frozen=True)
class Slower(_WorseThan):
    line: Source | None = None
    """If it is about one line, and not the whole program."""
    args: Sequence[Any] = field(default=(), compare=False)
    backend: str | None = None
    _measured: dict[str, float] = field(default_factory=dict, compare=False)

    def excess(self, ours: StageRecord) -> float:
        assert ours.snapshot is not None
        if (key := ours.snapshot.fingerprint) not in self._measured:
            self._measured[key] = self._of_line(ours) if self.line else self._of_whole(ours)
        return self._measured[key]

    def slowest_line(self, ours: StageRecord) -> LineAgainst | None:
        """The one that it is about, or else the one that loses most. None unless it is slower."""
        other = measuring.Other("The other", self.other)
        done = measuring.profile(ours, self.args, True, runtimes.platform(self.backend), other)
        if done.against is None:
            raise EngineError(" ".join(done.notes))
        slower = (line for line in done.against.lines if line.verdict == "slower")
        return next((line for line in slower if self.line in (None, line.source)), None)

    def _of_line(self, ours: StageRecord) -> float:
        line = self.slowest_line(ours)
        return line.seconds - line.other_seconds if line else 0.0

    def _of_whole(self, ours: StageRecord) -> float:
        texts = [Runnable(stage).lowered.text for stage in (ours, self.other)]
        inputs = arguments.for_stage(ours, self.args)[0].arrays
        rounds = runtimes.time(texts, inputs, self.backend, _TIMING_SECONDS, ours.run.seconds)
        found = timing.ratio(*zip(*rounds, strict=True))
        return math.log(found.value) if found.verdict == "slower" else 0.0


def patterns_behind(run: Run, symptom: Regression) -> tuple[tuple[str, ...], str, Case]:
    """The guilty patterns, that in words, and a case that shows it.

    A pattern counts in all the pattern steps at once, since a later step redoes its work.
    """
    whole = Case.at(run.stages[0], run.steps, [a for a in run.program.arguments if a is not None])
    if run.final is None or (gap := symptom.excess(run.final)) <= 0:
        raise InputError(
            "This trace is not worse than the other in that way, so there is nothing to find."
        )
    as_written = replace(whole, program=run.program.derived(run.program.text, ""))
    theirs = symptom.better_steps
    own, other = _listed(run.steps), _listed(theirs)

    def is_worse(chosen: list[Step]) -> bool | None:
        """By half of the gap, so that noise and side effects do not decide."""
        limits.report(f"Trying {len(_listed(chosen))} patterns")
        try:
            final = as_written.with_steps(chosen).run().final
            return symptom.excess(final) >= gap / 2 if final else None
        except Refused:
            return None

    def keeping(wanted: Collection[str]) -> list[Step]:
        return [_filtered(step, wanted.__contains__) for step in run.steps]

    shared = [p for p in own if p in other] if len(own) > len(set(own) & set(other)) else []
    extra = [p for p in own if p not in shared]
    guilty = halving.needed(extra, lambda some: bool(is_worse(keeping({*shared, *some}))))
    # A pattern that AD needs is in any set that shows it, and is not to blame.
    blamed = [p for p in guilty if is_worse(keeping({*shared, *guilty} - {p})) is False]
    if names := _names(blamed):
        words = f"Pattern {' with '.join(names)} makes the difference."
        return names, words, whole.with_steps(keeping({*shared, *guilty}))

    lacking = [p for p in other if p not in own]
    if lacking and is_worse(theirs) is False:

        def cured(some: list[str]) -> bool:
            return (
                is_worse([_filtered(step, {*own, *some}.__contains__) for step in theirs]) is False
            )

        if names := _names(halving.needed(lacking, cured)):
            return names, f"It lacks pattern {' with '.join(names)}, which the other has.", whole
    return (), "No pattern is guilty: it is worse without them too.", whole


def _listed(pipeline: list[Step]) -> list[str]:
    return list(dict.fromkeys(p for step in pipeline for p in steps.patterns(step.first)))


def _filtered(step: Step, keeps: Callable[[str], bool]) -> Step:
    return steps.with_patterns(step, filter(keeps, steps.patterns(step.first)))


def _names(patterns: list[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(steps.pattern_name, patterns)))
