"""Run a trace's stages, and name the first that computes something else."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from irlens.checks.run import batching, gradients, wording
from irlens.checks.run.gradient_check import GradientCheck
from irlens.engine import runtimes
from irlens.enzyme import ad_ops
from irlens.execute import arguments
from irlens.execute.closeness import Difference, Reference
from irlens.execute.runnable import Execution, Runnable, parsed
from irlens.execute.samples import Sample
from irlens.execute.watching import WatchedRun
from irlens.ir import tensors
from irlens.model.errors import EngineError, Refused
from irlens.model.finding import Finding, errors_first
from irlens.model.table import NONE
from irlens.record.run import Run
from irlens.record.stage import StageRecord
from irlens.workers import limits

Mark = Literal["same", "differs"]

_GENERATED_SECONDS = 15
"""A generated input may send a loop on for ever, where the user's own would not."""


@dataclass
class Verification:
    findings: list[Finding] = field(default_factory=list)
    marks: dict[int, Mark] = field(default_factory=dict)
    """By the index of a base stage. A stage that was not run has none."""


def verify(run: Run, args: Sequence[Any] = (), samples: Sequence[Sample] = ()) -> Verification:
    """With `samples`, only those are tried."""
    run.wait()
    try:
        samples = samples or arguments.for_run(run, args)
    except EngineError as error:
        return Verification([Finding("not-checked", "note", f"Nothing was run. {error}")])
    verifier = _Verifier(run, samples)
    with np.errstate(all="ignore"):
        verifier.check()
    findings = errors_first(dict.fromkeys(verifier.findings))
    return Verification(findings, verifier.marks)


