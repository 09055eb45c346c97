"""All that compiling alone shows about a run."""

from dataclasses import replace

from irlens.checks.compile import (
    crash,
    invalid_ir,
    missing_derivative,
    pass_failure,
    passed_over,
    registry,
    timeout,
    unbatchable_op,
    unraised_op,
)
from irlens.engine import enzyme_home
from irlens.enzyme import diagnostics
from irlens.enzyme.diagnostics import Diagnostic
from irlens.model.finding import Finding, errors, errors_first, not_checked
from irlens.model.snapshot import Outcome
from irlens.pipeline.steps import Step
from irlens.record.run import Run
from irlens.record.stage import StageRecord


def findings(run: Run) -> list[Finding]:
    run.wait()
    assert run.outcome is not None
    found = _from_outcome(run.stages[-1], run.failed_step, run.outcome)
    for when, check in registry.checks():
        if when == "always" or (run.final and (when == "compiled" or not errors(found))):
            found += check(run)
    found += _emptied(run.final) if run.final else []
    if (sign := run.program.as_text.failed_before) and not errors(found):
        found.append(_not_seen_again(sign))
    return errors_first([*found, *run.program.notes])


def _not_seen_again(sign: str) -> Finding:
    why = (
        "The installed Enzyme may differ from yours, or the fault may lie in a GPU's code "
        "generation, which was not run."
    )
    return not_checked("No failure showed here.", sign, severity="warning").plus(why)


def _emptied(final: StageRecord) -> list[Finding]:
    """An empty module has no faults, which must not pass for good news."""
    stages = final.run.stages
    if final.op_count or not stages[0].op_count:
        return []
    first = next(stage for stage in stages if not stage.op_count)
    message = f"Pass {first.name} deleted the whole module, so later passes saw nothing."
    why = "Passes do that if no function is public."
    return [not_checked(message, why, severity="warning", pass_name=first.name, stage=first.index)]


def _from_outcome(last: StageRecord, step: Step | None, outcome: Outcome) -> list[Finding]:
    if outcome.status == "cancelled":
        when = f"in pass {step.name}" if step else "early"
        message = f"The run was stopped {when}, so the rest of the pipeline was not checked."
        return [not_checked(message, stage=last.index)]
    if outcome.status in ("timeout", "memory"):
        return [timeout.finding(last, step, outcome)]
    if outcome.status == "ok":
        # An error that left nothing unraised behind did no harm.
        if not outcome.log or all(map(unraised_op.is_raised, last.counts)):
            return []
        return [
            one.finding() for one in passed_over.among(last.run, diagnostics.errors(outcome.log))
        ]
    if step is None:
        if last.run.compiler.is_missing:
            message = "The input is shown as it was written, and not verified."
            return [not_checked(message, enzyme_home.MISSING, severity="warning", stage=0)]
        unread = outcome.status != "crashed" and not last.run.began
        return [
            invalid_ir.at_input(last, outcome.log) if unread else crash.finding(last, None, outcome)
        ]

    said = diagnostics.errors(outcome.log)
    earlier = passed_over.among(last.run, said)
    found = [one.finding() for one in earlier]
    theirs = {one.error for one in earlier}
    own = [error for error in said if error not in theirs]
    unexplained = [e for e in own if not any(one.explains(last, e) for one in earlier)]
    if own and not unexplained and outcome.status != "crashed":
        return found
    for error in theirs:
        outcome = replace(outcome, log=outcome.log.replace(error.text, ""))
    return [*found, *_of_failed_step(last, step, outcome, unexplained)]


def _of_failed_step(
    last: StageRecord, step: Step, outcome: Outcome, said: list[Diagnostic]
) -> list[Finding]:
    if step.name == unbatchable_op.PASS and outcome.status == "failed":
        said, unbatchable = unbatchable_op.failures(last, said)
        if unbatchable:
            others = (pass_failure.finding(last, step, error, outcome.log) for error in said)
            return [*unbatchable, *others]
    missing = [error for error in said if step.is_ad and error.lacks_derivative]
    found = missing_derivative.findings(last, step, missing) if missing else []
    if outcome.status == "crashed":
        return [*found, crash.finding(last, step, outcome)]
    for error in said:
        if error in missing:
            continue
        if error.kind == "verifier":
            found.append(invalid_ir.after_pass(last, step, error))
        else:
            found.append(pass_failure.finding(last, step, error, outcome.log))
    return found or [pass_failure.finding(last, step, None, outcome.log)]
