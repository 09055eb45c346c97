"""One value of a stage as a table, in pages that the Values view turns."""

import math
from typing import TypedDict

import numpy as np

from irlens.analyses import iterations
from irlens.checks.run import wording
from irlens.engine.protocol import ValueSummary
from irlens.execute import origins
from irlens.execute.watching import WatchedRun
from irlens.ir import tensors
from irlens.model.errors import EngineError, InputError

SIDE = 64
"""The most rows and columns of a page."""


class Page(TypedDict):
    """A part of one value, with all axes but the last as rows."""

    count: int  # how often it was computed
    kept: int
    iteration: str  # this page's, in words; empty for a value that is computed once
    rows: list[str]  # their indices
    cells: list[list[str]]
    heat: list[list[float | None]]  # from -1 to 1; None where it is not finite
    cut: bool
    shape: list[int]
    side: int
    firstBadTime: int | None  # the first time that it has a NaN or an infinity
    bad: list[int] | None  # the index of this iteration's first, on whichever page


def page(watched: WatchedRun, value: int, number: int) -> Page:
    """Pages are numbered across, then down, then in the order of execution."""
    seen = watched.seen.get(value)
    tensor = tensors.parse(watched.stage.table.values[value].type)
    if seen is None or tensor is None:
        raise EngineError("This value was not watched.")
    shape = [size or 0 for size in tensor.shape]
    leading, width = shape[:-1], shape[-1] if shape else 1
    height = math.prod(leading)
    down, across = (max(1, math.ceil(size / SIDE)) for size in (height, width))
    time, within = divmod(number, down * across)
    if not 0 <= time < seen.count:
        raise InputError(f"This value has no iteration {time}.")
    top, left = (SIDE * position for position in divmod(within, across))

    array = tensors.widest(watched.array(value, time))
    part = array.reshape(height, width)[top : top + SIDE, left : left + SIDE]
    rows = range(top, top + len(part))
    return Page(
        count=seen.count,
        kept=len(seen.arrays),
        iteration=iterations.words(watched, value, time),
        rows=[", ".join(map(str, np.unravel_index(row, leading))) for row in rows],
        cells=[[wording.number(cell) for cell in row] for row in part.tolist()],
        heat=_heat(part, seen),
        cut=down * across > 1,
        shape=shape,
        side=SIDE,
        firstBadTime=seen.first_bad,
        bad=next(map(list, origins.bad_indices(array, 1)), None),
    )


def _heat(part: tensors.Array, seen: ValueSummary) -> list[list[float | None]]:
    signed = np.abs(part) if np.iscomplexobj(part) else part.astype(float)
    largest = max(abs(seen.low), abs(seen.high)) if seen.low <= seen.high else 0
    return [
        [level if math.isfinite(level) else None for level in row]
        for row in (signed / (largest or 1)).tolist()
    ]
