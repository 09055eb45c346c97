"""Make a program near the user's: an excerpt of it, with an op or two added or drawn anew."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from irlens.ir import surgery, widen
from irlens.ir.draft import Op, Value
from irlens.surveys.hunt import excerpts
from irlens.surveys.hunt.building import Node
from irlens.surveys.hunt.specimen import Mode, Sketch, Specimen, builder_for, has_ad, specimen

_TRIES = 12
_CHANGES = (0, 1, 1, 1, 1, 2, 2, 2)


class Variations:
    """They hold only kinds of op that the excerpts do, or a fault would not be near."""

    def __init__(self, functions: Sequence[Op]) -> None:
        self._functions = functions
        self._names = {"stablehlo.constant", *(op.name for f in functions for op in f.walk())}

    def __call__(self, mode: Mode, sketch: Sketch, draw: int) -> Specimen | None:
        original = self._functions[sketch.sorts % len(self._functions)]
        for tree in range(sketch.tree, sketch.tree + _TRIES):
            builder = builder_for(mode, Sketch(tree, 0), draw)
            top = Node(builder, original.body.ops[0].results[0].type, 0, tree, draw)
            _vary(_copy(original, mode), top, _CHANGES[sketch.tree % len(_CHANGES)])
            *ops, end = builder.ops
            if self._names.issuperset(one.name for op in ops for one in (op, *op.walk())):
                return specimen(mode, sketch, draw, builder.arguments, ops, end.operands)
        return None


def _copy(original: Op, mode: Mode) -> Op:
    """In float64 where finite differences need that, or rounding would hide a fault."""
    function = surgery.clone(original, cache(lambda value: Value(value.type)))
    elements = {value.type.element for op in function.walk() for value in op.operands}
    if has_ad(mode) or elements & {"f16", "bf16"}:
        widen.widen(function)
    return function


def _vary(function: Op, top: Node, changes: int) -> None:
    """Writes the function to the builder, with some operands made by a random op."""
    builder = top.builder
    builder.arguments, builder.most_elements = function.body.arguments, excerpts.MOST_ELEMENTS
    builder.in_scope = list(builder.arguments)
    # An index, a mask or the start of a reduction has rules that a random value would break.
    places = [
        (op, position)
        for op in function.body.ops
        for position, value in enumerate(op.operands)
        if value.type.is_inexact and value.type.shape and op.name != "stablehlo.sort"
    ]
    changed = top.sketch.sample(places, min(len(places), changes))
    for op in function.body.ops:
        for position in (position for where, position in changed if where is op):
            builder.wanted = op.operands[position]
            op.operands[position] = replace(top.child(builder.wanted.type), depth=1).value()
        builder.ops.append(op)
        builder.in_scope += op.results
