"""not-compilable: the final module did not run on XLA, so ask XLA why."""

from irlens.checks.compile import not_compilable, unraised_op
from irlens.checks.run.trial import Trial
from irlens.execute.runnable import parsed
from irlens.model.errors import Refused
from irlens.model.kinds import Kind
from irlens.record.stage import StageRecord


def check(trial: Trial) -> None:
    if trial.run.final is None:
        return
    final, sample = trial.run.final, trial.samples[0]
    done = trial.execute(final.base, sample)
    if done is None or done.on_interpreter:
        _report_refusal(trial, final)


def _report_refusal(trial: Trial, final: StageRecord) -> None:
    if not _is_bound_for_xla(parsed(final)):
        return
    if not_compilable.is_worth_asking(final):
        # The very finding that compiling gave, so that a list of both holds it once.
        found = not_compilable.findings(final)
    else:
        try:
            text = trial.runnable(final.base).lowered.text
        except Refused:  # which is why the stage did not run, and its note says so
            return
        found = not_compilable.ask_xla(parsed(final), text)
    # If XLA could not tell, the note of the stage that did not run has said so.
    for refusal in (finding for finding in found if finding.kind == Kind.NOT_COMPILABLE):
        trial.add(refusal)
        if trial.marks.get(final.base.index) == "same":
            del trial.marks[final.base.index]


def _is_bound_for_xla(final: StageRecord) -> bool:
    """Any other op is still to be lowered, or is an `unraised-op`. Check ops are taken out."""
    names = [name for name in final.counts if not name.startswith("check.")]
    return (
        all(map(unraised_op.is_raised, names))
        and any(name.startswith(("stablehlo.", "chlo.")) for name in names)
        and not_compilable.has_fixed_arguments(final)
    )
