"""The final stage without XLA's own simplifications, on the user's arguments."""

from typing import Any

import numpy as np

from irlens.checks.run.guilty_op import WrongOp
from irlens.checks.run.trial import Trial
from irlens.engine import runtimes
from irlens.execute import closeness, parting
from irlens.execute.reference import Reference, Tolerance
from irlens.execute.runnable import Runnable, parsed
from irlens.execute.samples import Sample
from irlens.execute.watching import WatchedRun
from irlens.ir import tensors
from irlens.ir.tensors import Array
from irlens.model.errors import EngineError
from irlens.record.stage import StageRecord
from irlens.workers import limits

PASS = "algsimp"
"""XLA's algebraic simplifier, which rewrites floats as if they were real numbers."""
_NUDGES = 4
_MARGIN = 8


def reference(trial: Trial, stage: StageRecord, sample: Sample) -> Reference | None:
    """One more compile, without the pass. Only a difference costs more."""
    done = trial.execute(stage, sample) if sample.is_given and sample is trial.samples[0] else None
    if done is None or done.on_interpreter:
        return None
    module, results = trial.runnable(stage), done.results
    floors = _floors(module, sample.arrays, results)

    def computed_by(runner: Runnable) -> Reference:
        with runtimes.without_passes(PASS):
            plain = runner.results(sample.arrays)[0][: len(results)]

        def with_noise() -> list[float]:
            noise = _noise(module, sample.arrays, results, plain)
            return [floor + _MARGIN * own for floor, own in zip(floors, noise, strict=True)]

        tolerances: list[Tolerance] = [lambda: floors, *([with_noise] if runner is module else [])]
        return Reference(plain, "without that pass it is", tolerances, is_strict_on_nan=True)

    limits.report(f"Running the final stage without XLA's pass {PASS}")
    # A quick compile differs in more than this pass, so it can only show that all is well.
    quick = computed_by(Runnable(module.stage, is_reference=True))
    return computed_by(module) if quick.compare(results).difference else quick


def wrong_op(final: StageRecord, sample: Sample) -> WrongOp:
    """The first op whose value depends on the pass."""
    try:
        simplified = WatchedRun(parsed(final), sample.arrays)
        with runtimes.without_passes(PASS):
            plain = WatchedRun(parsed(final), sample.arrays)
    except EngineError as error:
        return WrongOp(final, final, why_unknown=f"The op could not be told. {error}")
    why = "The op could not be told, because XLA does not make this rewrite on watched values."
    return WrongOp(final, final, parting.first(plain, simplified), why_unknown=why)


def _noise(
    module: Runnable, arguments: list[Array], results: list[Array], plain: list[Array]
) -> list[Any]:
    """A result that moves this far when its inputs are rounded otherwise is ill-conditioned."""
    nudged = [closeness.nudged(arguments, seed) for seed in range(_NUDGES)]
    moved = [(results, other) for other in module.results(*nudged)]
    with runtimes.without_passes(PASS):
        moved += [(plain, other) for other in module.results(*nudged)]
    each = (
        np.max([closeness.distance(start[n], other[n]) for start, other in moved], axis=0)
        for n in range(len(results))
    )
    # One element's noise can be small by luck, so the others' counts too.
    return [np.maximum(noise, noise[np.isfinite(noise)].max(initial=0)) for noise in each]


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
