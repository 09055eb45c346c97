"""Locations by which an op of a lowered kernel leads back to the op of the stage."""

from irlens.ir.draft import Draft, Op
from irlens.model.snapshot import MARK_PREFIX
from irlens.model.table import NONE

_FILE = MARK_PREFIX + "kernel"


def location(op: Op) -> str:
    """Its line is its index in the stage, and the stage's op 0, the module, stands for none."""
    return f'"{_FILE}":{max(op.origin, 0)}:0'


def restore(draft: Draft) -> Draft:
    """Make each op's `origin` an index of the stage again."""
    for op, place in zip(draft.ops, draft.table.places, strict=True):
        op.origin = next((m.row for m in place.marks if m.snapshot == _FILE and m.row), NONE)
    return draft
