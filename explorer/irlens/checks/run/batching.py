"""Check each batched call against a loop over its batch."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from irlens.checks import blame
from irlens.checks.run import gradients, wording
from irlens.checks.run.trial import Trial
from irlens.enzyme import ad_ops
from irlens.execute.closeness import Noise
from irlens.execute.order import execution_order
from irlens.execute.reference import Difference, Reference
from irlens.execute.runnable import Runnable, only, parsed
from irlens.execute.samples import Sample
from irlens.execute.watching import WatchedRun
from irlens.ir import surgery, symbols, tensors
from irlens.ir.draft import Draft, Op, Value
from irlens.ir.tensors import Array
from irlens.model.errors import EngineError, Refused
from irlens.model.finding import Finding
from irlens.model.kinds import Kind
from irlens.model.table import NONE
from irlens.record.stage import StageRecord
from irlens.workers import limits

_MOST_LANES = 16


class Wrong(NamedTuple):
    difference: Difference
    lane: tuple[int, ...]
    op: int
    """The op that is wrong when it is batched alone, or NONE."""


class Batch(NamedTuple):
    stage: StageRecord
    op: int
    function: int
    shape: tuple[int, ...]
    single: Runnable
    batched: Runnable

    def check(self, arguments: list[Array], seconds: float) -> Wrong | None:
        """`arguments` are the entry function's."""
        given = gradients.operands(
            self.stage, gradients.RunnableRequest(self.op, None, NONE), arguments
        )
        if given is None:
            raise Refused("The batched call never ran.")
        found = compare(self.single, self.batched, given, self.shape, seconds)
        return Wrong(*found, self._culprit(given, seconds)) if found else None

    def _culprit(self, given: list[Array], seconds: float) -> int:
        stage, lanes = self.stage, list(np.ndindex(self.shape))[:2]
        seen = [
            WatchedRun(stage, [np.asarray(a[lane]) for a in given], entry=self.function).seen
            for lane in lanes
        ]
        draft = stage.draft()
        indices = {value: index for index, value in enumerate(draft.values)}
        for index in execution_order(stage.table, self.function):
            captured = [indices[value] for value in surgery.captured(draft.ops[index])]
            if not captured or not draft.ops[index].results:
                continue
            if not all(value in lane and lane[value].arrays for lane in seen for value in captured):
                continue
            limits.report(f"Batching {draft.ops[index].name} alone")
            stacked = [np.stack([lane[value].arrays[0] for lane in seen]) for value in captured]
            single = Runnable(stage, only(index))
            batched = Runnable(stage, partial(_batched_alone, index, len(lanes)))
            try:
                if compare(single, batched, stacked, (len(lanes),), seconds):
                    return index
            except Refused:
                continue
        return NONE


def batches(stage: StageRecord) -> Iterator[Batch]:
    if "enzyme.batch" not in stage.counts:
        return
    table, draft = stage.table, stage.draft()
    for index in (i for i in execution_order(table) if table.ops[i].name == "enzyme.batch"):
        (function,) = symbols.SymbolTable(table).callees(index)
        single = Runnable(stage, partial(gradients.existing, function))
        batched = Runnable(stage, only(index, per_use=True))
        yield Batch(stage, index, function, ad_ops.batch_shape(draft.ops[index]), single, batched)


def compare(
    single: Runnable,
    batched: Runnable,
    given: Sequence[Array],
    shape: tuple[int, ...],
    seconds: float,
) -> tuple[Difference, tuple[int, ...]] | None:
    lanes = list(np.ndindex(shape))
    lanes = lanes[:: max(1, len(lanes) // _MOST_LANES)] + lanes[-1:]
    calls = [[np.asarray(array[lane]) for array in given] for lane in lanes]
    (together,) = batched.results(given, seconds=seconds)
    for lane, call, alone in zip(
        lanes, calls, single.results(*calls, seconds=seconds), strict=True
    ):
        got = [np.asarray(result[lane]) for result in together]
        in_a_loop = Reference.of(Noise(single, call, alone, seconds), "a loop over the batch gives")
        difference = in_a_loop.compare(got).difference
        if difference and not _is_the_functions_own_nan(single, call, difference):
            return difference, lane
    return None


def _is_the_functions_own_nan(single: Runnable, call: list[Array], found: Difference) -> bool:
    """By its sizes, XLA multiplies an infinity with a convolution's padding or skips that."""
    with suppress(EngineError):
        if found.nature == "non-finite":
            return not np.isfinite(tensors.widest(single.interpret(call)[found.result])[found.at])
    return False


def _batched_alone(index: int, size: int, draft: Draft) -> Op:
    function = only(index)(draft)
    draft.module.body.ops.append(function)
    arguments = [Value(value.type) for value in function.body.arguments]
    call = ad_ops.batch("irlens.op", arguments, surgery.returned(function), (size,))
    return surgery.function("irlens.batched", call.operands, [call], call.results)


def check(trial: Trial) -> None:
    """Each stage is batched by the same pass to run it, so comparing stages is blind here."""
    if trial.anchor is None:
        return
    stage = parsed(trial.anchor)
    for batch in batches(stage):
        for sample in trial.samples:
            limits.report(f"Checking a batched call on {sample.label}")
            try:
                wrong = batch.check(sample.arrays, trial.seconds(sample))
            except EngineError as error:
                trial.did_not_run("A batched call was not compared with a loop.", error)
                break
            if wrong:
                trial.add(_finding(stage, batch.op, wrong, sample))
                break
        else:
            trial.cover("batched calls against a loop over the batch")


def _finding(stage: StageRecord, call: int, wrong: Wrong, sample: Sample) -> Finding:
    who = (
        f"The batching rule of {blame.subject(stage, wrong.op)}" if wrong.op != NONE else "Batching"
    )
    found = wording.differing(Kind.WRONG_VALUE, f"{who} is wrong.", stage, wrong.difference, sample)
    found = found.plus(f"That is in element {list(wrong.lane)} of the batch.")
    found = blame.at(found, stage, call if wrong.op == NONE else wrong.op)
    return replace(found, pass_name="enzyme-batch", cause="batching")
