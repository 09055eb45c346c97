"""What the Values view asks: each op's range, and one value as a table."""

import threading

import numpy as np

from irlens.api.session.answers import Parting, Value, Values
from irlens.checks import blame
from irlens.checks.run import wording
from irlens.engine.protocol import ValueSummary
from irlens.execute import arguments, parting
from irlens.execute.samples import Sample
from irlens.execute.watching import WatchedRun
from irlens.ir import tensors
from irlens.model.errors import EngineError
from irlens.model.finding import Finding
from irlens.record.lazy import lazy
from irlens.record.run import Run
from irlens.record.stage import StageRecord
from irlens.render.overlays import ranges
from irlens.render.overlays.overlay import Subject

_KEPT_RUNS = 3
_MOST_ROWS, _MOST_COLUMNS = 64, 64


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

    def overview(self, stage: StageRecord, sample: int) -> Values:
        watched = self.watched(stage, sample)
        marks = ranges.OVERLAY.marks(Subject(stage, (), lambda: watched))
        lowering = [f"Lowered to run, with {watched.lowering}."] if watched.lowering else []
        return Values(
            inputs=[sample.label for sample in self.samples],
            ranges={op: mark.text for op, mark in marks.items()},
            nonFinite=[op for op in marks if any(map(_has_non_finite, watched.of(op)))],
            firstBad=watched.first_non_finite(),
            notes=[*watched.caveats, *lowering],
        )

    def parting(self, old: StageRecord, new: StageRecord, sample: int) -> Parting:
        found = parting.first(self.watched(old, sample), self.watched(new, sample))
        if found is None:
            return {"op": -1, "text": f"No op that is in stage {old.index} too has another value."}
        what = blame.subject(old, found.old)
        text = f"This stands for {what} of stage {old.index}, but has another value."
        return {"op": found.new, "text": text}

    def value(self, stage: StageRecord, sample: int, op: int, result: int, iteration: int) -> Value:
        seen = self.watched(stage, sample).of(op)[result]
        if seen is None or not seen.arrays:
            raise EngineError("This value was not kept.")
        array = tensors.widest(seen.arrays[min(iteration, len(seen.arrays) - 1)])
        matrix = (
            array.reshape(-1, array.shape[-1])
            if array.ndim and array.size
            else array.reshape(array.size, 1)
        )
        corner = matrix[:_MOST_ROWS, :_MOST_COLUMNS]
        signed = np.abs(corner) if np.iscomplexobj(corner) else corner.astype(float)
        largest = max(abs(seen.low), abs(seen.high)) if seen.low <= seen.high else 0
        heat = np.where(np.isfinite(signed), signed / (largest or 1), None)  # type: ignore[call-overload]
        leading = array.shape[:-1] if array.size else (0,)
        return {
            "count": seen.count,
            "kept": len(seen.arrays),
            "rows": [
                ", ".join(map(str, np.unravel_index(row, leading))) if leading else ""
                for row in range(len(corner))
            ],
            "cells": [[wording.number(cell) for cell in row] for row in corner.tolist()],
            "heat": heat.tolist(),
            "cut": corner.shape != matrix.shape,
        }
