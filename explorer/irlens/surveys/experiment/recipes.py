"""An experiment as text to paste: Python, a line for Reactant, or a lit test."""

import json
import re
from itertools import groupby

from irlens.enzyme import julia
from irlens.record.changes import LeaveOut
from irlens.record.run import Run
from irlens.surveys.experiment.plan import Plan

_NOT_RUN = "# irlens ran these passes with the installed Enzyme. It did not run Julia."


def python(plan: Plan, first: Run) -> str:
    """It goes on from the first run, which it calls `trace`."""
    lines, made = [], "trace"
    is_usual = plan.entries == Plan.of(first).onwards(plan.start, None, first.stages[0]).entries
    if plan.text is not None:
        whole = (plan.like or first.stages[0]).whole(plan.text)
        lines.append(f"text = {_in_python(whole)}")
        made = f"trace[{min(plan.start, len(first.stages) - 1)}].edit(text)"
        is_usual = is_usual and plan.start < len(first.stages)
    if not is_usual or (plan.start and plan.text is None):
        lines.append(f"steps = [{', '.join(_step_list(plan))}]")
        stage = f"trace[{plan.start}]" if plan.text is None else f"{made}[0]"
        made = f'{stage}.apply(",".join(steps))'
    on = Plan(tuple(entry for entry in plan.entries if entry.is_on))
    if names := [name for name in plan.left_out if name in on.names()]:
        made += f".without({', '.join(map(json.dumps, names))})"
    return "\n".join([*lines, f"experiment = {made}"])


def for_reactant(plan: Plan, first: Run, run: Run) -> str:
    """`run` is the experiment's own."""
    only_left_out = plan == Plan(Plan.of(first).entries, left_out=plan.left_out)
    if only_left_out and (option := LeaveOut(plan.left_out).julia(first)):
        return f"{julia.compiling(option)}  {_NOT_RUN}"
    passes = julia.string(run.program.pipeline) if run.steps else "false"
    note = f"{_NOT_RUN} A string of passes also replaces Reactant's lowering."
    if plan.text is None and not plan.start:
        return f"{julia.compiling(f'optimize={passes}')}  {note}"
    if run.program.host == "reactant":
        note += " Reactant wrote this module's arguments and results with their axes reversed."
    call = f"Reactant.Ops.hlo_call({julia.string(run.stages[0].text)}, args...)"
    return f"@compile optimize={passes} ((args...) -> {call})(args...)  {note}"


def _in_python(text: str) -> str:
    is_plain = "'''" not in text and not re.search(r"[\x00-\x08\x0b-\x1f]|[\\']\Z", text)
    return f"r'''{text}'''" if is_plain else repr(text)


def _step_list(plan: Plan) -> list[str]:
    """Steps that follow one another in the first run make one slice of it."""
    items, on = [], [entry for entry in plan.entries if entry.is_on]

    def stretch(numbered: tuple[int, object]) -> tuple[bool, int]:
        at, origin = numbered[0], on[numbered[0]].origin
        return (True, at) if origin is None else (False, origin - at)

    for _, group in groupby(enumerate(on), stretch):
        entries = [entry for _, entry in group]
        if (start := entries[0].origin) is None:
            items.append(repr(str(entries[0].step)))
        else:
            items.append(f"*trace.steps[{start}:{start + len(entries)}]")
    return items
