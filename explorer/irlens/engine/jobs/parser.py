"""Turn a snapshot into an op table with MLIR's own parser."""

import gc
import sys
from importlib import import_module
from typing import Any

from jaxlib.mlir import ir

from irlens.ir import generic, names
from irlens.model.errors import Refused
from irlens.model.snapshot import MARK_PREFIX
from irlens.model.table import NONE, Block, Frame, Mark, Op, Place, Table, Value
from irlens.model.types import Type

_MOST = 16
"""Aliases let a short text describe a huge location, so each of a Place's lists is cut here."""
_MOST_FRAMES = 200
"""A Julia user's own frame may lie under dozens of Base's and a library's."""


def warm() -> None:
    pass


def op_names(dialects: tuple[str, ...]) -> list[str]:
    modules = (import_module(f"jaxlib.mlir.dialects.{dialect}") for dialect in dialects)
    classes = (item for module in modules for item in vars(module).values())
    return sorted({item.OPERATION_NAME for item in classes if hasattr(item, "OPERATION_NAME")})


def read_table(text: str) -> Table:
    # With no dialect loaded, the generic form of any dialect and version parses.
    context = ir.Context(load_on_create_dialects=[])  # type: ignore[call-arg]
    context.allow_unregistered_dialects = True
    try:
        module = ir.Module.parse(text, context)
    except ir.MLIRError as error:
        raise Refused(f"jaxlib cannot read this snapshot: {error}") from None
    sys.setrecursionlimit(20_000)
    # The walk and the pickling of its table make many tuples and no garbage. So this worker
    # collects only between two tables.
    gc.disable()
    gc.collect(0)
    return _Walk(text).table(module.operation)


class _Walk:
    def __init__(self, text: str) -> None:
        self._module = generic.parts(text)
        self._texts = generic.scan(text)
        self._ops: list[tuple[Any, int, int, tuple[int, ...]]] = []
        self._values: list[Value] = []
        self._blocks: list[Block] = []
        self._ids: dict[Any, int] = {}
        self._block_ids: dict[Any, int] = {}
        self._type_names: dict[Any, Type] = {}
        self._places: dict[Any, Place] = {}
        self._argument_places: dict[int, Place] = {}

    def table(self, module: Any) -> Table:
        self._visit(module, NONE, NONE)
        if len(self._ops) != len(self._texts):
            raise Refused("The snapshot is not laid out one op to a line.")
        ids = self._ids
        texts: dict[str, str] = {}  # equal texts as one object, which is also pickled once
        ops = tuple(
            Op(
                sys.intern(op.name),
                parent,
                block,
                tuple([ids[value] for value in op.operands]),
                results,
                tuple([self._block_ids[successor] for successor in op.successors]),
                len(op.regions),
                texts.setdefault(text.properties, text.properties),
                texts.setdefault(text.attributes, text.attributes),
            )
            for (op, parent, block, results), text in zip(self._ops, self._texts, strict=True)
        )
        return Table(
            ops,
            tuple(self._values),
            tuple(self._blocks),
            tuple(self._place(op.location) for op, *_ in self._ops),
            tuple(text.row for text in self._texts),
            self._argument_places,
            self._module.aliases,
            self._module.resources,
        )

    def _visit(self, op: Any, parent: int, block: int) -> None:
        index = len(self._ops)
        self._ops.append((op, parent, block, self._define(op.results, index, NONE)))
        for number, region in enumerate(op.regions):
            for inner in region.blocks:
                self._block_ids[inner] = inner_id = len(self._blocks)
                arguments = self._define(inner.arguments, index, inner_id)
                self._blocks.append(Block(index, number, arguments))
                for value, argument in zip(arguments, inner.arguments, strict=True):
                    self._argument_places[value] = self._place(argument.location)
                for child in inner.operations:
                    self._visit(child.operation, index, inner_id)

    def _define(self, values: Any, op: int, block: int) -> tuple[int, ...]:
        first = len(self._values)
        for position, value in enumerate(values):
            if (name := self._type_names.get(type_ := value.type)) is None:
                name = self._type_names[type_] = Type(type_)
            self._ids[value] = len(self._values)
            self._values.append(Value(name, op, block, position))
        return tuple(range(first, len(self._values)))

    def _place(self, location: Any) -> Place:
        if isinstance(location, ir.FileLineColLoc):
            file, line = location.filename, location.start_line
            if file.startswith(MARK_PREFIX):
                return Place(marks=(Mark(sys.intern(file), line),))
            return Place(frames=(Frame(sys.intern(file), line),) if line else ())
        if (place := self._places.get(key := location.attr)) is None:
            place = self._places[key] = self._compound(location)
        return place

    def _compound(self, location: Any) -> Place:
        if isinstance(location, ir.NameLoc):
            return self._place(location.child_loc)._replace(label=names.readable(location.name_str))
        if isinstance(location, ir.CallSiteLoc):
            callee, caller = self._place(location.callee), self._place(location.caller)
            return callee._replace(
                callers=(*callee.callers, *caller.marks, *caller.callers)[:_MOST],
                frames=(*callee.frames, *caller.frames)[:_MOST_FRAMES],
            )
        if isinstance(location, ir.FusedLoc):
            parts = [self._place(part) for part in location.locations]
            return Place(
                tuple(dict.fromkeys(mark for part in parts for mark in part.marks))[:_MOST],
                tuple(dict.fromkeys(mark for part in parts for mark in part.callers))[:_MOST],
                next((part.frames for part in parts if part.frames), ()),
                next((part.label for part in parts if part.label), ""),
            )
        return Place()
