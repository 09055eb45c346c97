"""The results of a loop that hold one slice for each step, and what is written into them."""

import math
from typing import NamedTuple

from irlens.ir import attributes, symbols, tensors
from irlens.model.table import NONE, Table

WHILE = "stablehlo.while"
_UPDATE = "stablehlo.dynamic_update_slice"
_BRANCHES = ("stablehlo.if", "stablehlo.case")
_VIEWS = {f"stablehlo.{name}" for name in ("reshape", "transpose", "reverse", "broadcast_in_dim")}


class CountedLoop(NamedTuple):
    op: int
    trips: int | None
    """How many steps it has room for. None if that is known only at run time."""


class Stack(NamedTuple):
    loops: tuple[CountedLoop, ...]
    """Outermost first."""
    writer: int
    """The op that puts a step's slice in."""
    item: int
    """The value that it puts in."""


def bytes_of(table: Table, value: int) -> int | None:
    """None for a dynamic size, and for what is no tensor."""
    tensor = tensors.parse(table.values[value].type)
    if tensor is None or None in tensor.shape:
        return None
    return math.prod(size or 0 for size in tensor.shape) * tensor.dtype.itemsize


def defining(table: Table, value: int) -> int:
    """NONE for a block argument."""
    return table.values[value].op if table.values[value].block == NONE else NONE


def integer(table: Table, value: int) -> int | None:
    """None unless the value is a constant of one integer."""
    op = defining(table, value)
    literal = attributes.get(table.ops[op], "value") if op != NONE else None
    return literal.integer if literal else None


def behind_views(table: Table, value: int) -> int:
    """The value that this one only rearranges or repeats."""
    while (op := defining(table, value)) != NONE and table.ops[op].name in _VIEWS:
        value = table.ops[op].operands[0]
    return value


def stack(table: Table, value: int) -> Stack | None:
    """With the loops that fill it, also through branches and inner loops."""
    op, position = defining(table, value), table.values[value].position
    if op == NONE:
        return None
    if table.ops[op].name in _BRANCHES:
        inside = (stack(table, behind_views(table, v)) for v in _yielded(table, op, position))
        return next(filter(None, inside), None)
    if table.ops[op].name != WHILE:
        return None
    last = _yielded(table, op, position)[-1]
    writer, carried = defining(table, last), table.blocks[table.blocks_of[op][-1]].arguments
    if writer == NONE:
        return None
    if table.ops[writer].name == WHILE:  # an inner loop writes into the outer one's buffer
        shared = table.ops[writer].operands[table.values[last].position] == carried[position]
        inner = stack(table, last) if shared else None
        if inner is None:
            return None
        sizes = _steps(table, inner.writer)
        own = CountedLoop(op, sizes[0] if len(sizes) > len(inner.loops) else None)
        return inner._replace(loops=(own, *inner.loops))
    if table.ops[writer].name != _UPDATE or table.ops[writer].operands[0] != carried[position]:
        return None
    own = CountedLoop(op, (_steps(table, writer) or [1])[-1])
    item = behind_views(table, table.ops[writer].operands[1])
    inner = stack(table, item)
    return inner._replace(loops=(own, *inner.loops)) if inner else Stack((own,), writer, item)


def maker(table: Table, value: int) -> int:
    """The op that computes a value: for a loop's state or a branch's result, the one inside."""
    seen: set[int] = set()
    while True:
        value = behind_views(table, value)
        seen.add(value)
        op, position = table.values[value].op, table.values[value].position
        if table.ops[op].name not in (WHILE, *_BRANCHES):
            return op
        ends = _yielded(table, op, position)[-1 if table.ops[op].name == WHILE else 0 :]
        made = (behind_views(table, end) for end in ends)
        inner = [v for v in made if v not in seen and _is_computed_in(table, v, op)]
        if not inner:
            return op
        value = inner[0]


def _is_computed_in(table: Table, value: int, holder: int) -> bool:
    op = table.values[value].op
    return holder <= op < table.ends[holder] and not symbols.is_constant(table.ops[op])


def _yielded(table: Table, holder: int, position: int) -> list[int]:
    """What each of an op's regions returns at one position."""
    return [end[position] for end in symbols.returned(table, holder) if position < len(end)]


def _steps(table: Table, writer: int) -> list[int | None]:
    """The buffer's size in each dimension along which the slices are stacked."""
    whole, part = (type_.shape or () for type_ in table.types(table.ops[writer].operands[:2]))
    pairs = zip(whole, part, strict=True)
    return [size and size // (one or 1) for size, one in pairs if size != one]