class _Verifier:
    def __init__(self, run: Run, samples: Sequence[Sample]) -> None:
        self._run, self._samples = run, samples
        self._stages = [stage for stage in run.stages if stage.base is stage]
        landmarks = (run.stages[0], run.before_ad, run.after_ad, run.stages[-1])
        self._landmarks = list(dict.fromkeys(stage.base for stage in landmarks if stage))
        self._runnables: dict[StageRecord, Runnable] = {}
        self._broken: set[StageRecord] = set()
        self.findings: list[Finding] = []
        self.marks: dict[int, Mark] = {}

    def _note(self, message: str, stage: StageRecord | None = None) -> None:
        self.findings.append(
            Finding("not-checked", "note", message, stage=stage.index if stage else None)
        )

    def _runnable(self, stage: StageRecord) -> Runnable:
        if stage not in self._runnables:
            readable = parsed(stage)
            self._runnables[stage] = Runnable(readable, ahead=gradients.wraps_ahead(readable))
        return self._runnables[stage]

    def _seconds(self, sample: Sample) -> float:
        generated = _GENERATED_SECONDS + self._run.stages[0].op_count / 100
        return min(self._run.seconds, generated) if sample.special else self._run.seconds

    def _execute(self, stage: StageRecord, sample: Sample) -> Execution | None:
        if stage in self._broken:
            return None
        limits.report(f"Running stage {stage.index} ({stage.name}) on {sample.label}")
        try:
            done = self._runnable(stage).execute(sample.arrays, seconds=self._seconds(sample))
        except EngineError as error:
            self._note(
                f"Stage {stage.index} ({stage.name}) did not run on {sample.label}. {error}", stage
            )
            if sample is self._samples[0]:
                self._broken.add(stage)
            return None
        for caveat in self._runnable(stage).caveats():
            self._note(caveat)
        return done

    def check(self) -> None:
        if self._run.final is None:
            self._note(
                f"The run ended after stage {len(self._run.stages) - 1}, so no later stage was run."
            )
        first = self._samples[0]
        runs = (stage for stage in self._landmarks if self._execute(stage, first))
        if (anchor := next(runs, None)) is None:
            return
        gradient = GradientCheck(parsed(anchor), self._run, self._samples, self._seconds)
        if gradient.fault and (better := self._anchor_past(anchor)):
            anchor, gradient = better
        self.findings += gradient.findings
        self._check_batches(parsed(anchor))
        self._against_one_device(self._landmarks[-1])
        if self._run.after_ad and anchor.index >= self._run.after_ad.index:
            self._note("No stage before AD could run, so the derivative itself was not checked.")
        later = [stage for stage in self._landmarks if stage.index > anchor.index]
        self.marks[anchor.index] = "same"

        defined: set[int] = set()
        count = 0
        for sample in self._samples:
            if (done := self._execute(anchor, sample)) is None:
                continue
            count = len(done.results)
            defined |= {
                n
                for n, r in enumerate(done.results)
                if not r.size or np.isfinite(tensors.widest(r)).any()
            }
            reference = Reference(
                self._runnable(anchor), sample.arrays, done.results, self._seconds(sample)
            )
            if done.failed_checks:
                self.findings += wording.failed_checks(parsed(anchor), anchor, done, sample)
                self.marks[anchor.index] = "differs"
                break
            if self._compare(anchor, later, reference, sample):
                break
            if not sample.special and not gradient.fault:
                self._against_jax(reference, sample, gradient)
        else:
            if undefined := sorted(set(range(count)) - defined):
                self._note(f"Result {undefined[0]} was not compared: it is never finite.")
        if gradient.fault and self._run.after_ad:
            wrong = (s.index for s in later if s.index >= self._run.after_ad.base.index)
            self.marks |= dict.fromkeys(wrong, "differs")

    def _check_batches(self, stage: StageRecord) -> None:
        """Each stage is batched by the same pass to run it, so comparing stages is blind here."""
        for batch in batching.batches(stage):
            for sample in self._samples:
                limits.report(f"Checking a batched call on {sample.label}")
                try:
                    wrong = batch.check(sample.arrays, self._seconds(sample))
                except EngineError as error:
                    self._note(f"A batched call was not compared with a loop. {error}")
                    break
                if wrong:
                    self.findings.append(wording.wrong_batch(stage, batch.op, wrong, sample))
                    break

    def _against_one_device(self, stage: StageRecord) -> None:
        sample = self._samples[0]
        if not stage.is_sharded or (done := self._execute(stage, sample)) is None:
            return
        single, seconds = self._runnable(stage).on_one_device, self._seconds(sample)
        try:
            if single.is_sharded:
                raise Refused("It holds code that is written for each device.")
            expected = single.execute(sample.arrays, seconds=seconds).results
        except EngineError as error:
            self._note(f"The sharded module was not compared with a run on one device. {error}")
            return
        reference = Reference(single, sample.arrays, expected, seconds)
        if difference := reference.against(done.results, expected):
            self.findings.append(wording.wrong_partitioning(stage, difference, sample))

    def _anchor_past(self, anchor: StageRecord) -> tuple[StageRecord, GradientCheck] | None:
        """A wrong rule does no harm if the optimiser removes its op before AD."""
        before = self._run.before_ad
        if (
            before is None
            or before.base is anchor
            or not self._execute(before.base, self._samples[0])
        ):
            return None
        gradient = GradientCheck(parsed(before.base), self._run, self._samples, self._seconds)
        if gradient.fault:
            return None
        self._note("Stages before AD were not compared: the input's own derivative is wrong.")
        return before.base, gradient

    def _compare(
        self, anchor: StageRecord, later: list[StageRecord], reference: Reference, sample: Sample
    ) -> bool:
        """Whether an error was found."""
        seen: dict[StageRecord, tuple[Execution, Difference | None]] = {}

        def differs(stage: StageRecord) -> bool | None:
            if stage not in seen:
                if (done := self._execute(stage, sample)) is None:
                    return None
                try:
                    seen[stage] = done, reference.compare(self._runnable(stage), done.results)
                except EngineError as error:
                    self._note(
                        f"Stage {stage.index} ({stage.name}) was not compared. {error}", stage
                    )
                    self._broken.add(stage)
                    return None
            return bool(seen[stage][1] or seen[stage][0].failed_checks)

        good = anchor
        for landmark in later:
            if differs(landmark):
                finding = self._explain(good, landmark, differs, seen, reference, sample)
                self.findings += filter(None, [finding])
                if finding and finding.severity == "error":
                    self.marks |= {
                        s.index: "differs" if differs(s) else "same"
                        for s in [*seen, *later]
                        if differs(s) is not None
                    }
                    return True
                break
            if landmark in seen:
                good = landmark
                self.marks.setdefault(landmark.index, "same")
        if (
            good in seen
            and not sample.special
            and (other := reference.undefined(seen[good][0].results))
        ):
            self.findings.append(wording.only_where_undefined(good, other, sample))
        return False

    def _explain(
        self,
        good: StageRecord,
        bad: StageRecord,
        differs: Callable[[StageRecord], bool | None],
        seen: dict[StageRecord, tuple[Execution, Difference | None]],
        reference: Reference,
        sample: Sample,
    ) -> Finding | None:
        done, difference = seen[bad]
        gradient = self._has_ad()
        if (
            difference
            and difference.nature == "differs"
            and gradient
            and reference.at_a_kink(done.results)
        ):
            return None if sample.special else wording.other_subgradient(bad, difference, sample)
        if difference and difference.nature == "rounding" and sample.special:
            return None

        between = [stage for stage in self._stages if good.index < stage.index < bad.index]
        while between:
            middle = between.pop(len(between) // 2)
            if (wrong := differs(middle)) is not None:
                good, bad = (good, middle) if wrong else (middle, bad)
                between = [stage for stage in between if good.index < stage.index < bad.index]
        done, difference = seen[bad]
        if difference is None:
            return wording.failed_checks(parsed(bad), bad, done, sample)[0]

        if bad.name == "enzyme" and gradients.ignores_at_depth(parsed(good).table):
            message = (
                "Stages after AD were not compared: whether enzyme.ignore_derivatives also holds "
                "for the outer of two nested derivatives depends on the pipeline's postpasses."
            )
            return Finding("not-checked", "note", message, stage=bad.index)

        limits.report(f"Looking for the op that pass {bad.name} changed")
        if difference.nature == "shape":
            if bad.name == "enzyme-wrap":
                self._note(f"Stage {bad.index} was not compared: AD changed its signature.", bad)
                return None
            return wording.wrong_stage(good, bad, difference, None, sample, gradient)
        if blamed := self._second_opinion(bad, reference, sample, difference):
            return blamed
        parting, has_nan = self._parting(good, bad, sample)
        found = wording.wrong_stage(good, bad, difference, parting, sample, gradient)
        if difference.nature == "rounding":
            return wording.softened(
                found, "In float64 they agree, so the pass only changes a rounding."
            )
        if has_nan and difference.nature == "differs":
            if sample.special:
                return None
            return wording.softened(found, "This input already makes a NaN inside the program.")
        return found

    def _has_ad(self) -> bool:
        asked = any(name in ad_ops.MODES for name in self._run.stages[0].counts)
        return asked or self._run.after_ad is not None

    def _second_opinion(
        self, bad: StageRecord, reference: Reference, sample: Sample, difference: Difference
    ) -> Finding | None:
        """If the interpreter sees no difference between the two modules, the fault is XLA's."""
        try:
            count = len(reference.results)
            before = reference.module.interpret(sample.arrays)[:count]
            after = self._runnable(bad).interpret(sample.arrays)[:count]
        except EngineError:
            return None
        got, want = (
            tensors.widest(side[difference.result])[difference.at] for side in (after, before)
        )
        gap = abs(difference.got - difference.expected)
        if (
            not np.isfinite(got)
            or not abs(complex(got) - complex(want)) <= min(gap, 1 + abs(complex(want))) / 100
        ):
            return None
        reference_is_off = abs(complex(want) - difference.got) < abs(
            complex(want) - difference.expected
        )
        return wording.xla_at_fault(bad, difference, sample, reference_is_off)

    def _parting(
        self, good: StageRecord, bad: StageRecord, sample: Sample
    ) -> tuple[tuple[int, int] | None, bool]:
        """The ops at which the two stages part, and whether the good one holds a NaN."""
        try:
            before, after = (WatchedRun(stage, sample.arrays) for stage in (good, bad))
        except EngineError:
            return None, False
        parting = after.parting(before)
        return parting, before.first_non_finite(nan_only=True) != NONE

    def _against_jax(self, reference: Reference, sample: Sample, gradient: GradientCheck) -> None:
        traced = self._run.program.traced
        if (
            traced is None
            or traced.by_jax is None
            or self._run.after_ad is None
            or self._run.final is None
        ):
            return
        limits.report("Comparing with JAX's own derivative")
        ours = self._execute(self._run.final.base, sample)
        try:
            (theirs,) = runtimes.run(traced.by_jax(), [sample.arrays], "cpu", self._run.seconds)
        except EngineError as error:
            self._note(f"JAX's own derivative was not compared. {error}")
            return
        jaxs = Reference(reference.module, sample.arrays, theirs, self._run.seconds)
        if ours and (
            difference := reference.against(ours.results, theirs) or jaxs.undefined(ours.results)
        ):
            self.findings.append(
                wording.unlike_jax(self._run.after_ad, difference, sample, gradient.agreed(sample))
            )
