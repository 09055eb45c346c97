"""The final stage without XLA's own simplifications, on the user's arguments."""

from collections.abc import Sequence
from contextlib import nullcontext
from functools import cache, partial

import numpy as np

from irlens.checks.run.guilty_op import WrongOp
from irlens.checks.run.trial import Trial
from irlens.engine import runtimes
from irlens.execute import closeness, parting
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

        @cache
        def with_noise(runs: int) -> Sequence[Array | float]:
            """After so many nudged runs, which are with the pass and without it in turn."""
            if not runs:
                return floors
            seed, is_without = divmod(runs - 1, 2)
            with runtimes.without_passes(PASS) if is_without else nullcontext():
                (moved,) = module.results(closeness.nudged(sample.arrays, seed))
            noise = map(_farthest, plain if is_without else results, moved)
            sizes = zip(with_noise(runs - 1), floors, noise, strict=True)
            return [np.maximum(so_far, floor + _MARGIN * own) for so_far, floor, own in sizes]

        most = 2 * _NUDGES if runner is module else 0
        tolerances = [partial(with_noise, runs) for runs in range(most + 1)]
        return Reference(plain, "without that pass it is", tolerances, is_strict_on_nan=True)

    limits.report(f"Running the final stage without XLA's pass {PASS}")
    if module.for_one_run.to_compile == module.to_compile:
        return computed_by(module)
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


def _farthest(start: Array, moved: Array) -> Array:
    """A result that moves this far when its inputs are rounded otherwise is ill-conditioned."""
    noise = closeness.distance(start, moved)
    # One element's noise can be small by luck, so the others' counts too.
    is_finite = np.isfinite(noise)
    most = noise.max(initial=0, where=is_finite)
    return np.asarray(most if is_finite.all() else np.maximum(noise, most))
