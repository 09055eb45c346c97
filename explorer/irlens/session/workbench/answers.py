"""What the workbench answers, as JSON."""

from typing import Literal, NotRequired, TypedDict

from irlens.model.finding import Severity
from irlens.render.writers.tree import Section
from irlens.session.answers import Code, Diff

BranchKind = Literal["first", "named", "unnamed", "other"]
"""An `other` is another trace, which can only be compared."""


class Branch(TypedDict):
    """The first run, or an experiment on it."""

    id: str
    key: int  # changes when the experiment does
    name: str
    about: str
    kind: BranchKind


class Overview(TypedDict):
    key: int
    shown: str
    branches: list[Branch]
    undoes: str | None  # in a few words; None if there is nothing to undo
    redoes: str | None  # likewise
    against: str | None  # what to compare it with at first


class Fault(TypedDict):
    line: int
    severity: Severity
    message: str


class Editable(TypedDict):
    text: str
    digest: str
    faults: list[Fault]
    rest: int  # how many steps follow


class _Step(TypedDict):
    name: str
    passes: str
    origin: int | None
    on: bool


class StepChoice(_Step):
    """One step of a pipeline, as the user leaves it."""

    typed: NotRequired[bool]  # whether `passes` may be a bare name, to be given its usual options
    despite: NotRequired[list[str]]  # as its StepRow had it


class StepRow(_Step):
    stage: int | None  # the one that it makes, if it runs
    patterns: list[str]
    despite: list[str]  # the names in `leftOut` that this step runs all the same


class Pipeline(TypedDict):
    steps: list[StepRow]
    leftOut: list[str]


class Choices(TypedDict):
    """What can be added to the pipeline."""

    passes: list[str]
    patterns: list[str]


class Recipe(TypedDict):
    text: str


class Maker(TypedDict):
    """The pattern that made an op or, if there is none to name, why."""

    pattern: str | None
    words: str | None


class SideBySide(TypedDict):
    codes: tuple[Code, Code]
    diff: Diff


class Applicable(TypedDict):
    rows: list[tuple[str, Literal["pass", "pattern"], int]]  # name, kind and change in ops
    summary: str


class Fired(TypedDict):
    names: list[str | None]  # by rewrite
    counts: list[tuple[str, int]]


class Found(TypedDict):
    rows: list[tuple[str, int]]  # a stage, and how many of its ops match
    summary: str


class Aligned(TypedDict):
    sides: list[tuple[str, int, int, bool]]  # step, stage, ops, and whether it failed
    differs: bool
    isIdle: bool  # whether the step changed nothing on either side


class Compared(TypedDict):
    rows: list[Aligned]
    parting: int | None
    summary: str


class ValuesParting(TypedDict):
    row: int | None
    words: str


class Releases(TypedDict):
    rows: Section
    summary: str
