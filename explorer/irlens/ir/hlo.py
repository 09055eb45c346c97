"""An op table for XLA's HLO text: computations as functions, instructions as ops."""

import re

from irlens.ir import syntax
from irlens.model.snapshot import MARK_PREFIX
from irlens.model.table import NONE, Block, Listing, Mark, Op, Place, Table, Value
from irlens.model.types import Type

_NAME = r"%[\w.\-]+"
_COMPUTATION = re.compile(rf"(?:ENTRY )?({_NAME}) .*\{{$")
_INSTRUCTION = re.compile(rf"\s+(?:ROOT )?({_NAME}) = (\(.*?\)|\S+) ([\w\-]+)\(")
_METADATA = re.compile(rf",? metadata=\{{(?:{syntax.STRING}|[^}}\"])*\}}")
_FRAME_TABLES = re.compile(r"^(?:File|Function|Stack)\w+\n(?:\d+ .*\n)*\n*", re.MULTILINE)
_MARK = re.compile(rf'op_name="[^"]*?({MARK_PREFIX}[^":]*):(\d+):')
"""Each op goes to XLA with its place as its name, so that HLO ops lead back to the last stage."""


def read(text: str) -> tuple[Table, Listing]:
    """Each op's label is its HLO name, which XLA keeps from pass to pass."""
    lines = _FRAME_TABLES.sub("", text).strip().split("\n")
    ops = [Op("hlo.module", NONE, NONE, (), (), (), 1, "", "")]
    blocks, starts, places = [Block(0, 0, ())], [0], [Place()]
    values: list[Value] = []
    known: dict[str, int] = {}
    for number, written in enumerate(lines):
        line = lines[number] = ("  " if number else "") + _METADATA.sub("", written)
        if found := _COMPUTATION.match(written):
            blocks.append(Block(len(ops), 0, ()))
            name = f"sym_name = {syntax.quote(found[1][1:])}"
            ops.append(Op("hlo.func", 0, 0, (), (), (), 1, name, ""))
        elif (found := _INSTRUCTION.match(line)) and len(blocks) > 1:
            rest = line[found.end() :]
            operands = tuple(known[name] for name in re.findall(_NAME, rest) if name in known)
            known[found[1]] = len(values)
            values.append(Value(Type(found[2]), len(ops), NONE, 0))
            home = (blocks[-1].op, len(blocks) - 1)
            results, attributes = (known[found[1]],), re.sub(_NAME, "%", rest)
            ops.append(Op(found[3], *home, operands, results, (), 0, "", attributes))
        else:
            continue
        marks = tuple(Mark(file, int(row)) for file, row in _MARK.findall(written))
        starts.append(number)
        places.append(Place(marks=marks, label=found[1]))
    table = Table(
        tuple(ops), tuple(values), tuple(blocks), tuple(places), tuple(s + 1 for s in starts)
    )
    return table, Listing(tuple(line.rstrip() for line in lines), tuple(starts))
