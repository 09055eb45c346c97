"""Remedies for a derivative that is not finite. Each is put through the whole pipeline and run."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from irlens.checks.run.non_finite.cause import Cause
from irlens.checks.run.wording import number
from irlens.enzyme import ad_ops
from irlens.execute import domains, elements
from irlens.execute.elements import Index
from irlens.execute.runnable import Runnable
from irlens.ir import tensors
from irlens.ir.tensors import Array
from irlens.model.errors import EngineError, PipelineRefused
from irlens.model.program import Program
from irlens.model.table import NONE
from irlens.pipeline import steps, tree
from irlens.record.run import Run
from irlens.workers import limits


def tested(
    run: Run,
    cause: Cause,
    arguments: Sequence[Array],
    results: Sequence[Array],
    result: int,
    at: Index,
) -> str:
    """What each remedy did to this element of `results`, in sentences."""
    sentences = []
    for what, program in _ideas(run, cause):
        limits.report(f"Trying a remedy: {what}")
        try:
            other = Run(program, run.compiler, run.seconds).start()
            other.wait()
            new = Runnable(other.final).results(arguments)[0] if other.final else None
        except (EngineError, PipelineRefused):
            new = None
        if new is None:
            sentences.append(f"Not tested, for it did not run: {what}.")
        elif not np.isfinite(value := tensors.widest(new[result])[at].item()):
            sentences.append(f"Tested, and no help: {what}.")
        elif not all(map(_keeps_finite_elements, results, new)):
            sentences.append(f"Tested, but it changes other elements: {what}.")
        else:
            is_whole = all(np.isfinite(tensors.widest(array)).all() for array in new)
            rest = "" if is_whole else ", though others stay non-finite"
            sentences.append(f"Tested: {what} makes it {number(value)}{rest}.")
    return " ".join(sentences)


def _keeps_finite_elements(old: Array, new: Array) -> bool:
    before, after = tensors.widest(old), tensors.widest(new)
    finite, tolerance = np.isfinite(before), tensors.epsilon(old.dtype) ** 0.5
    scale = np.abs(before[finite]).max(initial=0)
    return np.allclose(after[finite], before[finite], tolerance, tolerance * scale)


def _ideas(run: Run, cause: Cause) -> Iterator[tuple[str, Program]]:
    first = run.stages[0]
    if first.snapshot is None:
        return
    draft = first.draft()
    if requests := [op for op in draft.ops if op.name.startswith(tuple(ad_ops.MODES))]:
        for request in requests:
            request.set(strong_zero="true")
        yield "strong_zero = true on the AD op", replace(run.program, text=draft.text())
    elif any(step.is_wrap for step in run.steps):
        passes = (step.first for step in run.steps if step.is_wrap)
        pipeline = tree.unparse(steps.join(run.steps))
        for wrap in passes:
            pipeline = pipeline.replace(str(wrap), str(wrap.with_option("strongZero", "true")))
        yield "strongZero=true on enzyme-wrap", replace(run.program, pipeline=pipeline)

    # A guard changes the op's value, which only an untaken branch hides.
    if cause.stage.base is not first or cause.op == NONE or not cause.is_masked:
        return
    draft = first.draft()
    op = draft.ops[cause.op]
    tensor = tensors.parse(op.results[0].type)
    if tensor is None or tensors.kind(tensor.dtype) != "f" or None in tensor.shape:
        return
    if edge := domains.edge(elements.short_name(first.table.ops[cause.op]), tensor.dtype):
        block = next(block for block in draft.module.blocks() if op in block.ops)
        position = block.ops.index(op)
        block.ops[position:position] = edge.guard(op)
        operand = "second operand" if edge.operand else "operand"
        yield f"guarding its {operand} x with {edge}", replace(run.program, text=draft.text())
