"""Run a trace's stages, and put them to every check."""

import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from irlens.checks.run import (
    as_expected,
    batching,
    compiling,
    kernels,
    on_xla,
    out_of_memory,
    three_judges,
)
from irlens.checks.run.jax import against_jax, whole_call, wrapped_route
from irlens.checks.run.non_finite import search as non_finite
from irlens.checks.run.references import final_stage
from irlens.checks.run.trial import Mark, Trial
from irlens.execute import arguments
from irlens.execute.expected import Expected
from irlens.execute.runnable import parsed
from irlens.execute.samples import Sample
from irlens.ir import attributes, symbols
from irlens.model.errors import EngineError
from irlens.model.finding import Finding, errors_first, not_checked, without_needless_notes
from irlens.record.run import Run
from irlens.record.stage import StageRecord
from irlens.workers import limits

CHECKS: dict[str, Callable[[Trial], None]] = {
    "The kernels": kernels.check,
    "Compiling": compiling.ahead,
    "The values of the stages": three_judges.check,
    "NaN and infinity": non_finite.check,
    "Batching": batching.check,
    "Whether XLA takes the final module": on_xla.check,
    "The final stage": final_stage.check,
    "JAX's own derivative": against_jax.check,
    "The whole call": whole_call.check,
    "Enzyme-JAX's own route": wrapped_route.check,
}
"""In order, each with what a note calls it. `three_judges` sets the trial's `anchor`."""

_MOST_FUNCTIONS = 16


@dataclass
class Verification:
    findings: list[Finding] = field(default_factory=list)
    marks: dict[int, Mark] = field(default_factory=dict)
    """By the index of a base stage. A stage that was not run has none."""
    covered: list[str] = field(default_factory=list)
    """What was checked, in words."""
    given: list[Sample] = field(default_factory=list)
    """Those of the inputs that were the user's own."""


def verify(
    run: Run,
    args: Sequence[Any] = (),
    samples: Sequence[Sample] = (),
    inputs: Sequence[Sample] = (),
    also: Sequence[Sample] = (),
    expected: Expected | None = None,
) -> Verification:
    """With `samples`, only those are tried, and only on the entry function.

    Else it tries the given arguments, then `inputs` or else generated ones, and then `also`.
    `expected` is about the first of these.
    """
    run.wait()
    done = _verify_entry(run, lambda: list(samples) or _chosen(run, args, inputs, also), expected)
    if not samples and run.program.entry is None:
        try:
            _add_other_functions(run, done)
        except EngineError as error:
            if not done.findings:
                done.findings.append(
                    not_checked("Other public functions were not looked for.", error)
                )
    # Bisecting begins with the first error, and any other says more than an unexpected result.
    in_order = sorted(done.findings, key=lambda found: found.is_unexpected)
    findings = without_needless_notes(errors_first(in_order))
    return replace(done, findings=findings, covered=list(dict.fromkeys(done.covered)))


def against_jax_alone(
    run: Run, inputs: Sequence[Sample] = (), also: Sequence[Sample] = ()
) -> Verification | None:
    """Two modules are compiled, and not a dozen. None unless they agree: then `verify` says why."""
    traced = run.program.traced
    if not (run.final and traced and traced.by_jax and run.after_ad):
        return None
    try:
        if out_of_memory.check(run):
            return None
        trial = Trial(run, _chosen(run, (), inputs, also))
        trial.leave_out_endless_inputs()
        trial.least_seconds = limits.default_seconds(run.program.text)  # each input is seen to end
        compiling.against_jax(trial)
        with np.errstate(all="ignore"):
            return _summary(trial) if against_jax.agrees_throughout(trial) else None
    except EngineError:
        return None


def _chosen(
    run: Run, args: Sequence[Any], inputs: Sequence[Sample], also: Sequence[Sample]
) -> list[Sample]:
    if not inputs:
        usual = arguments.for_run(run, args)
    elif args or (run.program.arguments and all(a is not None for a in run.program.arguments)):
        usual = [arguments.for_run(run, args)[0], *inputs]
    else:
        usual = list(inputs)
    own = [sample for sample in usual if sample.is_given]
    return [*usual, *(sample for sample in also if not any(map(sample.is_like, own)))]


def _verify_entry(
    run: Run, samples: Callable[[], list[Sample]], expected: Expected | None = None
) -> Verification:
    try:
        if too_large := out_of_memory.check(run):
            return Verification([too_large])
        trial = Trial(run, samples())
        trial.leave_out_endless_inputs()
    except EngineError as error:
        return Verification([not_checked("Nothing was run.", error, cause="did-not-run")])
    own = (
        {"The expected results": partial(as_expected.check, expected=expected)} if expected else {}
    )
    for subject, check in (CHECKS | own).items():
        if not trial.landmarks:
            break
        try:
            with np.errstate(all="ignore"):
                check(trial)
        except EngineError as error:
            trial.did_not_run(f"{subject} could not be checked.", error)
    return _summary(trial)


def _summary(trial: Trial) -> Verification:
    if trial.marks and (backend := _other_backend(trial.run)):
        trial.cover(f"all of that on the CPU (backend cpu), and not on {backend}")
    given = [sample for sample in trial.samples if sample.is_given]
    return Verification(trial.findings, trial.marks, trial.covered, given)


def _other_backend(run: Run) -> str | None:
    """Where the user's JAX computes, unless that is the CPU. Asking must not open a device."""
    if named := os.environ.get("JAX_PLATFORMS"):
        backend = named.partition(",")[0]
    else:
        backend = sys.modules["jax"].default_backend() if run.program.traced else "cpu"
    return None if backend == "cpu" else backend


def _add_other_functions(run: Run, done: Verification) -> None:
    names, kept = (_public(parsed(stage)) for stage in (run.stages[0], run.stages[-1]))
    for position, name in enumerate(names[1:], 1):
        if position >= _MOST_FUNCTIONS:
            more = len(names) - position
            done.findings.append(
                not_checked(f"{more} more public functions were not run, from @{name} on.")
            )
            return
        if name not in kept and name + symbols.RAISED not in kept:
            done.findings.append(not_checked(f"@{name} was not checked: the last stage lacks it."))
            continue
        focused = run.focused_on(name)
        other = _verify_entry(focused, partial(arguments.for_run, focused, ()))
        done.findings += (
            replace(found.plus(f"That is in @{name}."), function=name) for found in other.findings
        )
        done.covered += (f"in @{name}, {what}" for what in other.covered)
        done.marks |= {index: mark for index, mark in other.marks.items() if mark == "differs"}


def _public(stage: StageRecord) -> list[str]:
    """The functions that can be called from outside, and bare kernels. The entry is first."""
    table, entry = stage.table, symbols.entry(stage.table)
    called = {path[0] for op in table.ops for path in attributes.references(op)}

    def is_checked_alone(name: str, op: int) -> bool:
        is_kernel = name.endswith(symbols.RAISED) or symbols.is_kernel(table, op)
        return name not in called if is_kernel else not symbols.is_private(table.ops[op])

    found = {
        op: name
        for name, op in symbols.functions(table).items()
        if table.ops[op].name == "func.func"
        and op in table.blocks_of
        and table.ops[op].parent == 0
        and is_checked_alone(name, op)
    }
    return [found.pop(entry, ""), *found.values()]
