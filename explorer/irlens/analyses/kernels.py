"""How a kernel is launched."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from irlens.ir import attributes
from irlens.model.table import NONE, Table

Size = int | str
"""A number, or the name of the value that gives it at run time."""


class Launch(NamedTuple):
    kernel: str
    grid: tuple[Size, ...]
    block: tuple[Size, ...]
    shared_memory: Size
    cluster: tuple[Size, ...]


def launch(table: Table, index: int, names: Sequence[str]) -> Launch | None:
    op = table.ops[index]
    if op.name != "enzymexla.kernel_call" or len(op.operands) < 7:
        return None

    def size(value: int) -> Size:
        defined = table.values[value]
        literal = attributes.get(table.ops[defined.op], "value") if defined.block == NONE else None
        number = literal.integer if literal else None
        return (names[value] or "?") if number is None else number

    # Each cluster size is an optional operand after the seventh, and older builds have none.
    counts = attributes.get(op, "operandSegmentSizes")
    segments = counts.integers if counts else ()
    present = segments[7:10] if len(segments) > 10 else (0, 0, 0)
    ends = accumulate(present)
    cluster = tuple(
        size(op.operands[6 + end]) if on else 1 for on, end in zip(present, ends, strict=True)
    )
    sizes = tuple(map(size, op.operands[:7]))
    kernel = next((path[-1] for path in attributes.references(op)), "")
    return Launch(kernel, sizes[:3], sizes[3:6], sizes[6], cluster)
