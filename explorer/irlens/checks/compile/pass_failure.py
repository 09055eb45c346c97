"""pass-failure: any other failure that a pass reports."""

from irlens.checks import blame
from irlens.enzyme import diagnostics
from irlens.enzyme.diagnostics import Diagnostic
from irlens.model.finding import Finding
from irlens.model.kinds import Kind
from irlens.model.table import NONE
from irlens.pipeline.steps import Step
from irlens.record.stage import StageRecord

_MOST_SUSPECTS = 8


def finding(stage: StageRecord, step: Step, error: Diagnostic | None, log: str) -> Finding:
    """Some passes fail without a diagnostic, and only print a line."""
    op = blame.culprit(stage, error) if error else NONE
    said = error.message if error else diagnostics.last_words(log) or "it gave no reason"
    gave_up = said.startswith(diagnostics.NOT_RAISED)
    if gave_up:
        said = "it could not raise a kernel, and named no op"
    message = f"Pass {step.name} failed{blame.on_subject(stage, op)}{blame.quoted(said)}"
    detail = error.text if error else log
    found = Finding(Kind.PASS_FAILURE, "error", message, pass_name=step.name, detail=detail)
    if gave_up:
        found = _with_suspects(found, log)
    return blame.at(found, stage, op)


def _with_suspects(found: Finding, log: str) -> Finding:
    if not (names := diagnostics.unusual_in_kernel(log)):
        return found
    return found.plus(
        f"Besides arithmetic and affine ops, it holds {', '.join(names[:_MOST_SUSPECTS])}.",
        advice="Look for the code that makes those, and write it with plain numbers and loops.",
    )
