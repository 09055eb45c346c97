"""A module as plain data: its ops, values and blocks, and the text that people read.

The rows are named tuples because a table has tens of thousands of them and crosses a pipe.
Ops are numbered in the order they are printed, so op 0 is the module itself.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from irlens.model.types import Type

NONE = -1
"""Stands where an index into a table has nothing to point at."""

INPUT_FILE = "-"
"""The file that MLIR names for an op that came without a location of its own."""


class Op(NamedTuple):
    name: str
    parent: int
    block: int
    operands: tuple[int, ...]
    results: tuple[int, ...]
    successors: tuple[int, ...]
    regions: int
    properties: str
    """The text between `<{` and `}>` in generic form."""
    attributes: str
    """The text between `{` and `}` in generic form."""


class Value(NamedTuple):
    type: Type
    op: int
    """The op that defines it or, for a block argument, the op that holds the block."""
    block: int
    """NONE unless it is a block argument."""
    position: int


class Block(NamedTuple):
    op: int
    region: int
    arguments: tuple[int, ...]


class Frame(NamedTuple):
    """A line of a source file."""

    file: str
    line: int


class Mark(NamedTuple):
    """A line of an earlier snapshot, left as an op's location when that snapshot was taken."""

    snapshot: str
    row: int


class Place(NamedTuple):
    """What an MLIR location says."""

    marks: tuple[Mark, ...] = ()
    """The ops that this one was made from."""
    callers: tuple[Mark, ...] = ()
    """The calls through which it was inlined, innermost first."""
    frames: tuple[Frame, ...] = ()
    """The source lines, innermost first."""
    label: str = ""


@dataclass(frozen=True)
class Table:
    ops: tuple[Op, ...]
    values: tuple[Value, ...]
    blocks: tuple[Block, ...]
    places: tuple[Place, ...]
    rows: tuple[int, ...]
    """For each op, its line in the text that was parsed."""
    argument_places: Mapping[int, Place] = field(default_factory=dict)
    aliases: Mapping[str, str] = field(default_factory=dict)
    """Attribute and type aliases that properties may mention, in the order of definition."""
    resources: str = ""
    entry_name: str | None = None
    """The function to run, if that is not the usual one."""

    @cached_property
    def users(self) -> list[list[int]]:
        """For each value, the ops that use it."""
        users: list[list[int]] = [[] for _ in self.values]
        for index, op in enumerate(self.ops):
            for value in dict.fromkeys(op.operands):
                users[value].append(index)
        return users

    @cached_property
    def ends(self) -> list[int]:
        """For each op, the index just past the last op nested in it."""
        ends = list(range(1, len(self.ops) + 1))
        for index in range(len(self.ops) - 1, 0, -1):
            parent = self.ops[index].parent
            ends[parent] = max(ends[parent], ends[index])
        return ends

    @cached_property
    def holders(self) -> list[int]:
        """The ops that have regions, or that may lack them only because they are declarations."""
        return [i for i, op in enumerate(self.ops) if op.regions or op.name.endswith(".func")]

    @cached_property
    def blocks_of(self) -> dict[int, list[int]]:
        """The blocks of each op that has any."""
        found: dict[int, list[int]] = {}
        for index, block in enumerate(self.blocks):
            found.setdefault(block.op, []).append(index)
        return found

    def ancestors(self, op: int) -> Iterator[int]:
        """The ops that enclose this one, innermost first."""
        while (op := self.ops[op].parent) != NONE:
            yield op

    def children(self, op: int) -> Iterator[int]:
        """The ops directly inside this one."""
        child = op + 1
        while child < self.ends[op]:
            yield child
            child = self.ends[child]

    def types(self, values: tuple[int, ...]) -> tuple[Type, ...]:
        return tuple(self.values[value].type for value in values)


@dataclass(frozen=True)
class Listing:
    """A table's module in the form that people read."""

    lines: tuple[str, ...]
    starts: tuple[int, ...]
    """For each op, the index of its first line. An op that is not printed has its parent's."""

    @cached_property
    def owners(self) -> list[int]:
        """For each line, the op that it is part of: `} do {` belongs to the `while`."""
        first: dict[int, int] = {}
        for op, start in enumerate(self.starts):
            first.setdefault(start, op)
        owners: list[int] = []
        enclosing: list[tuple[int, int]] = []
        for number, line in enumerate(self.lines):
            indent = len(line) - len(line.lstrip())
            starts_op = number in first
            ended_from = indent if starts_op else indent + 1  # a closing brace is in its op
            while enclosing and enclosing[-1][0] >= ended_from:
                enclosing.pop()
            if starts_op:
                enclosing.append((indent, first[number]))
            owners.append(enclosing[-1][1] if enclosing else NONE)
        return owners

    def printed(self, op: int) -> bool:
        """False for ops that the custom form leaves out, like the body of `reduce ... applies`."""
        return self.starts[op] != NONE and self.owners[self.starts[op]] == op
