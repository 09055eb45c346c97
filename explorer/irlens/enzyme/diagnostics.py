"""Read the diagnostics in what a compiler wrote to standard error."""

import re
from dataclasses import dataclass

from irlens.ir.syntax import STRING, unquote
from irlens.model.table import INPUT_FILE, Frame

# The wheel prints `loc(...): error:`, and an opt tool `file:line:column: error:`.
_HEAD = re.compile(
    r"^(?:(?P<loc>loc\(.*?\)): |(?P<file>[^\s].*?):(?P<line>\d+)(?::(?P<column>\d+))?: )?"
    r"(?P<severity>error|warning|remark): (?P<message>.*)$|^(?P<fatal>LLVM ERROR: .*)$",
    re.MULTILINE,
)
_POSITION = re.compile(rf"({STRING}):(\d+):(\d+)")
_PARTICULARS = re.compile(r" %.*|\w+<.*>|[@^][\w.$\"]+|\b0x\w+|(?<![A-Za-z])\d+|(?<=types)\d+")

NO_RULE = re.compile(r"could not (?:compute|emit) (?:the )?(?:adjoint|tangent|shadow)")
"""Enzyme says "adjoint" in forward mode too."""
FAILED_CALLEE = re.compile(r"failed to create \S+-mode \w+ for callee")
"""What Enzyme adds at the call, after an error in the function that it differentiates."""


@dataclass(frozen=True)
class Diagnostic:
    message: str
    positions: tuple[Frame, ...]
    """The lines that its location names, innermost first."""
    column: int
    text: str
    """All of it, as the compiler wrote it."""


def errors(log: str) -> list[Diagnostic]:
    heads = list(_HEAD.finditer(log))
    ends = [head.start() for head in heads[1:]] + [len(log)]
    found = []
    for head, end in zip(heads, ends, strict=False):
        if head["severity"] != "error":
            continue
        places = [
            (unquote(f), line, column) for f, line, column in _POSITION.findall(head["loc"] or "")
        ]
        if head["file"]:
            places = [(head["file"], head["line"], head["column"] or "0")]
        positions = tuple(
            Frame(INPUT_FILE if file == "<stdin>" else file, int(line)) for file, line, _ in places
        )
        column = int(places[0][2]) if places else 0
        text = log[head.start() : end].rstrip()
        found.append(Diagnostic(head["message"].strip(), positions, column, text))
    return found


def last_words(log: str) -> str:
    """The line that best says why a compiler died."""
    if reported := errors(log):
        return reported[-1].message
    lines = [line.strip() for line in log.splitlines() if line.strip()]
    telling = (line for line in lines if re.search(r"ERROR|Assertion|UNREACHABLE|what\(\)", line))
    return next(telling, lines[0] if lines else "")


def gist(message: str) -> str:
    """A diagnostic without the names, types and numbers that change as a module shrinks."""
    return " ".join(_PARTICULARS.sub(" ", message).split())
