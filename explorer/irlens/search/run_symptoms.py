"""The symptoms that only running shows."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import ClassVar, NamedTuple

import numpy as np

from irlens.checks.run import batching, gradients
from irlens.engine import runtimes
from irlens.enzyme import ad_request, diagnostics
from irlens.execute import arguments, samples, xla_passes
from irlens.execute.closeness import Noise
from irlens.execute.reference import Difference, EarlierStage, Reference
from irlens.execute.runnable import Runnable, with_ad
from irlens.ir import symbols
from irlens.ir.tensors import Array
from irlens.model.errors import Crashed, KernelStopped, Refused
from irlens.record.run import Run
from irlens.record.stage import StageRecord
from irlens.search.case import Case, Symptom

INTERPRETER = "interpreter"
"""In the place of a pass, for a fault of StableHLO's interpreter."""
_MORE_SEEDS = 6
_SECONDS = 20
"""A shrunk loop may never end."""


def _inputs(case: Case, run: Run, explore: bool) -> Iterator[list[Array]]:
    stage = run.after_ad or run.stages[0]
    if case.inputs or not arguments.parameters(stage):
        yield list(case.inputs)
    if explore or not case.inputs:
        types = [parameter.tensor for parameter in arguments.parameters(stage)]
        yield from (sample.arrays for sample in samples.samples(types))
        for seed in range(_MORE_SEEDS if types else 0):
            random = np.random.default_rng(100 + seed)
            yield [samples.generate(tensor, "random", random) for tensor in types]


def _asks_for_ad(run: Run) -> bool:
    return run.after_ad is not None or bool(ad_request.modes(run.stages[0].counts))


class _Baseline:
    """Kept from one case to the next, since a bisection asks about one module many times."""

    def __init__(self) -> None:
        self.module: Runnable | None = None
        self.references: dict[bytes, EarlierStage] = {}

    def reference(self, inputs: list[Array], seconds: float) -> EarlierStage:
        assert self.module is not None
        key = b"".join(array.tobytes() for array in inputs)
        if key not in self.references:
            (results,) = self.module.results(inputs, seconds=seconds)
            self.references[key] = EarlierStage(Noise(self.module, inputs, results, seconds))
        return self.references[key]


@lru_cache(maxsize=2)
def _baseline(_text: str, _wraps: tuple[str, ...], _compiler: object, _plain: bool) -> _Baseline:
    return _Baseline()


class Witness(NamedTuple):
    inputs: list[Array]
    difference: Difference


@dataclass(frozen=True)
class Differs(Symptom):
    """The pipeline changes what the module computes."""

    gradient: bool
    lenient: bool = False
    """A changed rounding counts too."""
    explore: bool = False
    rough: bool = False
    on_plain_xla: bool = False
    """Without XLA's own optimising passes, which would hide the fault by making it too."""
    needs_inputs = True

    def exploring(self, start: Case) -> Symptom:
        """After AD, a wrong gradient is a wrong value of a module that asks for no derivative."""
        return replace(self, explore=True, gradient=self.gradient and _asks_for_ad(start.run()))

    def roughly(self) -> Symptom:
        return replace(self, rough=True)

    def seen_in(self, case: Case) -> Case | None:
        shown = self.shown(case)
        return replace(case, inputs=tuple(shown.inputs)) if shown else None

    def running(self) -> AbstractContextManager[object]:
        """The context in which modules are run to show it."""
        plain = self.on_plain_xla
        return runtimes.without_passes(*xla_passes.OPTIMISING) if plain else nullcontext()

    def shown(self, case: Case) -> Witness | None:
        run = case.run()
        first, final = run.stages[0], run.final
        if final is None or (final.base is first and case.baseline is None):
            return None
        if self.explore and _asks_for_ad(run) != self.gradient:
            return None
        wraps = [step for step in run.steps if step.is_wrap]
        text = case.baseline or case.program.text
        baseline = _baseline(text, tuple(map(str, wraps)), case.compiler, self.on_plain_xla)
        seconds = min(case.seconds, _SECONDS + first.op_count / 50)
        with suppress(Refused), self.running():
            if baseline.module is None:
                good = (
                    case.with_text(case.baseline).with_steps(wraps).run() if case.baseline else run
                )
                baseline.module = with_ad(good.stages[0])
            bad = with_ad(final)
            if any(isinstance(one.as_written, Refused) for one in (baseline.module, bad)) and (
                baseline.module.prepared.kernels or bad.prepared.kernels
            ):
                return None  # one is raised to run, and a fault of that would pass for this one
            for inputs in _inputs(case, run, self.explore):
                with np.errstate(all="ignore"), suppress(KernelStopped):
                    if found := self._compare(baseline.reference(inputs, seconds), bad, seconds):
                        return Witness(inputs, found)
        return None

    def _compare(self, reference: EarlierStage, bad: Runnable, seconds: float) -> Difference | None:
        (results,) = bad.results(reference.noise.arguments, seconds=seconds)
        found = (
            reference.compare(results).difference
            if self.rough
            else reference.confirmed(bad, results)
        )
        if found is None or (found.nature == "rounding" and not self.lenient):
            return None
        if self.gradient and found.nature == "differs" and reference.is_at_a_kink(results):
            return None
        return found


