"""XLA's HLO text, as instructions and as an op table in which computations are functions."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from irlens.ir import syntax
from irlens.model.snapshot import MARK_PREFIX
from irlens.model.table import NONE, Block, Listing, Mark, Op, Place, Table, Value
from irlens.model.types import Type

CONTROL_FLOW = ("while", "conditional", "call")
DO_NOTHING = ("parameter", "constant", "tuple", "get-tuple-element", "bitcast")
"""Opcodes for which no code is run."""

_NAME = r"%([\w.\-]+)"
_COMPUTATION = re.compile(rf"(?:ENTRY )?{_NAME} .*\{{$")
_INSTRUCTION = re.compile(rf"\s+(ROOT )?{_NAME} = (\(.*?\)|\S+) ([\w\-]+)\(")
_METADATA = re.compile(rf",? metadata=\{{(?:{syntax.STRING}|[^}}\"])*\}}")
_FRAME_TABLES = re.compile(r"^(?:File|Function|Stack)\w+\n(?:\d+ .*\n)*\n*", re.MULTILINE)
_OP_NAME = re.compile(r'op_name="([^"]*)"')
_MARK = re.compile(rf"({MARK_PREFIX}[^\":/;]*):(\d+):")
"""Each op goes to XLA with its place as its name, so that HLO ops lead back to the last stage."""
_ARRAY = re.compile(r"\b([a-z]\w*)\[([\d,]*)\]")
_ELEMENTS = {"pred": "i1", "c64": "complex<f32>", "c128": "complex<f64>"}


class Instruction(NamedTuple):
    name: str
    type: str
    opcode: str
    operands: tuple[str, ...]
    calls: tuple[str, ...]
    """The computations that it names. A loop's body is the last."""
    rest: str
    """What follows the opcode's bracket, less the metadata."""
    marks: tuple[Mark, ...]
    """The calls through which XLA inlined it, outermost first, and then its own op."""
    computation: str
    is_root: bool
    line: int
    """Counted from 0."""

    @property
    def is_opened(self) -> bool:
        """Whether what it holds is run op by op. XLA makes one kernel of a very small loop."""
        return self.opcode in CONTROL_FLOW and "xla_cpu_small_call" not in self.rest

    @property
    def position(self) -> int:
        """Of a `parameter`, or of the element that a `get-tuple-element` takes."""
        found = re.search(r"^\d+|index=(\d+)", self.rest)
        return int(found[1] or found[0]) if found else 0

    @property
    def trips(self) -> int | None:
        """Of a loop, if XLA knows them."""
        found = re.search(r'"known_trip_count":\{"n":"(\d+)"', self.rest)
        return int(found[1]) if found else None


def instructions(text: str) -> Iterator[Instruction]:
    """In the order of the text, in which a computation comes before its callers."""
    computation, known = "", set[str]()
    for number, written in enumerate(text.split("\n")):
        if found := _COMPUTATION.match(written):
            computation = found[1]
        elif computation and (found := _INSTRUCTION.match(line := _METADATA.sub("", written))):
            rest, named = line[found.end() :], _OP_NAME.search(written)
            operands, _, attributes = rest.partition("), ")
            yield Instruction(
                name=found[2],
                type=found[3],
                opcode=found[4],
                operands=tuple(name for name in re.findall(_NAME, operands) if name in known),
                calls=tuple(name for name in re.findall(_NAME, attributes) if name not in known),
                rest=rest,
                marks=tuple(
                    Mark(f, int(row)) for f, row in _MARK.findall(named[1] if named else "")
                ),
                computation=computation,
                is_root=bool(found[1]),
                line=number,
            )
            known.add(found[2])


def arrays(type_: str) -> list[tuple[str, list[int]]]:
    """The element type and the shape of an array, or of each array in a tuple."""
    found = _ARRAY.findall(type_)
    return [(element, [int(n) for n in shape.split(",") if n]) for element, shape in found]


def elements(type_: str) -> int:
    return sum(math.prod(shape) for _, shape in arrays(type_))


def bytes_of(type_: str) -> int:
    """An element of under 8 bits, or a `pred`, counts as a byte."""

    def width(element: str) -> int:
        bits = re.search(r"\d+", element)
        return max(1, int(bits[0]) // 8) if bits else int(element == "pred")

    return sum(math.prod(shape) * width(element) for element, shape in arrays(type_))


def as_mlir(type_: str) -> str:
    """`8x4xi32` for `s32[8,4]{1,0}`."""
    if type_.startswith("(") or not (found := arrays(type_)):
        return "tuple"
    element, shape = found[0]
    element = _ELEMENTS.get(element) or re.sub(r"^s", "i", re.sub(r"^u", "ui", element))
    return "x".join([*map(str, shape), element])


def read(text: str) -> tuple[Table, Listing]:
    """Each op's label is its HLO name, which XLA keeps from pass to pass."""
    text = _FRAME_TABLES.sub("", text).strip()
    ops = [Op("hlo.module", NONE, NONE, (), (), (), 1, "", "")]
    blocks, starts, places = [Block(0, 0, ())], [0], [Place()]
    values: list[Value] = []
    known: dict[str, int] = {}
    computation = ""
    for one in instructions(text):
        if one.computation != computation:
            computation = one.computation
            blocks.append(Block(len(ops), 0, ()))
            name = f"sym_name = {syntax.quote(computation)}"
            ops.append(Op("hlo.func", 0, 0, (), (), (), 1, name, ""))
            starts.append(one.line - 1)
            places.append(Place(label=computation))
        operands = tuple(known[name] for name in one.operands)
        known[one.name] = len(values)
        values.append(Value(Type(one.type), len(ops), NONE, 0))
        home = (blocks[-1].op, len(blocks) - 1)
        results, attributes = (known[one.name],), re.sub(_NAME, "%", one.rest)
        ops.append(Op(one.opcode, *home, operands, results, (), 0, "", attributes))
        starts.append(one.line)
        places.append(Place(marks=one.marks[::-1], label=one.name))
    table = Table(
        tuple(ops), tuple(values), tuple(blocks), tuple(places), tuple(s + 1 for s in starts)
    )
    first, *others = (_METADATA.sub("", line).rstrip() for line in text.split("\n"))
    return table, Listing((first, *(f"  {line}".rstrip() for line in others)), tuple(starts))
