"""wrong-value: XLA's own simplifications change a result on the user's arguments."""

from dataclasses import replace

import numpy as np

from irlens.checks.run import wording
from irlens.checks.run.guilty_op import Guilt
from irlens.checks.run.trial import Trial
from irlens.engine import runtimes
from irlens.execute import closeness, parting
from irlens.execute.closeness import Difference
from irlens.execute.runnable import Runnable, parsed
from irlens.execute.watching import WatchedRun
from irlens.ir import tensors
from irlens.ir.tensors import Array
from irlens.model.errors import EngineError
from irlens.model.finding import Finding
from irlens.record.stage import StageRecord
from irlens.workers import limits

_PASS = "algsimp"
"""XLA's algebraic simplifier, which rewrites floats as if they were real numbers."""
_NUDGES = 4
_MARGIN = 8


def check(trial: Trial, final: StageRecord, results: list[Array]) -> None:
    """One more compile, without the pass. Only a difference costs more."""
    module, sample = trial.runnable(final), trial.samples[0]
    limits.report(f"Running the final stage without XLA's pass {_PASS}")
    with runtimes.without_passes(_PASS):
        # A hasty compile differs in more than this pass, so it can only show that all is well.
        (plain,) = Runnable(module.stage, is_reference=True).results(sample.arrays)
        if _is_far(module, sample.arrays, results, plain):
            (plain,) = module.results(sample.arrays)
    difference = _difference(module, sample.arrays, results, plain)
    trial.cover(f"the final stage with and without XLA's pass {_PASS}, on {sample.label}")
    if difference:
        gap = wording.gap_in_words(trial.named(difference), sample, "without that pass it is")
        message = f"XLA's pass {_PASS} changes a value: {gap}."
        found = wording.finding_on("wrong-value", "warning", message, final, sample)
        trial.add(_placed(replace(found, pass_name="xla"), final, sample.arrays))


def _is_far(
    module: Runnable, arguments: list[Array], results: list[Array], plain: list[Array]
) -> bool:
    pairs = zip(map(_gap, results, plain), _floors(module, arguments, results), strict=True)
    return any((gap > floor).any() for gap, floor in pairs)


def _difference(
    module: Runnable, arguments: list[Array], results: list[Array], plain: list[Array]
) -> Difference | None:
    """The first element that differs by more than another rounding explains."""
    if not _is_far(module, arguments, results, plain):
        return None
    gaps, floors = list(map(_gap, results, plain)), _floors(module, arguments, results)

    # A result that moves this far when its inputs are rounded otherwise is ill-conditioned.
    nudged = [closeness.nudged(arguments, seed) for seed in range(_NUDGES)]
    moved = [(results, other) for other in module.results(*nudged)]
    with runtimes.without_passes(_PASS):
        moved += [(plain, other) for other in module.results(*nudged)]
    for number, (gap, floor) in enumerate(zip(gaps, floors, strict=True)):
        noise = np.max([_gap(start[number], other[number]) for start, other in moved], axis=0)
        # One element's noise can be small by luck, so the others' counts too.
        noise = np.maximum(noise, noise[np.isfinite(noise)].max(initial=0))
        if (wrong := gap > floor + _MARGIN * noise).any():
            at = tuple(np.argwhere(wrong)[0].tolist())
            got, expected = (tensors.widest(side[number])[at].item() for side in (results, plain))
            return Difference("differs", number, at, got, expected)
    return None


def _floors(module: Runnable, arguments: list[Array], results: list[Array]) -> list[float]:
    """For each result: half the digits of the coarsest float in the module may be lost.

    A result that should be zero holds only the rounding of numbers of the arguments' size.
    """
    types = filter(None, map(tensors.parse, {value.type for value in module.stage.table.values}))
    epsilon = max((tensors.epsilon(tensor.dtype) for tensor in types), default=0.0)
    given = max((_size(array) for array in arguments if tensors.epsilon(array.dtype)), default=0.0)
    return [
        epsilon**0.5 * max(_size(result), min(given, 1.0)) if tensors.epsilon(result.dtype) else 0.0
        for result in results
    ]


def _size(array: Array) -> float:
    sizes = np.abs(tensors.widest(array))
    return float(sizes[np.isfinite(sizes)].max(initial=0))


def _gap(a: Array, b: Array) -> Array:
    """0 where they are equal or both NaN; infinite where they differ and one is not finite."""
    a, b = tensors.widest(a), tensors.widest(b)
    equal = (a == b) | (np.isnan(a) & np.isnan(b))
    gap = np.abs(a.astype(complex) - b.astype(complex))
    return np.where(equal, 0.0, np.nan_to_num(gap, nan=np.inf, posinf=np.inf))


def _placed(found: Finding, final: StageRecord, arguments: list[Array]) -> Finding:
    """At the first op whose value depends on the pass."""
    try:
        simplified = WatchedRun(parsed(final), arguments)
        with runtimes.without_passes(_PASS):
            plain = WatchedRun(parsed(final), arguments)
    except EngineError as error:
        return Guilt(final, final, why_unknown=f"The op could not be told. {error}").placed(found)
    ops = parting.first(plain, simplified)
    if ops is None:
        why = "The op could not be told, because XLA does not make this rewrite on watched values."
        return Guilt(final, final, why_unknown=why).placed(found)
    return Guilt(final, final, ops).placed(found)
