"""missing-derivative: an active op that AD cannot differentiate."""

import re

from irlens.checks import blame
from irlens.enzyme import ad_ops, diagnostics
from irlens.enzyme.diagnostics import FAILED_CALLEE, NO_RULE, Diagnostic
from irlens.ir.draft import Draft
from irlens.model.finding import Finding
from irlens.model.table import NONE
from irlens.pipeline.steps import Step
from irlens.record.stage import StageRecord

_RULE_FALLS_SHORT = re.compile(
    r"unsupported|unimplemented|not (?:yet |currently )?(?:support|implement)|only support|^TODO"
    r"|unknown derivative",
    re.IGNORECASE,
)
_MOST_RERUNS = 32


def explains(diagnostic: Diagnostic) -> bool:
    if "trying to schedule" in diagnostic.message:
        return False
    return any(
        kind.search(diagnostic.message) for kind in (NO_RULE, _RULE_FALLS_SHORT, FAILED_CALLEE)
    )


def findings(stage: StageRecord, step: Step, errors: list[Diagnostic]) -> list[Finding]:
    """One finding for each op, in the order of the module."""
    errors = [*errors, *_errors_of_other_calls(stage, step)]
    causes = [error for error in errors if not FAILED_CALLEE.search(error.message)]
    by_op = {blame.culprit(stage, error): error for error in reversed(causes or errors)}
    return [_finding(stage, step, op, by_op[op]) for op in sorted(by_op)]


def _finding(stage: StageRecord, step: Step, op: int, error: Diagnostic) -> Finding:
    what = "an op" if op == NONE else blame.subject(stage, op)
    message = f"No derivative for {what}: pass {step.name} has no rule for it."
    if not NO_RULE.search(error.message):
        said = blame.quoted(error.message.partition(" %")[0])
        message = f"No derivative for {what}: the rule in pass {step.name} misses this case{said}"
    found = Finding("missing-derivative", "error", message, pass_name=step.name, detail=error.text)
    return blame.at(found, stage, op)


def _errors_of_other_calls(stage: StageRecord, step: Step) -> list[Diagnostic]:
    """Enzyme stops after the first AD op that fails, so give each of them a run of its own."""
    calls = [index for index, op in enumerate(stage.table.ops) if op.name in ad_ops.MODES]
    distinct = {stage.table.ops[call].properties: call for call in calls}
    errors: list[Diagnostic] = []
    for kept in (
        list(distinct.values())[:_MOST_RERUNS] if len(distinct) > 1 and stage.snapshot else ()
    ):
        draft = Draft(stage.table)
        for other in (draft.ops[call] for call in calls if call != kept):
            # The same results, from an op that is inactive and so raises no error of its own.
            other.name, other.operands = "builtin.unrealized_conversion_cast", []
            other.properties = other.attributes = ""
        text = stage.whole(draft.text(stage.locate))
        outcome = stage.run.compiler.run(text, step.pipeline, seconds=stage.run.seconds)
        errors += filter(explains, diagnostics.errors(outcome.log))
    return [error for error in errors if blame.culprit(stage, error) not in calls]
