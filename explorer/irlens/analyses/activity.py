"""Which ops Enzyme takes for active, in the module that AD gets."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from irlens.analyses.activity_pass import PIECE, Analyser
from irlens.enzyme import ad_ops, ad_request
from irlens.enzyme.ad_request import AdRequest
from irlens.ir import attributes, symbols
from irlens.model.table import NONE, Table
from irlens.pipeline.steps import Step
from irlens.record.stage import StageRecord


class Context(NamedTuple):
    """A function, with the positions of its active arguments and results."""

    function: int
    arguments: frozenset[int]
    results: frozenset[int]


class CallSite(NamedTuple):
    context: Context
    op: int


class Judged(NamedTuple):
    """What is active in one context."""

    ops: frozenset[int]
    values: frozenset[int]
    caller: CallSite | None
    """The first call that leads here; None for a function that is differentiated outright."""


class StageActivity:
    """Enzyme differentiates a function once for each context. An op is active if it is in any."""

    def __init__(self, stage: StageRecord) -> None:
        self.roots, self.contexts = stage.remember(requests), stage.remember(judge)
        self.ops = frozenset(op for judged in self.contexts.values() for op in judged.ops)


def judge(stage: StageRecord, piece: int = PIECE) -> dict[Context, Judged]:
    """Each context comes after the one that calls it."""
    analyser, scopes = Analyser(stage, piece), symbols.SymbolTable(stage.table)
    numbers = {value: number for number, value in enumerate(analyser.draft.values)}
    contexts: dict[Context, Judged] = {}
    waiting = deque[tuple[Context, CallSite | None]]((root, None) for root in requests(stage))
    while waiting:
        context, caller = waiting.popleft()
        if context not in contexts:
            verdict = analyser.function(*context)
            ops = frozenset(op.origin for op in verdict.ops) - {NONE}
            values = frozenset(numbers[value] for value in verdict.values if value in numbers)
            contexts[context] = Judged(ops, values, caller)
            waiting += _called(stage.table, scopes, context, contexts[context])
    return contexts


def _called(
    table: Table, scopes: symbols.SymbolTable, context: Context, judged: Judged
) -> Iterator[tuple[Context, CallSite | None]]:
    for index in sorted(judged.ops):
        op, callee = table.ops[index], _callee(table, scopes, index)
        if callee == NONE:
            continue
        if op.name in ad_ops.MODES:
            # The outer derivative runs through the inner one, along its own arguments.
            inner = _requested(table, ad_request.of_op(table, index), callee)
            varied = _positions(_primals(table, index), judged.values)
            yield _within_signature(table, inner._replace(arguments=inner.arguments | varied)), None
        elif op.name in ("func.call", "llvm.call", "enzyme.batch"):
            sides = (_positions(side, judged.values) for side in (op.operands, op.results))
            yield Context(callee, *sides), CallSite(context, index)


def blockers(stage: StageRecord) -> frozenset[int]:
    """The ops that pass no derivative on, such as `floor`. Enzyme is asked about one of a kind."""
    table, found, kinds = stage.table, stage.remember(StageActivity), defaultdict(list)
    for function in {context.function for context in found.contexts}:
        for index in range(function + 1, table.ends[function]):
            op = table.ops[index]
            if index in found.ops or op.regions or attributes.references(op):
                continue
            if op.operands and op.results:
                elements = (type_.element for type_ in table.types(op.operands + op.results))
                kinds[op.name, *elements].append(index)
    analyser = Analyser(stage)
    samples = {analyser.draft.ops[ops[0]]: ops for ops in kinds.values()}
    blocking = analyser.blockers(list(samples), found.roots[0].function)
    return frozenset(op for sample in blocking for op in samples[sample])


def of(stage: StageRecord) -> StageActivity | None:
    """None unless AD gets this module. An EngineError means that Enzyme could not tell."""
    is_asked = goes_to_ad(stage) and stage.remember(requests)
    return stage.remember(StageActivity) if is_asked else None


def goes_to_ad(stage: StageRecord) -> bool:
    return bool(_steps(stage))


def requests(stage: StageRecord) -> list[Context]:
    """The derivatives that AD is about to make of this module."""
    table, found = stage.table, []
    for step in _steps(stage):
        for request in ad_request.in_steps([step]) or ad_request.in_module(table):
            if (function := request.function(table)) != NONE:
                found.append(_requested(table, request, function))
    return list(dict.fromkeys(found))


def results_of(table: Table, context: Context) -> list[tuple[int, int]]:
    """The values that are returned as active results, each after its position."""
    return [
        (position, value)
        for end in symbols.returned(table, context.function)
        for position, value in enumerate(end)
        if position in context.results
    ]


def is_about_tensors(table: Table, context: Context) -> bool:
    """Whether derivatives leave by the results alone, and not through memory."""
    types = table.types(symbols.arguments(table, context.function))
    return all(type_.startswith("tensor<") for type_ in types)


def _steps(stage: StageRecord) -> list[Step]:
    """The AD steps whose input is this stage's module."""
    pairs = zip(stage.run.stages, stage.run.steps, strict=False)
    return [step for before, step in pairs if step.is_ad and before.base is stage.base]


def _callee(table: Table, scopes: symbols.SymbolTable, op: int) -> int:
    return next((callee for callee in scopes.callees(op) if callee in table.blocks_of), NONE)


def _requested(table: Table, request: AdRequest, function: int) -> Context:
    sides = map(_not_constant, (request.arguments, request.results))
    return _within_signature(table, Context(function, *sides))


def _within_signature(table: Table, context: Context) -> Context:
    """A request may name more than its function has. AD refuses that, and says so itself."""
    arguments = frozenset(range(len(symbols.arguments(table, context.function))))
    results = frozenset(position for position, _ in results_of(table, context))
    return Context(context.function, context.arguments & arguments, results)


def _not_constant(kinds: list[str]) -> frozenset[int]:
    return frozenset(
        position for position, kind in enumerate(kinds) if not kind.startswith("const")
    )


def _primals(table: Table, index: int) -> list[int]:
    """The operands of an AD op that are its function's arguments."""
    op, primals = table.ops[index], []
    operands = iter(op.operands)
    for kind in ad_ops.activities(attributes.get(op, "activity")):
        primals.append(next(operands, NONE))
        if kind.startswith("dup"):
            next(operands, NONE)
    return primals


def _positions(values: Sequence[int], active: frozenset[int]) -> frozenset[int]:
    return frozenset(position for position, value in enumerate(values) if value in active)
