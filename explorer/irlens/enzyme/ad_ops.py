"""What the operands and results of a request for a derivative mean."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from irlens.ir import attributes
from irlens.ir.draft import Op, Value
from irlens.ir.surgery import reference
from irlens.model import table
from irlens.model.program import Mode

MODES: dict[str, Mode] = {"enzyme.autodiff": "reverse", "enzyme.fwddiff": "forward"}

IGNORE = "enzyme.ignore_derivatives"
GRAFT_MARK = "irlens.graft"
"""On an IGNORE that only brings in another rule. The result is to be the true derivative."""

_ACTIVITY = re.compile(r"enzyme_(\w+)")


class Layout(NamedTuple):
    """Positions among the operands and results. The maps are from the function's own positions."""

    mode: Mode
    primals: list[int]
    given: dict[int, int]
    """Tangents by argument in forward mode; seeds by result in reverse mode."""
    derived: dict[int, int]
    """Tangents by result in forward mode; gradients by argument in reverse mode."""
    width: int = 1


def activities(text: str | None) -> list[str]:
    return _ACTIVITY.findall(text or "")


def layout(
    mode: Mode, ins: Sequence[str], outs: Sequence[str], results: int, width: int = 1
) -> Layout | None:
    """None for activities that are not about plain values, such as shadows of memory."""
    primals, given, position = [], {}, 0
    for argument, kind in enumerate(ins):
        primals.append(position)
        if kind.startswith("dup"):
            given[argument] = position = position + 1
        position += 1
    if mode == "forward":
        derived, position = {}, 0
        for result, kind in enumerate(outs):
            if not kind.endswith("noneed"):
                position += 1
            if kind.startswith("dup"):
                derived[result], position = position, position + 1
        return Layout(mode, primals, given, derived, width) if position == results else None
    if given or any(kind.startswith("dup") for kind in outs):
        return None
    seeded = [result for result, kind in enumerate(outs) if kind.startswith("active")]
    active = [argument for argument, kind in enumerate(ins) if kind.startswith("active")]
    given = {result: len(ins) + number for number, result in enumerate(seeded)}
    derived = {argument: results - len(active) + number for number, argument in enumerate(active)}
    return Layout(mode, primals, given, derived, width)


def layout_of(op: Op | table.Op) -> Layout | None:
    width = int(lanes.number) if (lanes := attributes.get(op, "width")) else 1
    ins, outs = (activities(attributes.get(op, key)) for key in ("activity", "ret_activity"))
    return layout(MODES[op.name], ins, outs, len(op.results), width)


def callee(op: Op) -> str:
    return name.string if (name := op.get("fn")) else ""


def request(
    mode: Mode,
    name: str,
    arguments: Sequence[Value],
    active: Sequence[bool],
    results: Sequence[Value],
    wanted: Sequence[bool],
    width: int = 1,
) -> Op:
    """An op that asks for derivatives alone. Its tangents or seeds are new values."""
    kind = "active" if mode == "reverse" else "dup"
    ins = [kind if on else "const" for on in active]
    outs = [f"{kind if on else 'const'}noneed" for on in wanted]
    lanes = (width,) if width > 1 else ()
    inputs = [Value(v.type.batched(lanes)) for v, on in zip(arguments, active, strict=True) if on]
    outputs = [Value(v.type.batched(lanes)) for v, on in zip(results, wanted, strict=True) if on]
    if mode == "reverse":
        operands, derivatives = [*arguments, *outputs], inputs
    else:
        positions = (position for position, on in enumerate(active) if on)
        operands = paired(arguments, dict(zip(positions, inputs, strict=True)))
        derivatives = outputs
    made = Op("enzyme.autodiff" if mode == "reverse" else "enzyme.fwddiff", operands, derivatives)
    describe(made, name, ins, outs)
    made.set(width=f"{width} : i64" if lanes else None)
    return made


def paired(values: Sequence[Value], tangents: Mapping[int, Value]) -> list[Value]:
    """Each value, followed by its tangent if it has one."""
    pairs = ((value, tangents.get(position)) for position, value in enumerate(values))
    return [value for pair in pairs for value in pair if value]


def describe(call: Op, function: str, ins: Sequence[str], outs: Sequence[str]) -> None:
    """Give an AD op its function, and the activity of each argument and result."""
    activity, ret_activity = (
        "[" + ", ".join(f"#enzyme.activity<enzyme_{kind}>" for kind in kinds) + "]"
        for kinds in (ins, outs)
    )
    call.set(fn=reference(function), activity=activity, ret_activity=ret_activity)


def batch_shape(op: Op) -> tuple[int, ...]:
    return shape.integers if (shape := op.get("batch_shape")) else ()


def batch(
    name: str, arguments: Sequence[Value], results: Sequence[Value], shape: Sequence[int]
) -> Op:
    """An op that maps a function over leading dimensions. Its operands are new values."""
    operands, made = ([Value(v.type.batched(shape)) for v in side] for side in (arguments, results))
    sizes = ", ".join(map(str, shape))
    return Op(
        "enzyme.batch", operands, made, f"batch_shape = array<i64: {sizes}>, fn = {reference(name)}"
    )
