"""wrong-value and wrong-gradient: the first stage that computes something else."""

from dataclasses import replace

import numpy as np

from irlens.checks.run import gradients, guilty_op, kernels, wording
from irlens.checks.run.gradient_check import GradientCheck
from irlens.checks.run.trial import Trial
from irlens.engine import runtimes
from irlens.execute import xla_passes
from irlens.execute.closeness import Noise
from irlens.execute.reference import Difference, EarlierStage
from irlens.execute.runnable import Execution, Runnable, parsed
from irlens.execute.samples import Sample
from irlens.ir import symbols, tensors
from irlens.model import halving
from irlens.model.errors import EngineError, Refused
from irlens.model.finding import Finding, errors, not_checked
from irlens.model.kinds import Kind
from irlens.pipeline import steps
from irlens.record.stage import StageRecord
from irlens.workers import limits


def check(trial: Trial) -> None:
    run, first = trial.run, trial.samples[0]
    if run.final is None:
        trial.did_not_run(
            f"The run ended after stage {len(run.stages) - 1}, so no later stage was run."
        )
    anchor = next((stage for stage in trial.landmarks if trial.execute(stage, first)), None)
    if anchor is None:
        return
    if anchor.index > 0:
        kernels.note_those_outside(trial, _compare_primals(trial), anchor)
    anchor, rule_is_wrong = _check_derivatives(trial, anchor)
    trial.anchor, trial.marks[anchor.index] = anchor, "same"
    if run.after_ad and anchor.index >= run.after_ad.index:
        trial.note("No stage before AD could run, so the derivative itself was not checked.")
    _compare_with(trial, anchor)
    if rule_is_wrong and run.after_ad:
        wrong = (s.index for s in trial.landmarks if s.index >= run.after_ad.base.index)
        trial.marks |= dict.fromkeys(wrong, "differs")


def _check_derivatives(trial: Trial, anchor: StageRecord) -> tuple[StageRecord, bool]:
    """The stage to compare the later ones with, and whether its derivative is wrong."""
    done = _gradient_check(trial, anchor)
    before = trial.run.before_ad.base if trial.run.before_ad else anchor
    is_wrong = done.fault or (done.has_excused_rule and _results_differ(trial, anchor, before))
    if is_wrong and before is not anchor and trial.execute(before, trial.samples[0]):
        # A wrong rule does no harm if the optimiser removes its op before AD.
        later = _gradient_check(trial, before)
        if not later.fault:
            trial.note("Derivatives before AD were not compared: the input's own is wrong.")
            _compare_primals(trial)
            anchor, done = before, later
    trial.add(*done.findings)
    trial.confirmed = done.confirmed
    if done.confirmed:
        trial.cover(f"the derivative against finite differences, on {_inputs(len(done.confirmed))}")
    return anchor, done.fault


def _gradient_check(trial: Trial, stage: StageRecord) -> GradientCheck:
    def ran(sample: Sample) -> Noise | None:
        done = trial.execute(stage, sample)
        return trial.noise(stage, sample, done) if done and not done.on_interpreter else None

    return GradientCheck(parsed(stage), trial.run, trial.samples, trial.seconds, ran)


def _results_differ(trial: Trial, earlier: StageRecord, later: StageRecord) -> bool:
    for sample in trial.samples:
        one, other = trial.execute(earlier, sample), trial.execute(later, sample)
        if (
            one
            and other
            and trial.reference(earlier, sample, one).compare(other.results).difference
        ):
            return True
    return False


def _compare_primals(trial: Trial) -> list[int]:
    """The input has no derivative to compare with, but the function under it still runs.

    Returns those functions.
    """
    run, first = trial.run, parsed(trial.run.stages[0])
    tried: list[int] = []
    if run.before_ad is None:
        return tried
    for request in gradients.requests(first):
        if request.derivative is None:
            continue
        operands = (
            gradients.operands(first, request, s.arrays, primal_only=True) for s in trial.samples
        )
        primals = request.derivative.layout.primals
        samples = [
            sample._replace(arrays=[given[at] for at in primals])
            for sample, given in zip(trial.samples, operands, strict=True)
            if given
        ]
        name = symbols.symbol(first.table.ops[request.function]) or ""
        if not samples or name not in symbols.functions(parsed(run.before_ad).table):
            continue
        primal = Trial(run.focused_on(name, up_to=run.before_ad.index), samples)
        tried.append(request.function)
        kernels.check(primal)
        if primal.landmarks and primal.execute(primal.landmarks[0], primal.samples[0]):
            _compare_with(primal, primal.landmarks[0])
        if trial.runs_kernels_as_written:  # nothing else checks their raising
            trial.add(*(found for found in primal.findings if found.severity == "note"))
            trial.covered += (f"in @{name}, {what}" for what in primal.covered)
        for found in primal.findings:
            if found.kind == Kind.OUT_OF_BOUNDS or found.cause == "race":
                trial.add(replace(found, function=name))
            elif found.severity == "error":
                found = found.plus("AD then differentiates the wrong function.")
                trial.add(replace(found, kind=Kind.WRONG_GRADIENT, function=name, cause="primal"))
                trial.marks |= primal.marks
    return tried


