"""Whether a fault of a reverse derivative comes from the checkpointing of a loop."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from irlens.checks.compile import compile_time
from irlens.checks.run import verify
from irlens.enzyme import checkpoints
from irlens.execute.samples import GIVEN, Sample
from irlens.ir import syntax
from irlens.ir.draft import Draft
from irlens.model import halving
from irlens.model.finding import Finding, errors, verdict
from irlens.model.kinds import Kind
from irlens.record import sources
from irlens.record.change import ModuleEdit
from irlens.record.run import Run
from irlens.record.stage import StageRecord
from irlens.workers import limits


class Loop(NamedTuple):
    """One of the input that is checkpointed."""

    op: int
    line: str | None
    setting: checkpoints.Setting


@dataclass(frozen=True)
class NoCheckpoints(ModuleEdit):
    lines: tuple[str | None, ...]
    """The loops by their `file:line`, which stays when the function is lowered anew."""

    @property
    def words(self) -> str:
        return f"turn checkpointing off for the {'loop' if len(self.lines) == 1 else 'loops'}"

    def to_module(self, stage: StageRecord, draft: Draft) -> None:
        for loop in _loops(stage):
            if loop.line in self.lines:
                op, plain = draft.ops[loop.op], checkpoints.Setting(mincut=loop.setting.mincut)
                op.attributes = syntax.dictionary(plain.applied_to(syntax.entries(op.attributes)))


def may_be_at_fault(run: Run, fault: Finding) -> bool:
    """This is quick. A binomial schedule leaves an op to lower, which is no fault of its own."""
    is_used = run.stages[0].snapshot and run.before_ad and checkpoints.ENABLE in run.program.text
    return bool(is_used) and fault.kind not in (Kind.UNRAISED_OP, Kind.NON_FINITE)


def guilty_loops(run: Run, fault: Finding) -> list[Loop]:
    """The fewest loops without whose checkpointing no error is left. Empty if one always is."""
    loops = _loops(run.stages[0]) if may_be_at_fault(run, fault) else []

    @cache
    def is_right_without(*lines: str | None) -> bool:
        limits.report("Trying it without checkpointing")
        return bool(lines) and _is_right(run.with_(NoCheckpoints(lines)), fault)

    every = list(dict.fromkeys(loop.line for loop in loops))
    if not is_right_without(*every):
        return []
    needed = halving.needed(every, lambda some: is_right_without(*some))
    return [loop for loop in loops if loop.line in needed]


def _is_right(run: Run, fault: Finding) -> bool:
    run.wait()
    if run.final is None or errors(compile_time.findings(run)):
        return False
    if fault.inputs is None:
        return True
    sample = Sample(GIVEN, list(fault.inputs), kind="given")
    return verdict(verify.verify(run, samples=[sample]).findings) == "holds"


def _loops(stage: StageRecord) -> list[Loop]:
    found = []
    for index, op in enumerate(stage.table.ops):
        if checkpoints.ENABLE in op.attributes:
            setting = checkpoints.setting_of(syntax.entries(op.attributes))
            source = sources.source(stage, index)
            if setting.kind != "none":
                found.append(Loop(index, str(source) if source else None, setting))
    return found
