"""Evaluate StableHLO's `check` ops, by returning their operands from the entry function."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from irlens.ir import attributes, surgery, tensors
from irlens.ir.attributes import Attribute
from irlens.ir.draft import Block, Draft, Op, Value
from irlens.ir.tensors import Array
from irlens.model.errors import Refused
from irlens.model.types import Type

_TOLERANCES = {"check.expect_almost_eq": 1e-3, "check.eq": 1e-4}
"""Those of StableHLO's interpreter for custom calls. The `check` dialect's ops bring their own."""


class Check(NamedTuple):
    origin: int
    name: str
    options: dict[str, Attribute]

    def failure(self, actual: Array, expected: Array) -> str | None:
        got, want = tensors.widest(actual), tensors.widest(expected)
        if got.shape != want.shape:
            return f"{self.name} got shape {list(got.shape)}, but expects {list(want.shape)}"
        # Real and imaginary parts are judged apart, so that a NaN in one does not excuse the other.
        fine = np.ones(got.shape, bool)
        for part in (np.real, np.imag):
            a, b = part(got), part(want)
            same = (a == b) | ((a != a) & (b != b))
            fine &= same | self._near(a, b, actual.dtype)
        if fine.all():
            return None
        at = tuple(np.argwhere(~fine)[0].tolist())
        return f"{self.name} got {got[at]}{f' at {list(at)}' if at else ''}, but expects {want[at]}"

    def _near(self, a: Array, b: Array, dtype: np.dtype[np.generic]) -> Array:
        with np.errstate(all="ignore"):
            if self.name in _TOLERANCES and tensors.kind(dtype) in "fc":
                tolerance = self._number("tolerance", _TOLERANCES[self.name])
                near: Array = np.abs(a - b) <= tolerance
            elif self.name == "check.expect_close":
                most = self._number("max_ulp_difference", 3)
                near = np.abs(_rank(a, dtype) - _rank(b, dtype)) <= most
                near &= np.isfinite(a) & np.isfinite(b)
            else:
                near = np.zeros(a.shape, bool)
        return near

    def _number(self, key: str, default: float) -> float:
        return self.options[key].number if key in self.options else default


def _rank(values: Array, dtype: np.dtype[np.generic]) -> Array:
    """Each number's position among all the numbers of its type."""
    narrow = np.abs(values).astype(np.empty(0, dtype).real.dtype if dtype.kind == "c" else dtype)
    bits = np.array(narrow).view(f"u{narrow.dtype.itemsize}").astype(object)
    return np.array(np.where(values < 0, -bits, bits))


def extract(draft: Draft, entry: Op) -> tuple[list[Check], int]:
    """The checks whose operands now follow the results, and how many others had to be dropped."""
    checks, dropped = [], 0
    for block in draft.module.blocks():
        for op in [op for op in block.ops if _name(op)]:
            position = block.ops.index(op)
            block.ops[position : position + 1] = _verdict(op)
            if block is entry.body and len(op.operands) == 2:
                checks.append(Check(op.origin, _name(op), attributes.all_of(op)))
                surgery.returned(entry).extend(op.operands)
            else:
                dropped += 1
    return checks, dropped


def _verdict(op: Op) -> list[Op]:
    """The ops that compute what `check.eq` returns: whether its operands are equal."""
    if not op.results:
        return []
    tensor = tensors.parse(op.operands[0].type) if len(op.operands) == 2 else None
    if _name(op) != "check.eq" or tensor is None or None in tensor.shape:
        raise Refused(f"The result of this {_name(op)} cannot be computed.")
    shape = tuple(size or 0 for size in tensor.shape)
    ops: list[Op] = []

    def add(name: str, element: str, *operands: Value, properties: str = "") -> Value:
        result = Value(Type.tensor(shape, element))
        ops.append(Op(f"stablehlo.{name}", list(operands), [result], properties))
        return result

    def compare(direction: str, a: Value, b: Value) -> Value:
        how = f"comparison_direction = #stablehlo<comparison_direction {direction}>"
        return add("compare", "i1", a, b, properties=how)

    def close(a: Value, b: Value) -> Value:
        a, b = add("convert", "f64", a), add("convert", "f64", b)
        limit = f"value = dense<{_TOLERANCES['check.eq']:e}> : {a.type}"
        gap = add("abs", "f64", add("subtract", "f64", a, b))
        near = compare("LE", gap, add("constant", "f64", properties=limit))
        both_nan = add("and", "i1", compare("NE", a, a), compare("NE", b, b))
        return add("or", "i1", add("or", "i1", near, both_nan), compare("EQ", a, b))

    if tensors.kind(tensor.dtype) == "c":
        part = tensor.element.removeprefix("complex<").removesuffix(">")
        halves = [close(*(add(half, part, v) for v in op.operands)) for half in ("real", "imag")]
        each = add("and", "i1", *halves)
    elif tensors.kind(tensor.dtype) == "f":
        each = close(*op.operands)
    else:
        each = compare("EQ", *op.operands)
    return ops + _all(each, len(shape), op.results[0])


def _all(flags: Value, rank: int, result: Value) -> list[Op]:
    true, a, b, both = (Value(Type.tensor((), "i1")) for _ in range(4))
    body = Block([a, b], [Op("stablehlo.and", [a, b], [both]), Op("stablehlo.return", [both])])
    dimensions = f"array<i64: {', '.join(map(str, range(rank)))}>" if rank else "array<i64>"
    reduce = Op("stablehlo.reduce", [flags, true], [result], regions=[[body]])
    reduce.set(dimensions=dimensions)
    return [Op("stablehlo.constant", [], [true], "value = dense<true> : tensor<i1>"), reduce]


def failures(checks: Sequence[Check], operands: Sequence[Array]) -> list[tuple[Check, str]]:
    pairs = zip(checks, operands[::2], operands[1::2], strict=True)
    return [(check, why) for check, got, want in pairs if (why := check.failure(got, want))]


def _name(op: Op) -> str:
    """Of the check that an op is, or ''."""
    target = op.get("call_target_name") if op.name == "stablehlo.custom_call" else None
    return target.string if target and target.string.startswith("check.") else ""
