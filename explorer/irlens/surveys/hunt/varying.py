"""Make a program near the user's: an excerpt of it, with a few random ops in it or after it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from irlens.ir import surgery, widen
from irlens.ir.draft import Op, Value
from irlens.surveys.hunt import excerpts
from irlens.surveys.hunt.building import Node
from irlens.surveys.hunt.specimen import Mode, Sketch, Specimen, builder_for, has_ad, specimen


def varied(functions: Sequence[Op], mode: Mode, sketch: Sketch, draw: int) -> Specimen | None:
    original = functions[sketch.sorts % len(functions)]
    function = surgery.clone(original, cache(lambda value: Value(value.type)))
    if has_ad(mode) or any(
        v.type.element.endswith("16") for op in function.walk() for v in op.operands
    ):
        widen.widen(function)
    *ops, end = function.body.ops
    builder = builder_for(mode, Sketch(sketch.tree, 0), draw)
    builder.arguments, builder.most_elements = function.body.arguments, excerpts.MOST_ELEMENTS
    builder.in_scope = list(builder.arguments)
    top = Node(builder, end.operands[0].type, 0, sketch.tree, draw)
    # An index, a mask or the start of a reduction has rules that a random value would break.
    places = [
        (op, position)
        for op in (*ops, end)
        for position, value in enumerate(op.operands)
        if value.type.is_inexact and value.type.shape and op.name != "stablehlo.sort"
    ]
    changed = top.sketch.sample(places, min(len(places), top.sketch.choice([0, 1, 1, 1, 2])))
    for op in (*ops, end):
        for position in (position for where, position in changed if where is op):
            old = op.operands[position]
            builder.wanted = old if op is end or top.sketch.random() < 0.7 else None
            op.operands[position] = replace(
                top.child(old.type), depth=top.sketch.randint(1, 2)
            ).value()
        builder.ops.append(op)
        builder.in_scope += op.results
    return specimen(mode, sketch, draw, builder.arguments, builder.ops[:-1], end.operands)
