"""What the workbench answers, as JSON. The widgets' workbench/types.js describes it in turn."""

from typing import NotRequired, TypedDict

from irlens.session.answers import Code, Diff


class Branch(TypedDict):
    """The first run, or an experiment on it."""

    id: str
    key: int  # changes when the experiment does
    name: str
    about: str
    kind: str  # first, named, unnamed, or other for a trace that can only be compared


class Overview(TypedDict):
    key: int
    shown: str
    branches: list[Branch]
    undoes: str | None  # the experiment that Undo would put back
    against: str | None  # what to compare it with at first


class Fault(TypedDict):
    line: int
    severity: str
    message: str


class Editable(TypedDict):
    text: str
    digest: str
    faults: list[Fault]
    rest: int  # how many steps follow


class StepChoice(TypedDict):
    """One step of a pipeline, as the user leaves it."""

    name: str
    passes: str
    origin: int | None
    on: bool
    typed: NotRequired[bool]  # whether `passes` may be a bare name, to be given its usual options


class StepRow(StepChoice):
    stage: int | None  # the one that it makes, if it runs
    patterns: list[str]


class Pipeline(TypedDict):
    steps: list[StepRow]
    leftOut: list[str]


class SideBySide(TypedDict):
    codes: tuple[Code, Code]
    diff: Diff


class Applicable(TypedDict):
    rows: list[tuple[str, str, int]]  # name, kind and change in ops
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
