"""What a Session answers. All of it is JSON, and the front end's types are generated from these.

A stage's id is its index, or `13.2` for the third stage inside step 13. An absent index is -1.
"""

import json
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, Generic, Literal, NamedTuple, TypedDict, TypeVar

from irlens.analyses.activity_paths import Link, Reason
from irlens.analyses.kernels import Launch
from irlens.analyses.profile.results import Verdict
from irlens.analyses.sharding import Sharding
from irlens.matching.diff import RowKind
from irlens.matching.lineage import Fate
from irlens.matching.match import OpChange
from irlens.model.finding import Finding, Severity
from irlens.render.colouring import Runs
from irlens.render.graph import Layout
from irlens.render.overlays.overlay import DependsOn, Mark, Paints
from irlens.render.writers.tree import Section
from irlens.workers.job import State

Item = TypeVar("Item", bound=Hashable)
Json = Mapping[str, Any]
Landmark = Literal["input", "before", "after", "final"]
Question = list[Any]
"""The name of a method of Session, then its arguments."""


def key_of(question: Question) -> str:
    """As JavaScript's JSON.stringify writes it."""
    return json.dumps(question, separators=(",", ":"))


class Pooled(TypedDict, Generic[Item]):
    """A long list of few distinct values: item `i` is `pool[at[i]]`."""

    pool: list[Item]
    at: list[int]


def pooled(items: Iterable[Item]) -> Pooled[Item]:
    pool: dict[Item, int] = {}
    indices = [pool.setdefault(item, len(pool)) for item in items]
    return Pooled(pool=list(pool), at=indices)


class Position(NamedTuple):
    stage: int
    op: int
    view: str


class Task(TypedDict):
    name: str
    state: State
    activity: str | None  # until it has ended
    error: str | None


class StageEntry(TypedDict):
    id: str
    name: str
    passes: str  # the step as pipeline text
    ops: int
    delta: int | None
    kinds: list[tuple[str, int]]  # the changes in op counts, largest first
    changed: bool
    base: str  # the first stage that holds the same module
    previous: str | None
    seconds: float | None
    opens: bool  # whether it has stages inside it


class Failure(TypedDict):
    name: str
    status: str
    opens: bool


class FindingWords(TypedDict):
    kind: str
    severity: Severity
    message: str
    excerpt: str | None
    detail: str | None
    below: list[tuple[str, str]]


def words_of(finding: Finding) -> FindingWords:
    return FindingWords(
        kind=finding.kind,
        severity=finding.severity,
        message=finding.message,
        excerpt=finding.excerpt,
        detail=finding.detail,
        below=finding.below,
    )


class ShownFinding(FindingWords):
    passName: str | None
    stage: int | None
    line: int | None
    at: int  # its op in that stage
    input: int | None  # the one that shows it
    followable: bool  # whether it can be bisected and reduced
    progress: int  # changes with its Case; 0 while it has none


class ShownOverlay(TypedDict):
    name: str
    about: str
    dependsOn: DependsOn
    paints: Paints
    isOn: bool


class Summary(TypedDict):
    title: str
    mode: str | None
    pipeline: str  # which one is in use, and why
    state: Literal["running", "done", "broken"]
    error: str | None  # why it is broken
    stages: list[StageEntry]
    pending: list[str]  # the steps that have not finished
    failure: Failure | None
    landmarks: dict[Landmark, str | None]
    verified: Mapping[int, str] | None  # by base stage; None before Verify
    covered: list[str]  # what Verify checked
    sharded: bool
    stem: str  # starts the names of downloads
    filesMade: int
    measurements: int  # of checkpointing settings
    profiles: int  # how many have been taken
    lineBlames: int  # how many of their lines have been bisected
    others: list[str]  # what a profile can be set against
    repairs: int  # how often Repair has finished here
    findings: list[ShownFinding]
    overlays: list[ShownOverlay]
    task: Task | None


class Inner(TypedDict):
    stages: list[StageEntry]
    failure: Failure | None
    note: str
    more: bool


class Stacks(TypedDict):
    frames: list[tuple[str, str, str, bool] | None]  # label, path, code, and if it is a library's
    of: Pooled[tuple[int, ...]]  # by op, innermost first


class Roles(TypedDict):
    """What AD made each op for."""

    before: str  # the stage that AD got
    phases: Pooled[str | None]
    primals: Sequence[int]  # ops of that stage


class CodeValues(TypedDict):
    """Lists are by value."""

    names: Sequence[str]
    types: Pooled[str]
    ops: list[int]  # that computes it, or that holds it as an argument
    labels: dict[int, str]


