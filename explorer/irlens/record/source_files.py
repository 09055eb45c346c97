"""The files that a run's ops came from, and as much of their text as is known."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from irlens.ir import symbols
from irlens.model import frames
from irlens.model.errors import InputError
from irlens.model.table import Frame
from irlens.record import derivatives, sources
from irlens.record.run import Run
from irlens.record.stage import StageRecord

Line = tuple[int, int]
"""A file's place in `of_run`, and a line's number."""

_SUFFIXES = (".py", ".jl")
_MOST_BYTES = 4 << 20


class UsedFile(NamedTuple):
    name: str
    """As locations spell it."""
    label: str
    used: frozenset[int]
    """The lines that ops come from, directly or through a call."""
    lines: Mapping[int, str]
    is_whole: bool
    is_module: bool
    """Whether it is the MLIR that the user gave."""


def of_run(run: Run) -> list[UsedFile]:
    """The user's own files first. A library's file is here only if an op has no better line."""
    while run.outer:
        run = run.outer.run
    return run.stages[0].remember(_files)


def lines_of_ops(stage: StageRecord) -> list[tuple[Line, ...]]:
    """For each op, its own line and then the lines whose calls led to it."""
    places = {file.name: place for place, file in enumerate(of_run(stage.run))}
    by_op = _frames(stage)
    known = {
        stack: tuple((places[frame.file], frame.line) for frame in stack if frame.file in places)
        for stack in set(by_op)
    }
    return [known[stack] for stack in by_op]


def on_disk(run: Run, file: UsedFile) -> Path | None:
    """Where a Python or Julia file of that name is now. It is not opened."""
    if file.is_whole or not file.name.endswith(_SUFFIXES):
        return None
    folders = (Path(), Path(run.program.file or "").parent)
    try:
        return next((path for folder in folders if (path := folder / file.name).is_file()), None)
    except (OSError, ValueError):
        return None


def read(run: Run, file: UsedFile) -> UsedFile:
    """Only when the user asks: a module from elsewhere must not make us open a file."""
    if (path := on_disk(run, file)) is None:
        raise InputError(f"There is no Python or Julia file {file.name} here.")
    try:
        if path.stat().st_size > _MOST_BYTES:
            raise InputError(f"{path} is too large to show.")
        lines = dict(enumerate(path.read_text("utf-8", "replace").split("\n"), 1))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    differing = [n for n in file.used if n not in lines]
    differing += [
        n for n, was in file.lines.items() if not lines.get(n, "").strip().startswith(was.strip())
    ]
    if differing:
        raise InputError(f"{path} has changed: line {min(differing)} is not what was compiled.")
    return file._replace(lines=lines, is_whole=True)


def _frames(stage: StageRecord) -> list[tuple[Frame, ...]]:
    """A terminator belongs to no line. Nor does a constant after AD, which both sweeps share."""
    is_after_ad = derivatives.roles(stage) is not None
    by_op = list(zip(sources.own_frames(stage), sources.stacks(stage), strict=True))
    known = {}
    for own, stack in set(by_op):
        callers = [frame for frame in stack if not frames.is_library(frame.file)]
        named = (sources.in_named_file(stage, frame) for frame in [own, *callers] if frame)
        known[own, stack] = tuple(dict.fromkeys(frame for frame in named if frame and frame.line))
    return [
        ()
        if op.name.endswith(".return") or (is_after_ad and symbols.is_constant(op))
        else known[key]
        for op, key in zip(stage.table.ops, by_op, strict=True)
    ]


def _files(first: StageRecord) -> list[UsedFile]:
    program = first.run.program
    used: dict[str, set[int]] = {}
    for stack in dict.fromkeys(_frames(first)):
        for frame in reversed(stack):
            used.setdefault(frame.file, set()).add(frame.line)

    def described(name: str) -> UsedFile:
        known, is_module = program.sources.get(name), name in program.modules
        text = program.modules[name] if is_module else known.text if known else ""
        lines = dict(enumerate(text.split("\n"), 1)) if text else known.lines if known else {}
        label = sources.label_of(program, name)
        return UsedFile(name, label, frozenset(used[name]), lines, bool(text), is_module)

    return sorted(
        map(described, used), key=lambda file: (frames.is_library(file.name), file.is_module)
    )
