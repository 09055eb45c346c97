"""A call that uses `enzyme_jax_ir`, with all its modules in place, against plain JAX."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from irlens.checks.run import kinks, stage_values, wording
from irlens.checks.run.jax import against_jax
from irlens.checks.run.jax.both_ways import BothWays
from irlens.checks.run.kinks import Kink
from irlens.checks.run.trial import Trial
from irlens.engine import runtimes
from irlens.enzyme import ad_request
from irlens.execute import arguments
from irlens.execute.reference import Difference
from irlens.execute.runnable import Runnable, parsed, stage_of
from irlens.execute.samples import Sample
from irlens.ir import tensors
from irlens.ir.tensors import Array
from irlens.model.finding import Finding
from irlens.model.kinds import Kind
from irlens.model.program import EnzymeJaxModule, WholeCall
from irlens.record.starting import start
from irlens.workers import limits

_MORE_INPUTS = 6
"""A fault is known to be there, so it is worth more tries than usual."""


def check(trial: Trial) -> None:
    run, traced = trial.run, trial.run.program.traced
    if traced is None or (whole := traced.whole) is None:
        return
    trial.add(whole.refusal)
    if whole.text is None or traced.without is None:
        return
    if run.program.pipeline != whole.modules[0].pipeline:
        trial.note("The whole call was not compared with JAX: it does not use this pipeline.")
        return
    limits.report("Comparing the whole call with plain JAX")
    text, without = whole.text(), traced.without
    stage = stage_of(text, run)
    first = trial.samples[0]
    own = first.of_call if isinstance(first, arguments.CallSample) else whole.arguments
    made = arguments.for_whole_call(stage, own)
    samples = [sample._replace(names=whole.argument_names) for sample in made]

    def by_enzyme(on: Sample) -> list[Array]:
        return runtimes.run(text, [on.arrays], "cpu", trial.seconds(on))[0]

    def named(difference: Difference) -> Difference:
        return difference._replace(
            name=dict(enumerate(whole.result_names)).get(difference.result, "")
        )

    def find_kink(lines: Sequence[str]) -> Kink | None:
        if first.is_given and (
            kink := kinks.find(parsed(run.stages[0]), first.arrays, lines=lines)
        ):
            return kink
        return kinks.find(stage_of(without(frozenset()), run), samples[0].arrays, lines=lines)

    both = BothWays(trial, by_enzyme, lambda: Runnable(stage), without).on(samples[0])
    found, unexplained = against_jax.explain(both, samples, named, find_kink)
    trial.add(*map(_off_the_stages, found))
    if unexplained and not trial.has_error:
        for module in whole.modules:
            trial.add(*_faults(trial, module))
        if not trial.has_error:
            trial.add(_unexplained(whole, unexplained, samples[0]))
    if not trial.has_error and both.overflow and not _is_said(trial):
        trial.add(_unexplained(whole, named(both.overflow), samples[0]))
    trial.cover(f"the whole call against plain JAX, on {samples[0].label}")


def _is_said(trial: Trial) -> bool:
    return any(finding.kind == Kind.NON_FINITE for finding in trial.findings)


def _faults(trial: Trial, module: EnzymeJaxModule) -> list[Finding]:
    """The wrong rules and passes of one module, whose operands in the call are not known."""
    shown = trial.run
    program = shown.program.derived(module.text, module.pipeline)
    run = start(program, shown.compiler, shown.seconds)
    made = arguments.for_run(run, ())
    other = Trial(run, [*made, *(_redrawn(made[0], seed) for seed in range(_MORE_INPUTS))])
    stage_values.check(other)
    return [
        _off_the_stages(found).plus("That is in one of the modules of the call.")
        for found in other.findings
        if found.severity == "error"
    ]


def _redrawn(sample: Sample, seed: int) -> Sample:
    random, arrays = np.random.default_rng([1, seed]), []
    for array in sample.arrays:
        is_real = tensors.kind(array.dtype) == "f"
        arrays.append(random.normal(size=array.shape).astype(array.dtype) if is_real else array)
    return sample._replace(label="other random inputs", arrays=arrays, special=True, kind="other")


def _off_the_stages(finding: Finding) -> Finding:
    """Its stage and its inputs are those of a module that the trace does not show."""
    return replace(finding, stage=None, line=None, excerpt=None, inputs=None)


def _unexplained(whole: WholeCall, difference: Difference, sample: Sample) -> Finding:
    has_ad = any(ad_request.in_pipeline(module.pipeline) for module in whole.modules)
    kind = Kind.WRONG_GRADIENT if has_ad else Kind.WRONG_VALUE
    found = wording.differing(
        kind, "The whole call differs from plain JAX.", None, difference, sample
    )
    return found.plus(checked="No rule or pass was found to cause it.")