@dataclass(frozen=True)
class StopsAKernel(Symptom):
    """The pipeline makes a kernel go outside a buffer, or its threads meet."""

    why: str
    needs_inputs = True

    def seen_in(self, case: Case) -> Case | None:
        run = case.run()
        if run.final is None:
            return None
        with suppress(Refused):
            Runnable(run.stages[0]).results(case.inputs, seconds=_SECONDS)
            try:
                Runnable(run.final).results(case.inputs, seconds=_SECONDS)
            except KernelStopped as stop:
                return case if stop.why == self.why else None
        return None


@dataclass(frozen=True)
class WrongRule(Symptom):
    """A derivative differs from finite differences, and this op's rule is the reason."""

    op: str | None
    at_ties: bool = False
    explore: bool = False
    needs_inputs = True

    def exploring(self, start: Case) -> Symptom:
        return replace(self, explore=True)

    def seen_in(self, case: Case) -> Case | None:
        run = case.run()
        first = run.stages[0]
        if run.final is None or run.after_ad is None or self.op not in (None, *first.counts):
            return None
        with suppress(Refused):
            for inputs in _inputs(case, run, self.explore):
                with np.errstate(all="ignore"):
                    if any(self._wrong(first, r, inputs) for r in gradients.requests(first)):
                        return replace(case, inputs=tuple(inputs))
        return None

    def _wrong(
        self, stage: StageRecord, request: gradients.RunnableRequest, inputs: list[Array]
    ) -> bool:
        given = gradients.operands(stage, request, inputs) if request.derivative else None
        if not request.derivative or not given:
            return False
        seconds = min(stage.run.seconds, _SECONDS + stage.op_count / 50)
        status = request.derivative.check(given, seconds, is_thorough=self.at_ties).status
        # With no op to hold it to, a NaN would be another fault.
        if status != "differs" and not (status == "non-finite" and self.op):
            return False
        culprit = gradients.wrong_rule(stage, request, given, self.at_ties)
        return (culprit and stage.table.ops[culprit.op].name) == self.op


@dataclass(frozen=True)
class WrongBatch(Symptom):
    """A batched call differs from a loop over the batch, because of this op."""

    op: str | None
    needs_inputs = True

    def seen_in(self, case: Case) -> Case | None:
        first = case.with_steps([]).run().stages[0]
        if not first.snapshot:
            return None
        with suppress(Refused):
            ops = first.table.ops
            for batch in batching.batches(first):
                for inputs in _inputs(case, first.run, explore=True):
                    wrong = batch.check(inputs, _SECONDS)
                    if wrong and ops[batch.op if wrong.op < 0 else wrong.op].name == self.op:
                        return replace(case, inputs=tuple(inputs))
        return None


def in_a_loop(stage: StageRecord, inputs: Sequence[Array]) -> Reference | None:
    """What a loop over the batch gives, if the entry function is just one batched call."""
    table, entry = stage.table, symbols.entry(stage.table)
    for batch in batching.batches(stage):
        call = table.ops[batch.op]
        ends = [tuple(end) for end in symbols.returned(table, entry)]
        if (call.operands, [call.results]) == (tuple(symbols.arguments(table, entry)), ends):
            calls = ([np.asarray(a[lane]) for a in inputs] for lane in np.ndindex(batch.shape))
            lanes = batch.single.results(*calls, seconds=_SECONDS)
            each = zip(*lanes, strict=True)
            return Reference([np.stack(r).reshape(*batch.shape, *r[0].shape) for r in each])
    return None


class OfARuntime(Symptom):
    """What runs the module is at fault, so there is no pass to look for."""

    runtime: ClassVar[str]
    """In the place of a pass's name."""
    verdict: ClassVar[str]
    needs_inputs = True


@dataclass(frozen=True)
class AbortsTheInterpreter(OfARuntime):
    """It dies, with these words, of a module that XLA runs."""

    words: str
    runtime = INTERPRETER
    verdict = "The interpreter aborts."
    involves_enzyme = False

    @staticmethod
    def said(case: Case) -> str | None:
        with suppress(Refused):
            module = Runnable(case.run().stages[0])
            try:
                module.interpret(case.inputs)
            except Crashed as crash:
                module.results(case.inputs, seconds=_SECONDS)
                return diagnostics.last_words(crash.log)
        return None

    def seen_in(self, case: Case) -> Case | None:
        return case if self.said(case) == self.words else None


@dataclass(frozen=True)
class WrongOnXla(OfARuntime):
    """XLA and the reference interpreter disagree on the pipeline's result."""

    runtime = "xla"
    verdict = "XLA is at fault, and no pass."

    def seen_in(self, case: Case) -> Case | None:
        return case if self.shown(case) else None

    def shown(self, case: Case) -> Witness | None:
        final, inputs = case.run().final, list(case.inputs)
        if final is None:
            return None
        with suppress(Refused):
            module = with_ad(final)
            (got,), expected = module.results(inputs, seconds=_SECONDS), module.interpret(inputs)
            with np.errstate(all="ignore"):
                noise = Noise(module, inputs, got, _SECONDS)
                found = Reference(expected, tolerances=noise.of_two()).compare(got).difference
            return Witness(inputs, found) if found else None
        return None


@dataclass(frozen=True)
class WrongOnTheInterpreter(WrongOnXla):
    """They disagree even without XLA's optimising passes."""

    runtime = INTERPRETER
    verdict = "XLA outvotes the interpreter."
    involves_enzyme = False

    def shown(self, case: Case) -> Witness | None:
        with runtimes.without_passes(*xla_passes.OPTIMISING):
            return super().shown(case)
