"""The words of each finding that running gives."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from irlens.checks import blame
from irlens.checks.run.finite_differences import Slope
from irlens.checks.run.guilty_op import WrongOp
from irlens.checks.run.kinks import Kink
from irlens.execute.reference import Difference
from irlens.execute.runnable import Execution
from irlens.execute.samples import Sample
from irlens.ir import tensors
from irlens.ir.tensors import Array
from irlens.model.finding import Finding, not_checked
from irlens.model.kinds import Kind
from irlens.model.table import NONE
from irlens.model.words import capitalised
from irlens.record import derivatives, sources
from irlens.record.run import Run
from irlens.record.stage import StageRecord

_SHOWN_ELEMENTS = 8


def number(value: complex, digits: int = 6) -> str:
    if value != value:
        return "NaN"
    return str(value) if isinstance(value, int) else f"{value:.{digits}g}"


def describe_inputs(sample: Sample) -> str:
    """Every argument, in full if it is small."""
    lines = [f"On {sample.label}:"]
    for position, array in enumerate(sample.arrays):
        text = np.array2string(tensors.widest(array), precision=7, separator=", ", threshold=64)
        name = sample.names[position] if position < len(sample.names) else ""
        lines.append(f"{name or f'argument {position}'}, {tensors.type_of(array)}: {text}")
    return "\n".join(lines)


def in_words(arrays: Sequence[Array]) -> str:
    """Such as `[0.5, 1] and [2]`. Empty if they are large."""
    if sum(array.size for array in arrays) > _SHOWN_ELEMENTS:
        return ""
    lists = (", ".join(map(number, tensors.widest(array).ravel().tolist())) for array in arrays)
    return " and ".join(f"[{items}]" for items in lists)


def gap_in_words(difference: Difference) -> str:
    """Such as "result 0 at [2] is 1 but JAX gives 2"."""
    name = difference.name or f"result {difference.result}"
    if difference.nature == "shape":
        return f"{name} is {f' but {difference.says} '.join(difference.shapes)}"
    if difference.at:
        name += str(list(difference.at)) if difference.name else f" at {list(difference.at)}"
    for digits in (6, 9, 12, 17):  # as many as it takes to see the difference
        got, expected = number(difference.got, digits), number(difference.expected, digits)
        if got != expected:
            break
    return f"{name} is {got} but {difference.says} {expected}"


def seen_on(
    kind: Kind, message: str, stage: StageRecord | None, sample: Sample, what: str = ""
) -> Finding:
    """An error that an input shows, in a stage of the trace or in none. `what` was seen on it."""
    lead = f"On {sample.label}," if sample.arrays else "As it runs,"
    found = Finding(
        kind, "error", message, detail=describe_inputs(sample) if sample.arrays else None
    )
    found = replace(found.plus(what and f"{lead} {what}."), arguments=in_words(sample.arrays))
    if stage is None:
        return found
    name = stage.name if stage.step else None
    return replace(found, pass_name=name, stage=stage.index, inputs=tuple(sample.arrays))


def differing(
    kind: Kind, message: str, stage: StageRecord | None, gap: Difference | Slope, sample: Sample
) -> Finding:
    if isinstance(gap, Difference):
        return seen_on(kind, message, stage, sample, gap_in_words(gap))
    what = f"{gap.where} is {number(gap.got)} but finite differences give {number(gap.expected)}"
    return seen_on(kind, message, stage, sample, what)


def softened(finding: Finding, why: str = "") -> Finding:
    return replace(finding.plus(why), severity="warning")


def guilty_pass(good: StageRecord, bad: StageRecord) -> str:
    is_next = bad.previous and bad.previous.base is good
    return f"Pass {bad.name}" if is_next else f"A pass up to {bad.name}"


def wrong_stage(op: WrongOp, difference: Difference, sample: Sample, gradient: bool) -> Finding:
    kind, what = (Kind.WRONG_GRADIENT, "derivative") if gradient else (Kind.WRONG_VALUE, "result")
    message = f"{guilty_pass(op.good, op.bad)} changes the {what}{op.at}."
    return op.placed(differing(kind, message, op.bad, difference, sample))


def failed_checks(
    readable: StageRecord, stage: StageRecord, done: Execution, sample: Sample
) -> list[Finding]:
    when = f"after pass {stage.name}" if stage.step else "in the input"
    found = []
    for check, why in done.failed_checks:
        op = check.origin if readable is stage else NONE
        message = f"A check fails {when}{blame.on_subject(stage, op)}."
        found.append(blame.at(seen_on(Kind.WRONG_VALUE, message, stage, sample, why), stage, op))
    return found


def only_where_undefined(stage: StageRecord, difference: Difference, sample: Sample) -> Finding:
    message, gap = (
        "The pipeline changes a NaN or infinity.",
        difference._replace(says="at the input is"),
    )
    return replace(
        softened(differing(Kind.WRONG_VALUE, message, stage, gap, sample)), pass_name=None
    )


def xla_at_fault(
    stage: StageRecord, difference: Difference, sample: Sample, reference_is_off: bool, judge: str
) -> Finding:
    if reference_is_off:
        why = f"XLA and {judge} disagree on the stage that it is held to."
        message = f"Stage {stage.index} was not compared on {sample.label}."
        return not_checked(message, why, stage=stage.index)
    message = f"XLA computes stage {stage.index} wrongly."
    found = replace(
        differing(Kind.WRONG_VALUE, message, stage, difference, sample), pass_name="xla"
    )
    return found.plus(checked=f"{capitalised(judge)} gets it right, so no pass is at fault.")


def undecided(stage: StageRecord, gap: Difference, sample: Sample, why: object) -> Finding:
    message = f"XLA and the interpreter disagree on stage {stage.index}, and nothing decides it."
    found = not_checked(message, f"On {sample.label}, {gap_in_words(gap)}.", stage=stage.index)
    return found.plus(why)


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
        message = "The derivative is wrong, though no op's rule is wrong alone."
        return differing(Kind.WRONG_GRADIENT, message, after, slope, sample)
    what = "second derivative" if is_second else "derivative rule"
    rule = f"The {what} of {blame.subject(stage, op)}"
    if only_out_of_range:
        message = f"{rule} differs for out-of-range indices only."
        found = softened(differing(Kind.GRADIENT_CONVENTION, message, after, slope, sample))
    else:
        where = " where elements tie" if slope.is_at_ties else ""
        found = differing(Kind.WRONG_GRADIENT, f"{rule} is wrong{where}.", after, slope, sample)
        found = replace(found, cause="tie") if slope.is_at_ties else found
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


def wrong_graft(
    stage: StageRecord, run: Run, grafts: Sequence[int], slope: Slope, sample: Sample
) -> Finding:
    """For a derivative in which no rule of Enzyme's is wrong. `grafts` are ops that mark one."""
    lines = dict.fromkeys(line.label for op in grafts if (line := sources.source(stage, op)))
    at = f" at {' or '.join(lines)}" if lines else ""
    message = f"The derivative is wrong with the rule that irlens grafted in{at}."
    found = differing(Kind.WRONG_GRADIENT, message, run.after_ad or stage, slope, sample)
    return replace(found.plus("None of Enzyme's own rules is wrong alone."), cause="graft")


