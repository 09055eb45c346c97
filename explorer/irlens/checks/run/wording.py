"""The words of each finding that running gives."""

from dataclasses import replace

import numpy as np

from irlens.checks import blame
from irlens.checks.run.finite_differences import Slope
from irlens.checks.run.kinks import Kink
from irlens.execute.closeness import Difference
from irlens.execute.runnable import Execution
from irlens.execute.samples import Sample
from irlens.ir import tensors
from irlens.model.finding import Finding, Severity
from irlens.model.table import NONE
from irlens.record import derivatives
from irlens.record.run import Run
from irlens.record.stage import StageRecord

_SHOWN_ELEMENTS = 8


def number(value: complex) -> str:
    if value != value:
        return "NaN"
    return str(value) if isinstance(value, int) else f"{value:.6g}"


def describe_inputs(sample: Sample) -> str:
    """Every argument, in full if it is small."""
    lines = [f"On {sample.label}:"]
    for position, array in enumerate(sample.arrays):
        text = np.array2string(tensors.widest(array), precision=7, separator=", ", threshold=64)
        name = sample.names[position] if position < len(sample.names) else ""
        lines.append(f"{name or f'argument {position}'}, {tensors.type_of(array)}: {text}")
    return "\n".join(lines)


def on_inputs(sample: Sample) -> str:
    if not sample.arrays:
        return ""
    if sum(array.size for array in sample.arrays) > _SHOWN_ELEMENTS:
        return f", on {sample.label}"
    lists = (
        ", ".join(map(number, tensors.widest(array).ravel().tolist())) for array in sample.arrays
    )
    return f", on {sample.label} " + " and ".join(f"[{items}]" for items in lists)


def gap_in_words(difference: Difference, sample: Sample, other: str = "should be") -> str:
    name = difference.name or f"result {difference.result}"
    if difference.nature == "shape":
        return f"{name} is {f' but {other} '.join(difference.shapes)}"
    if difference.at:
        name += str(list(difference.at)) if difference.name else f" at {list(difference.at)}"
    got, expected = number(difference.got), number(difference.expected)
    return f"{name} is {got} but {other} {expected}{on_inputs(sample)}"


def _slope(slope: Slope, sample: Sample) -> str:
    got, expected = number(slope.got), number(slope.expected)
    return f"{slope.where} is {got} but finite differences give {expected}{on_inputs(sample)}"


def finding_on(
    kind: str, severity: Severity, message: str, stage: StageRecord, sample: Sample
) -> Finding:
    name = stage.name if stage.step else None
    detail, inputs = describe_inputs(sample), tuple(sample.arrays)
    return Finding(
        kind, severity, message, pass_name=name, stage=stage.index, detail=detail, inputs=inputs
    )


def wrong_stage(
    good: StageRecord,
    bad: StageRecord,
    difference: Difference,
    sample: Sample,
    gradient: bool,
) -> Finding:
    kind, what = ("wrong-gradient", "derivative") if gradient else ("wrong-value", "result")
    is_next = bad.previous and bad.previous.base is good
    who = f"Pass {bad.name}" if is_next else f"A pass up to {bad.name}"
    message = f"{who} changes the {what}: {gap_in_words(difference, sample)}."
    return finding_on(kind, "error", message, bad, sample)


def softened(finding: Finding, why: str) -> Finding:
    return replace(finding, severity="warning", message=f"{finding.message} {why}")


def failed_checks(
    readable: StageRecord, stage: StageRecord, done: Execution, sample: Sample
) -> list[Finding]:
    when = f"after pass {stage.name}" if stage.step else "in the input"
    return [
        blame.at(
            finding_on(
                "wrong-value",
                "error",
                f"A check fails {when}: {why}{on_inputs(sample)}.",
                stage,
                sample,
            ),
            stage,
            check.origin if readable is stage else NONE,
        )
        for check, why in done.failed_checks
    ]


def only_where_undefined(stage: StageRecord, difference: Difference, sample: Sample) -> Finding:
    gap = gap_in_words(difference, sample, "at the input is")
    message = f"The pipeline changes a NaN or infinity: {gap}."
    return replace(finding_on("wrong-value", "warning", message, stage, sample), pass_name=None)


def xla_at_fault(
    stage: StageRecord, difference: Difference, sample: Sample, reference_is_off: bool
) -> Finding:
    if reference_is_off:
        message = (
            f"Stage {stage.index} was not compared on {sample.label}: XLA and the reference "
            "interpreter disagree on the stage that it is held to."
        )
        return Finding("not-checked", "note", message, stage=stage.index)
    message = (
        f"XLA computes stage {stage.index} wrongly: {gap_in_words(difference, sample)}. "
        "The reference interpreter gets it right, so no pass is at fault."
    )
    return replace(finding_on("wrong-value", "error", message, stage, sample), pass_name="xla")


