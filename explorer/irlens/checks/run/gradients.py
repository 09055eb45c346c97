"""The derivatives that a stage asks for, and the op whose rule makes one of them wrong."""

import math
import re
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from irlens.analyses import work
from irlens.analyses.flows import Flows
from irlens.checks.run.finite_differences import Derivative
from irlens.enzyme import ad_ops, ad_request
from irlens.enzyme.ad_ops import Layout
from irlens.execute import naming
from irlens.execute.holding import is_meant
from irlens.execute.order import execution_order
from irlens.execute.runnable import Runnable, only, wraps_ahead
from irlens.execute.watching import WatchedRun
from irlens.ir import attributes, dense, surgery, symbols, tensors
from irlens.ir.draft import Draft, Op, Value
from irlens.ir.tensors import Array
from irlens.model.errors import Refused
from irlens.model.program import Mode
from irlens.model.table import NONE, Table
from irlens.record.stage import StageRecord
from irlens.workers import limits

_INSTANCES = 6
"""How many ops of one kind are tried, each with its own operands."""


class RunnableRequest(NamedTuple):
    """An AdRequest in a form that runs. `op` is NONE for a pass that is still to come."""

    op: int
    derivative: Derivative | None
    """None if it is not about plain values."""
    function: int
    returned_at: dict[int, int] | None = None
    """If the stage returns the derivative as it is: for each such result, which of the stage's."""


class GuiltyOp(NamedTuple):
    op: int
    only_out_of_range: bool
    """It is right when its indices are valid."""
    is_second: bool = False
    """What is wrong is the derivative of its derivative."""


def requests(stage: StageRecord) -> list[RunnableRequest]:
    """In the order in which they run."""
    table, wraps, found = stage.table, wraps_ahead(stage), []
    for index in execution_order(table):
        if table.ops[index].name in ad_ops.MODES:
            asked = ad_request.of_op(table, index)
            function, derivative = asked.function(table), None
            if asked.layout and function != NONE:
                derivative = Derivative(
                    Runnable(stage, partial(existing, function)),
                    Runnable(stage, only(index, per_use=True)),
                    asked.layout,
                    naming.arguments(table, function),
                    naming.results_of(table, function),
                    work.of_function(table, function),
                )
            returned = (
                _returned_at(table, index, asked.layout) if asked.layout and not wraps else None
            )
            found.append(RunnableRequest(index, derivative, function, returned))
    if wraps:
        pair = Runnable(stage, ahead=wraps[:-1]), Runnable(stage, ahead=wraps)
        entry, layout = symbols.entry(table), wraps[-1].layout
        derivative, returned = None, None
        if layout:
            names, returned = (
                naming.arguments(table, entry),
                {n: n for n in layout.derived.values()},
            )
            derivative = Derivative(*pair, layout, names, work=work.of_function(table, entry))
        found.append(RunnableRequest(NONE, derivative, entry, returned))
    return found


def _returned_at(table: Table, op: int, layout: Layout) -> dict[int, int] | None:
    entry, results = symbols.entry(table), table.ops[op].results
    if table.ops[op].parent != entry or len(ends := symbols.returned(table, entry)) != 1:
        return None
    places = {value: at for at, value in enumerate(ends[0])}
    wanted = layout.derived.values()
    is_whole = all(results[n] in places for n in wanted)
    are_arrays = all(map(tensors.parse, table.types(ends[0])))
    return {n: places[results[n]] for n in wanted} if is_whole and are_arrays else None


def is_all_of(stage: StageRecord, request: RunnableRequest) -> bool:
    """Whether the stage's arguments and results are the request's own, in their order."""
    if request.op == NONE:
        return True
    table, op = stage.table, stage.table.ops[request.op]
    entry = symbols.entry(table)
    takes_them = list(op.operands) == list(symbols.arguments(table, entry))
    return takes_them and symbols.returned(table, entry) == [tuple(op.results)]


