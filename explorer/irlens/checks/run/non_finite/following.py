"""Follow each result that is not finite back to its origin, in a stage that shows the way."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from irlens.checks.run.non_finite.cause import Explainer, Origin
from irlens.enzyme import ad_ops, lowerings
from irlens.execute import origins
from irlens.execute.elements import Index
from irlens.execute.origins import Trail
from irlens.execute.runnable import Runnable, parsed, wraps_ahead
from irlens.execute.samples import Sample
from irlens.execute.watching import WatchedRun
from irlens.ir import surgery, symbols, tensors
from irlens.ir.draft import Value
from irlens.ir.tensors import Array
from irlens.model.errors import EngineError, Refused
from irlens.model.table import NONE
from irlens.record import history
from irlens.record.run import Run
from irlens.record.stage import StageRecord

_FOLLOWED = 16
_FOLLOWED_IN_A_MASK = 4096
_FILLS_ON_FAILURE = ("cholesky", "gather", "eigh", "svd", "eig")

Bad = dict[int, Array]
"""By result, its values in float64, with zeros for the elements that are of no concern."""


def first_origin(run: Run, sample: Sample, only: tuple[int, Index] | None = None) -> Origin | None:
    """The one that verify names first. If a pass removes the NaN, the one just after AD.

    `only` is a result and its element, to be followed in place of them all.
    """
    run.wait()
    for stage in dict.fromkeys(one.base for one in (run.stages[-1], run.after_ad) if one):
        try:
            (results,) = Runnable(stage).results(sample.arrays)
        except Refused:
            continue
        bad = bad_in(results)
        if only and only[0] in bad:
            result, at = only
            alone = np.zeros_like(bad[result])
            alone[at] = bad[result][at]
            bad = {result: alone}
        follower = Follower(run, sample, stage, results)
        derivatives = derivatives_of(parsed(run.stages[0]))
        for _, _, origin in follower.causes(bad, derivatives):
            return origin
    return None


class Follower:
    def __init__(
        self,
        run: Run,
        sample: Sample,
        last: StageRecord,
        results: list[Array],
        note: Callable[[str], None] = lambda _: None,
    ) -> None:
        """`last` gave these `results`. `note` is told what was not followed."""
        self._run, self._sample, self._note = run, sample, note
        self._last, self._results = last, results
        self._first = parsed(run.stages[0])

    def causes(self, bad: Bad, derivatives: set[int]) -> Iterator[tuple[int, Index, Origin]]:
        """In the earliest stage that XLA takes as it is, which is the nearest to the source."""
        start = self._run.after_ad.index if self._run.after_ad else 0
        later = (parsed(stage.base) for stage in self._run.stages[start : self._last.index])
        plain = next((s for s in later if lowerings.needed(set(s.counts)) is None), None)
        stages = dict.fromkeys(filter(None, [plain, parsed(self._last)]))
        return self.in_stages(list(stages), bad, derivatives)

    def in_stages(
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
            if not alike(watched.results, self._results):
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
            self._note(
                f"The first {_FOLLOWED_IN_A_MASK} non-finite elements of result {result} are "
                "constants, as in a mask, and the others were not followed back."
            )
        return None


def alike(some: Sequence[Array], others: Sequence[Array]) -> bool:
    return [array.shape for array in some] == [array.shape for array in others]


def bad_in(results: Sequence[Array], finite_in: Sequence[Array] = ()) -> Bad:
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


def derivatives_of(first: StageRecord) -> set[int]:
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