def _compare_with(trial: Trial, anchor: StageRecord) -> None:
    never_finite: set[int] | None = None
    tried = []
    for sample in trial.samples:
        if (done := trial.execute(anchor, sample)) is None:
            continue
        if done.failed_checks:
            trial.add(*wording.failed_checks(parsed(anchor), anchor, done, sample))
            trial.marks[anchor.index] = "differs"
            return
        if _LaterStages(trial, sample, trial.reference(anchor, sample, done)).finds_error(anchor):
            return
        tried.append(sample.label)
        undefined = {n for n, result in enumerate(done.results) if _is_undefined(result)}
        never_finite = undefined if never_finite is None else never_finite & undefined
    if never_finite:
        trial.note(f"Result {min(never_finite)} was not compared: it is never finite.")
    ran = sorted({anchor.index, *trial.marks})
    first, *others = (f"{index} ({trial.run.stages[index].name})" for index in ran)
    what = f"stage {first} against {others[-1]}" if others else f"that stage {first} runs"
    has_run_kernels = trial.runs_kernels_as_written and trial.runnable(anchor).has_kernels
    how = ", with kernels run as they are written" if has_run_kernels else ""
    trial.cover(f"{what}, on {', '.join(tried)}{how}")


def _is_undefined(result: tensors.Array) -> bool:
    return bool(result.size) and not np.isfinite(tensors.widest(result, copy=False)).any()


def _inputs(count: int) -> str:
    return "1 input" if count == 1 else f"{count} inputs"


