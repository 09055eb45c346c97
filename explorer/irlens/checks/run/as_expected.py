"""wrong-value and wrong-gradient: the results are not those that the user expects."""

from dataclasses import replace

from irlens.checks.run import ad_call, wording
from irlens.checks.run.trial import Trial
from irlens.engine import runtimes
from irlens.execute import xla_passes
from irlens.execute.expected import Expected
from irlens.execute.reference import Difference, Reference
from irlens.execute.runnable import parsed
from irlens.ir.tensors import Array
from irlens.model.errors import EngineError, Refused
from irlens.model.finding import Finding, not_checked
from irlens.model.kinds import Kind
from irlens.pipeline import steps
from irlens.record.run import Run
from irlens.record.stage import StageRecord

_NOT_COMPARED = "The expected results were not compared"


def check(trial: Trial, expected: Expected) -> None:
    sample = trial.samples[0]
    if not sample.is_like(expected.sample):
        trial.note(f"{_NOT_COMPARED}, because a kernel has no result on those arguments.")
        return
    first = next((stage for stage in trial.landmarks if trial.execute(stage, sample)), None)
    if first is None:
        trial.did_not_run(f"{_NOT_COMPARED}, because no stage ran.")
        return
    final = trial.landmarks[-1]
    has_final = trial.run.final is not None and trial.execute(final, sample) is not None
    if (gap := _gap(trial, first, expected)) and not _is_only_xlas(trial, first, expected):
        trial.add(_from_the_start(trial, first, gap, expected))
    elif not has_final:
        trial.did_not_run(f"{_NOT_COMPARED} with the final stage, which did not run.")
    elif last_gap := _gap(trial, final, expected):
        trial.add(_at_the_end(trial, first, last_gap, is_xlas=gap is not None))
    else:
        trial.cover("the final stage against the expected results")


def at_the_end(run: Run, expected: Expected, before: Finding | None) -> list[Finding]:
    """For a program that was changed. `before` is what was found of the original."""
    trial = Trial(run, [expected.sample])
    try:
        if run.final is None or trial.execute(run.final.base, expected.sample) is None:
            return [not_checked(f"{_NOT_COMPARED}, because the final stage did not run.")]
        gap = _gap(trial, run.final.base, expected)
    except EngineError as error:
        return [not_checked(f"{_NOT_COMPARED}.", error)]
    if gap is None:
        return []
    return [before or _differing(trial, "The results are not the expected ones.", run.final, gap)]


def _reference(trial: Trial, stage: StageRecord, expected: Expected) -> Reference:
    done = trial.execute(stage, trial.samples[0])
    assert done is not None
    noise = trial.noise(stage, trial.samples[0], done)
    return Reference(expected.results, "you expect", noise.of_two(), is_strict_on_nan=True)


def _gap(trial: Trial, stage: StageRecord, expected: Expected) -> Difference | None:
    done = trial.execute(stage, trial.samples[0])
    assert done is not None
    gap = _reference(trial, stage, expected).compare(done.results).difference
    return gap and trial.named(gap)


def _is_only_xlas(trial: Trial, stage: StageRecord, expected: Expected) -> bool:
    """Whether the stage has the expected results once XLA's optimising passes are left out."""
    try:
        with runtimes.without_passes(*xla_passes.OPTIMISING):
            (plain,) = trial.runnable(stage).results(trial.samples[0].arrays)
    except Refused:
        return False
    return not _reference(trial, stage, expected).compare(plain[: len(expected.results)]).difference


def _differing(trial: Trial, message: str, stage: StageRecord, gap: Difference) -> Finding:
    has_ad = trial.run.before_ad is not None or bool(ad_call.requests(parsed(trial.run.stages[0])))
    kind = Kind.WRONG_GRADIENT if has_ad else Kind.WRONG_VALUE
    found = wording.differing(kind, message, stage, gap, trial.samples[0])
    return replace(found, pass_name=None, cause="unexpected")


def _at_the_end(trial: Trial, first: StageRecord, gap: Difference, is_xlas: bool) -> Finding:
    message = "The final stage does not give the expected results."
    found = _differing(trial, message, trial.landmarks[-1], gap)
    how = " once XLA's optimising passes are left out" if is_xlas else ""
    return found.plus(checked=f"Stage {first.index} ({first.name}) gives them{how}.")


def _from_the_start(
    trial: Trial, stage: StageRecord, gap: Difference, expected: Expected
) -> Finding:
    sample, where = trial.samples[0], "The input"
    if stage.index:
        where = f"Stage {stage.index} ({stage.name}), the first that runs,"
    doubt = _why_a_pass_may_be_guilty(trial, stage)
    message = f"{where} already differs from the expected results"
    message += "." if doubt else ", so no pass is guilty."
    found = _differing(trial, message, stage, gap).plus(checked=doubt)
    found = found if doubt else replace(found, cause="as-written")
    done = trial.execute(stage, sample)
    assert done is not None
    if gap.nature != "shape" and done.results[gap.result].size > 1:
        got, want = (
            wording.in_words([side[gap.result]]) for side in (done.results, expected.results)
        )
        found = found.plus(f"In full, it is {got} for {want}." if got != want else "")
    reference = _reference(trial, stage, expected)

    def gives_them(arrays: list[Array]) -> bool:
        results = trial.runnable(stage).execute(arrays, seconds=trial.seconds(sample)).results
        return reference.compare(results).difference is None

    return ad_call.described(found, trial.run.stages[0], sample.arrays, gives_them)


def _why_a_pass_may_be_guilty(trial: Trial, stage: StageRecord) -> str:
    """The input's own results come from Enzyme's rules for derivatives and batches."""
    if stage.index:
        return "The stages before it could not be run, so a pass may be the cause."
    from_rules = (Kind.DROPPED_RULE, Kind.GRADIENT_CONVENTION, Kind.NON_FINITE)
    for found in trial.findings:
        is_a_rule = found.pass_name in steps.AD_PASSES or found.cause == "batching"
        is_here = found.inputs is None or found.severity == "error" or _is_on_given(trial, found)
        if is_here and (is_a_rule or found.kind in from_rules):
            return f"The {found.kind} that was also found may be the cause."
    if ad_call.requests(parsed(stage)) and trial.samples[0].label not in trial.confirmed:
        return "Finite differences could not confirm Enzyme's derivative on these arguments."
    if trial.runnable(stage).caveats():
        return trial.runnable(stage).caveats()[0]
    return ""


def _is_on_given(trial: Trial, found: Finding) -> bool:
    sample = trial.samples[0]
    return sample.is_like(sample._replace(arrays=list(found.inputs or ())))
