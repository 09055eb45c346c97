"""The numpy types that hold the elements of tensors."""

import re
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from irlens.model.types import Type

Array = NDArray[Any]

_NAMED = {
    "i1": "bool",
    "f16": "float16",
    "f32": "float32",
    "f64": "float64",
    "bf16": "bfloat16",
    "complex<f32>": "complex64",
    "complex<f64>": "complex128",
}


class Tensor(NamedTuple):
    shape: tuple[int | None, ...]
    """None for a dynamic size."""
    element: str
    dtype: np.dtype[Any]


def parse(type_: str) -> Tensor | None:
    """None for tokens, tuples, memrefs and elements that numpy cannot hold."""
    shape, element = Type(type_).shape, Type(type_).element
    if shape is None or (dtype := _dtype(element)) is None:
        return None
    return Tensor(shape, element, dtype)


def standing_for(type_: str) -> Tensor | None:
    """The same for a tensor, a scalar or a memref of fixed size. An index is an i64."""
    if type_.startswith("tensor<"):
        return parse(type_)
    memref = re.fullmatch(r"memref<((?:\d+x)*)(\w+)(?:, \d+(?: : i\d+)?)?>", type_)
    sizes, element = memref.groups() if memref else ("", type_)
    if not re.fullmatch(r"index|i(1|8|16|32|64)|b?f16|f32|f64", element):
        return None
    return parse(f"tensor<{sizes}{element.replace('index', 'i64')}>")


def _dtype(element: str) -> np.dtype[Any] | None:
    if element in _NAMED:
        name = _NAMED[element]
    elif integer := re.fullmatch(r"(u?)s?i(\d+)", element):
        name = f"{integer[1]}int{integer[2]}"
    elif small := re.fullmatch(r"f(\d)(E\w+)", element):
        name = f"float{small[1]}_{small[2].lower()}"
    else:
        return None
    scalar = getattr(np, name, None) or getattr(_ml_dtypes(), name, None)
    return np.dtype(scalar) if scalar else None


def _ml_dtypes() -> ModuleType:
    """Version 0.7 takes over half a second to import, and most modules have none of its types."""
    return import_module("ml_dtypes")


@cache
def kind(dtype: np.dtype[Any]) -> str:
    """numpy's letter for bool, signed, unsigned, float or complex, also for types like bfloat16."""
    letters = {"bfloat": "f", "float": "f", "int": "i", "uint": "u"}
    return next((v for prefix, v in letters.items() if dtype.name.startswith(prefix)), dtype.kind)


def widest(array: Array, copy: bool = True) -> Array:
    """In a type that numpy can compute with: float64 or complex128 if it is inexact."""
    letter = kind(array.dtype)
    if letter in "fc":
        return array.astype(np.complex128 if letter == "c" else np.float64, copy=copy)
    return array.astype(np.int64) if array.dtype.kind == "V" else array


def float_info(dtype: np.dtype[Any]) -> Any:
    """`np.finfo`, also for types like bfloat16."""
    return np.finfo(dtype) if issubclass(dtype.type, np.inexact) else _ml_dtypes().finfo(dtype)


@cache
def epsilon(dtype: np.dtype[Any]) -> float:
    return float(float_info(dtype).eps) if kind(dtype) in "fc" else 0.0


def bits(dtype: np.dtype[Any]) -> int:
    found = re.search(r"\d+", dtype.name)
    return int(found[0]) if found else 8


def type_of(array: Array) -> Type:
    name = array.dtype.name
    element = {numpy: mlir for mlir, numpy in _NAMED.items()}.get(name)
    if element is None:
        small = name.startswith("float")
        element = "f" + name[5:].replace("_", "").upper() if small else name.replace("int", "i")
    return Type.tensor(array.shape, element)