class Code(TypedDict):
    """A stage's text and ops. Lists are by op unless noted, and op 0 is the module."""

    lines: list[str]
    runs: Pooled[Runs]  # by line
    owners: list[int]  # by line, its op
    starts: Sequence[int]  # its line
    names: Pooled[str]
    parents: list[int]
    operands: list[tuple[int, ...]]
    results: list[tuple[int, ...]]
    sources: Pooled[tuple[str, str, str] | None]  # label, path and code
    stacks: Stacks
    sourceLines: Pooled[tuple[tuple[int, int], ...]]  # file and line: its own, then its callers'
    overlays: dict[str, Pooled[Mark | None]]  # those that need no question of their own
    roles: Roles | None
    functions: dict[int, str]
    arguments: dict[int, list[tuple[int, ...]]]  # those of each of its blocks
    callees: dict[int, int]
    launches: dict[int, Launch]
    shardings: Pooled[Sharding | None] | None  # by value
    values: CodeValues


class SourceFile(TypedDict):
    """Some lines of a file that ops came from."""

    label: str
    path: str
    numbers: list[int]
    lines: list[str]  # empty where the text is not known
    runs: Pooled[Runs]
    note: str  # why text is missing
    canRead: bool  # whether a file of that name is on this machine


class Links(TypedDict):
    """How a stage's ops relate to those of the stage before it."""

    back: Sequence[int]
    changes: Pooled[OpChange]
    names: Pooled[str]
    forward: Sequence[int]  # by op of the earlier stage
    fates: Pooled[Fate]  # likewise


class Diff(TypedDict):
    kinds: Pooled[RowKind]
    left: list[int]
    right: list[int]
    spans: Mapping[int, tuple[Sequence[tuple[int, int]], ...]]
    counts: dict[str, int]


class Graph(TypedDict):
    svg: str
    function: int
    ops: tuple[int, ...]
    leftOut: int
    collapsed: bool
    layout: Layout
    hasSweeps: bool  # whether the function can be laid out by its sweeps


class Activity(TypedDict):
    active: Pooled[bool]  # by op
    reasons: Pooled[Reason | None]  # by op, why no path goes through it
    links: list[Link]
    linkOf: dict[int, int]  # by value
    results: dict[int, int]  # by link, the position of the result that ends its path
    idle: list[int]  # the differentiated arguments that reach no result


class Parting(TypedDict):
    op: int
    text: str


class Kept(TypedDict):
    op: int
    bytes: int | None
    cells: tuple[str, ...]  # its size, shape, op and source
    loops: list[tuple[int, str]]  # each one's op, and its steps and place in words
    refilled: bool


class Tape(TypedDict):
    stage: str | None  # that the ops are of
    headline: str
    note: str
    total: str
    rows: list[Kept]


class Figure(TypedDict):
    name: str
    bytes: int | None
    text: str  # the size, or why there is none


class Temporaries(TypedDict):
    figures: list[Figure]


class Measured(TypedDict):
    plot: str  # SVG
    rows: list[tuple[tuple[str, ...], str, str, str]]  # cells, status, line to paste, where it goes
    best: int | None
    checked: str
    advice: str


class Checkpointing(TypedDict):
    loops: list[tuple[str, Measured | None]]


class LineCost(TypedDict):
    at: tuple[int, int]  # a file's place among the sources, and a line
    seconds: float
    time: str
    share: str
    other: str  # its time in the other program
    verdict: Verdict
    ratio: str


class SlowerLine(TypedDict):
    at: tuple[int, int]
    label: str
    words: str
    blame: Section | None


class OpCost(TypedDict):
    ops: list[int]  # the costliest first
    seconds: float
    bytes: int
    time: str
    size: str
    name: str
    source: str
    sweep: str
    fused: str


class Held(TypedDict):
    op: int
    bytes: int
    cells: tuple[str, ...]  # its size, shape, op, source and use


class Profile(TypedDict):
    stage: str | None  # that the ops are of
    headline: str
    isTimed: bool
    sweeps: str
    notes: list[str]
    lines: list[LineCost]  # the slowest first
    ops: list[OpCost]
    memory: str
    course: str  # SVG
    peak: list[Held]
    against: tuple[str, str] | None  # the other program's name, and how the two compare
    slower: list[SlowerLine]


class Case(TypedDict):
    """What is known so far about one finding."""

    cause: Section
    workarounds: list[Section]
    reduced: Section | None
    report: str | None  # how its script fared


class Collective(TypedDict):
    kind: str
    type: str
    bytes: int
    op: int
    cause: str


class Download(TypedDict):
    name: str
    base64: str
