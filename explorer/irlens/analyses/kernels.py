"""How a kernel is launched."""

import re
from collections.abc import Sequence
from itertools import accumulate, islice
from typing import NamedTuple

from irlens.analyses import stacks
from irlens.ir import attributes
from irlens.model.table import Table

Size = int | str
"""A number, or the name of the value that gives it at run time."""

_CLAUSE = re.compile(r"\b(clusters|blocks|threads|shmem)\s*(?:in\s*\(|=)([%,\s]*)")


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
        number = stacks.integer(table, value)
        return (names[value] or "?") if number is None else number

    kernel = next((path[-1] for path in attributes.references(op)), "")
    if clauses := _CLAUSE.findall(op.attributes):
        # The module does not parse, so the operands are in the order of its text.
        if op.attributes.count("%") != len(op.operands):  # one of them is not defined
            return None
        written = map(size, op.operands)
        given = {word: tuple(islice(written, uses.count("%"))) for word, uses in clauses}
        if not (given.get("blocks") and given.get("threads") and given.get("shmem")):
            return None
        cluster = given.get("clusters", (1, 1, 1))
        return Launch(kernel, given["blocks"], given["threads"], given["shmem"][0], cluster)

    # Each cluster size is an optional operand after the seventh, and older builds have none.
    counts = attributes.get(op, "operandSegmentSizes")
    segments = counts.integers if counts else ()
    present = segments[7:10] if len(segments) > 10 else (0, 0, 0)
    ends = accumulate(present)
    cluster = tuple(
        size(op.operands[6 + end]) if on else 1 for on, end in zip(present, ends, strict=True)
    )
    sizes = tuple(map(size, op.operands[:7]))
    return Launch(kernel, sizes[:3], sizes[3:6], sizes[6], cluster)
