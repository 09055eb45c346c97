"""Which elements of an op's operands go into one element of its result."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from irlens.ir import attributes
from irlens.ir.tensors import Array
from irlens.model.table import Op

Index = tuple[int, ...]
Part = tuple[int, tuple[int | slice, ...]]
"""An operand's position, and a part of that operand."""

_MIXING = (
    *("cholesky", "convolution", "custom_call", "dot", "einsum", "fft", "reduce_window", "sort"),
    *("select_and_scatter", "triangular_solve", "all_reduce", "autodiff", "fwddiff", "batch"),
)
"""An element of the result may come from anywhere, even if the shapes agree."""


def short_name(op: Op) -> str:
    return op.name.rpartition(".")[2]


def parts(op: Op, operands: Sequence[Array], shape: Index, at: Index) -> list[Part]:
    """For an op that is not known, whole operands stand for the part that cannot be told."""
    name = short_name(op)
    if rule := _RULES.get(name):
        return rule(op, operands, shape, at)
    return [
        (position, at if array.shape == shape and name not in _MIXING else _whole(array))
        for position, array in enumerate(operands)
    ]


def where(
    array: Array, part: tuple[int | slice, ...], test: Callable[[Array], Array], most: int
) -> list[Index]:
    """The first elements of a part that pass a test, by their index in the whole array."""
    spans = [slice(i, i + 1) if isinstance(i, int) else i for i in part]
    found = np.argwhere(test(array[tuple(spans)]))[:most]
    return [
        tuple(int(i) + (span.start or 0) for i, span in zip(row, spans, strict=True))
        for row in found
    ]


def _whole(array: Array) -> tuple[slice, ...]:
    return (slice(None),) * array.ndim


def _numbers(op: Op, name: str) -> Index:
    found = attributes.get(op, name)
    return found.integers if found else ()


def _dimensions(op: Op, attribute: str, field: str) -> list[int]:
    found = re.search(rf"\b{field} = (\[[^\]]*\]|\d+)", attributes.get(op, attribute) or "")
    return list(map(int, re.findall(r"\d+", found[1]))) if found else []


def _clamped(starts: Sequence[Array], whole: Index, window: Index) -> list[int]:
    return [min(max(int(s), 0), n - w) for s, n, w in zip(starts, whole, window, strict=True)]


def _select(_op: Op, operands: Sequence[Array], _shape: Index, at: Index) -> list[Part]:
    return [(1 if operands[0][at if operands[0].ndim else ()] else 2, at)]


def _broadcast(op: Op, operands: Sequence[Array], _shape: Index, at: Index) -> list[Part]:
    pairs = zip(_numbers(op, "broadcast_dimensions"), operands[0].shape, strict=True)
    return [(0, tuple(at[dimension] if size > 1 else 0 for dimension, size in pairs))]


def _reshape(_op: Op, operands: Sequence[Array], shape: Index, at: Index) -> list[Part]:
    flat = np.ravel_multi_index(at, shape) if at else 0
    return [(0, tuple(map(int, np.unravel_index(flat, operands[0].shape))))]


def _transpose(op: Op, _operands: Sequence[Array], _shape: Index, at: Index) -> list[Part]:
    order = _numbers(op, "permutation")
    return [(0, tuple(at[order.index(dimension)] for dimension in range(len(at))))]


def _reverse(op: Op, _operands: Sequence[Array], shape: Index, at: Index) -> list[Part]:
    flipped = _numbers(op, "dimensions")
    return [(0, tuple(shape[d] - 1 - i if d in flipped else i for d, i in enumerate(at)))]


def _slice(op: Op, _operands: Sequence[Array], _shape: Index, at: Index) -> list[Part]:
    steps = zip(_numbers(op, "start_indices"), _numbers(op, "strides"), at, strict=True)
    return [(0, tuple(start + stride * i for start, stride, i in steps))]


def _dynamic_slice(_op: Op, operands: Sequence[Array], shape: Index, at: Index) -> list[Part]:
    starts = _clamped(operands[1:], operands[0].shape, shape)
    return [(0, tuple(start + i for start, i in zip(starts, at, strict=True)))]


def _update(_op: Op, operands: Sequence[Array], shape: Index, at: Index) -> list[Part]:
    window = operands[1].shape
    starts = _clamped(operands[2:], shape, window)
    inner = tuple(i - start for start, i in zip(starts, at, strict=True))
    is_inside = all(0 <= i < size for i, size in zip(inner, window, strict=True))
    return [(1, inner) if is_inside else (0, at)]


