"""The symptoms of costing too much: more time, more ops or more memory."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from irlens.analyses.profile import measuring
from irlens.analyses.profile.results import LineAgainst
from irlens.engine import runtimes
from irlens.execute import arguments, timing
from irlens.execute.runnable import Runnable
from irlens.model.errors import EngineError
from irlens.pipeline.steps import Step
from irlens.record.sources import Source
from irlens.record.stage import StageRecord
from irlens.search.case import Case, Symptom

_TIMING_SECONDS = 0.4


@dataclass(frozen=True)
class Regression(Symptom):
    local = True
    worse: ClassVar[str] = "worse"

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
    """It needs more memory than this machine has. By how much does not count."""

    worse = "too large"
    _fits: dict[str, bool] = field(default_factory=dict, compare=False)
    """By a module's fingerprint, since many sets of patterns end in the same one."""

    def excess(self, ours: StageRecord) -> float:
        assert ours.snapshot is not None
        if (key := ours.snapshot.fingerprint) not in self._fits:
            self._fits[key] = measuring.profile(ours, runs=False).memory.fits
        return 0.0 if self._fits[key] else 1.0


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
    _ratios: dict[str, timing.Ratio] = field(default_factory=dict, compare=False)
    _lines: dict[str, list[LineAgainst]] = field(default_factory=dict, compare=False)
    """Both by a module's fingerprint."""

    def excess(self, ours: StageRecord) -> float:
        if self.line:
            line = self.slowest_line(ours)
            return line.seconds - line.other_seconds if line else 0.0
        ratio = self._ratio(ours)
        return math.log(ratio.value) if ratio.verdict == "slower" else 0.0

    def slowest_line(self, ours: StageRecord) -> LineAgainst | None:
        """The one that it is about, or else the one that loses most. None unless it is slower."""
        assert ours.snapshot is not None
        if (key := ours.snapshot.fingerprint) not in self._lines:
            other, backend = (
                measuring.Other("The other", self.other),
                runtimes.platform(self.backend),
            )
            done = measuring.profile(ours, self.args, True, backend, other)
            if done.against is None:
                raise EngineError(" ".join(done.notes))
            self._lines[key] = done.against.lines
        slower = (line for line in self._lines[key] if line.verdict == "slower")
        return next((line for line in slower if self.line in (None, line.source)), None)

    def _ratio(self, ours: StageRecord) -> timing.Ratio:
        assert ours.snapshot is not None
        if (key := ours.snapshot.fingerprint) not in self._ratios:
            texts = [Runnable(stage).lowered.text for stage in (ours, self.other)]
            inputs = arguments.for_stage(ours, self.args)[0].arrays
            rounds = runtimes.time(texts, inputs, self.backend, _TIMING_SECONDS, ours.run.seconds)
            self._ratios[key] = timing.ratio(*zip(*rounds, strict=True))
        return self._ratios[key]
