"""How a kernel is launched."""

import re
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from irlens.ir import symbols, syntax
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
        literal = defined.block == NONE and symbols.attribute(table.ops[defined.op], "value")
        number = literal and re.match(r"(?:dense<)?(-?\d+)>? :", literal)
        return int(number[1]) if number else names[value] or "?"

    # Each cluster size is an optional operand after the seventh, and older builds have none.
    segments = re.findall(
        r"\d+", (symbols.attribute(op, "operandSegmentSizes") or "").partition(":")[2]
    )
    present = [int(count) for count in segments[7:10]] if len(segments) > 10 else [0, 0, 0]
    ends = accumulate(present)
    cluster = tuple(
        size(op.operands[6 + end]) if on else 1 for on, end in zip(present, ends, strict=True)
    )
    sizes = tuple(map(size, op.operands[:7]))
    kernel = syntax.unquote((symbols.attribute(op, "fn") or "").rpartition("::")[2])
    return Launch(kernel, sizes[:3], sizes[3:6], sizes[6], cluster)
