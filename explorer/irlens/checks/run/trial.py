"""One verification in progress: what its checks share, and what they have found and covered."""

import math
import time
from contextlib import suppress
from typing import Literal

from irlens.engine import runtimes
from irlens.execute import naming
from irlens.execute.closeness import Noise
from irlens.execute.reference import Difference, EarlierStage, Reference
from irlens.execute.runnable import Execution, Runnable, is_little_work, parsed, with_ad
from irlens.execute.samples import Sample
from irlens.ir.tensors import Array
from irlens.model.errors import EngineError, KernelStopped, Refused, Stopped
from irlens.model.finding import Finding, not_checked
from irlens.record.run import Run
from irlens.record.stage import StageRecord
from irlens.workers import limits

Mark = Literal["same", "differs"]

_GENERATED_SECONDS = 15
"""A generated input may send a loop on for ever, where the user's own would not."""
_LEAST_PATIENCE = 2
_KEPT_BYTES = 512 << 20
"""Past so much of results, a stage runs again when it is needed on any input but the first."""
_LOOPS = frozenset({"stablehlo.while", "scf.while", "cf.cond_br", "llvm.cond_br"})


class Trial:
    def __init__(self, run: Run, samples: list[Sample]) -> None:
        self.least_seconds = 0.0
        """For each run, whatever the input."""
        self.run, self.samples = run, samples
        """The user's own arguments, if there are any, come first."""
        ends = (run.stages[0], run.before_ad, run.after_ad, run.stages[-1])
        self.landmarks = list(dict.fromkeys(stage.base for stage in ends if stage))
        self.anchor: StageRecord | None = None
        """The first stage that runs and can be trusted, with which the others are compared."""
        self.confirmed: set[str] = set()
        """The labels of the samples on which finite differences agreed with Enzyme."""
        self.findings: list[Finding] = []
        self.covered: list[str] = []
        self.marks: dict[int, Mark] = {}
        self.runs_kernels_as_written = False
        """Then no stage is raised to run, since a fault of raising would pass for that stage's."""
        self._stops: dict[tuple[StageRecord, str], KernelStopped] = {}
        self.not_on_xla: dict[StageRecord, Sample] = {}
        """The stages whose results came from the interpreter, each with the first such input."""
        self._runnables: dict[StageRecord, Runnable] = {}
        self._executions: dict[tuple[StageRecord, str], Execution | None] = {}
        self._kept_bytes = 0

    @property
    def has_error(self) -> bool:
        return any(finding.severity == "error" for finding in self.findings)

    def add(self, *findings: Finding | None) -> None:
        self.findings += filter(None, findings)

    def note(self, message: str, why: object = "", stage: StageRecord | None = None) -> None:
        """Say what was not checked."""
        self.add(not_checked(message, why, stage=stage and stage.index))

    def did_not_run(self, message: str, why: object = "", stage: StageRecord | None = None) -> None:
        """The same, for a module that did not run. A failure to compile makes that needless."""
        self.add(not_checked(message, why, stage=stage and stage.index, cause="did-not-run"))

    def cover(self, what: str) -> None:
        """Say what was checked, such as "the sharded module against one device"."""
        self.covered.append(what)

    def seconds(self, sample: Sample) -> float:
        generated = _GENERATED_SECONDS + self.run.stages[0].op_count / 100
        is_own = sample.is_given or not sample.arrays or not (sample.special or self._has_loops)
        usual = self.run.seconds if is_own else min(self.run.seconds, generated)
        return max(usual, self.least_seconds)

    @property
    def _has_loops(self) -> bool:
        first = self.run.stages[0]
        return bool(first.snapshot) and not _LOOPS.isdisjoint(first.counts)

    def leave_out_endless_inputs(self) -> None:
        """A generated input on which the program itself does not end is outside its domain."""
        if not self._has_loops or len(self.samples) == 1:
            return
        kept: list[Sample] = []
        patience = math.inf
        for sample in self.samples:
            limits.report(f"Running stage 0 on {sample.label}, to see that it ends")
            seconds, began = self.seconds(sample), time.monotonic()
            try:
                limit = seconds if sample.is_given else min(seconds, patience)
                self._run_the_program(sample, limit)
            except EngineError as error:
                is_endless = isinstance(error, Stopped) and error.status == "timeout"
                if sample.is_given or not is_endless:
                    return  # the checks will meet this too, and say so
                self.cover(f"nothing on {sample.label}, on which the program itself does not end")
                continue
            if not kept:  # its time includes compiling, as will that of a try after a stop
                patience = _LEAST_PATIENCE + 3 * (time.monotonic() - began)
            kept.append(sample)
        if not kept:
            raise Refused("It does not end on any generated input; give your own as inputs.")
        self.samples = [kept[0]._replace(special=False), *kept[1:]] if kept[0].special else kept

    def _run_the_program(self, sample: Sample, seconds: float) -> None:
        traced = self.run.program.traced
        if traced and traced.primal:  # it runs even where Enzyme cannot differentiate it as it is
            arrays = sample.arrays[: len(traced.primal.active_arguments)]
            runtimes.run(traced.primal.text(), [arrays], "cpu", seconds)
        else:
            with suppress(KernelStopped):  # that is an end too
                self.runnable(self.run.stages[0]).results(sample.arrays, seconds=seconds)

    def runnable(self, stage: StageRecord) -> Runnable:
        if stage not in self._runnables:
            is_last = stage.base is self.run.stages[-1].base
            self._runnables[stage] = with_ad(stage, is_reference=not is_last)
        return self._runnables[stage]

    def execute(self, stage: StageRecord, sample: Sample) -> Execution | None:
        """None if it did not run, which has then been noted, unless `stop` says why."""
        first, key = self.samples[0], (stage, sample.label)
        if sample is not first and not (self.execute(stage, first) or self.stop(stage, first)):
            return None
        if not any(sample is own for own in self.samples):
            return self._execute(stage, sample)
        if key in self._executions:
            return self._executions[key]
        done = self._execute(stage, sample)
        if sample is first or done is None or self._kept_bytes < _KEPT_BYTES:
            self._executions[key] = done
            self._kept_bytes += sum(result.nbytes for result in done.results) if done else 0
        return done

    def stop(self, stage: StageRecord, sample: Sample) -> KernelStopped | None:
        """What ended a kernel when the stage was run."""
        return self._stops.get((stage, sample.label))

    def run_jaxs(self, text: str, sample: Sample) -> list[Array]:
        """A module that JAX lowered, as a reference."""
        unoptimised = is_little_work(text, parsed(self.run.stages[0]))
        return runtimes.run(text, [sample.arrays], "cpu", self.seconds(sample), unoptimised)[0]

    def noise(self, stage: StageRecord, sample: Sample, done: Execution) -> Noise:
        return Noise(self.runnable(stage), sample.arrays, done.results, self.seconds(sample))

    def reference(self, stage: StageRecord, sample: Sample, done: Execution) -> EarlierStage:
        return EarlierStage(self.noise(stage, sample, done))

    def expecting(
        self, results: list[Array], says: str, stage: StageRecord, sample: Sample
    ) -> Reference | None:
        """Results from elsewhere, allowing for the stage's rounding. None if it does not run."""
        if (done := self.execute(stage, sample)) is None:
            return None
        return Reference(results, says, self.noise(stage, sample, done).of_two())

    def named(self, difference: Difference) -> Difference:
        """With the result's name as the user knows it, such as the gradient of `params['b']`."""
        names = naming.results(parsed(self.run.stages[0]))
        return difference._replace(name=names.get(difference.result, ""))

    def _execute(self, stage: StageRecord, sample: Sample) -> Execution | None:
        title = f"Stage {stage.index} ({stage.name})"
        limits.report(f"Running stage {stage.index} ({stage.name}) on {sample.label}")
        try:
            module = self.runnable(stage)
            if self.runs_kernels_as_written and isinstance(module.as_written, Refused):
                raise module.as_written
            done = module.execute(sample.arrays, seconds=self.seconds(sample))
        except KernelStopped as stop:
            self._stops[stage, sample.label] = stop
            return None
        except EngineError as error:
            self.did_not_run(f"{title} did not run on {sample.label}.", error, stage)
            return None
        for caveat in self.runnable(stage).caveats():
            self.note(caveat)
        if done.on_interpreter:
            self.not_on_xla.setdefault(stage, sample)
        if done.on_interpreter and stage.is_sharded:
            self.note(f"{title} was not run on several devices.", " ".join(done.notes), stage)
        elif done.on_interpreter:
            self.cover(f"stage {stage.index} on the reference interpreter, and not on XLA")
        return done
