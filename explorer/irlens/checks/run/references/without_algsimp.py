"""The final stage without XLA's own simplifications, on the user's arguments."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from irlens.checks.run.guilty_op import WrongOp
from irlens.checks.run.trial import Trial
from irlens.engine import runtimes
from irlens.execute import closeness, parting
from irlens.execute.closeness import Tolerance
from irlens.execute.reference import Reference
from irlens.execute.runnable import Runnable, parsed
from irlens.execute.samples import Sample
from irlens.execute.watching import WatchedRun
from irlens.ir.tensors import Array
from irlens.model.errors import EngineError
from irlens.model.finding import errors
from irlens.record.stage import StageRecord
from irlens.workers import limits

PASS = "algsimp"
"""XLA's algebraic simplifier, which rewrites floats as if they were real numbers."""
_NUDGES = 4
_MARGIN = 8


def reference(trial: Trial, stage: StageRecord, sample: Sample) -> Reference | None:
    """One more compile, without the pass. Only a difference costs more."""
    done = trial.execute(stage, sample) if sample.is_given and sample is trial.samples[0] else None
    is_known = any(found.pass_name == "xla" for found in errors(trial.findings))
    if done is None or done.on_interpreter or is_known:
        return None
    module, results = trial.runnable(stage), done.results
    floors = closeness.half_the_digits(module, sample.arrays, results)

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
    quick = computed_by(module.for_one_run)
    return computed_by(module) if quick.compare(results).difference else quick


def wrong_op(final: StageRecord, sample: Sample, passes: Sequence[str] = (PASS,)) -> WrongOp:
    """The first op whose value depends on these passes."""
    try:
        simplified = WatchedRun(parsed(final), sample.arrays)
        with runtimes.without_passes(*passes):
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
