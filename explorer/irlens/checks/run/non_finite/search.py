"""non-finite: a NaN or an infinity in a result, on the user's own arguments."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from irlens.checks import blame
from irlens.checks.run import wording
from irlens.checks.run.non_finite.cause import Origin
from irlens.checks.run.non_finite.following import Bad, Follower, alike, bad_in, derivatives_of
from irlens.checks.run.trial import Trial
from irlens.execute import arguments, naming
from irlens.execute.elements import Index
from irlens.execute.runnable import parsed
from irlens.execute.samples import Sample
from irlens.ir import tensors
from irlens.ir.tensors import Array
from irlens.model.errors import EngineError
from irlens.model.finding import BadElement, Finding, Severity
from irlens.model.kinds import Kind
from irlens.model.program import Program
from irlens.model.table import NONE
from irlens.model.words import capitalised
from irlens.record.lazy import lazy
from irlens.record.run import Run
from irlens.record.stage import StageRecord
from irlens.workers import limits

_MOST_CAUSES = 3


def check(trial: Trial) -> None:
    for sample in trial.samples:
        if trial.anchor and (sample.is_given or not sample.arrays):
            _check_on(trial, sample)


def _check_on(trial: Trial, sample: Sample) -> None:
    ran = ((stage, trial.execute(stage, sample)) for stage in reversed(trial.landmarks))
    last, results = next(((stage, done.results) for stage, done in ran if done), (None, []))
    if last is None:
        return
    if bad_in(results) and _is_partly_generated(trial.run, sample):
        trial.note(
            "A result is not finite, but some of the arguments were generated.",
            "Give them all to have it followed back.",
        )
        return
    search = _Search(trial, sample, last, results)
    search.in_our_results()
    search.in_jax_alone()
    if sample.arrays:
        trial.cover(f"the results for NaN and infinity, on {sample.label}")


def _is_partly_generated(run: Run, sample: Sample) -> bool:
    """Tangents and seeds do not count, since no ordinary value of theirs makes a NaN."""
    own, arrays = run.program.arguments, sample.arrays
    lacks_some = len(own) < len(arrays) and not (run.program.mode or run.after_ad)
    if not own or not (lacks_some or any(array is None for array in own)):
        return False
    return sample.is_like(arguments.for_run(run, ())[0])


class _Search:
    def __init__(
        self, trial: Trial, sample: Sample, last: StageRecord, results: list[Array]
    ) -> None:
        self._trial, self._run, self._sample = trial, trial.run, sample
        self._results = results
        self._follower = Follower(trial.run, sample, last, results, trial.note)
        self._first = parsed(trial.run.stages[0])
        self._reported: set[object] = set()

    @lazy
    def _by_jax(self) -> list[Array] | None:
        """None if there is no such derivative to compare with."""
        traced = self._run.program.traced
        if traced and self._run.program.mode is None:  # the input stage is what JAX would run
            done = self._trial.execute(self._run.stages[0], self._sample)
            return done.results if done and alike(done.results, self._results) else None
        if not (traced and traced.by_jax):
            return None
        try:
            theirs = self._trial.run_jaxs(traced.by_jax(), self._sample)
        except EngineError as error:
            if bad_in(self._results):
                self._trial.note("Whether JAX has the NaN or infinity too is not known.", error)
            return None
        return theirs if alike(theirs, self._results) else None

    def in_our_results(self) -> None:
        if not (bad := self._not_made_by_a_pass()):
            return
        limits.report("Following a NaN or an infinity back")
        derivatives = derivatives_of(self._first)
        for result, at, cause in self._follower.causes(bad, derivatives):
            finding = self._finding(result, at, cause, result in derivatives)
            if finding is None:
                continue
            if result in derivatives and not cause.is_in_arguments:
                finding = replace(finding, element=BadElement(result, at, cause.is_masked))
            # The gradient check's warning that the derivative is not finite says less than this.
            self._trial.findings[:] = [f for f in self._trial.findings if f.cause != "no-op"]
            self._add(finding, cause)

    def in_jax_alone(self) -> None:
        traced = self._run.program.traced
        if not (self._run.after_ad and traced and traced.by_jax and self._by_jax):
            return
        if not (bad := bad_in(self._by_jax, finite_in=self._results)):
            return
        limits.report("Following a NaN of JAX's own derivative back")
        program = Program(traced.by_jax(), "", "JAX", sources=self._run.program.sources)
        stage = Run(program, self._run.compiler, self._run.seconds).start().stages[0]
        for result, at, cause in self._follower.in_stages([stage], bad, set(bad)):
            if self._is_new(cause):
                theirs, ours = (_at(side, result, at) for side in (self._by_jax, self._results))
                found = self._explained("warning", cause, result, at, f"{theirs} in JAX alone")
                self._add(found.plus(f"Enzyme gives {ours}."), cause)

    def _not_made_by_a_pass(self) -> Bad:
        trial, bad = self._trial, bad_in(self._results)
        blamed = (f for f in trial.findings if f.kind in (Kind.WRONG_VALUE, Kind.WRONG_GRADIENT))
        if not bad or not any(f.severity == "error" and self._is_on_sample(f) for f in blamed):
            return bad
        before = trial.execute(trial.anchor, self._sample) if trial.anchor else None
        if before is None or not alike(before.results, self._results):
            return bad
        kept = {n: np.where(np.isfinite(tensors.widest(before.results[n])), 0, bad[n]) for n in bad}
        return {n: array for n, array in kept.items() if not np.isfinite(array).all()}

    def _is_on_sample(self, finding: Finding) -> bool:
        pairs = zip(finding.inputs or (), self._sample.arrays, strict=False)
        return all(a.tobytes() == b.tobytes() for a, b in pairs)

    def _is_new(self, cause: Origin) -> bool:
        key = cause.reason if cause.op == NONE else (cause.stage, cause.op)
        if key in self._reported:
            return False
        self._reported.add(key)
        if len(self._reported) == _MOST_CAUSES + 1:
            self._trial.note(f"NaNs and infinities have more causes than these {_MOST_CAUSES}.")
        return len(self._reported) <= _MOST_CAUSES

    def _finding(
        self, result: int, at: Index, cause: Origin, is_derivative: bool
    ) -> Finding | None:
        """None if this cause has been reported, here or as a wrong rule."""
        severity: Severity = "error" if is_derivative else "warning"
        found = self._explained(severity, cause, result, at, _at(self._results, result, at))
        placed = blame.at(found, cause.stage, cause.op)
        rules = (f for f in self._trial.findings if f.kind == Kind.WRONG_GRADIENT and f.op)
        if any((f.op, f.source) == (placed.op, placed.source) for f in rules):
            return None
        if not self._is_new(cause):
            return None
        if not self._by_jax:
            return found
        theirs = _at(self._by_jax, result, at)
        if np.isfinite(tensors.widest(self._by_jax[result])[at]):
            return found.plus(checked=f"JAX does not: it gives {theirs}.")
        return replace(found.plus(checked=f"JAX gives {theirs} too."), cause="also-in-jax")

    def _explained(
        self, severity: Severity, cause: Origin, result: int, at: Index, value: str
    ) -> Finding:
        what = f"{self._name(result, at)} {value}"
        subject = blame.subject(cause.stage, cause.op) if cause.op != NONE else ""
        if cause.is_in_arguments:
            message = f"An argument makes {what}{subject and f', by way of {subject}'}."
        else:
            message = f"{subject or 'Some op'} makes {what}."
        found = wording.seen_on(Kind.NON_FINITE, message, self._run.stages[0], self._sample)
        found = replace(found, severity=severity).plus(f"{capitalised(cause.reason)}.")
        return found.plus(cause.spoilt_by and f"Then {cause.spoilt_by} gives NaN.")

    def _add(self, finding: Finding, cause: Origin) -> None:
        placed = blame.at(finding, cause.stage, cause.op)
        if cause.stage.run is not self._run:  # its lines are in no stage that the user can open
            placed = replace(placed, stage=0, line=None, excerpt=None)
        self._trial.add(placed)

    def _name(self, result: int, at: Index) -> str:
        if name := naming.results(self._first).get(result):
            return f"{name}{list(at) or ''}"
        return f"result {result} at {list(at)}" if at else f"result {result}"


def _at(results: Sequence[Array], result: int, at: Index) -> str:
    return wording.number(tensors.widest(results[result])[at].item())
