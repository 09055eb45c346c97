"""Carry a plan out. Only the steps after the first change are run."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from irlens.execute.runnable import parsed
from irlens.inputs import safety
from irlens.inputs.text import brackets
from irlens.ir import symbols, syntax
from irlens.matching.match import match
from irlens.model.errors import InputError, Refused
from irlens.model.finding import not_checked
from irlens.model.program import EDIT, FromText, Program
from irlens.model.table import INPUT_FILE, NONE
from irlens.record import sources
from irlens.record.change import Change
from irlens.record.run import Run
from irlens.record.stage import StageRecord
from irlens.surveys.experiment.plan import Plan

_NO_PASSES = not_checked("Dumps do not say which passes came next, so only this text was checked.")


@dataclass(frozen=True)
class BeginAt(Change):
    """At a later stage, or an edit of one. No function is behind it, but ops keep their lines."""

    stage: StageRecord
    text: str | None

    @property
    def words(self) -> str:
        return f"{'begin at' if self.text is None else 'edit'} stage {self.stage.index}"

    def to_program(self, program: Program, run: Run) -> Program:
        old, source = self.stage, self.stage.run.program
        modules = source.modules | ({} if self.text is None else {EDIT: self.text})
        program = replace(source.derived("", ""), made_from=modules)
        if self.text is None:
            return replace(program, text=_with_lines(parsed(old), parsed(old)))
        typed = replace(program, text=self.text, origin=FromText(EDIT))
        new = Run(typed, run.compiler, run.seconds).start().stages[0]
        try:
            return replace(program, text=_with_lines(new, parsed(old)), literals=new.run.literals)
        except Refused:  # one of the two does not parse, so the text stands for itself
            return typed

    def python(self, run: Run) -> str | None:
        return None


def run_of(plan: Plan, first: Run, near: Sequence[tuple[Plan, Run]] = ()) -> Run:
    """`near` are experiments that have been run, and may share stages with this one."""
    first.compiler.require()
    alike = [
        run
        for other, run in (*near, (Plan.of(first), first))
        if (other.start, other.text) == (plan.start, plan.text)
    ]
    changes = plan.changes()
    if not alike:
        if plan.like is None:
            first.wait()
        stage = plan.like or first.stages[min(plan.start, len(first.stages) - 1)]
        changes.append(BeginAt(stage, plan.text))
    facts: dict[str, Any] = {"pipeline_choice": f"an experiment: {plan.describe(first)}"}
    if first.from_dumps:
        facts["notes"] = () if plan.running() else (_NO_PASSES,)
    return (alike[0] if alike else first).with_(*changes, near=alike, **facts)


def check_text(text: object, trust: bool) -> str:
    if not isinstance(text, str):
        raise InputError(f"A module is edited as text, not as a {type(text).__name__}.")
    if not text.strip():
        raise InputError("The edited text is empty.")
    brackets.check(text, EDIT)
    if not trust:
        safety.check_module(text, "the edited text")
    return text.removeprefix("\ufeff").replace("\r\n", "\n")


def _with_lines(new: StageRecord, old: StageRecord) -> str:
    """The new module, in which each op has the location of its counterpart in the old one."""
    draft, older = new.draft(), match(old.table, new.table).older
    for function in symbols.functions(new.table).values():
        for block, was in zip(*map(_blocks, (new, old), (function, older[function])), strict=False):
            for value, earlier in zip(block, was, strict=False):
                place = old.table.argument_places.get(earlier)
                draft.values[value].label = place.label if place else ""

    def location(op: int) -> str:
        if older[op] != NONE and (new is old or not _is_edited(old, older[op])):
            return sources.location(old, older[op])
        lines = (frame.line for frame in new.table.places[op].frames if frame.file == INPUT_FILE)
        line = next(lines, None)
        return f"{syntax.quote(EDIT)}:{line}:0" if line else sources.location(new, op)

    return draft.text(lambda op: location(op.origin))


def _is_edited(stage: StageRecord, op: int) -> bool:
    """Whether the op's line is one of an edit, which the next edit may move."""
    source = sources.source(stage, op)
    return source is not None and source.file == EDIT


def _blocks(stage: StageRecord, function: int) -> list[Sequence[int]]:
    """The arguments of each block of a function."""
    return [stage.table.blocks[at].arguments for at in stage.table.blocks_of.get(function, ())]