def _concatenate(op: Op, operands: Sequence[Array], _shape: Index, at: Index) -> list[Part]:
    dimension = attributes.get(op, "dimension")
    axis = int(dimension.number) if dimension else 0
    position, offset = 0, at[axis]
    while offset >= operands[position].shape[axis]:
        offset -= operands[position].shape[axis]
        position += 1
    return [(position, (*at[:axis], offset, *at[axis + 1 :]))]


def _pad(op: Op, operands: Sequence[Array], _shape: Index, at: Index) -> list[Part]:
    lows, gaps = _numbers(op, "edge_padding_low"), _numbers(op, "interior_padding")
    inner = []
    for i, low, gap, size in zip(at, lows, gaps, operands[0].shape, strict=True):
        index, rest = divmod(i - low, gap + 1)
        if rest or not 0 <= index < size:
            return [(1, ())]
        inner.append(index)
    return [(0, tuple(inner))]


def _reduce(op: Op, operands: Sequence[Array], _shape: Index, at: Index) -> list[Part]:
    """The initial values are left out: that of a maximum is -inf, and causes nothing."""
    reduced, kept = _numbers(op, "dimensions"), iter(at)
    part = tuple(slice(None) if d in reduced else next(kept) for d in range(operands[0].ndim))
    return [(position, part) for position in range(len(operands) // 2)]


def _dot(op: Op, operands: Sequence[Array], _shape: Index, at: Index) -> list[Part]:
    found: list[Part] = []
    free = None
    for position, side in enumerate(("lhs", "rhs")):
        batch = _dimensions(op, "dot_dimension_numbers", f"{side}_batching_dimensions")
        summed = _dimensions(op, "dot_dimension_numbers", f"{side}_contracting_dimensions")
        free = free or iter(at[len(batch) :])
        part: list[int | slice] = []
        for dimension in range(operands[position].ndim):
            if dimension in batch:
                part.append(at[batch.index(dimension)])
            else:
                part.append(slice(None) if dimension in summed else next(free))
        found.append((position, tuple(part)))
    return found


def _gather(op: Op, operands: Sequence[Array], _shape: Index, at: Index) -> list[Part]:
    def field(name: str) -> list[int]:
        return _dimensions(op, "dimension_numbers", name)

    source, indices = operands
    offsets, vector = field("offset_dims"), (field("index_vector_dim") or [0])[0]
    if vector == indices.ndim:
        indices = indices[..., None]
    batch = [i for dimension, i in enumerate(at) if dimension not in offsets]
    starts = np.moveaxis(indices, vector, -1)[tuple(batch)]
    sizes, index = _numbers(op, "slice_sizes"), [0] * source.ndim
    for d, start in zip(field("start_index_map"), starts, strict=True):
        index[d] = min(max(int(start), 0), source.shape[d] - sizes[d])
    paired = field("operand_batching_dims")
    for d, other in zip(paired, field("start_indices_batching_dims"), strict=True):
        index[d] = batch[other if other < vector else other - 1]
    dropped = {*paired, *field("collapsed_slice_dims")}
    for d, offset in zip(sorted(set(range(source.ndim)) - dropped), offsets, strict=True):
        index[d] += at[offset]
    return [(0, tuple(index))]


def _scatter(_op: Op, operands: Sequence[Array], _shape: Index, at: Index) -> list[Part]:
    count = len(operands) // 2
    return [(n, at if n < count else _whole(array)) for n, array in enumerate(operands)]


_MOVES: dict[str, Callable[[Op, Sequence[Array], Index, Index], list[Part]]] = {
    "select": _select,
    "broadcast_in_dim": _broadcast,
    "reshape": _reshape,
    "transpose": _transpose,
    "reverse": _reverse,
    "slice": _slice,
    "dynamic_slice": _dynamic_slice,
    "dynamic_update_slice": _update,
    "concatenate": _concatenate,
    "pad": _pad,
    "gather": _gather,
    "scatter": _scatter,
}
_RULES = _MOVES | {"reduce": _reduce, "dot_general": _dot}
MOVING = (*_MOVES, "call", "while", "if", "case")
"""The ops that hand elements on, and compute none."""
