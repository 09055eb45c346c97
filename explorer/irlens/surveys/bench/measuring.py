"""Compile each variant, check its results, and only then time it."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from irlens.checks.compile import compile_time
from irlens.checks.run import verify, wording
from irlens.checks.run.gradient_check import GradientCheck
from irlens.engine import runtimes
from irlens.engine.compiler import Compiler
from irlens.engine.protocol import Loaded
from irlens.enzyme import ad_request
from irlens.execute import arguments, timing
from irlens.execute.closeness import Noise
from irlens.execute.reference import Reference
from irlens.execute.runnable import Runnable
from irlens.execute.samples import GIVEN, Sample
from irlens.model.errors import EngineError
from irlens.model.finding import Finding, errors, not_checked
from irlens.model.kinds import Kind
from irlens.model.program import Program, TracedFunction
from irlens.pipeline import tree
from irlens.record.run import Run
from irlens.surveys.bench.entries import VariantGroup
from irlens.workers import limits, parallel

_XLA_SECONDS = 900.0


@dataclass
class Result:
    model: str
    direction: str
    backend: str
    variant: str
    finding: Finding | None = None
    """Why it has no time, if this is an error."""
    compile_seconds: float | None = None
    """Enzyme's passes and XLA's."""
    ops: int | None = None
    flops: float | None = None
    memory: int | None = None
    seconds: float | None = None
    """For one call: the baseline's median time, times `ratio`."""
    ratio: float | None = None
    interval: tuple[float, float] | None = None
    verdict: str | None = None
    """`baseline`, `faster`, `slower`, or `same` within noise."""
    same_as: str | None = None
    """An earlier variant that ends in this very module, and whose measurements it shares."""
    counts: Mapping[str, int] = field(default_factory=dict, repr=False)

    @property
    def group(self) -> str:
        direction = "forward (no AD)" if self.direction == "forward" else self.direction
        return f"{self.model}, {direction}, {self.backend.upper()}"

    @property
    def name(self) -> str:
        return f"{self.model}/{self.direction}/{self.backend.upper()}/{self.variant}"


class BenchSettings(NamedTuple):
    compiler: Compiler
    backend: str
    timeout: float | None
    seconds: float
    """For timing each variant."""


class _Built(NamedTuple):
    finding: Finding | None
    text: str = ""
    fingerprint: str = ""
    counts: Mapping[str, int] = {}
    seconds: float = 0.0


def start(group: VariantGroup, program: Program, settings: BenchSettings) -> Run:
    program = replace(program, arguments=tuple(group.arguments))
    program = program.with_function(TracedFunction(group.by_jax))
    return Run(program, settings.compiler, settings.timeout).start()


def _build(program: Program, compiler: Compiler, timeout: float | None) -> _Built:
    """This may run on another machine, so it takes and gives plain data."""
    run = Run(program, compiler, timeout).start()
    faults = errors(compile_time.findings(run))
    if run.final is None or run.final.snapshot is None:
        return _Built(faults[0])
    started = time.perf_counter()
    if program.pipeline:
        compiler.run(program.text, tree.parse(program.pipeline), seconds=run.seconds)
    seconds = time.perf_counter() - started
    try:
        text = Runnable(run.final).lowered.text
    except EngineError as error:
        return _Built(next(iter(faults), _did_not_run(error)), counts=run.final.counts)
    return _Built(
        next(iter(faults), None), text, run.final.snapshot.fingerprint, run.final.counts, seconds
    )


def _did_not_run(error: EngineError) -> Finding:
    return not_checked("It did not run.", error, severity="error")


