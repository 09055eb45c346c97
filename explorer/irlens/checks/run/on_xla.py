"""not-compilable: the final module did not run on XLA, so ask XLA why."""

from irlens.checks.compile import not_compilable, unraised_op
from irlens.checks.run import xla_abort
from irlens.checks.run.trial import Trial
from irlens.execute.runnable import parsed
from irlens.model.errors import Crashed, Refused
from irlens.model.finding import Finding
from irlens.model.kinds import Kind
from irlens.record.stage import StageRecord


def check(trial: Trial) -> None:
    if trial.run.final is None:
        return
    final = trial.run.final
    has_run = trial.execute(final.base, trial.samples[0]) is not None
    sample = trial.not_on_xla.get(final.base) if has_run else trial.samples[0]
    if sample is None:
        return
    if not (is_bound := _is_bound_for_xla(parsed(final))) and not has_run:
        return
    found = _refusals(trial, final) if is_bound else []
    # A stage that did not run at all may have been stopped at its limit, so it is only compiled.
    calls = [sample.arrays] if has_run else []
    if not found and (refusal := xla_abort.failure(trial, final.base, calls)):
        if (
            is_bound
            and isinstance(refusal, Crashed)
            and xla_abort.is_the_modules_fault(refusal, has_run)
        ):
            found = [xla_abort.finding(trial, calls, refusal)]
        elif has_run and not final.is_sharded:  # otherwise there is a note already
            trial.note("The final stage ran only on the interpreter.", refusal, final)
    trial.add(*found)
    if found and trial.marks.get(final.base.index) == "same":
        del trial.marks[final.base.index]


def _refusals(trial: Trial, final: StageRecord) -> list[Finding]:
    if not_compilable.is_worth_asking(final):
        # The very finding that compiling gave, so that a list of both holds it once.
        found = not_compilable.findings(final)
    else:
        try:
            text = trial.runnable(final.base).lowered.text
        except Refused:  # which is why the stage did not run, and its note says so
            return []
        found = not_compilable.ask_xla(parsed(final), text)
    return [finding for finding in found if finding.kind == Kind.NOT_COMPILABLE]


def _is_bound_for_xla(final: StageRecord) -> bool:
    """Any other op is still to be lowered, or is an `unraised-op`. Check ops are taken out."""
    names = [name for name in final.counts if not name.startswith("check.")]
    return (
        all(map(unraised_op.is_raised, names))
        and any(name.startswith(("stablehlo.", "chlo.")) for name in names)
        and not_compilable.has_fixed_arguments(final)
    )