class _LaterStages:
    """The later stages against the anchor, on one input."""

    def __init__(self, trial: Trial, sample: Sample, reference: EarlierStage) -> None:
        self._trial, self._sample, self._reference = trial, sample, reference
        self._seen: dict[StageRecord, tuple[Execution, Difference | None]] = {}
        self._first_different: StageRecord | None = None
        """The first stage that differs. Unless that is an error, the comparison goes on from it."""
        run = trial.run
        self._has_ad = run.after_ad is not None or bool(
            gradients.requests(reference.noise.module.stage)
        )

    def finds_error(self, anchor: StageRecord) -> bool:
        """If the last stage agrees, none between is run."""
        trial, good = self._trial, anchor
        later = [stage for stage in trial.landmarks if stage.index > anchor.index]
        at_the_end = self._differs(later[-1]) if later else None
        for landmark in later[-1:] if at_the_end is False else later:
            wrong = at_the_end if landmark is later[-1] else self._differs(landmark)
            if wrong is False:
                trial.marks.setdefault(landmark.index, "same")
                good = landmark
            elif wrong:
                finding = self._explain(good, landmark)
                trial.add(finding)
                if finding and finding.severity == "error":
                    self._mark([*self._seen, *later])
                    return True
                break
        is_ordinary = good in self._seen and not self._sample.special
        if is_ordinary and (other := self._reference.undefined(self._seen[good][0].results)):
            trial.add(wording.only_where_undefined(good, trial.named(other), self._sample))
        return self._finds_error_after(self._first_different) if self._first_different else False

    def _finds_error_after(self, stage: StageRecord) -> bool:
        """A harmless difference must not hide a later one, so the rest is held to that stage."""
        trial, sample = self._trial, self._sample
        reference = trial.reference(stage, sample, self._seen[stage][0])
        return _LaterStages(trial, sample, reference).finds_error(stage)

    def _mark(self, stages: list[StageRecord]) -> None:
        for stage in stages:
            if (wrong := self._differs(stage)) is not None:
                self._trial.marks[stage.index] = "differs" if wrong else "same"

    def _differs(self, stage: StageRecord, leads_to_a_fault: bool = False) -> bool | None:
        """None if that could not be told, which has then been noted."""
        if stage not in self._seen:
            if (done := self._trial.execute(stage, self._sample)) is None:
                return self._stop_is_wrong(stage, leads_to_a_fault)
            try:
                difference = self._reference.confirmed(self._trial.runnable(stage), done.results)
            except EngineError as error:
                self._trial.note(f"Stage {stage.index} ({stage.name}) was not compared.", error)
                return None
            self._seen[stage] = done, difference
        done, difference = self._seen[stage]
        return bool(difference or done.failed_checks)

    def _stop_is_wrong(self, stage: StageRecord, leads_to_a_fault: bool) -> bool | None:
        """Threads that meet may still agree, so that counts only before a stage that is wrong."""
        stop = self._trial.stop(stage, self._sample)
        if stop and (stop.why == "out-of-bounds" or (stop.why == "race" and leads_to_a_fault)):
            return True
        if stop:
            self._trial.note(f"Stage {stage.index} ({stage.name}) was not compared.", stop, stage)
        return None

    def _first_wrong(self, good: StageRecord, bad: StageRecord) -> tuple[StageRecord, StageRecord]:
        between = self._trial.run.stages[good.index + 1 : bad.index]
        stages = [good, *(stage for stage in between if stage.base is stage), bad]
        last, first = halving.narrowed(
            lambda at: self._differs(stages[at], leads_to_a_fault=True), 0, len(stages) - 1
        )
        return stages[last], stages[first]

    def _explain(self, good: StageRecord, bad: StageRecord) -> Finding | None:
        trial, sample = self._trial, self._sample
        done, difference = self._seen.get(bad, (Execution([], []), None))
        nature = difference.nature if difference else None
        at_a_kink = (
            nature == "differs" and self._has_ad and self._reference.is_at_a_kink(done.results)
        )
        if sample.special and (at_a_kink or nature == "rounding"):
            self._first_different = bad
            return None

        good, bad = self._first_wrong(good, bad)
        if stop := trial.stop(bad, sample):
            trial.marks[bad.index] = "differs"
            return kernels.made_by_a_pass(wording.guilty_pass(good, bad), bad, stop, sample)
        done, difference = self._seen[bad]
        if difference is None:
            return wording.failed_checks(parsed(bad), bad, done, sample)[0]
        difference = trial.named(difference)
        if excuse := self._why_not_comparable(good, bad, difference):
            return not_checked(excuse, stage=bad.index)
        limits.report(f"Looking for the op that pass {bad.name} changed")
        if not at_a_kink and (on_xla := self._second_opinion(bad, difference)):
            return on_xla
        wrong_op, self._first_different = guilty_op.find(good, bad, sample.arrays), bad
        if at_a_kink:
            return self._wrong_rule() or wording.other_subgradient(wrong_op, difference, sample)
        found = wording.wrong_stage(wrong_op, difference, sample, self._has_ad)
        if difference.nature == "rounding":
            return wording.softened(found, "In float64 they agree: only a rounding changed.")
        if wrong_op.follows_a_nan and difference.nature == "differs":
            why = "This input already makes a NaN inside the program."
            return None if sample.special else wording.softened(found, why)
        return found

    def _wrong_rule(self) -> Finding | None:
        """The optimiser may have brought in an op whose rule gives no subgradient at all."""
        run = self._trial.run
        if run.before_ad is None or run.before_ad.base is self._trial.anchor:
            return None
        check = GradientCheck(parsed(run.before_ad.base), run, [self._sample], self._trial.seconds)
        return next(iter(errors(check.findings)), None)

    def _why_not_comparable(
        self, good: StageRecord, bad: StageRecord, difference: Difference
    ) -> str | None:
        if bad.name == steps.WRAP and difference.nature == "shape":
            return f"Stage {bad.index} was not compared: AD changed its signature."
        if bad.name in steps.AD_PASSES and gradients.ignores_at_depth(parsed(good).table):
            return (
                "Stages after AD were not compared: whether enzyme.ignore_derivatives also holds "
                "for the outer of two nested derivatives depends on the pipeline's postpasses."
            )
        return None

    def _second_opinion(self, bad: StageRecord, difference: Difference) -> Finding | None:
        """If another judge sees no difference between the two modules, the fault is XLA's."""
        if difference.nature == "shape":
            return None
        try:
            judge, both = self._by_another_judge(self._trial.runnable(bad))
        except EngineError:  # with no second opinion, the first one stands
            return None
        want, got = (
            complex(tensors.widest(side[difference.result])[difference.at]) for side in both
        )
        gap = abs(difference.got - difference.expected)
        if not (np.isfinite(got) and abs(got - want) <= min(gap, 1 + abs(want)) / 100):
            return None
        reference_is_off = abs(want - difference.got) < abs(want - difference.expected)
        return wording.xla_at_fault(bad, difference, self._sample, reference_is_off, judge)

    def _by_another_judge(self, later: Runnable) -> tuple[str, list[list[tensors.Array]]]:
        noise, arrays = self._reference.noise, self._sample.arrays
        try:
            first = noise.results if noise.module.has_kernels else noise.module.interpret(arrays)
            return "the reference interpreter", [first, later.interpret(arrays)]
        except Refused:
            if noise.module.has_kernels or noise.module.is_sharded:
                raise
        with runtimes.without_passes(*xla_passes.OPTIMISING):
            both = [module.results(arrays)[0] for module in (noise.module, later)]
        return "XLA without its optimising passes", both
