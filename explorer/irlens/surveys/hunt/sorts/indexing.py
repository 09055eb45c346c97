"""Ops that read or write at indices which are values."""

import math
from itertools import product

import numpy as np

from irlens.ir.draft import Value
from irlens.model.types import Type
from irlens.surveys.hunt.building import Node, Sizes, Sort, shape_of, with_size
from irlens.surveys.hunt.sorts import shapes


def starts(node: Node, whole: Sizes, part: Sizes) -> list[Value]:
    """Of a part in a whole. Some are out of range, and so are clamped."""
    counter = node.builder.counters[-1] if node.builder.counters else None
    index = counter.type if counter else Type.tensor((), node.some_element("i"))
    is_known, is_wild = node.sketch.random() < 0.7, node.draw.random() < 0.4
    found = []
    for room in (size - taken for size, taken in zip(whole, part, strict=True)):
        if room and counter and node.draw.random() < 0.8:
            found.append(_from_counter(node, counter))
        elif room and not is_known:
            found.append(node.child(index).value())
        else:
            inside = node.draw.choice([0, room, node.draw.randint(0, room)])
            found.append(node.constant(node.near_an_end(room + 1) if is_wild else inside, index))
    return found


def _from_counter(node: Node, counter: Value) -> Value:
    if node.draw.random() < 0.65:
        return counter
    pair = [counter, node.constant(node.draw.randint(1, 3), counter.type)]
    name = node.draw.choice(["add", "subtract", "multiply"])
    return node.emit(name, pair[:: node.draw.choice([1, -1])], counter.type)


def window(node: Node, whole: Value, part: Sizes) -> Value:
    at = starts(node, shape_of(whole.type), part)
    return node.emit("dynamic_slice", [whole, *at], node.like(part), slice_sizes=list(part))


def _dynamic_slice(node: Node) -> Value:
    return window(node, shapes.larger(node, node.shape), node.shape)


def _part_of(node: Node) -> list[int]:
    shorter = node.axes(0.3)
    return [
        node.draw.randint(min(size, 1), max(size - 1, min(size, 1))) if axis in shorter else size
        for axis, size in enumerate(node.shape)
    ]


def _update(node: Node) -> Value:
    whole, part = node.operand(), node.shape if node.draw.random() < 0.05 else _part_of(node)
    operands = [whole, node.operand(part), *starts(node, node.shape, part)]
    return node.emit("dynamic_update_slice", operands)


def _read_and_write(node: Node) -> Value:
    """A part is read and written back, at the same place or at another."""
    whole, part = node.operand(), _part_of(node)
    piece = window(node, whole, part)
    at = node.builder.ops[-1].operands[1:]
    if node.sketch.random() < 0.6:
        piece = node.emit("add", [piece, node.operand(part)], piece.type)
    at = at if node.draw.random() < 0.6 else starts(node, node.shape, part)
    return node.emit("dynamic_update_slice", [whole, piece, *at])


