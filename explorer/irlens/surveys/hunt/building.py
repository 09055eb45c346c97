"""Grow a random function from its result back to its arguments.

Each value is made by a Sort, which is given the type to make and asks for the operands it needs.
Two seeds decide all of it. The sketch says which sort stands where, and the draw gives the sizes
and attributes, so a sketch that reached a pattern can be drawn again with other edge cases.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from random import Random
from typing import Any, NamedTuple

import numpy as np

from irlens.ir import dense, tensors
from irlens.ir.draft import Block, Op, Value
from irlens.model.types import Type

Sizes = Sequence[int]

ANY = "fcib"
"""The letters of `tensors.kind`: real, complex, integer and boolean."""
_MOST_ELEMENTS = 150
_MOST_RANK = 4
_MOST_OPS = 24
_TRIES = 12
_SPLATS = (0, 0, 0, 1, 1, -1, 2, 3, -2, 0.5, 1.5)


class Sort(NamedTuple):
    make: Callable[["Node"], Value]
    kinds: str = ANY
    """Of the elements that it can give."""
    weight: float = 1
    least_rank: int = 0


@dataclass
class Builder:
    """The function so far."""

    sorts: Sequence[Sort]
    favourites: Sequence[Sort]
    """Most ops come from a few sorts, since most patterns need several ops of a kind."""
    random: Random
    reals: Sequence[str]
    """The types of float that it may use."""
    arguments: list[Value] = field(default_factory=list)
    ops: list[Op] = field(default_factory=list)
    """Of the block that is being written."""
    in_scope: list[Value] = field(default_factory=list)
    counters: list[Value] = field(default_factory=list)
    """Of the loops around that block."""
    most_elements: int = _MOST_ELEMENTS
    wanted: Value | None = None
    """The next leaf of its type is this value."""
    op_count: int = 0

    @contextmanager
    def block(self, *types: Type) -> Iterator[Block]:
        outer, visible, block = self.ops, len(self.in_scope), Block(list(map(Value, types)))
        self.ops = block.ops
        yield block
        self.ops = outer
        del self.in_scope[visible:]


@dataclass(frozen=True)
class Node:
    """A value that is yet to be made."""

    builder: Builder
    type: Type
    depth: int
    sketch_seed: int
    draw_seed: int

    @cached_property
    def sketch(self) -> Random:
        return Random(self.sketch_seed)

    @cached_property
    def draw(self) -> Random:
        return Random(self.draw_seed)

    @property
    def shape(self) -> list[int]:
        return shape_of(self.type)

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def is_plain(self) -> bool:
        """Neither empty nor so large that listing indices into it would be slow."""
        return 0 < math.prod(self.shape) <= _MOST_ELEMENTS

    @property
    def kind(self) -> str:
        return kind_of(self.type)

    def like(self, shape: Sizes | None = None, element: str | None = None) -> Type:
        return Type.tensor(self.shape if shape is None else shape, element or self.type.element)

    def value(self) -> Value:
        builder = self.builder
        is_small = math.prod(self.shape) <= builder.most_elements and self.rank <= _MOST_RANK
        if self.depth > 0 and is_small and builder.op_count < _MOST_OPS:
            for _ in range(_TRIES):
                among = builder.favourites if self.sketch.random() < 0.85 else builder.sorts
                (sort,) = self.sketch.choices(among, [one.weight for one in among])
                if self.kind in sort.kinds and self.rank >= sort.least_rank:
                    builder.in_scope.append(made := sort.make(self))
                    return made
        return self.leaf()

    def leaf(self) -> Value:
        if (wanted := self.builder.wanted) and wanted.type == self.type:
            self.builder.wanted = None
            return wanted
        if self.sketch.random() < 0.25:
            return self.some_constant()
        known = [value for value in self.builder.in_scope if value.type == self.type]
        if known and self.builder.random.random() < 0.5:
            return self.builder.random.choice(known)
        return self.argument()

    def argument(self, type_: Type | None = None) -> Value:
        """For an operand that must be finite, small and free of ties."""
        self.builder.arguments.append(value := Value(type_ or self.type))
        self.builder.in_scope.insert(0, value)
        return value

    def child(self, type_: Type) -> "Node":
        depth = self.depth - self.sketch.choice([1, 1, 1, 2])
        return Node(self.builder, type_, depth, self.sketch.getrandbits(32), self._seed())

    def operand(self, shape: Sizes | None = None, element: str | None = None) -> Value:
        return self.child(self.like(shape, element)).value()

    def operands(self, *types: Type) -> list[Value]:
        """Unrelated, or made by the same sorts, or by the very same ops from other leaves."""
        first, *others = nodes = list(map(self.child, types))
        if (likeness := self.sketch.random()) < 0.45:
            others = [replace(o, depth=first.depth, sketch_seed=first.sketch_seed) for o in others]
            if likeness < 0.3:
                others = [replace(other, draw_seed=first.draw_seed) for other in others]
            nodes = [first, *others]
        return [node.value() for node in nodes]

    def _seed(self) -> int:
        return self.draw.getrandbits(32)

    def emit(
        self,
        name: str,
        operands: Sequence[Value],
        type_: Type | None = None,
        regions: Sequence[Block] = (),
        **properties: object,
    ) -> Value:
        """An op of one result, by default of the node's type. A list is an array of i64."""
        return self.emit_many(name, operands, [type_ or self.type], regions, **properties)[0]

    def emit_many(
        self,
        name: str,
        operands: Sequence[Value],
        types: Sequence[Type],
        regions: Sequence[Block] = (),
        **properties: object,
    ) -> list[Value]:
        text = ", ".join(f"{key} = {_attribute(value)}" for key, value in properties.items())
        name, results = name if "." in name else f"stablehlo.{name}", list(map(Value, types))
        self.builder.ops.append(Op(name, list(operands), results, text, "", [[r] for r in regions]))
        self.builder.op_count += name != "stablehlo.constant"
        return list(results)

    def end_block(self, *results: Value) -> None:
        self.builder.ops.append(Op("stablehlo.return", list(results)))

    def constant(self, numbers: Any, type_: Type | None = None) -> Value:
        """One number is a splat."""
        type_ = type_ or self.type
        tensor = tensors.parse(type_)
        assert tensor is not None
        array = np.asarray(numbers).astype(tensor.dtype)
        literal = (
            dense.literal(array, type_) if math.prod(shape_of(type_)) else f"dense<> : {type_}"
        )
        return self.emit("constant", [], type_, value=literal)

    def some_constant(self, type_: Type | None = None) -> Value:
        type_ = type_ or self.type
        shape, number = shape_of(type_), self.sketch.choice(_SPLATS)
        if self.sketch.random() < 0.7 or math.prod(shape) > _MOST_ELEMENTS:
            return self.constant(number, type_)
        real, imaginary = np.random.default_rng(self._seed()).integers(-4, 5, (2, *shape))
        numbers = {"f": real / 2, "c": real / 2 + 1j * imaginary, "b": real > 0}
        return self.constant(numbers.get(kind_of(type_), real), type_)

    def compare(self, direction: str, left: Value, right: Value) -> Value:
        how = f"#stablehlo<comparison_direction {direction}>"
        result = Type.tensor(shape_of(left.type), "i1")
        return self.emit("compare", [left, right], result, comparison_direction=how)

    def combiner(self, op: str) -> Block:
        """The body of a reduction or a scatter. `second` takes the update, and GT compares."""
        scalar = self.like(())
        with self.builder.block(scalar, scalar) as block:
            if op == "second":
                self.end_block(block.arguments[1])
            elif op.isupper():
                self.end_block(self.compare(op, *block.arguments))
            else:
                self.end_block(self.emit(op, block.arguments, scalar))
        return block

    def size(self) -> int:
        return 0 if self.draw.random() < 0.015 else self.draw.choice([1, 1, 2, 2, 3, 3, 4, 4, 5, 6])

    def axis(self) -> int:
        return self.draw.randrange(self.rank)

    def axes(self, share: float) -> list[int]:
        """One, and about this share of the others."""
        return sorted({self.axis(), *self.some(self.rank, share)})

    def some(self, count: int, share: float = 0.5) -> list[int]:
        """Of the numbers below `count`, in order."""
        return [number for number in range(count) if self.draw.random() < share]

    def shuffled(self, count: int) -> list[int]:
        return self.draw.sample(range(count), count)

    def near_an_end(self, size: int) -> int:
        """An index into so many elements, most often at an end or just beyond it."""
        return self.draw.choice([-1, 0, 0, 1, size - 1, size, self.draw.randint(0, size + 1)])

    def some_element(self, kinds: str) -> str:
        real = self.sketch.choice(self.builder.reals)
        integer = self.sketch.choice(["i32", "i64"])
        return {"f": real, "c": f"complex<{real}>", "i": integer, "b": "i1"}[
            self.sketch.choice(kinds)
        ]


def shape_of(type_: Type) -> list[int]:
    return [size or 0 for size in type_.shape or ()]


def kind_of(type_: Type) -> str:
    tensor = tensors.parse(type_)
    return tensors.kind(tensor.dtype) if tensor else "?"


def with_size(shape: Sizes, axis: int, size: int) -> list[int]:
    return [*shape[:axis], size, *shape[axis + 1 :]]


def _attribute(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int):
        return f"{value} : i64"
    if isinstance(value, list):
        return f"array<i64{': ' if value else ''}{', '.join(map(str, value))}>"
    return str(value)
