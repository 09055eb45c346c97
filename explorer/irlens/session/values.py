"""What the Values view asks: each op's range, and one value as a table."""

import threading
from collections.abc import Iterable

import numpy as np

from irlens.checks import blame
from irlens.engine.protocol import ValueSummary
from irlens.execute import arguments, parting
from irlens.execute.samples import Sample
from irlens.execute.watching import WatchedRun
from irlens.ir import tensors
from irlens.model.finding import Finding
from irlens.model.table import NONE
from irlens.record.lazy import lazy
from irlens.record.run import Run
from irlens.record.stage import StageRecord
from irlens.render.overlays import ranges
from irlens.render.overlays.overlay import MarkedStage
from irlens.session import pages
from irlens.session.answers import Json, Parting, Values

_KEPT_RUNS = 3


class Overview(Values):
    spot: Json | None  # the result, time and element of op `firstBad`
    hasNonFinite: bool  # in an op, an input or a result


def _holds_non_finite(arrays: Iterable[tensors.Array]) -> bool:
    return not all(np.isfinite(tensors.widest(array)).all() for array in arrays)


def _has_non_finite(seen: ValueSummary | None) -> bool:
    return seen is not None and seen.first_bad is not None


class StageValues:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._recent: dict[tuple[StageRecord, int], WatchedRun] = {}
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

    def watched(self, stage: StageRecord, sample: int) -> WatchedRun:
        key, arrays = (stage.base, sample), self.samples[sample].arrays
        with self._lock:
            found = self._recent.pop(key, None) or WatchedRun(stage.base, arrays)
            self._recent = dict([*self._recent.items(), (key, found)][-_KEPT_RUNS:])
            return found

    def overview(self, stage: StageRecord, sample: int) -> Overview:
        watched = self.watched(stage, sample)
        marks = ranges.OVERLAY.marks(MarkedStage(stage, (), lambda: watched))
        lowering = [f"Lowered to run, with {watched.lowering}."] if watched.lowering else []
        spot = watched.first_spot or watched.first_held()
        is_given = _holds_non_finite(self.samples[sample].arrays)
        is_returned = _holds_non_finite(watched.results)
        origin = []
        if is_given:
            origin = ["The input holds a NaN or an infinity."]
        elif spot and not watched.first_spot:
            origin = [
                "No op below makes a NaN or an infinity; the first is a constant or passed on."
            ]
        elif is_returned and not spot:
            origin = ["A result holds a NaN or an infinity, from an op that is not watched."]
        return Overview(
            inputs=[sample.label for sample in self.samples],
            ranges={op: mark.text for op, mark in marks.items()},
            nonFinite=[op for op in marks if any(map(_has_non_finite, watched.of(op)))],
            firstBad=spot.op if spot else NONE,
            spot=spot._asdict() if spot else None,
            hasNonFinite=spot is not None or is_given or is_returned,
            notes=[*origin, *watched.caveats, *lowering],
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