def _two_updates(node: Node) -> Value:
    """Side by side, overlapping or apart."""
    axis, whole, index = node.axis(), node.operand(), Type.tensor((), node.some_element("i"))
    part, at = _part_of(node), node.draw.randint(0, 1)
    sizes = [node.draw.randint(min(node.shape[axis], 1), (node.shape[axis] + 1) // 2) for _ in "ab"]
    second = at + sizes[0] + node.draw.choice([0, 0, 0, -1, 1, -sizes[0]])
    others = [node.constant(node.draw.randint(0, 1), index) for _ in part]
    for start, size in [*zip((at, second), sizes, strict=True)][:: node.draw.choice([1, -1])]:
        where = [*others[:axis], node.constant(start, index), *others[axis + 1 :]]
        piece = node.operand(with_size(part, axis, size))
        whole = node.emit("dynamic_update_slice", [whole, piece, *where])
    return whole


def _numbers(name: str, **fields: object) -> str:
    listed = ", ".join(f"{key} = {value}" for key, value in fields.items() if value != [])
    return f"#stablehlo.{name}<{listed}>"


def _index_vectors(node: Node, batch: Sizes, rows: list[list[int]], width: int) -> Value:
    """A constant. With one number for each vector, their dimension may be left out."""
    shape = [*batch] if width == 1 and node.draw.random() < 0.25 else [*batch, width]
    return node.constant(np.reshape(rows, shape), Type.tensor(shape, node.some_element("i")))


def _gather(node: Node) -> Value:
    if not node.is_plain:
        return node.leaf()
    offsets = node.some(node.rank, 0.4)
    batch = [size for axis, size in enumerate(node.shape) if axis not in offsets]
    sizes: list[int | None] = [node.shape[axis] for axis in offsets]
    for _ in range(node.draw.choice([0, 1, 1, 2]) if offsets else node.draw.choice([1, 1, 2])):
        sizes.insert(node.draw.randint(0, len(sizes)), None)
    collapsed = [axis for axis, size in enumerate(sizes) if size is None]
    slices = [1 if size is None else size for size in sizes]
    indexed = sorted({*collapsed, *node.some(len(sizes), 0.2)}) or [0]
    indexed = indexed[:: node.draw.choice([1, 1, -1])]
    shape = [size + node.draw.randint(0, 4) * (a in indexed) for a, size in enumerate(slices)]
    operand, count = node.operand(shape), math.prod(batch)
    if (how := node.sketch.choice(["any", "known", "steps"])) == "any":
        indices = node.operand([*batch, len(indexed)], node.some_element("i"))
    else:
        first, step = node.draw.randint(-1, 2), node.draw.choice([1, 1, 2, -1, 0])
        rows = [
            [first + step * n if how == "steps" else node.near_an_end(shape[a]) for a in indexed]
            for n in range(count)
        ]
        indices = _index_vectors(node, batch, rows, len(indexed))
    numbers = _numbers(
        "gather",
        offset_dims=offsets,
        collapsed_slice_dims=collapsed,
        start_index_map=indexed,
        index_vector_dim=len(batch),
    )
    return node.emit("gather", [operand, indices], dimension_numbers=numbers, slice_sizes=slices)


def _scatter(node: Node) -> Value:
    """A window lies wholly inside or wholly outside: XLA and the specification part on the rest."""
    if not node.is_plain:
        return node.leaf()
    indexed = node.axes(0.4)
    windows = [size for axis, size in enumerate(node.shape) if axis not in indexed]
    names = {"b": ["or", "and"], "c": ["add", "multiply"]}
    combining = names.get(node.kind, ["add", "add", "add", "multiply", "maximum", "minimum"])
    name = node.sketch.choice([*combining, "second", "second", "second"])
    beyond = node.draw.random() < 0.25
    places = list(product(*(range(-beyond, node.shape[axis] + beyond) for axis in indexed)))
    count = node.draw.randint(1, min(4, len(places)))
    if name != "second" and node.draw.random() < 0.5:
        rows = node.draw.choices(places, k=count)
    elif node.draw.random() < 0.4:
        rows = places[node.draw.randint(0, len(places) - count) :][:count]
    else:
        rows = node.draw.sample(places, count)
    is_unique = len(set(rows)) == count and node.draw.random() < 0.5
    if name != "second" and node.sketch.random() < 0.3:
        indices, is_unique = node.operand([count, len(indexed)], node.some_element("i")), False
    else:
        indices = _index_vectors(node, [count], list(map(list, rows)), len(indexed))
    into = node.constant(node.draw.choice([0, 0, 1])) if node.sketch.random() < 0.4 else None
    numbers = _numbers(
        "scatter",
        update_window_dims=list(range(1, len(windows) + 1)),
        inserted_window_dims=indexed,
        scatter_dims_to_operand_dims=indexed,
        index_vector_dim=1,
    )
    return node.emit(
        "scatter",
        [into or node.operand(), indices, node.operand([count, *windows])],
        regions=[node.combiner(name)],
        scatter_dimension_numbers=numbers,
        unique_indices=is_unique,
    )


SORTS = (
    Sort(_dynamic_slice, weight=4, least_rank=1),
    Sort(_update, weight=6, least_rank=1),
    Sort(_read_and_write, least_rank=1),
    Sort(_two_updates, weight=1.5, least_rank=1),
    Sort(_gather, weight=3),
    Sort(_scatter, weight=4, least_rank=1),
)
