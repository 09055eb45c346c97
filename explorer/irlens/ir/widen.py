"""Make a module compute in float64, to tell rounding from a real difference."""

import re

from irlens.ir.draft import Op, Value
from irlens.model.types import Type

_NARROW = re.compile(r"(?<=[x<])(?:bf16|f16|f32|tf32|f[468]E\w+)(?=[>,])")
_KEEP_TYPES = re.compile(
    r".*\.constant(?:_like)?|stablehlo\.(?:bitcast_convert|custom_call|rng.*|uniform_.*)|chlo\.next_after"
)
"""Ops whose meaning, attributes or foreign code depend on the type. They get conversions."""


def wide(type_: str) -> Type:
    return Type(_NARROW.sub("f64", type_))


def has_narrow_floats(scope: Op) -> bool:
    values = [value for op in scope.walk() for value in op.results]
    values += [value for block in scope.blocks() for value in block.arguments]
    return any(_NARROW.search(f"<{value.type}>") for value in values)


def widen(scope: Op) -> None:
    """Constants keep the value that they had when they were rounded."""
    narrow = {value: value.type for op in scope.walk() for value in op.results}
    narrow |= {value: value.type for block in scope.blocks() for value in block.arguments}
    for value in narrow:
        value.type = wide(value.type)
    for block in list(scope.blocks()):
        ops = []
        for op in block.ops:
            if signature := op.name.endswith(".func") and op.get("function_type"):
                op.set(function_type=wide(signature))
            elif op.name == "stablehlo.dot_general":
                op.set(algorithm=None)
            keeps_types = _KEEP_TYPES.fullmatch(op.name) and not _call_double_lapack(op)
            ops += _converted(op, narrow) if keeps_types else [op]
        block.ops = ops


def _call_double_lapack(op: Op) -> bool:
    """Whether the op is a call of LAPACK in single precision. It becomes one in double."""
    target = op.get("call_target_name")
    if found := target and re.fullmatch(r"lapack_([sc])(\w+_ffi)", target.string):
        op.set(call_target_name=f'"lapack_{"d" if found[1] == "s" else "z"}{found[2]}"')
    return bool(found)


def _converted(op: Op, narrow: dict[Value, Type]) -> list[Op]:
    before, after = [], []
    for position, value in enumerate(op.operands):
        if narrow.get(value, value.type) != value.type:
            op.operands[position] = Value(narrow[value])
            before.append(Op("stablehlo.convert", [value], [op.operands[position]]))
    for position, value in enumerate(op.results):
        if narrow[value] != value.type:
            op.results[position] = Value(narrow[value])
            after.append(Op("stablehlo.convert", [op.results[position]], [value]))
    return [*before, op, *after]
