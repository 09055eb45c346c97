"""One thing that is wrong, or worth knowing, about a run."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

from irlens.model.kinds import Kind

Severity = Literal["error", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")
Verdict = Literal["holds", "fails", "unknown"]
Cause = Literal[
    "killed",
    "batching",
    "no-module",
    "primal",
    "also-in-jax",
    "also-in-xla",
    "unexpected",
    "as-written",
    "did-not-run",
    "no-op",
    "graft",
    "nested",
    "skipped",
    "race",
    "tie",
]
"""What code has to tell apart within one kind of finding, and must not read from its message."""

_NOT_IN_JSON = ("inputs", "cause", "signal", "function", "element")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_MOST_APART = 2


def inert(text: str) -> str:
    """Spell out control characters, so that a stranger's text cannot steer a terminal."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


class BadElement(NamedTuple):
    """An element of a derivative that is not finite."""

    result: int
    at: tuple[int, ...]
    is_masked: bool
    """Whether the op that causes it is in a branch that a select does not take."""


@dataclass(frozen=True, repr=False)
class Finding:
    """A fault, or something worth knowing. A field that does not apply is None or empty."""

    kind: Kind
    """Equal to a string, such as `"missing-derivative"`."""
    severity: Severity
    """`error`, `warning` or `note`."""
    message: str
    """One sentence, with the op and its place."""
    op: str | None = None
    """The op's name, such as `stablehlo.tan`."""
    pass_name: str | None = None
    """The pass at fault."""
    stage: int | None = None
    """An index into the trace; for a pass that failed, its input."""
    line: int | None = None
    """In that stage's text, counted from 1."""
    source: str | None = None
    """`file:line` in your code, past installed packages and Julia's Base; else in the input."""
    detail: str | None = None
    """The compiler's own text, or the input that fails."""
    excerpt: str | None = field(default=None, compare=False)
    """The op as that stage prints it."""
    inputs: tuple[Any, ...] | None = field(default=None, compare=False)
    """The arrays that show a wrong value or gradient. They are not in the JSON."""
    evidence: tuple[str, ...] = ()
    """What was seen, in sentences."""
    arguments: str | None = field(default=None, compare=False)
    """Those arrays in words, or "" if they are large."""
    checked: tuple[str, ...] = field(default=(), compare=False)
    """What else was tried, and what came of it."""
    remedies: tuple[str, ...] = field(default=(), compare=False)
    """Changes that were made and run, each with its outcome."""
    advice: tuple[str, ...] = field(default=(), compare=False)
    """Next steps, which were not tested."""
    cause: Cause | None = field(default=None, compare=False)
    function: str | None = field(default=None, compare=False)  # of `inputs`, if not the entry
    signal: str | None = field(default=None, compare=False)  # that ended a compiler
    element: BadElement | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "kind", Kind(self.kind))

    def plus(
        self, evidence: object = "", *, checked: str = "", remedy: str = "", advice: str = ""
    ) -> "Finding":
        """With one more sentence in each field that is given one."""

        def more(old: tuple[str, ...], new: object) -> tuple[str, ...]:
            return tuple(dict.fromkeys(filter(None, [*old, str(new)])))

        return replace(
            self,
            evidence=more(self.evidence, evidence),
            checked=more(self.checked, checked),
            remedies=more(self.remedies, remedy),
            advice=more(self.advice, advice),
        )

    @property
    def below(self) -> list[tuple[str, str]]:
        """What is shown under the message, each line after a label."""
        fields: dict[str, Iterable[str | None]] = {
            "evidence": [" ".join(self.evidence)],
            "inputs": [self.arguments],
            "checked": self.checked,
            "remedy": self.remedies,
            "help": [" ".join(self.advice)],
        }
        return [(label, line) for label, own in fields.items() for line in own if line]

    @property
    def in_full(self) -> str:
        """All its sentences as one paragraph, for an exception or a warning."""
        return " ".join([self.message, *self.evidence, *self.checked, *self.remedies, *self.advice])

    def as_json(self) -> dict[str, Any]:
        """The fields that `--json` prints."""
        fields = ((name, value) for name, value in vars(self).items() if name not in _NOT_IN_JSON)
        return {name: list(value) if isinstance(value, tuple) else value for name, value in fields}

    @property
    def is_unexpected(self) -> bool:
        """Whether only the user's expected results show it. If `as-written`, no pass is guilty."""
        return self.cause in ("unexpected", "as-written")

    @property
    def label(self) -> str:
        return f"{self.severity}[{self.kind}]"

    @property
    def body(self) -> str:
        lines = [self.message]
        if self.source:
            lines.append(f"  --> {self.source}")
        if self.excerpt:
            lines.append(f"  stage {self.stage}, line {self.line} | {self.excerpt}")
        lines += (f"  {label}: {sentence}" for label, sentence in self.below)
        return "\n".join(lines)

    def __str__(self) -> str:
        return inert(f"{self.label}: {self.body}")

    __repr__ = __str__


def not_checked(message: str, why: object = "", **fields: Any) -> Finding:
    """A note on what was not looked at, with the error or the sentence that says why."""
    return Finding(Kind.NOT_CHECKED, fields.pop("severity", "note"), message, **fields).plus(why)


def errors(findings: Iterable[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.severity == "error"]


def errors_first(findings: Iterable[Finding]) -> list[Finding]:
    """Each of them once."""
    return sorted(dict.fromkeys(findings), key=lambda finding: SEVERITIES.index(finding.severity))


def without_needless_notes(
    findings: list[Finding], others: Iterable[Finding] = ()
) -> list[Finding]:
    """After a failure to compile, here or in `others`, it is no news that nothing ran."""
    has_failed = any(error.kind.found_by == "compiling" for error in errors([*findings, *others]))
    return [one for one in findings if not (has_failed and one.cause == "did-not-run")]


def verdict(findings: Iterable[Finding]) -> Verdict:
    """Only what was checked whole, and has no error, holds."""
    found = list(findings)
    if errors(found):
        return "fails"
    return "unknown" if any(finding.kind == Kind.NOT_CHECKED for finding in found) else "holds"


def fold_notes(findings: Iterable[Finding]) -> list[Finding]:
    """For printing: many notes about one kind of op, or with one cause, become one."""
    groups: dict[object, list[Finding]] = {}
    for position, finding in enumerate(findings):
        group: object = position
        if finding.kind == Kind.SYNTAX_UPGRADE:
            group = finding.kind  # a module from an older build needs several
        elif finding.severity == "note" and (finding.op or finding.cause):
            group = finding.kind, finding.op, finding.pass_name, finding.cause
        groups.setdefault(group, []).append(finding)
    folded = []
    for first, *others in groups.values():
        if len(others) < _MOST_APART:
            folded += [first, *others]
        else:
            counted = first.plus(f"There are {len(others)} more like it.")
            folded.append(replace(counted, detail="\n".join(note.in_full for note in others)))
    return folded
