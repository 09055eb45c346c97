"""What a module asks AD for, in words. A right derivative may answer the wrong question."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from irlens.checks import blame
from irlens.checks.run import gradients, wording
from irlens.enzyme import ad_ops, ad_request
from irlens.enzyme.ad_request import AdRequest
from irlens.execute import naming
from irlens.execute.order import execution_order
from irlens.execute.runnable import parsed, wraps_ahead
from irlens.ir import symbols, tensors
from irlens.ir.tensors import Array
from irlens.model.errors import EngineError
from irlens.model.finding import Finding
from irlens.model.reach import reachable
from irlens.model.table import NONE, Table
from irlens.model.words import capitalised, listed
from irlens.record.stage import StageRecord

_MOST_CALLS = 3
_MOST_NAMED = 6
_REARRANGING = ("stablehlo.transpose", "stablehlo.reshape", "stablehlo.convert")


def requests(stage: StageRecord) -> list[AdRequest]:
    """Those that running the entry function comes to."""
    table = stage.table
    ops = (op for op in execution_order(table) if table.ops[op].name in ad_ops.MODES)
    return [*(ad_request.of_op(table, op) for op in ops), *wraps_ahead(stage)]


def described(
    finding: Finding,
    first: StageRecord,
    arguments: list[Array],
    is_right_on: Callable[[list[Array]], bool],
) -> Finding:
    """Placed at the op that adds a shadow which is not zero, else at the first AD op."""
    stage = parsed(first)
    table, asked = stage.table, requests(stage)
    place = next((request.op for request in asked), NONE)
    for request in asked[:_MOST_CALLS]:
        given = _operands(stage, request, arguments)
        finding = finding.plus(_activity(stage, request)).plus(_seeds(request, given))
        shadows = list(_shadows(stage, request))
        for op, value, what in shadows[:_MOST_NAMED]:
            held = _value(stage, value, arguments)
            name, position = _named(table, value)
            which = "" if held is None else f", which is {_in_words(held)}"
            finding = finding.plus(f"{what} {name}{which}.")
            if held is None or not tensors.widest(held).any():
                continue
            place = op
            with suppress(EngineError):  # the rest is worth saying without this
                zeroed = [np.zeros_like(a) if n == position else a for n, a in enumerate(arguments)]
                if position is not None and is_right_on(zeroed):
                    finding = finding.plus(
                        checked=f"With zeros for {name}, the results are the expected ones.",
                        advice="Set the shadow to zero before each call.",
                    )
        if not shadows and request.mode == "reverse":
            finding = finding.plus("No shadow is added to.")
    if len(asked) > _MOST_CALLS:
        finding = finding.plus(f"There are {len(asked) - _MOST_CALLS} more AD calls.")
    if stage is not first or finding.stage != first.index:
        return finding
    return replace(blame.at(finding, stage, place), pass_name=None)


def _activity(stage: StageRecord, request: AdRequest) -> str:
    function = request.function(stage.table)
    labels = naming.arguments(stage.table, function) if function != NONE else []
    groups: dict[str, list[str]] = {}
    for number, kind in enumerate(request.arguments):
        label = f" ({labels[number]})" if number < len(labels) and labels[number] else ""
        group = "constant" if kind.startswith("const") else "active"
        groups.setdefault(group, []).append(f"{number}{label}")
    clauses = [
        f"argument {own[0]} is {kind}"
        if len(own) == 1
        else f"arguments {listed(own, _MOST_NAMED)} are {kind}"
        for kind, own in sorted(groups.items())
    ]
    who = "Pass enzyme-wrap" if request.wrap else f"The {blame.subject(stage, request.op)}"
    asks = f"{who} differentiates @{request.name} in {request.mode} mode"
    return f"{asks}: {', and '.join(clauses)}." if clauses else f"{asks}."


def _seeds(request: AdRequest, given: list[Array] | None) -> str:
    if request.layout is None or given is None:
        return "Its seeds could not be told."
    what = "seed of result" if request.mode == "reverse" else "tangent of argument"
    each = [f"the {what} {n} is {_in_words(given[at])}" for n, at in request.layout.given.items()]
    return f"{capitalised(listed(each, _MOST_NAMED))}." if each else "Nothing is seeded."


def _shadows(stage: StageRecord, request: AdRequest) -> Iterator[tuple[int, int, str]]:
    """Each op that adds a gradient to something else, that value, and the start of a sentence."""
    table, layout = stage.table, request.layout
    if layout is None or request.op == NONE or request.mode != "reverse":
        return
    call, function = table.ops[request.op], request.function(table)
    primals = {_before_rearranging(table, call.operands[at]) for at in layout.primals}

    def rearranged(value: int) -> Iterator[int]:
        users = (table.ops[user] for user in table.users[value])
        return (op.results[0] for op in users if op.name in _REARRANGING)

    for argument, at in layout.derived.items():
        for value in reachable([call.results[at]], rearranged):
            for user in table.users[value]:
                others = [other for other in table.ops[user].operands if other != value]
                if table.ops[user].name in ("stablehlo.add", "arith.addf") and others:
                    adds = f"{blame.subject(stage, user)} adds the gradient of argument {argument}"
                    is_own = _before_rearranging(table, others[0]) in primals
                    yield user, others[0], f"Then {adds} to{'' if is_own else ' a shadow:'}"
    # Reactant returns a Duplicated argument from the function, and seeds it with its shadow.
    returned = next(iter(symbols.returned(table, function)), ()) if function != NONE else ()
    for result, at in layout.given.items():
        origin = table.values[_before_rearranging(table, returned[result])] if returned else None
        if origin and origin.op == function and origin.position in layout.derived:
            what = f"Result {result} is argument {origin.position} itself, so its seed is a shadow"
            yield request.op, call.operands[at], f"{what}, and the gradient is added to"


def _before_rearranging(table: Table, value: int) -> int:
    while (made := table.values[value]).block == NONE and table.ops[made.op].name in _REARRANGING:
        value = table.ops[made.op].operands[0]
    return value


def _named(table: Table, value: int) -> tuple[str, int | None]:
    """With its position, if it is an argument of the entry function."""
    origin, entry = table.values[_before_rearranging(table, value)], symbols.entry(table)
    if origin.op != entry:
        return "a value that the module computes", None
    label = naming.arguments(table, entry)[origin.position]
    name = f"the module's argument {origin.position}"
    return f"{name} ({label})" if label else name, origin.position


def _operands(stage: StageRecord, request: AdRequest, arguments: list[Array]) -> list[Array] | None:
    if request.op == NONE:
        return arguments
    with suppress(EngineError):
        return gradients.values(stage, stage.table.ops[request.op].operands, arguments)
    return None


def _value(stage: StageRecord, value: int, arguments: list[Array]) -> Array | None:
    with suppress(EngineError):
        return next(iter(gradients.values(stage, [value], arguments) or ()), None)
    return None


def _in_words(array: Array) -> str:
    numbers = tensors.widest(array).ravel()
    if numbers.size and (numbers == numbers[0]).all():
        number = wording.number(numbers[0].item())
        return f"{number} throughout" if numbers.size > 1 else number
    sizes = np.abs(numbers)
    return wording.in_words([array]) or f"up to {wording.number(float(sizes.max()))} in size"
