"""Compile, side by side, the modules that a verification of a sound program runs."""

from collections.abc import Iterator
from contextlib import suppress

from irlens.checks.run import gradients
from irlens.checks.run.references import without_algsimp
from irlens.checks.run.trial import Trial
from irlens.engine import runtimes
from irlens.engine.protocol import ToCompile
from irlens.execute.runnable import is_little_work, parsed
from irlens.model.errors import EngineError
from irlens.workers import limits, parallel
from irlens.workers.job import Job


def ahead(trial: Trial) -> None:
    """For all of verify's checks."""
    if not trial.runs_kernels_as_written:
        _side_by_side(trial, _for_every_check(trial))


def against_jax(trial: Trial) -> None:
    """For a comparison of the last stage with JAX's derivative, and nothing else."""
    _side_by_side(trial, (trial.runnable(stage).to_compile for stage in trial.landmarks[-1:]))


def _side_by_side(trial: Trial, wanted: Iterator[ToCompile]) -> None:
    """This finds nothing. Whatever fails here fails again, alone, in the check that needs it."""
    if parallel.width() == 1:
        return
    limits.report("Compiling for XLA")
    run, modules = trial.run, list[ToCompile]()
    by_jax = run.program.traced.by_jax if run.program.traced and run.final else None
    if by_jax:
        Job(by_jax).start()  # JAX lowers its derivative while the compiler lowers ours
    with suppress(EngineError):
        modules += wanted
        if by_jax:
            modules.insert(1, ToCompile(by_jax(), is_little_work(by_jax(), parsed(run.stages[0]))))
    if len(modules := list(dict.fromkeys(modules))) > 1:
        runtimes.compile_all(modules, run.seconds * len(modules))


def _for_every_check(trial: Trial) -> Iterator[ToCompile]:
    """The slowest first."""
    first, last = trial.landmarks[0], trial.landmarks[-1]
    if any(trial.runnable(stage).has_kernels for stage in (last, first)):
        return
    yield trial.runnable(last).to_compile
    yield trial.runnable(first).to_compile
    if trial.run.final and trial.samples[0].is_given:
        quick = trial.runnable(last).for_one_run.to_compile
        yield quick._replace(without=(without_algsimp.PASS,))
    for request in gradients.requests(parsed(first)):
        if request.derivative:
            yield (request.derivative.primal.held or request.derivative.primal.wide).to_compile
