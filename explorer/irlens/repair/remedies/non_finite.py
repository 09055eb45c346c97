"""Remedies for a derivative that is not finite."""

from collections.abc import Iterator
from dataclasses import dataclass

from irlens.checks import blame
from irlens.execute import domains, elements
from irlens.ir import tensors
from irlens.ir.draft import Draft
from irlens.model.kinds import Kind
from irlens.model.table import NONE
from irlens.record.change import ModuleEdit
from irlens.record.changes import StrongZero
from irlens.record.stage import StageRecord
from irlens.repair.problem import Problem
from irlens.repair.remedy import Remedy


def strong_zero(problem: Problem) -> Iterator[Remedy]:
    is_wanted = problem.fault.element or problem.use == "repair"
    if is_wanted and problem.fault.kind == Kind.NON_FINITE and problem.run.after_ad:
        price = "It adds a test to each product of the derivative."
        is_wrapped = any(step.is_wrap for step in problem.run.steps)
        line = "strongZero=true" if is_wrapped else "strong_zero = true"
        yield Remedy((StrongZero(),), price, problem.fault.source, line=line)


@dataclass(frozen=True)
class Guard(ModuleEdit):
    """Keeps an op's operand away from the edge of its domain."""

    op: int
    edge: domains.Edge

    @property
    def words(self) -> str:
        return f"guard its {'second ' if self.edge.operand else ''}operand x with {self.edge}"

    def to_module(self, stage: StageRecord, draft: Draft) -> None:
        op = draft.ops[self.op]
        block = next(block for block in draft.module.blocks() if op in block.ops)
        position = block.ops.index(op)
        block.ops[position:position] = self.edge.guard(op)


def guard(problem: Problem) -> Iterator[Remedy]:
    """A guard changes the op's value, which only an untaken branch hides."""
    fault, first = problem.fault, problem.run.stages[0]
    if not (fault.element and fault.element.is_masked) or (op := blame.op_of(first, fault)) == NONE:
        return
    record = first.table.ops[op]
    tensor = tensors.parse(first.table.values[record.results[0]].type)
    if tensor is None or tensors.kind(tensor.dtype) != "f" or None in tensor.shape:
        return
    if edge := domains.edge(elements.short_name(record), tensor.dtype):
        yield Remedy((Guard(op, edge),), "It adds a select.", fault.source, "module")