def ignores_at_depth(table: Table) -> bool:
    """Whether a derivative of a derivative holds an `enzyme.ignore_derivatives`."""
    inner = execution_order(table)
    for _ in range(2):
        inner = symbols.run_by(table, (op for op in inner if table.ops[op].name in ad_ops.MODES))
    return any(is_meant(table.ops[op]) for op in inner)


def operands(
    stage: StageRecord, request: RunnableRequest, arguments: list[Array], primal_only: bool = False
) -> list[Array] | None:
    """What the request is given the first time that it runs, or None if it never does."""
    if request.op == NONE:
        return arguments
    op = stage.table.ops[request.op]
    is_sure_to_run = op.parent == symbols.entry(stage.table)
    return values(stage, op.operands, arguments, primal_only, is_sure_to_run)


def values(
    stage: StageRecord,
    wanted: Sequence[int],
    arguments: list[Array],
    primal_only: bool = False,
    is_sure_to_run: bool = True,
) -> list[Array] | None:
    """What these values are the first time, or None if one is never computed."""
    known = [_plain_to_see(stage.table, value, arguments) for value in wanted]
    if is_sure_to_run and all(a is not None for a in known):
        return [array for array in known if array is not None]
    seen = WatchedRun(stage, arguments, only=set(wanted), primal_only=primal_only).seen
    if not all(value in seen and seen[value].arrays for value in wanted):
        return None
    return [seen[value].arrays[0] for value in wanted]


def _plain_to_see(table: Table, index: int, arguments: list[Array]) -> Array | None:
    """An argument or a constant needs no run."""
    value = table.values[index]
    if value.block != NONE:
        return arguments[value.position] if value.op == symbols.entry(table) else None
    op = table.ops[value.op]
    literal = attributes.get(op, "value") if symbols.is_constant(op) else None
    return dense.array(literal) if literal and literal.startswith("dense<") else None


def existing(function: int, draft: Draft) -> Op:
    return draft.ops[function]


def wrong_rule(
    stage: StageRecord, request: RunnableRequest, given: list[Array], at_ties: bool = False
) -> GuiltyOp | None:
    """Differentiate each active op on its own, at the operands that it really had."""
    assert request.derivative is not None
    return _wrong_in(stage, request.function, request.derivative.layout, given, None, at_ties)


def _wrong_in(
    stage: StageRecord,
    function: int,
    layout: Layout,
    given: list[Array],
    outer: Mode | None,
    at_ties: bool,
) -> GuiltyOp | None:
    """With `outer`, each op's derivative is differentiated again in that mode."""
    table, point = stage.table, [given[position] for position in layout.primals]
    seen = WatchedRun(stage, point, wide=True, entry=function).seen
    varied = layout.given if layout.mode == "forward" else layout.derived
    flows = Flows(table)
    active = flows.varied(function, varied) & flows.useful(function)
    modes = [layout.mode, outer] if outer else [layout.mode]
    draft, random = Draft(table), np.random.default_rng(0)
    indices = {value: index for index, value in enumerate(draft.values)}
    alike: dict[object, tuple[Derivative, list[int]]] = {}

    def urgency(index: int) -> float:
        """Rare ops first. One that holds or calls others is wrong if they are, so it comes last."""
        op = table.ops[index]
        return math.inf if op.regions or attributes.references(op) else stage.counts[op.name]

    for index in sorted(execution_order(table, function), key=urgency):
        op = draft.ops[index]
        captured = [indices[value] for value in surgery.captured(op)]
        flags = tuple(value in active for value in captured)
        if not any(flags) or not any(indices[value] in active for value in op.results):
            continue
        if not all(value in seen and seen[value].arrays for value in captured):
            continue
        if op.name == "func.call" and grafts_in(table, index):
            continue  # a graft may be wrong, and its rule alone has a slope but no value
        limits.report(f"Trying the rule of {op.name}")
        key = (
            op.name,
            op.properties,
            table.types(tuple(captured)),
            flags,
            index if op.regions else None,
        )
        if key not in alike:
            alike[key] = (_of_one_op(stage, index, modes, flags), [])
        derivative, tried = alike[key]
        tried.append(index)
        if len(tried) > _INSTANCES:
            continue
        arrays = [seen[value].arrays[0] for value in captured]
        for _, request in _requests(Draft(table), index, modes, flags):
            primals, places = iter(arrays), _layout(request).primals
            arrays = [
                next(primals) if position in places else _noise(value, random)
                for position, value in enumerate(request.operands)
            ]
        try:
            slope = derivative.check(arrays, is_thorough=at_ties)
        except Refused:
            continue  # alone, without the constants around it, an op may have no derivative
        if slope.status not in ("differs", "non-finite"):
            continue
        inner = ad_ops.layout_of(op) if op.name in ad_ops.MODES and not outer else None
        callees = [f for f in symbols.SymbolTable(table).callees(index) if f in table.blocks_of]
        if inner and callees:
            own = [seen[value].arrays[0] for value in table.ops[index].operands]
            if found := _wrong_in(stage, callees[0], inner, own, layout.mode, at_ties):
                return found
        return GuiltyOp(index, _only_out_of_range(op.name, derivative, arrays), bool(outer))
    return None


