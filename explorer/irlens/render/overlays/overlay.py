"""What an Overlay is: a named mapping from a stage's ops to a sign, a colour and a line of text."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from irlens.analyses.profile.results import Profiled
from irlens.execute.watching import WatchedRun
from irlens.model.finding import Finding
from irlens.record.stage import StageRecord

Colour = Literal["grey", "red", "amber", "green", "teal", "blue", "violet", "orange"]
DependsOn = Literal["module", "step", "findings", "values", "ad", "profile"]
Paints = Literal["fill", "edge", "both", "dim"]


class Mark(NamedTuple):
    """Give it a sign or a text, so that colour is never the only signal."""

    label: str
    """Its entry in the legend."""
    sign: str
    """Up to three characters, for the margin."""
    colour: Colour = "grey"
    text: str = ""


class MarkedStage(NamedTuple):
    """What an overlay may look at."""

    stage: StageRecord
    findings: Sequence[Finding]
    values: Callable[[], WatchedRun]
    """Runs the stage, on the input that the user chose."""
    profile: Profiled | None = None
    """The run's profile, if it has one."""


@dataclass(frozen=True)
class Overlay:
    name: str
    about: str
    marks: Callable[[MarkedStage], Mapping[int, Mark]]
    """By op."""
    depends_on: DependsOn = "module"
    """Says when its marks go out of date. A step that changed nothing has no marks of its own.

    With "ad", only a module that AD gets has marks. The explorer shows it without waiting for them.
    """
    paints: Paints = "fill"
    """Which part of a graph's node takes the colour. An edge is a stripe beside a line of code.

    With "dim", the marked ops fade instead.
    """
    is_on: bool = True
    """Whether it is drawn before the user asks for it."""


Marked = Sequence[tuple[Overlay, Mapping[int, Mark]]]
"""Some overlays, each with its marks on one stage."""
