"""Ops that move elements, by amounts that are known when it is compiled."""

import math
from itertools import pairwise

from irlens.ir.draft import Value
from irlens.model.types import Type
from irlens.surveys.hunt.building import Node, Sizes, Sort, shape_of, with_size


def _pad(node: Node) -> Value:
    style = node.draw.choice(["plain", "plain", "negative", "interior", "both"])
    padded = node.axes(0.3)
    sizes, lows, highs, interiors = [], [], [], []
    for axis, size in enumerate(node.shape):
        low = high = interior = 0
        own = size
        if axis in padded and size:
            interior = node.draw.choice([0, 1, 1, 2]) if style in ("interior", "both") else 0
            beyond = 2 if style in ("negative", "both") else 0
            own = node.draw.randint(1, (size + beyond + interior) // (interior + 1))
            rest = size - own - (own - 1) * interior
            anywhere = node.draw.randint(min(rest, 0) - beyond // 2, max(rest, 0) + beyond // 2)
            low = node.draw.choice([0, rest, anywhere])
            high = rest - low
        sizes.append(own)
        lows.append(low)
        highs.append(high)
        interiors.append(interior)
    operand, scalar = node.operand(sizes), node.like(())
    number = node.draw.choice([0, 0, 0, 1, 1.5, None])
    fill = node.argument(scalar) if number is None else node.constant(number, scalar)
    edges = {"edge_padding_low": lows, "edge_padding_high": highs, "interior_padding": interiors}
    return node.emit("pad", [operand, fill], None, (), **edges)


def cut(node: Node, whole: Value, starts: Sizes, sizes: Sizes, strides: Sizes = ()) -> Value:
    strides = strides or [1] * len(sizes)
    limits = [at + _span(*two) for at, *two in zip(starts, sizes, strides, strict=True)]
    return node.emit(
        "slice",
        [whole],
        Type.tensor(sizes, whole.type.element),
        start_indices=list(starts),
        limit_indices=limits,
        strides=list(strides),
    )


def _span(size: int, stride: int) -> int:
    return max(0, (size - 1) * stride + 1)


def larger(node: Node, least: Sizes) -> Value:
    """At least of this shape. Often one that is there already, so that slices share a source."""
    known = [
        value
        for value in node.builder.in_scope
        if value.type.element == node.type.element
        and len(shape := shape_of(value.type)) == len(least)
        and all(have >= need for have, need in zip(shape, least, strict=True))
    ]
    if known and node.sketch.random() < 0.3:
        return node.builder.random.choice(known)
    longer = node.axes(0.3)
    more = (node.draw.choice([0, 1, 1, 2, 3]) * (axis in longer) for axis in range(len(least)))
    return node.operand([size + extra for size, extra in zip(least, more, strict=True)])


def _slice(node: Node) -> Value:
    is_strided = node.draw.random() < 0.35
    strides = [node.draw.choice([1, 2, 2, 3]) if is_strided else 1 for _ in node.shape]
    spans = list(map(_span, node.shape, strides))
    whole = larger(node, spans)
    room = (size - span for size, span in zip(shape_of(whole.type), spans, strict=True))
    starts = [node.draw.choice([0, most, node.draw.randint(0, most)]) for most in room]
    return cut(node, whole, starts, node.shape, strides)


def _parts(node: Node, size: int) -> list[int]:
    if 1 < size <= 4 and node.draw.random() < 0.4:
        return [1] * size
    inner = range(1, size) if size > 1 and node.draw.random() < 0.9 else range(size + 1)
    ends = node.draw.sample(inner, min(len(inner), node.draw.choice([1, 1, 2])))
    return [end - start for start, end in pairwise([0, *sorted(ends), size])]


def _concatenate(node: Node) -> Value:
    axis = node.axis()
    types = (node.like(with_size(node.shape, axis, n)) for n in _parts(node, node.shape[axis]))
    return node.emit("concatenate", node.operands(*types), dimension=axis)


def _stack(node: Node) -> Value:
    """As `jnp.stack` writes it."""
    axis = node.shape.index(min(node.shape, key=lambda size: abs(size - 2.4)))
    if not 1 < node.shape[axis] <= 4:
        return _concatenate(node)
    others = [other for other in range(node.rank) if other != axis]
    layer, flat = with_size(node.shape, axis, 1), [node.shape[other] for other in others]
    values = node.operands(*[node.like(flat)] * node.shape[axis])
    name, how = node.sketch.choice(
        [("reshape", {}), ("broadcast_in_dim", {"broadcast_dimensions": others})]
    )
    layers = [node.emit(name, [value], node.like(layer), (), **how) for value in values]
    return node.emit("concatenate", layers, dimension=axis)


def _rearranged(node: Node) -> Value:
    """Pieces of one tensor, put together in order, backwards or at random."""
    axis, whole = node.axis(), larger(node, node.shape)
    sizes = _parts(node, node.shape[axis])
    starts = [sum(sizes[:number]) for number in range(len(sizes))]
    if node.draw.random() < 0.3:
        starts = [node.draw.randint(0, shape_of(whole.type)[axis] - size) for size in sizes]
    origin = [0] * node.rank
    pieces = [
        cut(node, whole, with_size(origin, axis, start), with_size(node.shape, axis, size))
        for start, size in zip(starts, sizes, strict=True)
    ]
    if node.sketch.random() < 0.3:
        at = node.draw.randrange(len(pieces))
        pieces[at] = node.child(pieces[at].type).value()
    return node.emit("concatenate", pieces[:: node.draw.choice([1, -1])], dimension=axis)


def _stencil(node: Node) -> Value:
    """Shifted slices of one tensor, combined by one op."""
    names = {"b": ["and", "or", "xor"], "c": ["add", "multiply"]}
    name = node.sketch.choice(
        names.get(node.kind, ["add", "add", "multiply", "maximum", "minimum"])
    )
    axis, step = node.axis(), node.draw.choice([1, 1, 2])
    starts = [step * number for number in range(node.draw.randint(2, 4))]
    starts += [node.draw.choice(starts)] * (node.draw.random() < 0.15)
    whole = node.operand(with_size(node.shape, axis, node.shape[axis] + max(starts)))
    total, *terms = (
        cut(node, whole, with_size([0] * node.rank, axis, at), node.shape) for at in starts
    )
    for term in terms:
        total = node.emit(name, [total, term])
    return total


def _reshape(node: Node) -> Value:
    shape, how = node.shape, node.sketch.choice(["ones", "ones", "merge", "split", "any"])
    if how == "ones":
        shape = [size for size in shape if size != 1 or node.draw.random() < 0.3]
        if shape == node.shape or node.draw.random() < 0.3:
            shape.insert(node.draw.randint(0, len(shape)), 1)
    elif how == "merge" and node.rank > 1:
        at = node.draw.randrange(node.rank - 1)
        shape[at : at + 2] = [shape[at] * shape[at + 1]]
    elif how == "split" and shape:
        at = node.axis()
        factor = node.draw.choice([n for n in (1, 2, 2, 2, 3, 3) if shape[at] % n == 0])
        shape[at : at + 1] = [factor, shape[at] // factor][:: node.draw.choice([1, -1])]
    else:
        shape = node.draw.choice([shape[::-1], [math.prod(shape)]])
    return node.emit("reshape", [node.operand(shape)])


def _transpose(node: Node) -> Value:
    order = node.shuffled(node.rank)
    order = order[::-1] if order == sorted(order) and node.draw.random() < 0.9 else order
    shape = [node.shape[order.index(axis)] for axis in range(node.rank)]
    return node.emit("transpose", [node.operand(shape)], permutation=order)


def _reverse(node: Node) -> Value:
    axes = node.axes(0.3)
    return node.emit("reverse", [node.operand()], dimensions=axes)


def _broadcast(node: Node) -> Value:
    axes = node.some(node.rank, node.sketch.choice([0, 0.5, 0.6, 1]))
    if node.draw.random() < 0.3:
        node.draw.shuffle(axes)
    operand = node.operand([1 if node.draw.random() < 0.2 else node.shape[a] for a in axes])
    if node.sketch.random() < 0.04:
        sizes = node.constant(node.shape, Type.tensor([node.rank], "i64"))
        return node.emit("dynamic_broadcast_in_dim", [operand, sizes], broadcast_dimensions=axes)
    return node.emit("broadcast_in_dim", [operand], broadcast_dimensions=axes)


def _iota(node: Node) -> Value:
    return node.emit("iota", [], iota_dimension=node.axis())


SORTS = (
    Sort(_pad, weight=7, least_rank=1),
    Sort(_slice, weight=7, least_rank=1),
    Sort(_concatenate, weight=5, least_rank=1),
    Sort(_stack, weight=2, least_rank=1),
    Sort(_rearranged, weight=2, least_rank=1),
    Sort(_stencil, weight=1.5, least_rank=1),
    Sort(_reshape, weight=6),
    Sort(_transpose, weight=5, least_rank=2),
    Sort(_reverse, weight=2, least_rank=1),
    Sort(_broadcast, weight=5, least_rank=1),
    Sort(_iota, "fi", 2, least_rank=1),
)
