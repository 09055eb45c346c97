"""What a run of the compiler leaves behind: its snapshots, and how it ended."""

import re
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from irlens.model.errors import Stopped

MARK_PREFIX = "irlens:"
"""Starts the file name of every snapshot, which tells marks from source locations."""

_OWN_LOCATION = re.compile(rf'^loc\(.*?"{MARK_PREFIX}.*?\): ', re.MULTILINE)


def without_marks(log: str) -> str:
    """A compiler's words without the places in our snapshots, which mean nothing to a reader."""
    return _OWN_LOCATION.sub("", log)


@dataclass(frozen=True)
class Snapshot:
    """The module at one point of a run, in generic form with locations."""

    packed: bytes
    """The compressed text. Empty if it only repeats the snapshot before it."""
    fingerprint: str
    """Equal for two modules that differ in locations alone."""
    counts: Mapping[str, int]
    """How many ops there are of each name, without the module itself."""
    first_row: int
    """The module's own line; location aliases may stand above it."""
    seconds: float = 0.0
    """The time since the snapshot before it."""

    @property
    def text(self) -> str:
        return zlib.decompress(self.packed).decode()


FROM_OUTSIDE = ("SIGKILL", "SIGTERM")
"""A process that dies of these was killed, and says nothing about its input."""

Status = Literal[
    "ok", "bad-module", "bad-pipeline", "failed", "crashed", "timeout", "memory", "cancelled"
]


@dataclass(frozen=True)
class Outcome:
    status: Status
    log: str = ""
    """The compiler's own words."""
    cause: str = ""
    """The signal that ended it, or the limit that it passed."""
    text: str = ""
    """The resulting module, if that was asked for."""
    entry: str = ""
    """What `@main` is called in that text."""

    @property
    def was_killed(self) -> bool:
        return self.status == "crashed" and self.cause in FROM_OUTSIDE

    def raise_if_killed(self) -> None:
        if self.was_killed:
            raise Stopped("crashed", self.cause, self.log)

    def raise_unless_definite(self) -> None:
        """For a caller that takes a failure as an answer about the module."""
        self.raise_if_killed()
        if self.status == "timeout" or self.status == "memory":
            raise Stopped(self.status, self.cause, self.log)
