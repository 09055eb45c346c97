"""Ops that combine the elements along an axis, or in a window."""

import math

from irlens.ir.draft import Value
from irlens.surveys.hunt.building import Node, Sort

_COMBINERS = {
    "b": ("and", "or", "xor"),
    "c": ("add", "add", "multiply"),
    "f": ("add", "add", "add", "multiply", "maximum", "minimum"),
    "i": ("add", "add", "multiply", "maximum", "minimum", "and", "or"),
}


def _identity(node: Node, name: str) -> Value:
    """Any other start may be combined in any number of times."""
    number: float = {"multiply": 1, "and": -1}.get(name, 0)
    if name in ("maximum", "minimum") and node.kind == "f":
        number = -math.inf if name == "maximum" else math.inf
    elif name in ("maximum", "minimum"):
        half = 2 ** (int(node.type.element[1:]) - 1)
        number = -half if name == "maximum" else half - 1
    return node.constant(number, node.like(()))


def _reduce(node: Node) -> Value:
    name, count = node.sketch.choice(_COMBINERS[node.kind]), node.draw.choice([1, 1, 1, 1, 2, 2, 0])
    axes, shape = sorted(node.draw.sample(range(node.rank + count), count)), node.shape
    for axis in axes:
        shape.insert(axis, node.size())
    operands = [node.operand(shape), _identity(node, name)]
    return node.emit("reduce", operands, regions=[node.combiner(name)], dimensions=axes)


def padding(edges: list[list[int]]) -> str:
    return f"dense<{edges}> : tensor<{len(edges)}x2xi64>"


def _reduce_window(node: Node) -> Value:
    if 0 in node.shape:
        return node.leaf()
    name, style = node.sketch.choice(_COMBINERS[node.kind]), node.draw.random()
    moving = node.axes(0.2)
    shape, windows, strides, dilations, edges = [], [], [], [], []
    for axis, size in enumerate(node.shape):
        window, stride, dilation, edge = 1, 1, 1, [0, 0]
        if axis in moving and style < 0.25:  # a running sum
            window, edge = size, [size - 1, 0][:: node.draw.choice([1, -1])]
        elif axis in moving:
            window, stride = node.draw.choice([1, 2, 2, 3]), node.draw.choice([1, 1, 2])
            dilation = node.draw.choice([1, 1, 1, 2])
            edge = [node.draw.choice([0, 0, 1]) for _ in "lh"]
        reach = (size - 1) * stride + (window - 1) * dilation + 1
        edge = edge if reach > sum(edge) else [0, 0]
        shape.append(reach - sum(edge) + node.draw.randrange(stride))
        windows.append(window)
        strides.append(stride)
        dilations.append(dilation)
        edges.append(edge)
    return node.emit(
        "reduce_window",
        [node.operand(shape), _identity(node, name)],
        regions=[node.combiner(name)],
        window_dimensions=windows,
        window_strides=strides,
        window_dilations=dilations,
        base_dilations=[1] * node.rank,
        padding=padding(edges),
    )


def _sort(node: Node) -> Value:
    """A NaN has no place in the order, so floats come straight from an argument."""
    return node.emit(
        "sort",
        [node.argument() if node.kind == "f" else node.operand()],
        regions=[node.combiner(node.draw.choice(["LT", "GT"]))],
        dimension=node.axis(),
        is_stable=True,
    )


SORTS = (
    Sort(_reduce, weight=7),
    Sort(_reduce_window, weight=2.5, least_rank=1),
    Sort(_sort, "fi", 0.6, least_rank=1),
)
