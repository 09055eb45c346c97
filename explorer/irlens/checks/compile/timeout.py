"""timeout: the compiler ran past its limit of time or memory."""

from irlens.checks import blame
from irlens.model.finding import Finding
from irlens.model.kinds import Kind
from irlens.model.snapshot import Outcome
from irlens.model.table import NONE
from irlens.pipeline.steps import Step
from irlens.record.stage import StageRecord


def finding(stage: StageRecord, step: Step | None, outcome: Outcome) -> Finding:
    who = f"Pass {step.name}" if step else "The compiler"
    if outcome.status == "memory":
        message = f"{who} was stopped at the memory limit of {outcome.cause} (IRLENS_MEMORY_MB)."
    else:
        message = f"{who} was still running at the time limit of {outcome.cause} (timeout)."

    name = step.name if step else None
    found = Finding(Kind.TIMEOUT, "error", message, pass_name=name, detail=outcome.log)
    hint = "Two patterns may be undoing each other." if name == "patterns" else ""
    return blame.at(found.plus(advice=hint), stage, NONE)
