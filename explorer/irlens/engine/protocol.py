"""What passes between the parent and its workers."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, NamedTuple

from irlens.ir.hlo import Instruction
from irlens.ir.hlo_buffers import Assignment
from irlens.model.snapshot import Outcome, Snapshot

ENZYME_MISSING = "Enzyme is not installed for this Python. Run `irlens engine install`."


@dataclass(frozen=True)
class Request:
    text: str
    snapshots: tuple[str, ...] = ()
    """The files that the pipeline writes once each, in this order, in generic form."""
    text_files: tuple[str, ...] = ()
    """Other files that it writes, any number of times."""
    want_text: bool = False
    program: str | None = None
    """An opt tool to run in place of the wheel."""
    reserved: tuple[str, ...] = ()
    """Symbol names that the resulting text must not use."""
    literals: Mapping[str, bytes] = field(default_factory=dict)
    """The long constants for which the text has stand-ins. The compiler gets the real ones."""
    short_text: bool = False
    """Whether the resulting text is wanted with stand-ins."""
    release: str | None = None
    fingerprint: str = ""
    """Of the last snapshot, if another compiler has run the pipeline so far."""
    handover: str = ""
    """A snapshot whose text is wanted even if it only repeats the one before."""
    pipeline: str = ""
    folder: str = ""
    """An empty folder in which the compiler runs."""


class SnapshotWritten(NamedTuple):
    snapshot: Snapshot
    literals: dict[str, bytes]
    """The long constants that no earlier event has brought."""


class TextWritten(NamedTuple):
    name: str
    text: str


class Logged(NamedTuple):
    text: str


Event = SnapshotWritten | TextWritten | Logged | Outcome
"""What a run of a compiler sends. Its Outcome comes last."""


class Names(NamedTuple):
    """Names to suggest in place of an unknown one."""

    passes: list[str]
    """May hold words that are not passes; ask the compiler before suggesting one."""
    patterns: list[str]


@dataclass
class ValueSummary:
    """One value of a module, over all the times that it was computed."""

    count: int = 0
    arrays: list[Any] = field(default_factory=list)
    """The first of those, as far as there was room."""
    low: float = math.inf
    high: float = -math.inf
    """Of the finite elements; for complex ones, of their magnitudes."""
    nans: int = 0
    infinities: int = 0
    first_bad: int | None = None
    """The first time at which an element was not finite."""

    def __str__(self) -> str:
        ends = dict.fromkeys(f"{end:.4g}" for end in (self.low, self.high) if self.low <= self.high)
        times = self.count if self.count > 1 else 0
        counts = ((self.nans, "NaN"), (self.infinities, "inf"), (times, "times"))
        parts = [" … ".join(ends), *(f"{n} {what}" for n, what in counts if n)]
        return ", ".join(filter(None, parts))


class WatchedValues(NamedTuple):
    results: list[Any]
    seen: dict[int, ValueSummary]


class Kernel(NamedTuple):
    text: str
    """A module for `lower-jit`."""
    buffers: int
    allocas: int | None = None
    """How many it has. None if it has no guard, because the user trusts it."""


class KernelCall(NamedTuple):
    kernel: Kernel
    returned: tuple[int, ...]
    """For each result, the buffer that it is."""
    op: int
    """Its index in its stage."""


class KernelRun(NamedTuple):
    results: list[Any]
    writers: list[Any]
    """For each element of each result, the op of the stage that wrote it last, or 0."""


class Stop(IntEnum):
    """Why a guard ended a kernel. guard.mlir has these numbers too."""

    OUTSIDE = 1
    INDEX = 2
    RACE = 3
    UNDEFINED = 4
    TOO_LARGE = 5


class ToCompile(NamedTuple):
    """A module for XLA's CPU backend, with the settings that it will be run with."""

    text: str
    unoptimised: bool = False
    without: tuple[str, ...] = ()


class Compiled(NamedTuple):
    dumps: list[tuple[str, str]]
    """Each XLA pass's name, and the HLO after it."""
    flops: float | None
    bytes_accessed: float | None
    memory: int


class Loaded(NamedTuple):
    results: list[Any]
    seconds: float
    """That XLA took to compile it."""
    flops: float | None
    memory: int
    temporaries: int
    """The part of `memory` that is neither arguments nor results."""


class Planned(NamedTuple):
    """A module as XLA compiled it, with the memory that it set aside on each device."""

    instructions: list[Instruction]
    assignment: Assignment
    bytes: int
    devices: int
    room: int
    """What a device has."""


class NotTimed(NamedTuple):
    why: str
    module: int = 0
    """The first is still timed if only a later one cannot be."""


class Warmed(NamedTuple):
    seconds: list[float]
    """For a call of each module, without the profiler."""


class OpTimes(NamedTuple):
    """Of one call."""

    seconds: dict[str, float]
    """By instruction."""
    ops: int
    """How many were run."""


ProfileEvent = Planned | NotTimed | Warmed | list[OpTimes]


class Point(NamedTuple):
    """Where a pasted workaround is tried."""

    arguments: list[Any]
    direction: list[Any]
    """For each argument that is differentiated by."""
    weights: dict[int, Any]
    """By result. They make one number of all the results."""


class Pasting(NamedTuple):
    python: str
    text: str
    """The module that the function `f` lowers to."""
    text_under_x64: str
    results: list[tuple[tuple[int, ...], Any]]
    """The shape and dtype of each."""
    active: list[int]
    points: list[Point]


class RouteResult(NamedTuple):
    route: str
    found: list[tuple[Any, Any]]
    """At each point, the value and the gradient or tangent, as far as this route gives them."""
    error: str = ""
