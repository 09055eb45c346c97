"""Carry a plan out. Only the steps after the first change are run."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from irlens.enzyme import ad_request
from irlens.execute.runnable import parsed
from irlens.experiment.plan import Plan
from irlens.inputs import safety
from irlens.inputs.text import brackets
from irlens.ir import symbols, syntax
from irlens.matching.match import match
from irlens.model.errors import InputError, Refused
from irlens.model.finding import Finding
from irlens.model.program import Program
from irlens.model.table import INPUT_FILE, NONE
from irlens.pipeline import steps, tree
from irlens.record import sources
from irlens.record.run import Run
from irlens.record.stage import StageRecord
from irlens.record.starting import start

EDIT = "<edit>"
"""The file that a line of an edited text is said to be in."""

_NO_PASSES = Finding(
    "not-checked", "note", "Dumps do not say which passes came next, so only this text was checked."
)


def run_of(plan: Plan, first: Run, near: Sequence[tuple[Plan, Run]] = ()) -> Run:
    """`near` are experiments that have been run, and may share stages with this one."""
    first.compiler.require()
    chosen = [step for _, step in plan.running()]
    alike = [
        run
        for other, run in (*near, (Plan.of(first), first))
        if (other.start, other.text) == (plan.start, plan.text)
    ]
    program = alike[0].program if alike else _beginning(plan, first)
    pipeline = tree.unparse(steps.join(chosen))
    if traced := program.traced:  # these speak of the first run's pipeline
        by_jax = None if ad_request.in_steps(chosen) else traced.by_jax
        traced = replace(traced, by_jax=by_jax, with_x64=None, primal=None, whole=None)
    is_unknown = first.from_dumps and not chosen
    program = replace(
        program,
        pipeline=pipeline,
        pipeline_choice=f"an experiment: {plan.describe(first)}",
        failed_before=None,
        notes=(_NO_PASSES,) if is_unknown else () if first.from_dumps else program.notes,
        traced=traced,
    )
    shared = [_last_shared(run, chosen) for run in alike if run.stages[0].snapshot]
    if not shared and plan.text is None:
        return start(program, first.compiler, first.seconds)
    last = max(shared, key=lambda stage: stage.index, default=None)
    name = "input" if plan.text is None else "edited"
    return Run(
        program,
        first.compiler,
        first.seconds,
        input_name=name,
        shared=last if last and last.index else None,
    ).start()


def check_text(text: object, trust: bool) -> str:
    if not isinstance(text, str):
        raise InputError(f"A module is edited as text, not as a {type(text).__name__}.")
    if not text.strip():
        raise InputError("The edited text is empty.")
    brackets.check(text, EDIT)
    if not trust:
        safety.check_module(text, "the edited text")
    return text.removeprefix("\ufeff").replace("\r\n", "\n")


def _last_shared(run: Run, chosen: Sequence[steps.Step]) -> StageRecord:
    pairs = zip(list(run.stages)[1:], chosen, strict=False)
    same = [stage for stage, _ in takewhile(lambda pair: pair[0].step == pair[1], pairs)]
    return same[-1] if same else run.stages[0]


def _beginning(plan: Plan, first: Run) -> Program:
    """No function stands behind it any more, but its ops keep their lines."""
    if plan.like is None:
        first.wait()
    old = plan.like or first.stages[min(plan.start, len(first.stages) - 1)]
    modules = old.run.program.modules | ({} if plan.text is None else {EDIT: plan.text})
    program = replace(old.run.program, notes=(), traced=None, made_from=modules)
    if plan.text is None:
        return replace(program, text=_with_lines(parsed(old), parsed(old)))
    typed = replace(program, text=plan.text, file=EDIT, pipeline="")
    new = Run(typed, first.compiler, first.seconds).start().stages[0]
    try:
        text = _with_lines(new, parsed(old))
    except Refused:  # one of the two does not parse, so the text stands for itself
        return typed
    return replace(program, text=text, literals=new.run.literals)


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
