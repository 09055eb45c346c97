"""Give ops other sizes. The result need not be valid: a reshape or a slice may no longer fit."""

import re
from collections.abc import Callable, Iterable, Mapping

import numpy as np

from irlens.ir import dense, syntax, tensors
from irlens.ir.draft import Op
from irlens.ir.tensors import Array

_SHAPE = re.compile(r"(?<=tensor<)(?:\d+x)+")
_SIZES = ("limit_indices", "slice_sizes", "fft_length")
_LARGEST_READ = 1 << 16


def follow(ops: Iterable[Op], sizes: Mapping[int, int]) -> None:
    """Bring the properties of ops in line with their values, which have the new sizes."""

    def numbers(text: str) -> str:
        return re.sub(r"(?<![i\d])\d+", lambda n: str(sizes.get(int(n[0]), n[0])), text)

    for op in (op for op in ops if op.properties):
        entries = syntax.entries(op.properties)
        op.set(**{key: numbers(entries[key]) for key in _SIZES if key in entries})
        if signature := entries.get("function_type"):
            op.set(function_type=_SHAPE.sub(lambda shape: numbers(shape[0]), signature))
        if op.name.endswith(".constant") and op.results:
            set_constant(op, lambda array: cut(array, sizes))


def cut(array: Array, sizes: Mapping[int, int]) -> Array:
    return np.asarray(array[tuple(slice(sizes.get(size)) for size in array.shape)])


def set_constant(op: Op, change: Callable[[Array], Array]) -> None:
    """One that is too long to read becomes ones."""
    literal, type_ = op.get("value") or "", op.results[0].type
    payload = literal.rpartition(" : ")[0]
    if (tensor := tensors.parse(type_)) is None or None in tensor.shape:
        return
    if "resource" in payload or payload.startswith(("dense<[", 'dense<"')):
        is_unread = "resource" in payload or len(literal) > _LARGEST_READ
        array = np.ones((), tensor.dtype) if is_unread else change(dense.array(literal))
        payload = dense.readable(array).rpartition(" : ")[0]
    op.set(value=f"{payload} : {type_}")
