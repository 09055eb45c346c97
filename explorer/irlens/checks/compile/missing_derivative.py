"""missing-derivative: an active op that AD cannot differentiate."""

from irlens.checks import blame
from irlens.enzyme import ad_ops, diagnostics
from irlens.enzyme.diagnostics import Diagnostic
from irlens.model.finding import Finding
from irlens.model.table import NONE
from irlens.pipeline.steps import Step
from irlens.record.stage import StageRecord

_MOST_RERUNS = 32


def findings(stage: StageRecord, step: Step, errors: list[Diagnostic]) -> list[Finding]:
    """One finding for each op, in the order of the module."""
    errors = [*errors, *_errors_of_other_calls(stage, step)]
    causes = [error for error in errors if error.kind != "failed-callee"]
    by_op = {blame.culprit(stage, error): error for error in reversed(causes or errors)}
    return [_finding(stage, step, op, by_op[op]) for op in sorted(by_op)]


def _finding(stage: StageRecord, step: Step, op: int, error: Diagnostic) -> Finding:
    what = "an op" if op == NONE else blame.subject(stage, op)
    message = f"No derivative for {what}: pass {step.name} has no rule for it."
    if error.kind != "no-rule":
        said = blame.quoted(error.brief)
        message = f"No derivative for {what}: the rule in pass {step.name} misses this case{said}"
    found = Finding("missing-derivative", "error", message, pass_name=step.name, detail=error.text)
    return blame.at(found, stage, op)


def _errors_of_other_calls(stage: StageRecord, step: Step) -> list[Diagnostic]:
    """Enzyme stops after the first AD op that fails, so give each of them a run of its own."""
    calls = [index for index, op in enumerate(stage.table.ops) if op.name in ad_ops.MODES]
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
