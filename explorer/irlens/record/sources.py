"""The line of the user's code that each op came from."""

from collections.abc import Iterable, Sequence
from functools import cache, reduce
from itertools import groupby
from pathlib import PurePath
from typing import NamedTuple

from irlens.engine import tools
from irlens.ir import symbols, syntax
from irlens.model import frames
from irlens.model.errors import Refused
from irlens.model.frames import Owner
from irlens.model.program import Program
from irlens.model.table import INPUT_FILE, NONE, Frame, Mark, Place, Table
from irlens.record.run import Run
from irlens.record.stage import StageRecord, from_text_alone


class _Lead(NamedTuple):
    """A line that an op may be blamed on, and the calls that led to the op."""

    owner: Owner
    frame: Frame
    stack: tuple[Frame, ...] = ()


class Source(NamedTuple):
    file: str
    line: int
    label: str
    """Short, for a sentence: `model.py:14`."""
    code: str
    """The line's text, if it was at hand when the program was read."""

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


def source(stage: StageRecord, op: int) -> Source | None:
    return of_ops(stage)[op]


def of_ops(stage: StageRecord) -> list[Source | None]:
    return stage.inherit(_sources)


def through_calls(stage: StageRecord, op: int, calls: Sequence[int]) -> Source | None:
    """The line of an op when it is reached by these calls, the outermost first."""
    if not calls:
        return source(stage, op)
    leads = stage.inherit(_leads)
    lead = reduce(_called_by, (leads[call] for call in reversed(calls)), leads[op])
    return describe(stage, lead.frame) if lead else None


def location(stage: StageRecord, op: int) -> str:
    """For a copy of the op in another module, so that it keeps its line wherever it stands."""
    lead = None if op == NONE else stage.inherit(_leads)[op]
    if lead is None:
        return "unknown"
    is_in_input = lead.owner == Owner.INPUT
    stack = [in_named_file(stage, lead.frame)] if is_in_input else lead.stack or [lead.frame]
    lines = [f"{syntax.quote(frame.file)}:{frame.line}:0" for frame in stack if frame]
    whole = lines.pop() if lines else "unknown"
    for callee in reversed(lines):
        whole = f"callsite({callee} at {whole})"
    label = stage.table.places[op].label
    return f"{syntax.quote(label)}({whole})" if label else whole


def stacks(stage: StageRecord) -> list[tuple[Frame, ...]]:
    """For each op, the calls that led to it, innermost first."""
    return [lead.stack if lead else () for lead in stage.inherit(_leads)]


def _sources(stage: StageRecord) -> list[Source | None]:
    leads = stage.inherit(_leads)
    known = {frame: describe(stage, frame) for frame in {lead.frame for lead in leads if lead}}
    return [lead and known[lead.frame] for lead in leads]


def own_frames(stage: StageRecord) -> list[Frame | None]:
    """For each op, the line that it is blamed on."""
    return [lead and lead.frame for lead in stage.inherit(_leads)]


def in_named_file(stage: StageRecord, frame: Frame) -> Frame | None:
    """The compiler knows the input by a name of ours. A traced function has no such file."""
    file = stage.run.program.file if frame.file in (INPUT_FILE, "<stdin>") else frame.file
    return None if file is None else Frame(file, frame.line)


def label_of(program: Program, file: str) -> str:
    known = program.sources.get(file)
    return known.label if known else PurePath(file).name


def describe(stage: StageRecord, frame: Frame) -> Source | None:
    if (named := in_named_file(stage, frame)) is None:
        return None
    program, file, line = stage.run.program, named.file, named.line
    known = program.sources.get(file)
    code = known.lines.get(line, "").strip() if known else ""
    return Source(program.cells.get(file, file), line, f"{label_of(program, file)}:{line}", code)


def labelled(run: Run, source: str | None) -> str | None:
    """A finding's `file:line`, with the file's short name."""
    file, _, line = (source or "").rpartition(":")
    found = describe(run.stages[0], Frame(file, int(line))) if line.isdecimal() else None
    return found.label if found else source


