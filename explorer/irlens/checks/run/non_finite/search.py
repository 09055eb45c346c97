"""non-finite: a NaN or an infinity in a result, on the user's own arguments."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from irlens.checks import blame
from irlens.checks.run import wording
from irlens.checks.run.non_finite.cause import Explainer, Origin
from irlens.checks.run.trial import Trial
from irlens.enzyme import ad_ops, lowerings
from irlens.execute import arguments, naming, origins
from irlens.execute.elements import Index
from irlens.execute.origins import Trail
from irlens.execute.runnable import parsed, wraps_ahead
from irlens.execute.samples import Sample
from irlens.execute.watching import WatchedRun
from irlens.ir import surgery, symbols, tensors
from irlens.ir.draft import Value
from irlens.ir.tensors import Array
from irlens.model.errors import EngineError
from irlens.model.finding import BadElement, Finding, Severity
from irlens.model.kinds import Kind
from irlens.model.program import Program
from irlens.model.table import NONE
from irlens.model.words import capitalised
from irlens.record import history
from irlens.record.lazy import lazy
from irlens.record.run import Run
from irlens.record.stage import StageRecord
from irlens.workers import limits

_MOST_CAUSES = 3
_FOLLOWED = 16
_FOLLOWED_IN_A_MASK = 4096
_FILLS_ON_FAILURE = ("cholesky", "gather", "eigh", "svd", "eig")

Bad = dict[int, Array]
"""By result, its values in float64, with zeros for the elements that are of no concern."""


def check(trial: Trial) -> None:
    for sample in trial.samples:
        if trial.anchor and (sample.is_given or not sample.arrays):
            _check_on(trial, sample)


def _check_on(trial: Trial, sample: Sample) -> None:
    ran = ((stage, trial.execute(stage, sample)) for stage in reversed(trial.landmarks))
    last, results = next(((stage, done.results) for stage, done in ran if done), (None, []))
    if last is None:
        return
    if _bad(results) and _is_partly_generated(trial.run, sample):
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
        self._last, self._results = last, results
        self._first = parsed(trial.run.stages[0])
        self._reported: set[object] = set()

    @lazy
    def _by_jax(self) -> list[Array] | None:
        """None if there is no such derivative to compare with."""
        traced = self._run.program.traced
        if traced and self._run.program.mode is None:  # the input stage is what JAX would run
            done = self._trial.execute(self._run.stages[0], self._sample)
            return done.results if done and _alike(done.results, self._results) else None
        if not (traced and traced.by_jax):
            return None
        try:
            theirs = self._trial.run_jaxs(traced.by_jax(), self._sample)
        except EngineError as error:
            if _bad(self._results):
                self._trial.note("Whether JAX has the NaN or infinity too is not known.", error)
            return None
        return theirs if _alike(theirs, self._results) else None

    def in_our_results(self) -> None:
        if not (bad := self._not_made_by_a_pass()):
            return
        limits.report("Following a NaN or an infinity back")
        derivatives = _derivatives(self._first)
        for result, at, cause in self._causes(bad, derivatives):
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
        if not (bad := _bad(self._by_jax, finite_in=self._results)):
            return
        limits.report("Following a NaN of JAX's own derivative back")
        program = Program(traced.by_jax(), "", "JAX", sources=self._run.program.sources)
        stage = Run(program, self._run.compiler, self._run.seconds).start().stages[0]
        for result, at, cause in self._followed([stage], bad, set(bad)):
            if self._is_new(cause):
                theirs, ours = (_at(side, result, at) for side in (self._by_jax, self._results))
                found = self._explained("warning", cause, result, at, f"{theirs} in JAX alone")
                self._add(found.plus(f"Enzyme gives {ours}."), cause)

    def _not_made_by_a_pass(self) -> Bad:
        trial, bad = self._trial, _bad(self._results)
        blamed = (f for f in trial.findings if f.kind in (Kind.WRONG_VALUE, Kind.WRONG_GRADIENT))
        if not bad or not any(f.severity == "error" and self._is_on_sample(f) for f in blamed):
            return bad
        before = trial.execute(trial.anchor, self._sample) if trial.anchor else None
        if before is None or not _alike(before.results, self._results):
            return bad
        kept = {n: np.where(np.isfinite(tensors.widest(before.results[n])), 0, bad[n]) for n in bad}
        return {n: array for n, array in kept.items() if not np.isfinite(array).all()}

    def _is_on_sample(self, finding: Finding) -> bool:
        pairs = zip(finding.inputs or (), self._sample.arrays, strict=False)
        return all(a.tobytes() == b.tobytes() for a, b in pairs)

    def _causes(self, bad: Bad, derivatives: set[int]) -> Iterator[tuple[int, Index, Origin]]:
        """In the earliest stage that XLA takes as it is, which is the nearest to the source."""
        start = self._run.after_ad.index if self._run.after_ad else 0
        later = (parsed(stage.base) for stage in self._run.stages[start : self._last.index])
        plain = next((s for s in later if lowerings.needed(set(s.counts)) is None), None)
        stages = dict.fromkeys(filter(None, [plain, parsed(self._last)]))
        return self._followed(list(stages), bad, derivatives)

    def _followed(
        self, stages: list[StageRecord], bad: Bad, derivatives: set[int]
    ) -> Iterator[tuple[int, Index, Origin]]:
        """Watching changes how XLA fuses, so a NaN may not show again. It is reported even so."""
        left, why = dict(bad), "it does not show when each op's value is watched"
        has_tangents = any(request.mode == "forward" for request in wraps_ahead(self._first))
        given = None if has_tangents else self._sample.arrays
        for stage in stages:
            if not left:
                return
            try:
                watched = WatchedRun(stage, self._sample.arrays)
            except EngineError as error:
                why = f"it could not be followed back. {str(error).rstrip('.')}"
                continue
            if not _alike(watched.results, self._results):
                continue
            explainer = Explainer(watched, self._first, given, self._sample.names)
            for result, array in sorted(left.items(), key=lambda item: item[0] not in derivatives):
                shown = np.where(np.isfinite(tensors.widest(watched.results[result])), 0, array)
                if np.isfinite(shown).all():
                    continue
                del left[result]
                if trail := self._trail(watched, result, shown, result in derivatives):
                    yield result, trail.steps[-1].at, explainer.cause(trail)
        for result, array in left.items():
            yield result, origins.bad_indices(array, 1)[0], Origin(self._first, NONE, why)

    def _trail(
        self, watched: WatchedRun, result: int, array: Array, is_derivative: bool
    ) -> Trail | None:
        """None if all that is not finite in this result is a mask."""
        for most in (_FOLLOWED, _FOLLOWED_IN_A_MASK):
            found = watched.trails(result, origins.bad_indices(array, most))
            found = [trail for trail in found if is_derivative or not _is_mask(watched, trail)]
            if found or watched.first_made() is None:
                return origins.earliest(watched.flow, watched.order, found)
        if (~np.isfinite(array)).sum() > _FOLLOWED_IN_A_MASK:
            self._trial.note(
                f"The first {_FOLLOWED_IN_A_MASK} non-finite elements of result {result} are "
                "constants, as in a mask, and the others were not followed back."
            )
        return None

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


def _alike(some: Sequence[Array], others: Sequence[Array]) -> bool:
    return [array.shape for array in some] == [array.shape for array in others]


def _bad(results: Sequence[Array], finite_in: Sequence[Array] = ()) -> Bad:
    arrays = dict(enumerate(map(tensors.widest, results)))
    for number, other in enumerate(finite_in):
        arrays[number] = np.where(np.isfinite(tensors.widest(other)), arrays[number], 0)
    return {number: array for number, array in arrays.items() if not np.isfinite(array).all()}


def _is_mask(watched: WatchedRun, trail: Trail) -> bool:
    """JAX also puts in a constant NaN to say that an op failed, as for cholesky or a bad index."""
    if trail.start != "constant" or not trail.is_only_moved:
        return False
    for op in map(watched.flow.maker, trail.steps):
        if op != NONE and watched.stage.table.ops[op].name == "stablehlo.select":
            *_, (stage, old) = history.ancestry(watched.stage, op)
            function = symbols.symbol(stage.table.ops[symbols.function_of(stage.table, old)]) or ""
            is_lookup = function.startswith(("_take", "take_along_axis"))
            if is_lookup or stage.table.places[old].label.endswith(_FILLS_ON_FAILURE):
                return False
    return True


def _derivatives(first: StageRecord) -> set[int]:
    """The results that are derivatives, or are computed from one."""
    if (wraps := wraps_ahead(first)) and (layout := wraps[-1].layout):
        return set(layout.derived.values())
    table, draft = first.table, first.draft()
    main = draft.ops[symbols.entry(table)]
    derived: set[Value] = set()
    for op in main.body.ops:
        layout = ad_ops.layout_of(op) if op.name in ad_ops.MODES else None
        inside = [op.origin, *symbols.run_by(table, [op.origin])]
        if layout:
            derived |= {op.results[at] for at in layout.derived.values()}
        elif any(table.ops[i].name.startswith(tuple(ad_ops.MODES)) for i in inside):
            derived |= set(op.results)
        if not derived.isdisjoint(surgery.captured(op)):
            derived |= set(op.results)
    return {n for n, value in enumerate(surgery.returned(main)) if value in derived}