def wrong_rule(
    stage: StageRecord,
    run: Run,
    op: int,
    slope: Slope,
    sample: Sample,
    only_out_of_range: bool = False,
    is_second: bool = False,
) -> Finding:
    """Placed after AD, on the op's first derivative op, since that is the first wrong stage."""
    after = run.after_ad or stage
    if op == NONE:
        message = (
            f"The derivative is wrong, though no op's rule is wrong alone: {_slope(slope, sample)}."
        )
        return finding_on("wrong-gradient", "error", message, after, sample)
    what = "second derivative" if is_second else "derivative rule"
    rule = f"The {what} of {blame.subject(stage, op)}"
    if only_out_of_range:
        message = f"{rule} differs for out-of-range indices only: {_slope(slope, sample)}."
        found = finding_on("gradient-convention", "warning", message, after, sample)
    else:
        message = f"{rule} is wrong: {_slope(slope, sample)}."
        found = finding_on("wrong-gradient", "error", message, after, sample)
    found = blame.at(found, stage, op)
    if after is stage or stage.run is not run:
        return found
    primal = op
    for later in reversed([s for s in after.chain() if stage.index < s.index < after.index]):
        primal = NONE if primal == NONE else later.links.forward[primal]
    roles = derivatives.roles(after)
    made = []
    if roles and primal != NONE:
        made = [i for i, of in enumerate(roles.primals) if of == primal and roles.phases[i]]
    placed = blame.at(replace(found, line=None, excerpt=None), after, made[-1] if made else NONE)
    return replace(placed, op=found.op, source=found.source)


def wrong_partitioning(stage: StageRecord, difference: Difference, sample: Sample) -> Finding:
    gap = gap_in_words(difference, sample, "on one device it is")
    message = f"Sharding changes the result of stage {stage.index}: {gap}."
    return replace(finding_on("wrong-value", "error", message, stage, sample), pass_name="xla")


def unlike_reference(kind: str, difference: Difference, sample: Sample) -> Finding:
    message = f"It differs from the reference: {gap_in_words(difference, sample)}."
    return Finding(kind, "error", message, detail=describe_inputs(sample))


def unlike_differences(run: Run, slope: Slope, sample: Sample, kink: Kink | None) -> Finding:
    stage = run.after_ad or run.stages[0]
    if slope.status == "non-finite":
        message = (
            f"The derivative is not finite: {_slope(slope, sample)}. No rule is wrong alone: "
            "an op is outside its domain in a branch that is not taken, "
            "or has an infinite slope there."
        )
        return finding_on("wrong-gradient", "warning", message, stage, sample)
    if kink is None:
        message = f"The derivative is wrong here alone, and at no kink: {_slope(slope, sample)}."
        return finding_on("wrong-gradient", "error", message, stage, sample)
    message = f"{_picks_a_side(kink)}: {_slope(slope, sample)}."
    return kink.placed(finding_on("gradient-convention", "warning", message, stage, sample))


def _picks_a_side(kink: Kink) -> str:
    return f"This input is on a kink of {kink.subject}, and Enzyme picks a side"


def other_subgradient(stage: StageRecord, difference: Difference, sample: Sample) -> Finding:
    gap = gap_in_words(difference, sample, "the input gives")
    message = f"At a kink, the optimised module takes another subgradient: {gap}."
    return finding_on("gradient-convention", "warning", message, stage, sample)


def other_side_than_jax(kink: Kink, difference: Difference, sample: Sample) -> Finding:
    gap = gap_in_words(difference, sample, "JAX gives")
    message = f"{_picks_a_side(kink)}: {gap}. Nearby they agree."
    return kink.placed(finding_on("gradient-convention", "warning", message, kink.stage, sample))


def overflows(stage: StageRecord, difference: Difference, sample: Sample) -> Finding:
    gap = gap_in_words(difference, sample, "JAX gives")
    message = f"Enzyme's derivative overflows where JAX's does not: {gap}. In float64 it is right."
    return finding_on("wrong-gradient", "error", message, stage, sample)


def unlike_jax(stage: StageRecord, difference: Difference, sample: Sample) -> Finding:
    gap = gap_in_words(difference, sample, "JAX gives")
    message = f"Enzyme and JAX differ: {gap}. Neither a dropped rule nor a kink explains it."
    return finding_on("wrong-gradient", "error", message, stage, sample)