def _leads(stage: StageRecord) -> list[_Lead | None]:
    table, has_file = stage.table, stage.run.program.file is not None

    @cache
    def own(stack: tuple[Frame, ...]) -> _Lead | None:
        stack = frames.of_the_program(stack)
        real = tuple(
            frame for frame, _ in groupby(stack) if frames.owner(frame.file) != Owner.INPUT
        )
        usable = stack if has_file else real
        return _best(_Lead(frames.owner(frame.file), frame, real) for frame in usable)

    def inherited(mark: Mark) -> _Lead | None:
        earlier = stage.run.stage_marked(mark.snapshot) if stage.previous else None
        if earlier is None or earlier.base is stage or (op := earlier.op_at(mark.row)) == NONE:
            return None
        if earlier not in known:
            known[earlier] = earlier.inherit(_leads)
        return known[earlier][op]

    def lead_of(place: Place) -> _Lead | None:
        made_from = _best([*map(inherited, place.marks), own(place.frames)])
        return reduce(_called_by, map(inherited, place.callers), made_from)

    known: dict[StageRecord, list[_Lead | None]] = {}
    leads = list(map(lead_of, table.places))
    if stage.previous is None:
        _add_callers(table, leads)
        if has_file and not all(map(_beats_input_line, leads[1:])):
            for op, line in enumerate(stage.remember(input_lines)[: len(leads)]):
                if line and not _beats_input_line(lead := leads[op]):
                    leads[op] = _Lead(
                        Owner.INPUT, Frame(INPUT_FILE, line), lead.stack if lead else ()
                    )
    elif None in leads[1:]:
        # A constant that is hoisted, or an op that is rebuilt, can lose its location.
        before = stage.previous.inherit(_leads)
        for op, older in enumerate(stage.match.older):
            if leads[op] is None and older != NONE:
                leads[op] = before[older]
            elif leads[op] is None:
                # AD sums an argument's gradient at the argument's location, which has no line.
                inputs = (table.values[value] for value in table.ops[op].operands)
                near = [value.op for value in inputs if value.block == NONE][::-1]
                near += [user for value in table.ops[op].results for user in table.users[value]]
                if not symbols.is_constant(table.ops[op]):
                    leads[op] = _best(leads[other] for other in near)
    return leads


def _best(leads: Iterable[_Lead | None]) -> _Lead | None:
    return min(filter(None, leads), key=lambda lead: lead.owner, default=None)


def _beats_input_line(lead: _Lead | None) -> bool:
    return lead is not None and lead.owner <= Owner.INPUT


def _called_by(callee: _Lead | None, caller: _Lead | None) -> _Lead | None:
    """The lead of an op that was inlined. Reactant's stacks hold their callers already."""
    if callee is None or caller is None:
        return callee or caller
    is_whole = not caller.stack or callee.stack[-1:] == caller.stack[-1:]
    stack = callee.stack if is_whole else callee.stack + caller.stack
    return min(callee, caller, key=lambda lead: lead.owner)._replace(stack=stack)


def _add_callers(table: Table, leads: list[_Lead | None]) -> None:
    """JAX gives the ops of a function like `cholesky` no line, so use that of its only call.

    With several calls, the inliner tells the copies apart later.
    """
    scopes = symbols.SymbolTable(table)
    calls: dict[int, list[int]] = {}
    for index in range(len(table.ops)):
        for callee in scopes.callees(index):
            calls.setdefault(callee, []).append(index)
    for function, sites in calls.items():
        if len(sites) == 1 and table.ops[sites[0]].name == "func.call":
            for inner in range(function + 1, table.ends[function]):
                if leads[inner] is None and table.places[inner].label:
                    leads[inner] = leads[sites[0]]


@from_text_alone
def input_lines(first: StageRecord) -> list[int]:
    """Each op's line in the input, or 0. Its own location hides that, so parse without those."""
    program = first.run.program
    if not (first.snapshot and "loc(" in program.text):
        return []
    outcome, written = first.run.compiler.capture(syntax.without_locations(program.text))
    outcome.raise_unless_definite()
    try:
        places = tools.read_table(written.snapshot.text).places if written else ()
    except Refused:
        return []
    return [place.frames[0].line if place.frames else 0 for place in places]