class Measurement:
    def __init__(
        self, group: VariantGroup, settings: BenchSettings, changed: Callable[[], None]
    ) -> None:
        self.group, self._settings, self._changed = group, settings, changed
        about = (group.model, group.direction, settings.backend)
        self.results = {name: Result(*about, name) for name in group.programs}
        self.times: dict[str, Sequence[float]] = {}
        """Of each timed variant, by round."""
        self._limit = settings.timeout or _XLA_SECONDS

    def _say(self, activity: str) -> None:
        limits.report(f"{self.group.model}, {self.group.direction}: {activity}")

    def run(self) -> None:
        group, settings = self.group, self._settings
        self._say("compiling the variants")
        build = partial(_build, compiler=settings.compiler, timeout=settings.timeout)
        built = dict(
            zip(group.programs, parallel.each(build, group.programs.values()), strict=True)
        )
        judge = _Judge(group, settings, self._limit)
        first: dict[str, str] = {}
        sound: dict[str, str] = {}
        """The module of each variant that is to be timed."""
        for name, (finding, text, fingerprint, counts, seconds) in built.items():
            self._say(f"checking {name}")
            result, twin = self.results[name], first.setdefault(fingerprint, name)
            result.finding, result.counts = finding, counts
            if text:
                result.ops, result.same_as = sum(counts.values()), twin if twin != name else None
                self._check(result, judge, built[twin].text, seconds)
                if not (result.finding and result.finding.severity == "error"):
                    sound[name] = built[twin].text
            self._changed()
        if sound:
            self._time(sound, judge.inputs)

    def _check(self, result: Result, judge: "_Judge", text: str, pass_seconds: float) -> None:
        try:
            loaded = judge.load(text)
            result.finding = judge.finding(result.variant, text) or result.finding
        except EngineError as error:
            result.finding = _did_not_run(error)
            return
        result.compile_seconds = pass_seconds + loaded.seconds
        result.flops, result.memory = loaded.flops, loaded.memory

    def _time(self, texts: dict[str, str], inputs: list[np.ndarray]) -> None:
        self._say("timing")
        settings, distinct = self._settings, list(dict.fromkeys(texts.values()))
        limit = self._limit + settings.seconds * len(distinct)
        rounds = runtimes.time(distinct, inputs, settings.backend, settings.seconds, limit)
        times = dict(zip(distinct, zip(*rounds, strict=True), strict=True))
        baseline = next((name for name in texts if name in ("XLA", "NoOpt")), next(iter(texts)))
        for name, text in texts.items():
            result, self.times[name] = self.results[name], times[text]
            found = timing.ratio(times[text], times[texts[baseline]])
            result.seconds, result.ratio = found.seconds, found.value
            result.interval = found.low, found.high
            result.verdict = "baseline" if name == baseline else found.verdict
        self._changed()


class _Judge:
    """Compares each module's results with the reference, and asks `verify` only if they differ."""

    def __init__(self, group: VariantGroup, settings: BenchSettings, limit: float) -> None:
        self._group, self._settings, self._limit = group, settings, limit
        self._loaded: dict[str, Loaded] = {}
        self._findings: dict[str, Finding | None] = {}
        run = start(group, group.reference, settings)
        first = run.stages[0]
        self.inputs = arguments.for_stage(first, ())[0].arrays
        self._sample = Sample(GIVEN, self.inputs, kind="given")
        module = Runnable(first)
        self._reference: Reference | None = None
        self._suspect = False
        try:
            results = self.load(module.lowered.text).results
            self._reference = Reference.of(Noise(module, self.inputs, results, limit))
        except EngineError:
            self._suspect = True
        if not self._suspect and ad_request.modes(first.counts):
            # This reference is Enzyme's own derivative, so a wrong rule would be in it too.
            self._suspect = GradientCheck(first, run, [self._sample], lambda _: limit).fault

    def load(self, text: str) -> Loaded:
        if text not in self._loaded:
            self._loaded[text] = runtimes.load(
                text, self.inputs, self._settings.backend, self._limit
            )
        return self._loaded[text]

    def finding(self, variant: str, text: str) -> Finding | None:
        if text not in self._findings:
            self._findings[text] = self._judged(variant, self._loaded[text].results)
            self._loaded[text] = self._loaded[text]._replace(results=[])
        return self._findings[text]

    def _judged(self, variant: str, results: list[np.ndarray]) -> Finding | None:
        reference, difference = self._reference, None
        if reference:
            with np.errstate(all="ignore"):
                difference = reference.compare(results).difference
            if difference is None and not self._suspect:
                return None
        run = start(self._group, self._group.programs[variant], self._settings)
        found = verify.verify(run, samples=[self._sample]).findings if run.steps else []
        if found and (found[0].severity != "note" or difference is None):
            return found[0]
        if difference is None:
            return None
        kind = Kind.WRONG_VALUE if self._group.direction == "forward" else Kind.WRONG_GRADIENT
        return wording.unlike_reference(kind, difference, self._sample)