def grafts_in(table: Table, op: int) -> list[int]:
    """The marks of grafted rules among the ops that a function, a call or a loop runs."""
    ran = symbols.run_by(table, [op])
    return [at for at in ran if table.ops[at].name == ad_ops.IGNORE and not is_meant(table.ops[at])]


def _only_out_of_range(name: str, derivative: Derivative, arrays: list[Array]) -> bool:
    if not re.search("gather|scatter|dynamic", name):
        return False
    is_index = [tensors.kind(array.dtype) in "iu" for array in arrays]
    bound = min((size for size in arrays[0].shape if size > 1), default=1)
    index_arrays = (a for a, index in zip(arrays, is_index, strict=True) if index)
    if all(((a >= 0) & (a < bound)).all() for a in index_arrays):
        return False
    zeroed = [np.zeros_like(a) if index else a for a, index in zip(arrays, is_index, strict=True)]
    return derivative.check(zeroed).status == "agrees"


def _noise(value: Value, random: np.random.Generator) -> Array:
    tensor = tensors.parse(value.type)
    assert tensor is not None
    shape = tuple(size or 0 for size in tensor.shape)
    values = random.uniform(0.5, 1.5, shape)
    return np.asarray(
        values + 1j * random.uniform(0.5, 1.5, shape) if tensor.dtype.kind == "c" else values
    )


def active_values(table: Table, function: int, arguments: list[int]) -> set[int]:
    """The values that vary with some arguments of a function."""
    return Flows(table).varied(function, arguments)


def _layout(request: Op) -> Layout:
    layout = ad_ops.layout_of(request)
    assert layout is not None
    return layout


def _requests(
    draft: Draft, index: int, modes: Sequence[Mode], active: Sequence[bool]
) -> list[tuple[Op, Op]]:
    """For each mode a function and a request for its derivative: of the op, then of that."""
    function, name, made = only(index)(draft), "irlens.op", []
    for mode in modes:
        results = surgery.returned(function)
        arguments = [Value(value.type) for value in function.body.arguments]
        wanted = [value.type.is_inexact for value in results]
        request = ad_ops.request(mode, name, arguments, active, results, wanted)
        made.append((function, request))
        flags = dict(zip(_layout(request).primals, active, strict=True))
        active = [flags.get(position, False) for position in range(len(request.operands))]
        name += ".derivative"
        function = surgery.function(name, request.operands, [request], request.results)
    return made


def _of_one_op(
    stage: StageRecord, index: int, modes: Sequence[Mode], active: Sequence[bool]
) -> Derivative:
    def differentiated(by: Sequence[Mode], draft: Draft) -> Op:
        if not by:
            return only(index)(draft)
        made = _requests(draft, index, by, active)
        draft.module.body.ops.extend(function for function, _ in made)
        request = made[-1][1]
        return surgery.function("irlens.derivative", request.operands, [request], request.results)

    layout = _layout(_requests(stage.draft(), index, modes, active)[-1][1])
    primal, derived = (Runnable(stage, partial(differentiated, by)) for by in (modes[:-1], modes))
    return Derivative(primal, derived, layout)
