"""crash: the compiler died."""

from dataclasses import replace

from irlens.checks import blame
from irlens.enzyme import diagnostics
from irlens.model.finding import Finding
from irlens.model.snapshot import Outcome
from irlens.model.table import NONE
from irlens.pipeline.steps import Step
from irlens.record.stage import StageRecord


def finding(stage: StageRecord, step: Step | None, outcome: Outcome) -> Finding:
    errors = diagnostics.errors(outcome.log)
    op = blame.culprit(stage, errors[-1]) if errors and step else NONE
    when = f"in pass {step.name}" if step else _outside_passes(stage)
    if outcome.was_killed:
        message = f"The compiler was killed from outside {when}; the machine may be out of memory."
    else:
        said = blame.quoted(diagnostics.last_words(outcome.log))
        message = (
            f"The compiler crashed ({outcome.cause}) {when}{blame.on_subject(stage, op)}{said}"
        )
    name = step.name if step else None
    found = Finding("crash", "error", message, pass_name=name, detail=outcome.log)
    found = replace(found, signal=outcome.cause, cause="killed" if outcome.was_killed else None)
    return blame.at(found, stage, op)


def _outside_passes(stage: StageRecord) -> str:
    return "after its last pass" if stage.snapshot else "while it read the input"
