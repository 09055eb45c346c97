"""One thing that is wrong, or worth knowing, about a run."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Literal

Severity = Literal["error", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")

Cause = Literal["killed", "batching", "no-module", "primal", "also-in-jax"]
"""What code has to tell apart within one kind of finding, and must not read from its message."""

Verdict = Literal["holds", "fails", "unknown"]

_NOT_IN_JSON = ("inputs", "cause", "signal", "function")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_PLACE = re.compile(r"\([^()]*:\d+\)|\d+")
_MOST_APART = 2


def inert(text: str) -> str:
    """Spell out control characters, so that a stranger's text cannot steer a terminal."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


@dataclass(frozen=True, repr=False)
class Finding:
    kind: str
    severity: Severity
    message: str
    op: str | None = None
    pass_name: str | None = None
    stage: int | None = None
    """An index into the trace; for a pass that failed, its input."""
    line: int | None = None
    """In that stage's text, counted from 1."""
    source: str | None = None
    """`file:line` in the user's code, else in the input file."""
    detail: str | None = None
    """The compiler's own text."""
    excerpt: str | None = field(default=None, compare=False)
    """The op as that stage prints it."""
    inputs: tuple[Any, ...] | None = field(default=None, compare=False)
    """The arrays that show a wrong value or gradient."""

    cause: Cause | None = field(default=None, compare=False)
    function: str | None = field(default=None, compare=False)
    """That `inputs` are for, if it is not the entry function."""
    signal: str | None = field(default=None, compare=False)
    """That ended a compiler which crashed."""

    def as_json(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in _NOT_IN_JSON}

    def __str__(self) -> str:
        lines = [f"{self.severity}[{self.kind}]: {self.message}"]
        if self.source:
            lines.append(f"  --> {self.source}")
        if self.excerpt:
            lines.append(f"  stage {self.stage}, line {self.line} | {self.excerpt}")
        return inert("\n".join(lines))

    __repr__ = __str__


def errors_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: SEVERITIES.index(finding.severity))


def verdict(findings: Iterable[Finding]) -> Verdict:
    """Only what was checked whole, and has no error, holds."""
    found = list(findings)
    if any(finding.severity == "error" for finding in found):
        return "fails"
    return "unknown" if any(finding.kind == "not-checked" for finding in found) else "holds"


def fold_notes(findings: Iterable[Finding]) -> list[Finding]:
    """For printing: many notes that differ only in their places become one, which counts them."""
    groups: dict[object, list[Finding]] = {}
    for position, finding in enumerate(findings):
        words = _PLACE.sub("", finding.message)
        cause: object = (finding.kind, finding.op, finding.pass_name, words)
        if finding.kind == "syntax-upgrade":
            cause = finding.kind  # a module from an older build needs several
        groups.setdefault(cause if finding.severity == "note" else position, []).append(finding)
    folded = []
    for group in groups.values():
        if len(group) <= _MOST_APART:
            folded += group
            continue
        message = f"{group[0].message} (And {len(group) - 1} more like it.)"
        detail = "\n".join(note.message for note in group[1:])
        folded.append(replace(group[0], message=message, detail=detail))
    return folded
