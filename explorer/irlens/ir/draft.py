"""A module that can be edited, and printed again in generic form."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from irlens.ir import attributes, syntax
from irlens.ir.attributes import Attribute
from irlens.model.table import NONE, Table
from irlens.model.types import Type


@dataclass(eq=False)
class Value:
    type: Type
    label: str = ""
    """A block argument's name, which becomes its location."""


@dataclass(eq=False)
class Block:
    arguments: list[Value] = field(default_factory=list)
    ops: list["Op"] = field(default_factory=list)


@dataclass(eq=False)
class Op:
    name: str
    operands: list[Value] = field(default_factory=list)
    results: list[Value] = field(default_factory=list)
    properties: str = ""
    attributes: str = ""
    regions: list[list[Block]] = field(default_factory=list)
    successors: list[Block] = field(default_factory=list)
    origin: int = NONE
    """Its index in the table that the draft was made from."""

    @property
    def body(self) -> Block:
        return self.regions[0][0]

    def blocks(self) -> Iterator[Block]:
        """Every block inside this op, however deep."""
        for region in self.regions:
            for block in region:
                yield block
                for op in block.ops:
                    if op.regions:
                        yield from op.blocks()

    def children(self) -> Iterator["Op"]:
        return (op for region in self.regions for block in region for op in block.ops)

    def walk(self) -> Iterator["Op"]:
        """Every op inside this one."""
        return (op for block in self.blocks() for op in block.ops)

    def get(self, name: str) -> Attribute | None:
        return attributes.get(self, name)

    def set(self, **values: str | None) -> None:
        """Change properties; None removes one."""
        merged = {**syntax.entries(self.properties), **values}
        self.properties = syntax.dictionary({k: v for k, v in merged.items() if v is not None})


class Draft:
    def __init__(self, table: Table) -> None:
        self.table = table
        self.values = [Value(value.type) for value in table.values]
        blocks = [Block([self.values[v] for v in block.arguments]) for block in table.blocks]
        self.ops = [
            Op(
                op.name,
                [self.values[value] for value in op.operands],
                [self.values[value] for value in op.results],
                op.properties,
                op.attributes,
                [[] for _ in range(op.regions)],
                [blocks[block] for block in op.successors],
                index,
            )
            for index, op in enumerate(table.ops)
        ]
        """By index in the table, whether or not they are still in the module."""
        for block, record in zip(blocks, table.blocks, strict=True):
            self.ops[record.op].regions[record.region].append(block)
        for op, source in zip(self.ops[1:], table.ops[1:], strict=True):
            blocks[source.block].ops.append(op)
        self.module = self.ops[0]

    def text(self, locate: Callable[[Op], str] = lambda op: "", extra: str = "") -> str:
        """`locate` gives what goes inside an op's `loc(...)`; `extra` joins the module's ops."""
        printer = _Printer(locate)
        printer.lines += [f"{name} = {value}" for name, value in self.table.aliases.items()]
        printer.op(self.module)
        printer.lines.insert(-1, extra)
        return "\n".join([*printer.lines, self.table.resources])


def text_of(op: Op, locate: Callable[[Op], str] = lambda op: "") -> str:
    """One op that is in no module yet."""
    printer = _Printer(locate)
    printer.op(op)
    return "\n".join(printer.lines)


def type_list(values: Iterable[Value]) -> str:
    return "(" + ", ".join(value.type for value in values) + ")"


class _Printer:
    def __init__(self, locate: Callable[[Op], str]) -> None:
        self.lines: list[str] = []
        self._locate = locate
        self._numbers: dict[Value | Block, int] = {}

    def _name(self, thing: Value | Block) -> str:
        number = self._numbers.setdefault(thing, len(self._numbers))
        return f"%v{number}" if isinstance(thing, Value) else f"^b{number}"

    def _names(self, things: Iterable[Value | Block]) -> str:
        return ", ".join(map(self._name, things))

    def _argument(self, value: Value) -> str:
        location = f" loc({syntax.quote(value.label)})" if value.label else ""
        return f"{self._name(value)}: {value.type}{location}"

    def op(self, op: Op) -> None:
        line = f"{self._names(op.results)} = " if op.results else ""
        line += f'"{op.name}"({self._names(op.operands)})'
        if op.successors:
            line += f"[{self._names(op.successors)}]"
        if op.properties:
            line += f" <{{{op.properties}}}>"
        for number, region in enumerate(op.regions):
            self.lines.append(line + (", {" if number else " ({"))
            for block in region:
                arguments = ", ".join(map(self._argument, block.arguments))
                self.lines.append(f"{self._name(block)}({arguments}):")
                for inner in block.ops:
                    self.op(inner)
            line = "}"
        if op.regions:
            line += ")"
        if op.attributes:
            line += f" {{{op.attributes}}}"
        line += f" : {type_list(op.operands)} -> {type_list(op.results)}"
        location = self._locate(op)
        self.lines.append(f"{line} loc({location})" if location else line)
