"""Repair a closed call on the CPU, and make the same changes for another platform."""

import contextlib
import time
from collections.abc import Sequence
from dataclasses import replace

from irlens.engine.compiler import Compiler
from irlens.execute import arguments, samples
from irlens.execute.runnable import Runnable
from irlens.inputs import pipelines
from irlens.inputs.jax import function
from irlens.inputs.jax.closing import Closed
from irlens.model.errors import PipelineRefused, Refused
from irlens.model.finding import Finding
from irlens.model.kinds import Kind
from irlens.model.program import Program
from irlens.model.snapshot import Outcome
from irlens.pipeline import steps, tree
from irlens.record.run import Run
from irlens.record.starting import start
from irlens.repair import repairing
from irlens.repair.attempt import Attempt, Demands, grafts_of
from irlens.repair.jax import precautions
from irlens.repair.jax.modules import Arrays, Search
from irlens.repair.remedy import Remedy
from irlens.workers import limits

_LEAST_SECONDS = 15


def repair(
    closed: Closed, search: Search, given: Arrays, inputs: list[Arrays]
) -> repairing.RepairOutcome:
    began = time.monotonic()
    limits.report(f"Compiling {closed.call.name} with Enzyme")
    program, seconds = _program(closed, search, "cpu", given)
    run = _input_alone(program, search.compiler, seconds)
    own = [_sample(run, arrays, f"inputs[{number}]") for number, arrays in enumerate(inputs)]
    taken = precautions.of(run, grafts_of(search.remedies))
    guards = [taken.remedy] if taken.remedy else []
    if not guards:  # only then is the program compiled as it is
        run = start(program, search.compiler, seconds)
    first = _with_all_that_fit(run, guards, search.remedies, Demands(own, is_jax_enough=True))
    return repairing.repair(first, search.settings, time.monotonic() - began, taken)


def ported(
    closed: Closed, search: Search, remedies: Sequence[Remedy], platform: str
) -> str | Finding:
    """No device of that platform is opened, so what is special to it is only compiled."""
    program, seconds = _program(closed, search, platform, [])
    attempt = Attempt(
        start(program, search.compiler, seconds), remedies, Demands(is_jax_enough=True)
    )
    if attempt.calls_back:
        raise Refused(f"As it is lowered for {platform}, it calls back into Python.")
    faults = [fault for fault in attempt.compile_errors if fault.kind != Kind.NOT_COMPILABLE]
    if not faults and "stablehlo.custom_call" not in attempt.run.stages[-1].counts:
        faults = attempt.faults
    for fault in faults:
        return fault.plus(f"That is as it is lowered for {platform}.")
    return text_of(attempt)


def text_of(attempt: Attempt) -> str:
    """The final stage, in the form in which XLA was given it when it was verified."""
    return Runnable(attempt.run.stages[-1]).lowered.text


def _program(closed: Closed, search: Search, platform: str, given: Arrays) -> tuple[Program, float]:
    """With the time limit of each compile."""
    search.compiler.require()
    pipeline = pipelines.Resolved(search.pipeline)
    if search.pipeline in pipelines.NAMES:
        pipeline = pipelines.resolve(search.pipeline, search.compiler)
    program = function.program(replace(closed.call, platform=platform), pipeline, search.timeout)
    # One compile that never ends must leave time for another.
    patience = max(search.settings.seconds / 4, _LEAST_SECONDS)
    timeout = min(search.timeout or limits.default_seconds(program.text), patience)
    return replace(program, arguments=tuple(given)), timeout


def _input_alone(program: Program, compiler: Compiler, seconds: float) -> Run:
    """As if it were cancelled before its first pass. Cancelling a real run costs a worker."""
    read = start(replace(program, pipeline=""), compiler, seconds)
    read.wait()
    whole, first = replace(read.program, pipeline=program.pipeline), read.stages[0]
    ahead, stopped = steps.split(tree.parse(program.pipeline)), Outcome("cancelled")
    module = first.snapshot or first.written
    return Run.finished(whole, compiler, ahead, [module], stopped, seconds=seconds)


def _sample(run: Run, arrays: Arrays, label: str) -> samples.Sample:
    tensors = [parameter.tensor for parameter in arguments.parameters(run.stages[0])]
    return samples.samples(tensors, arrays)[0]._replace(label=label, kind="given")


def _with_all_that_fit(
    run: Run, needed: list[Remedy], remedies: Sequence[Remedy], demands: Demands
) -> Attempt:
    """With other arguments, the function may lack the loop that a remedy is about."""
    with contextlib.suppress(Refused, PipelineRefused):
        return Attempt(run, [*needed, *remedies], demands)
    attempt = Attempt(run, needed, demands)
    for remedy in remedies:
        with contextlib.suppress(Refused, PipelineRefused):
            attempt = attempt.plus(remedy)
    return attempt
