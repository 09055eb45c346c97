"""Tell the primal ops of a derivative function from the ops that AD added."""

from collections.abc import Callable, Sequence
from typing import Literal

from irlens.model.program import Mode
from irlens.model.table import Op, Table

Phase = Literal["", "forward", "reverse", "primal", "tangent"]
"""Reverse mode has a forward and a reverse sweep; forward mode has primal and tangent ops."""

Origin = Callable[[int], tuple[int, str] | None]
"""For an op, the index and the name of the op that AD made it from."""


def reverse_blocks(blocks: Sequence[int]) -> Sequence[int]:
    """Enzyme copies each block of the function, then appends a reverse block for each."""
    return blocks[(len(blocks) + 1) // 2 :]


def classify(table: Table, function: int, mode: Mode, origin: Origin) -> dict[int, Phase]:
    """The function must be as AD left it: any clean-up merges the sweeps."""
    ops = range(function + 1, table.ends[function])
    phases: dict[int, Phase] = {}
    if mode == "reverse":
        reverse = set(reverse_blocks(table.blocks_of.get(function, [])))
        for op in ops:
            record = table.ops[op]
            own: Phase = "reverse" if record.block in reverse else "forward"
            phases[op] = phases.get(record.parent, own)
        return phases

    # The tangent of an op is built just before the op's copy.
    copies: dict[int, int] = {}
    for op in reversed(ops):
        phases[op] = "tangent"
        if (made_from := origin(op)) and made_from[1] == table.ops[op].name:
            copy = copies.setdefault(made_from[0], op)
            # A rule may compute the primal value again, and CSE keeps that one of the two.
            if _is_same(table.ops[op], table.ops[copy]):
                phases[op] = "primal"
    return phases


def _is_same(op: Op, copy: Op) -> bool:
    return op is copy or (op.operands == copy.operands and not op.regions)
