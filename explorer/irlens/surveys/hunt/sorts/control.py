"""Loops and branches."""

from irlens.ir.draft import Block, Value
from irlens.model.types import Type
from irlens.surveys.hunt.building import Node, Sort, with_size
from irlens.surveys.hunt.sorts import indexing


def _branches(node: Node, count: int) -> tuple[list[Type], list[Block]]:
    """Some give a second result, which nothing reads."""
    types, blocks = [node.type] * node.sketch.choice([1, 1, 2]), []
    for _ in range(count):
        with node.builder.block() as block:
            node.end_block(*node.operands(*types))
        blocks.append(block)
    return types, blocks


def _if(node: Node) -> Value:
    return node.emit_many("if", [node.operand((), "i1")], *_branches(node, 2))[0]


def _case(node: Node) -> Value:
    index = node.operand((), "i32")
    return node.emit_many("case", [index], *_branches(node, node.draw.randint(1, 3)))[0]


def _while(node: Node) -> Value:
    """It counts up to a constant. A loop of up to four steps is unrolled, so most have more."""
    if not node.is_plain:
        return node.leaf()
    builder, index = node.builder, Type.tensor((), node.some_element("i"))
    axis = node.shape.index(max(node.shape)) if node.rank else None
    start, step = node.draw.choice([0, 0, 0, 0, 1, 2, -1]), node.draw.choice([1, 1, 1, 1, 2])
    limit = node.draw.choice([5, 6, 7, 11, node.draw.randint(-1, 4)])
    if axis is not None and node.draw.random() < 0.5:
        limit = node.shape[axis]
    first = node.operands(*[node.type] * node.sketch.choice([1, 1, 2]))
    types = [index, *(value.type for value in first)]
    begin, end, stride = (node.constant(number, index) for number in (start, limit, step))
    with builder.block(*types) as condition:
        node.end_block(node.compare("LT", condition.arguments[0], end))
    with builder.block(*types) as body:
        counter, *carried = body.arguments
        builder.counters.append(counter)
        builder.in_scope += [counter, *carried * 3]
        later = [_next(node, value, axis, limit) for value in carried]
        builder.counters.pop()
        later = later[:: node.draw.choice([1, 1, 1, -1])]
        node.end_block(node.emit("add", [counter, stride], index), *later)
    return node.emit_many("while", [begin, *first], types, [condition, body])[1]


def _next(node: Node, carried: Value, axis: int | None, limit: int) -> Value:
    """What a step makes of a value: anything, a running total, or one more row."""
    how = node.sketch.choice(["any", "total", "total", "row", "row", "row"])
    if axis is None:
        return node.emit("add", [carried, node.operand()])
    if how == "any":
        return node.operand()
    part = with_size(node.shape, axis, 1) if how == "row" else node.shape
    if node.sketch.random() < 0.7:
        rows = node.like(
            with_size(part, axis, max(limit, part[axis]) + node.draw.choice([0, 0, 1]))
        )
        source = carried if node.sketch.random() < 0.3 else node.argument(rows)
        piece = indexing.window(node, source, part)
        if node.sketch.random() < 0.7:
            name = node.sketch.choice(["add", "multiply"])
            piece = node.emit(name, [piece, node.operand(part)], piece.type)
    else:
        piece = node.operand(part)
    if how == "total":
        names = ["add", "add", "multiply", *["subtract", "maximum"] * (node.kind in "fi")]
        return node.emit(node.sketch.choice(names), [carried, piece][:: node.draw.choice([1, -1])])
    at = indexing.starts(node, node.shape, part)
    return node.emit("dynamic_update_slice", [carried, piece, *at])


SORTS = (Sort(_if, weight=2), Sort(_case, weight=0.6), Sort(_while, weight=5))
