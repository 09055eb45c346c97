"""An experiment as text to paste: Python, a line for Reactant, or a lit test."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from irlens.model.errors import InputError, Refused
from irlens.pipeline import steps
from irlens.pipeline.steps import Step
from irlens.record import julia_line
from irlens.record.changes import LeaveOut
from irlens.record.run import Run
from irlens.surveys.experiment.plan import Plan

_NOT_RUN = "# irlens ran these passes with the installed Enzyme. It did not run Julia."
_NO_LINE = "Julia has no line for this experiment."


def python(plan: Plan, first: Run, trace: str = "trace") -> str:
    """It goes on from the first run, which it expects in the variable `trace`."""
    lines, made = [], trace
    is_usual = plan.entries == Plan.of(first).onwards(plan.start, None, first.stages[0]).entries
    if plan.text is not None:
        whole = (plan.like or first.stages[0]).whole(plan.text)
        lines.append(f"text = {_in_python(whole)}")
        made = f"{trace}[{min(plan.start, len(first.stages) - 1)}].edit(text)"
        is_usual = is_usual and plan.start < len(first.stages)
    on = Plan(tuple(entry for entry in plan.entries if entry.is_on))
    names = [name for name in plan.left_out if name in on.names()]
    if not is_usual or (plan.start and plan.text is None):
        chosen, source, theirs = [entry.step for entry in on.entries], trace, first.steps
        if any(entry.despite for entry in on.entries):  # a `without` at the end would reach those
            shared = [name for name in names if name in Plan.of(first).names()]
            fewer = Plan.of(first).without(shared).running()
            lines.append(f"fewer = {trace}{_without(shared)}")
            source, theirs = "fewer", steps.split(steps.join([step for _, step in fewer]))
            chosen, names = [step for _, step in plan.running()], []
        lines.append(f"steps = [{', '.join(_step_list(chosen, source, theirs))}]")
        stage = f"{trace}[{plan.start}]" if plan.text is None else f"{made}[0]"
        made = f'{stage}.apply(",".join(steps), exact=True)'
    return "\n".join([*lines, f"experiment = {made}{_without(names)}"])


def for_reactant(plan: Plan, first: Run) -> str:
    if plan.text is not None or plan.start:
        instead = "Make the change in your function, or copy the experiment as Python or lit."
        raise InputError(f"{_NO_LINE} {julia_line.NOT_AS_TRACED} {instead}")
    only_leaves_out = plan == Plan(Plan.of(first).entries, left_out=plan.left_out)
    try:
        line = julia_line.of(
            first, [LeaveOut(plan.left_out)] if only_leaves_out else plan.changes()
        )
    except Refused as why:
        raise InputError(f"{_NO_LINE} {why}") from None
    return f"{line.text}  {_NOT_RUN} {line.caveat}".rstrip()


def _in_python(text: str) -> str:
    is_plain = "'''" not in text and not re.search(r"[\x00-\x08\x0b-\x1f]|[\\']\Z", text)
    return f"r'''{text}'''" if is_plain else repr(text)


def _without(names: Sequence[str]) -> str:
    return f".without({', '.join(map(json.dumps, names))})" if names else ""


def _step_list(chosen: Sequence[Step], source: str, theirs: Sequence[Step]) -> Iterator[str]:
    """Steps that follow one another in the trace called `source` make one slice of it."""

    def in_common(start: int) -> int:
        pairs = zip(chosen, theirs[start:], strict=False)
        return sum(takewhile(bool, (ours == other for ours, other in pairs)))

    while chosen:
        start = max(range(len(theirs)), key=in_common, default=0)
        length = in_common(start)
        yield f"*{source}.steps[{start}:{start + length}]" if length else repr(str(chosen[0]))
        chosen = chosen[max(length, 1) :]
