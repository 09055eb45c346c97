"""Follow the NaNs and infinities of a result back to where they began."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from irlens.execute import elements
from irlens.execute.elements import Index
from irlens.execute.flow import Element, Flow, NotKept
from irlens.execute.order import Order
from irlens.ir import symbols
from irlens.ir.tensors import Array
from irlens.model.table import NONE

_MOST_STEPS = 50_000
_KEEPS_A_MASK = (
    *elements.MOVING,
    *("convert", "add", "subtract", "multiply", "divide", "negate", "maximum", "minimum"),
)

Start = Literal["op", "argument", "constant", "unknown"]


class Trail(NamedTuple):
    """From where a NaN or an infinity began to an element of a result."""

    start: Start
    """An op made it from finite operands, it was passed in or written out, or it was lost."""
    steps: list[Element]
    is_only_moved: bool
    """Nothing was done with it but what is done with a mask."""


def not_finite(array: Array) -> Array:
    found: Array = ~np.isfinite(array)
    return found


def trails(flow: Flow, result: Element, indices: list[Index]) -> list[Trail]:
    """One for each beginning that these elements of a result have."""
    waiting = [(result._replace(at=at), True) for at in reversed(indices)]
    leads_to: dict[tuple[Element, bool], tuple[Element, bool] | None] = dict.fromkeys(waiting)
    ends: dict[tuple[Start, int, bool], tuple[Element, bool]] = {}
    while waiting:
        element, is_only_moved = state = waiting.pop()
        op = flow.maker(element)
        start, inputs = _step(flow, element) if len(leads_to) < _MOST_STEPS else ("unknown", [])
        if not inputs:
            key = (start, element.value, is_only_moved)
            if key not in ends or element.visit.time < ends[key][0].visit.time:
                ends[key] = state
            continue
        if op != NONE:
            is_only_moved &= elements.short_name(flow.table.ops[op]) in _KEEPS_A_MASK
            is_only_moved &= not makes_nan(flow, element, inputs[0])
        for earlier in reversed(inputs):
            if (earlier, is_only_moved) not in leads_to:
                leads_to[earlier, is_only_moved] = state
                waiting.append((earlier, is_only_moved))
    found = []
    for (start, _, is_only_moved), end in ends.items():
        steps = [end]
        while later := leads_to[steps[-1]]:
            steps.append(later)
        found.append(Trail(start, [element for element, _ in steps], is_only_moved))
    return found


def _step(flow: Flow, element: Element) -> tuple[Start, list[Element]]:
    """What made an element non-finite. If nothing did, the kind of beginning that it is."""
    op = flow.maker(element)
    try:
        is_nan = np.isnan(flow.number(element))
        inputs = flow.inputs(element, np.isnan) if is_nan else []
        inputs = inputs or flow.inputs(element, not_finite)
        if not all(not_finite(np.array(flow.number(other))) for other in inputs):
            return "unknown", []
    except NotKept:
        return "unknown", []
    if op == NONE:
        return "argument", inputs
    if symbols.is_constant(flow.table.ops[op]):
        return "constant", inputs
    return "op", inputs


def makes_nan(flow: Flow, element: Element, operand: Element) -> bool:
    return bool(np.isnan(flow.number(element)) and not np.isnan(flow.number(operand)))


def first_nan(flow: Flow, trail: Trail) -> Element | None:
    """Where an infinity on the trail became a NaN."""
    pairs = zip(trail.steps[1:], trail.steps, strict=False)
    try:
        return next((later for later, earlier in pairs if makes_nan(flow, later, earlier)), None)
    except NotKept:
        return None


def earliest(flow: Flow, order: Order, found: list[Trail]) -> Trail | None:
    """A bad argument comes before any op, and a constant is the last thing to suspect."""

    def rank(trail: Trail) -> tuple[object, ...]:
        first = trail.steps[0]
        kind = ("argument", "op", "unknown", "constant").index(trail.start)
        if trail.start != "op":
            return (kind, trail.is_only_moved)
        times = flow.seen[first.value].count
        return (kind, *order.moment(flow.maker(first), first.visit.time, times))

    return min(found, key=rank, default=None)


def masking_selects(flow: Flow, trail: Trail) -> Iterator[Element]:
    """The selects that gave a zero which then met the trail's value, as in 0 * inf."""
    products = [
        step
        for step in trail.steps
        if (op := flow.maker(step)) != NONE
        and elements.short_name(flow.table.ops[op]) in ("multiply", "divide")
    ]
    waiting, met = products[::-1], set(products)
    while waiting and len(met) < _MOST_STEPS:
        element = waiting.pop()
        op = flow.maker(element)
        if op != NONE and flow.table.ops[op].name == "stablehlo.select":
            yield element
        try:
            zeros = [zero for zero in flow.inputs(element, np.logical_not) if zero not in met]
        except NotKept:
            continue
        met.update(zeros)
        waiting += reversed(zeros)


def bad_indices(array: Array, most: int) -> list[Index]:
    """The NaNs first."""
    found = np.concatenate(
        [np.argwhere(np.isnan(array))[:most], np.argwhere(np.isinf(array))[:most]]
    )
    return [tuple(map(int, row)) for row in found[:most]]
