"""Arrays as `dense<...>` literals, and back."""

import math
import re
from typing import Any

import numpy as np

from irlens.ir import tensors
from irlens.ir.tensors import Array

_MOST_READABLE = 256
_ELEMENT = re.compile(r"true|false|0x[0-9A-Fa-f]+|-?\d[\d.eE+\-]*")


def literal(array: Array, type_: str) -> str:
    if array.size == 0:
        return f"dense<> : {type_}"
    if tensors.kind(array.dtype) in "biu" and (array.dtype == bool or array.dtype.kind == "V"):
        numbers = array if array.dtype == bool else array.astype(np.int64)
        return f"dense<{str(numbers.tolist()).lower()}> : {type_}"  # MLIR packs their bits
    return f'dense<"0x{np.ascontiguousarray(array).tobytes().hex().upper()}"> : {type_}'


def readable(array: Array) -> str:
    """In decimals, if it is small and they are exact."""
    type_, wide = tensors.type_of(array), tensors.widest(array)
    if not 0 < array.size <= _MOST_READABLE or not np.isfinite(wide).all():
        return literal(array, type_)

    def spell(item: Any) -> str:
        if isinstance(item, list):
            return f"[{', '.join(map(spell, item))}]"
        if isinstance(item, complex):
            return f"({spell(item.real)}, {spell(item.imag)})"
        if isinstance(item, float):
            single = np.float32(item) if tensors.epsilon(array.dtype) > 1e-10 else item
            return np.format_float_positional(single, trim="0")
        return str(item).lower()

    return f"dense<{spell(wide.tolist())}> : {type_}"


def array(text: str) -> Array:
    """From `dense<...> : tensor<...>` as MLIR prints it."""
    payload, _, type_ = text.removeprefix("dense<").rpartition("> : ")
    tensor = tensors.parse(type_)
    if tensor is None:
        raise ValueError(f"no array can hold a {type_}")
    shape, dtype = tuple(size or 0 for size in tensor.shape), tensor.dtype
    if payload.startswith('"0x'):
        raw = bytes.fromhex(payload[3:-1])
        flat = np.frombuffer(raw, dtype)
        if dtype.kind == "b" and 1 < len(raw) < math.prod(shape):
            packed = np.frombuffer(raw, np.uint8)
            flat = np.unpackbits(packed, bitorder="little")[: math.prod(shape)].astype(bool)
    else:
        if other := _ELEMENT.sub("", payload).strip("[](), \t\n"):
            word = re.split(r"[][(),\s]", other, maxsplit=1)[0]
            raise ValueError(f"{word[:20]!r} is not how MLIR writes a number")
        part = np.empty(0, dtype).real.dtype if dtype.kind == "c" else dtype
        numbers = [_element(word, part) for word in _ELEMENT.findall(payload)]
        flat = np.array(numbers, part).view(dtype)
    return np.array(np.broadcast_to(flat[0], shape)) if flat.size == 1 else flat.reshape(shape)


def _element(word: str, dtype: np.dtype[np.generic]) -> object:
    if word in ("true", "false"):
        return word == "true"
    if word.startswith("0x"):
        return np.frombuffer(int(word, 16).to_bytes(dtype.itemsize, "little"), dtype)[0]
    return float(word) if tensors.kind(dtype) == "f" else int(word)
