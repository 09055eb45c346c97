"""zero-gradient: a derivative that is zero as a whole, because nothing active reaches a result,
or because it starts from zero."""

import re
from itertools import takewhile

from irlens.analyses import activity, activity_paths
from irlens.analyses.activity import Context
from irlens.checks import blame
from irlens.checks.compile.registry import check
from irlens.enzyme import ad_request
from irlens.enzyme.ad_request import AdRequest
from irlens.ir import attributes, symbols
from irlens.model.errors import EngineError
from irlens.model.finding import Finding, not_checked
from irlens.model.kinds import Kind
from irlens.model.reach import reachable
from irlens.model.table import NONE, Table
from irlens.record import sources
from irlens.record.run import Run
from irlens.record.stage import StageRecord

_BOOKKEEPING = ("func.", "enzyme.", "cf.", "stablehlo.constant", "arith.constant", "arith.addf")
"""AD makes these even if nothing is active."""
_KEEPING_ZERO = (
    "broadcast_in_dim",
    "broadcast",
    "reshape",
    "transpose",
    "convert",
    "negate",
    "slice",
    "reverse",
    "concatenate",
    "complex",
)
_ZEROS = re.compile(r"(?:dense<)?[\[(]*+(?>-?0(?:\.0*+(?:e[+-]\d++)?)?[][(), ]*+)++>? ?: .*")


@check("compiled")
def zero_seeds(run: Run) -> list[Finding]:
    """Some zeros among the seeds only choose what is differentiated."""
    first = run.stages[0]
    if not (first.snapshot and ad_request.modes(first.counts)):
        return []
    table, found = first.table, []
    for request in ad_request.in_module(table):
        op, layout = table.ops[request.op], request.layout
        if layout is None or not any(table.users[op.results[at]] for at in layout.derived.values()):
            continue
        behind = (_zero_behind(table, op.operands[at]) for at in layout.given.values())
        zeros = list(takewhile(lambda constant: constant != NONE, behind))
        if zeros and len(zeros) == len(layout.given):
            found.append(_zero_seed(first, request, zeros))
    return found


def _zero_behind(table: Table, value: int) -> int:
    """A constant from which the value has its zeros. NONE unless it is sure to be all zero."""
    scopes, constants = symbols.SymbolTable(table), []

    def made_from(index: int) -> list[int]:
        maker = table.values[index]
        op = table.ops[maker.op]
        if maker.block == NONE and op.name.removeprefix("stablehlo.") in _KEEPING_ZERO:
            return list(op.operands)
        if maker.block != NONE and symbols.is_function(op) and symbols.is_private(op):
            calls = [o for n, o in enumerate(table.ops) if maker.op in scopes.callees(n)]
            is_argument = index in symbols.arguments(table, maker.op)
            if is_argument and calls and all(call.name == "func.call" for call in calls):
                return [call.operands[maker.position] for call in calls]
        is_zero = symbols.is_constant(op) and _ZEROS.fullmatch(attributes.get(op, "value") or "")
        constants.append(maker.op if is_zero else NONE)
        return []

    list(reachable([value], made_from))
    return NONE if NONE in constants or not constants else constants[0]


def _zero_seed(stage: StageRecord, request: AdRequest, zeros: list[int]) -> Finding:
    noun = "seed" if request.mode == "reverse" else "tangent"
    which = f"the {noun}" if len(zeros) == 1 else f"every {noun}"
    subject, source = blame.subject(stage, request.op), sources.source(stage, zeros[0])
    message = f"The derivative is zero, because {which} of {subject} is a constant zero."
    advice = (
        "Seed the result with 1. In Julia, a result that is written into a Duplicated argument "
        "takes its seed from that argument's shadow."
        if request.mode == "reverse"
        else "Give the argument to differentiate by a tangent that is not zero."
    )
    found = Finding(Kind.ZERO_GRADIENT, "warning", message)
    found = found.plus(f"The zero is made at {source.label}." if source else "", advice=advice)
    return blame.at(found, stage, request.op)


@check("sound")
def notes(run: Run) -> list[Finding]:
    if not (run.before_ad and run.after_ad and only_copied(run.before_ad, run.after_ad)):
        return []
    stage = run.before_ad
    try:
        if (found := activity.of(stage)) is None:
            return []
        return [
            _note(stage, root)
            for root in found.roots
            if root.arguments and root.results and activity.is_about_tensors(stage.table, root)
            if found.contexts[root].values.isdisjoint(_results(stage, root))
        ]
    except EngineError as error:
        message = "AD added next to nothing, and whether anything is active is not known."
        return [not_checked(message, error, stage=stage.index)]


def only_copied(before: StageRecord, after: StageRecord) -> bool:
    """Whether AD may have added just a copy of the function. It spares most runs the analysis."""
    counts = after.counts.items()
    computing = ((name, count) for name, count in counts if not name.startswith(_BOOKKEEPING))
    return all(count <= 2 * before.counts.get(name, 0) for name, count in computing)


def _results(stage: StageRecord, root: Context) -> list[int]:
    return [value for _, value in activity.results_of(stage.table, root)]


def _note(stage: StageRecord, root: Context) -> Finding:
    """It stands at the op that stops the derivative, if one does."""
    paths, table = activity_paths.of(stage), stage.table
    assert paths is not None
    ends = [table.values[value].op for value in _results(stage, root)]
    stops = (paths.reason(op).blocker for op in ends)
    blocker = next((op for op in stops if op != NONE), NONE)
    why = "the result depends on no differentiated argument"
    if blocker != NONE:
        why = f"{blame.subject(stage, blocker)} passes no derivative on to the result"
    found = Finding(Kind.ZERO_GRADIENT, "note", f"The derivative is zero, because {why}.")
    return blame.at(found, stage, ends[0] if blocker == NONE else blocker)
