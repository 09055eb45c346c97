"""What XLA makes of the final module: whether it takes it, and whether it keeps its values."""

from irlens.checks.compile import not_compilable, unraised_op
from irlens.checks.run import xla_rewrites
from irlens.checks.run.trial import Trial
from irlens.enzyme import diagnostics
from irlens.execute.runnable import parsed
from irlens.model.errors import Refused
from irlens.model.finding import Finding
from irlens.record.stage import StageRecord

_TELLING_START = 100
"""A note cuts XLA's words short, so only this many characters are compared."""


def check(trial: Trial) -> None:
    if trial.run.final is None:
        return
    final, sample = trial.run.final, trial.samples[0]
    done = trial.execute(final.base, sample)
    if done is None or done.on_interpreter:
        _report_refusal(trial, final, ran=done is not None)
    elif sample.is_given:
        xla_rewrites.check(trial, final.base, done.results)


def _report_refusal(trial: Trial, final: StageRecord, ran: bool) -> None:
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
    for refusal in (finding for finding in found if finding.kind == "not-compilable"):
        trial.findings = [other for other in trial.findings if not _repeats(other, refusal)]
        trial.add(refusal)
        if trial.marks.get(final.base.index) == "same":
            del trial.marks[final.base.index]
        if not ran:
            trial.note("The values of the stages that XLA refuses were not checked.", final)


def _is_bound_for_xla(final: StageRecord) -> bool:
    """Any other op is still to be lowered, or is an `unraised-op`. Check ops are taken out."""
    names = [name for name in final.counts if not name.startswith("check.")]
    return (
        all(map(unraised_op.is_raised, names))
        and any(name.startswith(("stablehlo.", "chlo.")) for name in names)
        and not_compilable.has_fixed_arguments(final)
    )


def _repeats(note: Finding, refusal: Finding) -> bool:
    """Whether this is a note that some stage did not run for the same reason."""
    if note.kind != "not-checked":
        return False
    reason = diagnostics.xla_reason(refusal.detail or "")
    return reason[:_TELLING_START] in note.message
