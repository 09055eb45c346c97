"""missing-derivative: an active op that AD cannot differentiate."""

import re

from irlens.checks import blame
from irlens.checks.compile import nested_ad
from irlens.enzyme import ad_request, diagnostics
from irlens.enzyme.diagnostics import Diagnostic
from irlens.ir import symbols
from irlens.model.finding import Finding
from irlens.model.kinds import Kind
from irlens.model.table import NONE, Table
from irlens.pipeline.steps import Step
from irlens.record import sources
from irlens.record.stage import StageRecord

_MOST_RERUNS = 32


def findings(stage: StageRecord, step: Step, errors: list[Diagnostic]) -> list[Finding]:
    """One finding for each cause, in the order of the module."""
    errors = [*errors, *_errors_of_other_calls(stage, step)]
    causes = [error for error in errors if error.kind != "failed-callee"] or errors
    on_tapes = [error for error in causes if error.is_about_a_tape]
    nested = nested_ad.inner_calls(stage) if on_tapes else []
    if nested:
        causes = [error for error in causes if not error.is_about_a_tape]

    by_op = {blame.culprit(stage, error): error for error in reversed(causes)}
    groups: dict[object, list[int]] = {}
    for op in sorted(by_op):
        groups.setdefault(_cause(stage, op, by_op[op]), []).append(op)
    found = [_finding(stage, step, ops, by_op) for ops in groups.values()]
    # Enzyme does not clean up a derivative that it failed to make, whatever the postpasses.
    if nested and not (found and nested_ad.cleans_up(step)):
        found.append(nested_ad.finding(stage, step, nested, on_tapes[0]))
    return found


def _cause(stage: StageRecord, op: int, error: Diagnostic) -> object:
    """The same for the ops that one change would cure."""
    if op == NONE:
        return op
    if _is_on_discrete_value(stage.table, op, error):
        return "discrete", _loop_around(stage.table, op)
    source = sources.source(stage, op)
    what = symbols.describe(stage.table.ops[op])
    return (what, str(source), diagnostics.gist(error.brief)) if source else op


def _is_on_discrete_value(table: Table, op: int, error: Diagnostic) -> bool:
    """Whether Enzyme wants the derivative of an integer or a boolean, which have none."""
    operands, values = table.ops[op].operands, table.ops[op].results
    if error.operand is not None and error.operand < len(operands):
        values = (operands[error.operand],)
    elif any(type_.is_inexact for type_ in table.types(operands)):
        return False  # such as a bitcast, whose integer may well carry the float on
    types = table.types(values)
    return bool(types) and all(re.fullmatch(r"[su]?i\d+", type_.element) for type_ in types)


def _loop_around(table: Table, op: int) -> int:
    """The outermost loop around the op, or else its function."""
    loops = [at for at in table.ancestors(op) if table.ops[at].name == "stablehlo.while"]
    return min(loops, default=symbols.function_of(table, op))


def _finding(
    stage: StageRecord, step: Step, ops: list[int], errors: dict[int, Diagnostic]
) -> Finding:
    """It stands at an op with a floating-point result if there is one, as those matter."""
    table = stage.table
    inexact = (
        op
        for op in ops
        if op != NONE and any(type_.is_inexact for type_ in table.types(table.ops[op].results))
    )
    op = next(inexact, ops[0])
    error = errors[op]
    message = f"No derivative for {'an op' if op == NONE else blame.subject(stage, op)}: "
    if op != NONE and _is_on_discrete_value(table, op, error):
        around = _loop_around(table, op)
        message += (
            f"pass {step.name} takes an integer or boolean in {blame.subject(stage, around)} "
            "for active, though such a value has no derivative."
        )
    elif error.kind == "no-rule":
        message += f"pass {step.name} has no rule for it."
    else:
        message += f"the rule in pass {step.name} misses this case{blame.quoted(error.brief)}"

    detail = "\n".join([*(errors[other].text for other in ops if other != op), error.text])
    found = Finding(Kind.MISSING_DERIVATIVE, "error", message, pass_name=step.name, detail=detail)
    many = f"This one cause stops {len(ops)} ops." if len(ops) > 1 else ""
    return blame.at(found.plus(many), stage, op)


def _errors_of_other_calls(stage: StageRecord, step: Step) -> list[Diagnostic]:
    """Enzyme stops after the first AD op that fails, so give each of them a run of its own."""
    calls = [request.op for request in ad_request.in_module(stage.table)]
    distinct = {stage.table.ops[call].properties: call for call in calls}
    if len(distinct) < 2 or not stage.snapshot:
        return []
    errors: list[Diagnostic] = []
    for kept in list(distinct.values())[:_MOST_RERUNS]:
        draft = stage.draft()
        for other in (draft.ops[call] for call in calls if call != kept):
            # The same results, from an op that is inactive and so raises no error of its own.
            other.name, other.operands = "builtin.unrealized_conversion_cast", []
            other.properties = other.attributes = ""
        text = stage.whole(draft.text(stage.locate))
        outcome = stage.run.compiler.run(text, step.pipeline, seconds=stage.run.seconds)
        errors += (error for error in diagnostics.errors(outcome.log) if error.lacks_derivative)
    return [error for error in errors if blame.culprit(stage, error) not in calls]