def unlike_reference(kind: Kind, difference: Difference, sample: Sample) -> Finding:
    return differing(kind, "It differs from the reference.", None, difference, sample)


def unlike_differences(run: Run, slope: Slope, sample: Sample, kink: Kink | None) -> Finding:
    stage = run.after_ad or run.stages[0]
    if slope.status == "non-finite":
        found = differing(
            Kind.WRONG_GRADIENT, "The derivative is not finite.", stage, slope, sample
        )
        why = (
            "No rule is wrong alone: an op is outside its domain in a branch that is not taken, "
            "or has an infinite slope there."
        )
        return replace(softened(found, why), cause="no-op")
    if kink is None:
        message = "The derivative is wrong here alone, and at no kink."
        return differing(Kind.WRONG_GRADIENT, message, stage, slope, sample)
    return _picks_a_side(kink, stage, slope, sample)


def _picks_a_side(
    kink: Kink, stage: StageRecord, gap: Difference | Slope, sample: Sample
) -> Finding:
    message = f"This input is on a kink of {kink.subject}, and Enzyme picks a side."
    return kink.placed(softened(differing(Kind.GRADIENT_CONVENTION, message, stage, gap, sample)))


def other_subgradient(op: WrongOp, difference: Difference, sample: Sample) -> Finding:
    message = f"At a kink, the optimised module takes another subgradient{op.at}."
    gap = difference._replace(says="the input gives")
    return op.placed(softened(differing(Kind.GRADIENT_CONVENTION, message, op.bad, gap, sample)))


def other_side_than_jax(kink: Kink, difference: Difference, sample: Sample) -> Finding:
    return _picks_a_side(kink, kink.stage, difference, sample).plus(checked="Nearby they agree.")


def overflows(stage: StageRecord, difference: Difference, sample: Sample) -> Finding:
    message = "Enzyme's derivative overflows where JAX's does not."
    found = differing(Kind.WRONG_GRADIENT, message, stage, difference, sample)
    return found.plus(checked="In float64 it is right.")


def unlike_jax(stage: StageRecord, difference: Difference, sample: Sample) -> Finding:
    found = differing(Kind.WRONG_GRADIENT, "Enzyme and JAX differ.", stage, difference, sample)
    return found.plus(checked="Neither a dropped rule nor a kink explains it.")
