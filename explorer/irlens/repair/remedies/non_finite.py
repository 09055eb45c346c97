"""Remedies for a derivative that is not finite."""

from collections.abc import Iterator
from dataclasses import dataclass

from irlens.checks import blame
from irlens.execute import domains, elements
from irlens.ir import surgery, tensors
from irlens.ir.draft import Draft
from irlens.model.kinds import Kind
from irlens.model.table import NONE
from irlens.record import sources
from irlens.record.change import ModuleEdit
from irlens.record.changes import LeaveOut, StrongZero
from irlens.record.stage import StageRecord
from irlens.repair.problem import Problem
from irlens.repair.remedy import Remedy

_REMOVES_GUARDS = "select_known_predicate_operand"
"""It drops a select inside a branch of one with the same condition, which keeps only the value."""


def strong_zero(problem: Problem) -> Iterator[Remedy]:
    is_wanted = problem.fault.element or problem.use == "repair"
    if is_wanted and problem.fault.kind == Kind.NON_FINITE and problem.run.after_ad:
        price = "It adds a test to each product of the derivative."
        is_wrapped = any(step.is_wrap for step in problem.run.steps)
        line = "strongZero=true" if is_wrapped else "strong_zero = true"
        yield Remedy((StrongZero(),), price, problem.fault.source, line=line)


@dataclass(frozen=True)
class Guard(ModuleEdit):
    """Keeps the operand of some ops of one kind away from the edge of their domain."""

    ops: tuple[int, ...]
    edge: domains.Edge

    @property
    def words(self) -> str:
        return f"guard its {'second ' if self.edge.operand else ''}operand x with {self.edge}"

    def to_module(self, stage: StageRecord, draft: Draft) -> None:
        guarded = {draft.ops[op] for op in self.ops}
        surgery.replace_ops(
            draft.module.blocks(), lambda op: [*self.edge.guard(op), op] if op in guarded else [op]
        )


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
        change = Guard(_from_its_line(first, op), edge)
        kept_by = (LeaveOut((_REMOVES_GUARDS,)),)
        yield Remedy((change,), "It adds a select.", fault.source, "module", kept_by=kept_by)


def _from_its_line(stage: StageRecord, op: int) -> tuple[int, ...]:
    """A guard in the source reaches each op that a Python loop, or another call, makes of it."""
    table, stacks = stage.table, sources.stacks(stage)

    def identity(one: int) -> tuple[object, ...]:
        (type_,) = table.types(table.ops[one].results)
        is_static = None not in (type_.shape or ())
        return sources.source(stage, one), stacks[one][:1], type_.element, is_static

    if sources.source(stage, op) is None:
        return (op,)
    named = (one for one, record in enumerate(table.ops) if record.name == table.ops[op].name)
    own = identity(op)
    return tuple(one for one in named if identity(one) == own)
