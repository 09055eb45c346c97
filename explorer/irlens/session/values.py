"""What the Values view asks: each op's range, and one value as a table."""

import threading
from collections.abc import Iterable
from typing import TypedDict

import numpy as np

from irlens.checks import blame
from irlens.checks.run.non_finite import following
from irlens.checks.run.non_finite.cause import Origin
from irlens.engine.protocol import ValueSummary
from irlens.execute import arguments, origins, parting, watching
from irlens.execute.samples import Sample
from irlens.execute.watching import WatchedRun
from irlens.ir import tensors
from irlens.model.finding import Finding
from irlens.record.lazy import lazy
from irlens.record.run import Run
from irlens.record.stage import StageRecord
from irlens.render.overlays import ranges
from irlens.render.overlays.overlay import MarkedStage
from irlens.session import pages
from irlens.session.answers import Parting
from irlens.session.stages import id_of

_KEPT_RUNS = 3


class Spot(TypedDict):
    """One element of a value, which may be in another stage than the one that was asked about."""

    stage: str
    op: int
    result: int
    time: int  # in the order of execution, as pages are numbered
    element: list[int]


class Values(TypedDict):
    inputs: list[str]
    ranges: dict[int, str]
    nonFinite: list[int]  # the ops with a NaN or an infinity
    spot: Spot | None  # where the first one is made
    hasNonFinite: bool  # in an op, an input or a result
    notes: list[str]


def _holds_non_finite(arrays: Iterable[tensors.Array]) -> bool:
    return not all(np.isfinite(tensors.widest(array)).all() for array in arrays)


def _has_non_finite(seen: ValueSummary | None) -> bool:
    return seen is not None and seen.first_bad is not None


class StageValues:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._recent: dict[tuple[StageRecord, int], WatchedRun] = {}
        self._origins: dict[int, Origin | None] = {}
        self._lock = threading.Lock()

    @lazy
    def samples(self) -> list[Sample]:
        return arguments.for_run(self._run, ())

    def sample_of(self, finding: Finding) -> int | None:
        """Which input shows this finding."""
        if finding.inputs is None:
            return None
        contents = [array.tobytes() for array in finding.inputs]
        same = (
            n for n, s in enumerate(self.samples) if [a.tobytes() for a in s.arrays] == contents
        )
        return next(same, None)

    def _sample(self, position: int) -> Sample:
        """The position may have been chosen in another run, whose signature has more inputs."""
        return self.samples[min(position, len(self.samples) - 1)]

    def watched(self, stage: StageRecord, sample: int) -> WatchedRun:
        key, arrays = (stage.base, sample), self._sample(sample).arrays
        with self._lock:
            found = self._recent.pop(key, None) or WatchedRun(stage.base, arrays)
            self._recent = dict([*self._recent.items(), (key, found)][-_KEPT_RUNS:])
            return found

    def overview(self, stage: StageRecord, sample: int) -> Values:
        watched = self.watched(stage, sample)
        marks = ranges.OVERLAY.marks(MarkedStage(stage, (), lambda: watched))
        lowering = [f"Lowered to run, with {watched.lowering}."] if watched.lowering else []
        own = watched.first_spot or watched.first_held()
        spot = self._answer(stage, sample, own) if own else None
        is_given = _holds_non_finite(self._sample(sample).arrays)
        is_returned = _holds_non_finite(watched.results)
        origin = []
        if watched.begins_inside_ad and (found := self._origin(sample)) and found.shown_at:
            spot = self._answer(found.shown_at[0], sample, found.shown_at[1])
            what = blame.subject(found.stage, found.op)
            origin = [f"A derivative is not finite because of {what}: {found.reason}."]
        elif is_given:
            origin = ["The input holds a NaN or an infinity."]
        elif spot and not watched.first_spot:
            origin = [
                "No op below makes a NaN or an infinity; the first is a constant or passed on."
            ]
        elif is_returned and not spot:
            origin = ["A result holds a NaN or an infinity, from an op that is not watched."]
        return Values(
            inputs=[sample.label for sample in self.samples],
            ranges={op: mark.text for op, mark in marks.items()},
            nonFinite=[op for op in marks if any(map(_has_non_finite, watched.of(op)))],
            spot=spot,
            hasNonFinite=spot is not None or is_given or is_returned,
            notes=[*origin, *watched.caveats, *lowering],
        )

    def _origin(self, sample: int) -> Origin | None:
        if sample not in self._origins:
            self._origins[sample] = following.first_origin(self._run, self._sample(sample))
        return self._origins[sample]

    def _answer(self, stage: StageRecord, sample: int, spot: watching.Spot) -> Spot:
        if (at := spot.at) is None:
            value = stage.table.ops[spot.op].results[spot.result]
            array = tensors.widest(self.watched(stage, sample).array(value, spot.time))
            at = next(iter(origins.bad_indices(array, 1)), (0,) * array.ndim)
        return Spot(
            stage=id_of(stage), op=spot.op, result=spot.result, time=spot.time, element=list(at)
        )

    def parting(self, old: StageRecord, new: StageRecord, sample: int) -> Parting:
        found = parting.first(self.watched(old, sample), self.watched(new, sample))
        if found is None:
            return {"op": -1, "text": f"No op that is in stage {old.index} too has another value."}
        what = blame.subject(old, found.old)
        text = f"This stands for {what} of stage {old.index}, but has another value."
        return {"op": found.new, "text": text}

    def value(self, stage: StageRecord, sample: int, op: int, result: int, page: int) -> pages.Page:
        value = stage.table.ops[op].results[result]
        return pages.page(self.watched(stage, sample), value, page)
