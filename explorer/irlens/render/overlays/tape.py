"""The ops whose results are kept for the reverse sweep, and the loops that multiply them."""

from collections import defaultdict

from irlens.analyses import tape
from irlens.model.sizes import size
from irlens.record import derivatives, history
from irlens.render.overlays.overlay import Mark, MarkedStage, Overlay


def _marks(subject: MarkedStage) -> dict[int, Mark]:
    """After AD, the stage's own tape. Before it, the ops that the final tape comes from."""
    stage = subject.stage
    if not stage.base.snapshot:
        return {}
    is_after = derivatives.roles(stage) is not None
    reading = tape.Reading(stage, tape.kept(stage)) if is_after else tape.read(stage.run)
    if reading.stage is None:
        return {}
    values: dict[int | None, list[int | None]] = defaultdict(list)
    loops: dict[int | None, list[int | None]] = defaultdict(list)
    for row in reading.rows:
        values[history.ancestor(reading.stage, row.op, stage)].append(row.bytes)
        for loop in row.loops:
            loops[history.ancestor(reading.stage, loop.op, stage)].append(row.bytes)
    marks = {op: Mark("kept", "▣", "orange", _total(sizes)) for op, sizes in values.items()}
    for op, sizes in loops.items():
        marks[op] = Mark("loop's tape", "↻", "orange", f"{_total(sizes)} over all steps")
    return {op: mark for op, mark in marks.items() if op is not None}


def _total(sizes: list[int | None]) -> str:
    return "? bytes" if None in sizes else size(sum(filter(None, sizes)))


OVERLAY = Overlay("tape", "What is kept for the reverse sweep", _marks, is_on=False)
