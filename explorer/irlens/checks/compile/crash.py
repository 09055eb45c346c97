"""crash: the compiler died."""

from dataclasses import replace

from irlens.checks import blame
from irlens.enzyme import diagnostics
from irlens.model.finding import Finding
from irlens.model.kinds import Kind
from irlens.model.program import Host
from irlens.model.snapshot import Outcome
from irlens.model.table import NONE
from irlens.pipeline.steps import Step
from irlens.record.stage import StageRecord

_NARROW_COUNTER = "start indices must have same element type"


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
    found = Finding(Kind.CRASH, "error", message, pass_name=name, detail=outcome.log)
    found = replace(found, signal=outcome.cause, cause="killed" if outcome.was_killed else None)
    cure = known_cure(outcome.log, stage.run.program.host) if step and step.is_ad else ""
    found = found.plus(advice=cure)
    if step and op == NONE and not outcome.was_killed:
        found = found.plus(advice="The compiler names no op: bisect looks for it, by reducing.")
    return blame.at(found, stage, op)


def known_cure(log: str, host: Host | None) -> str:
    """A sentence, if the compiler's last words are those of a crash that has one."""
    if _NARROW_COUNTER not in log:
        return ""
    x64 = "" if host == "reactant" else ", as does jax_enable_x64"
    return f"Enzyme needs a loop's counter to have 64 bits: repair sees to that{x64}."


def _outside_passes(stage: StageRecord) -> str:
    return "after its last pass" if stage.snapshot else "while it read the input"
