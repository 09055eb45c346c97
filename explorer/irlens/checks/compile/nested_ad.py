"""missing-derivative: a derivative is differentiated again before it has been cleaned up."""

from dataclasses import replace

from irlens.checks import blame
from irlens.enzyme import ad_request
from irlens.enzyme.diagnostics import Diagnostic
from irlens.ir import symbols
from irlens.model.finding import Cause, Finding
from irlens.model.kinds import Kind
from irlens.pipeline import tree
from irlens.pipeline.steps import Step
from irlens.record.stage import StageRecord


def inner_calls(stage: StageRecord) -> list[int]:
    """The requests for a reverse derivative that another request differentiates."""
    table = stage.table
    requests = ad_request.in_module(table)
    inside = set(symbols.run_by(table, (request.op for request in requests)))
    return [one.op for one in requests if one.mode == "reverse" and one.op in inside]


def cleans_up(step: Step) -> bool:
    return any(one.name == "remove-unnecessary-enzyme-ops" for one in tree.passes(step.inner))


def finding(stage: StageRecord, step: Step, inner: list[int], error: Diagnostic) -> Finding:
    culprit = blame.culprit(stage, error)
    op = culprit if culprit in inner else inner[0]
    message = f"No derivative for {blame.subject(stage, op)}, which is nested AD."
    why = f"Pass {step.name} differentiates the inner derivative before its tape is cleaned up."
    if cleans_up(step):
        why = f"The postpasses of pass {step.name} did not remove the inner derivative's tape."
    found = Finding(
        Kind.MISSING_DERIVATIVE, "error", message, pass_name=step.name, detail=error.text
    )
    if step.is_wrap:
        found = found.plus(
            advice="Run pass enzyme, with postpasses that clean up, before this one."
        )
    cause: Cause | None = None if step.is_wrap or cleans_up(step) else "nested"
    return blame.at(replace(found.plus(why), cause=cause), stage, op)
