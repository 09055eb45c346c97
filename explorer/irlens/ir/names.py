"""The names that a listing gives to values."""

import re

from irlens.ir.syntax import VALUE
from irlens.model.table import NONE, Listing, Table

_RESULTS = re.compile(rf"\s*((?>{VALUE}(?::\d+)?(?:,\s*)?)++)\s*=")
_RESULT = re.compile(rf"({VALUE})(?::(\d+))?")
_DEFINED = re.compile(rf"({VALUE})(?=:| = |(?>, {VALUE})*+\) = \()")
_NUMBERED = re.compile(r"%arg\d+")


def value_names(table: Table, listing: Listing) -> list[str]:
    """For each value, its name in the listing; '' if it is not printed."""
    names = [""] * len(table.values)
    headers: dict[int, list[str]] = {}
    for number, (line, op) in enumerate(zip(listing.lines, listing.owners, strict=True)):
        if op == NONE:
            continue
        results = table.ops[op].results
        if listing.starts[op] == number and results and (found := _RESULTS.match(line)):
            printed = (
                f"{name}#{i}" if count else name
                for name, count in _RESULT.findall(found[1])
                for i in range(min(int(count or 1), len(results)))
            )
            for value, name in zip(results, printed, strict=False):
                names[value] = name
            line = line[found.end() :]
        if op in table.blocks_of:
            headers.setdefault(op, []).extend(_DEFINED.findall(line))

    for op, defined in headers.items():
        blocks = [table.blocks[block].arguments for block in table.blocks_of[op]]
        if len(blocks) == 1 and all(map(_NUMBERED.fullmatch, defined)):
            defined.sort(key=lambda name: int(name[4:]))  # `reducer` prints them in pairs
        if len(defined) != sum(map(len, blocks)):
            defined *= len(blocks)  # the regions of a `while` share their names
        for value, name in zip((v for block in blocks for v in block), defined, strict=False):
            names[value] = name
    return names


def readable(label: str) -> str:
    """Reactant names an argument `arg1.grid.z (path=(:args, 1, :grid, :z))`."""
    return label.partition(" (path=")[0]
