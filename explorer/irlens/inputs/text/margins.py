"""Remove what a log, a listing, a diff or a reply puts before every line.

A margin is whatever stands before an op and, but for its numbers, before the lines next to it.
"""

import re
from itertools import groupby

from irlens.ir.sketch import LEAD_IN, UNMISTAKABLE_OP

_WIDEST = 200
_MOST_MARGINS = 8
_FAMILIAR = [
    re.compile(rf"[ \t]*+{margin}")
    for margin in (
        r"> ?",
        r"[│└] ?",
        r"\d{4}-\d\d-\d\dT[\d:.]++Z ?",
        r"E(?:\s|$)",
        r"From worker \d++:\s?",
        r"\[rank\d++\]: ?",
        r"\d++(?:\t|$| *+[|│] ?)",
    )
]
"""These are margins even on a single line, and before an error as well as before an op."""
_ERROR = re.compile(
    r"\b(?:error|ERROR|\w*Error|note):|Stack(?:trace| dump):|Traceback \(|\bsignal \(?\d"
)
_OP = re.compile(rf'(?<![\w.%"])(?:{UNMISTAKABLE_OP.pattern}|HloModule \w|ENTRY \S++ [({{])')
_NO_MARGIN = re.compile(r"""//|[{}"'`^%]|\b(?:error|note|remark):|operation|[=(,]$""")
"""What comes before an op in a comment, in IR, in a string or in a diagnostic."""
_PIECE = re.compile(r"(\d+)|(\s+)|.")
_DIFF_LINE = re.compile(r"(?!\+\+\+ |--- |->)[-+ ]|$")


def without_margins(lines: list[str]) -> list[str]:
    lines = list(lines)
    for _ in range(_MOST_MARGINS):
        if not (_take_new_side(lines) or _strip_runs(lines)):
            break
    return lines


def _take_new_side(lines: list[str]) -> bool:
    """Of a diff that changes an op, keep what it leaves."""
    changed = False
    for is_diff, block in groupby(range(len(lines)), lambda n: bool(_DIFF_LINE.match(lines[n]))):
        numbers = list(block)
        if not is_diff or not any(lines[n].startswith(("+", "-")) for n in numbers):
            continue
        signs = {lines[n][0] for n in numbers if _OP.match(lines[n][1:].lstrip())}
        in_hunk = numbers[0] > 0 and lines[numbers[0] - 1].startswith("@@ ")
        if "+" in signs or (" " in signs and (in_hunk or "-" in signs)):
            changed = True
            for n in numbers:
                lines[n] = "" if lines[n].startswith("-") else lines[n][1:]
    return changed


def _strip_runs(lines: list[str]) -> bool:
    number = done = 0
    while number < len(lines):
        margin = _margin(lines[number])
        run = _run(lines, number, margin, done) if margin else {}
        if len(run) > 1 or (run and margin in _FAMILIAR):
            for at, rest in run.items():
                lines[at] = rest
            number = done = max(run) + 1
        else:
            number += 1
    return done > 0


def _margin(line: str) -> re.Pattern[str] | None:
    start = line.lstrip()[:_WIDEST]
    if not start or start.startswith(("%", "//", "}", "#loc")):
        return None
    op = _OP.search(start)
    before = start[: op.start()].rstrip() if op else ""
    if _NO_MARGIN.search(before):
        before = ""
    if before or _ERROR.search(line):
        for familiar in _FAMILIAR:
            if familiar.match(line):
                return familiar
    if not before or LEAD_IN.match(line):
        return None
    shape = _PIECE.sub(_any_like, before)
    needs_space = before[-1].isalpha() or before[-1] in "#!"
    return re.compile(rf"[ \t]*+{shape}" + (r"(?:\s|$)" if needs_space else r"\s?"))


def _any_like(piece: re.Match[str]) -> str:
    if piece[1]:
        return r"\s*+\d++"
    return r"\s*+" if piece[2] else re.escape(piece[0])


def _run(lines: list[str], number: int, margin: re.Pattern[str], first: int) -> dict[int, str]:
    """The lines around one that have its margin, without it. Blank lines do not end the run."""
    run = {}
    for direction in (range(number, len(lines)), range(number - 1, first - 1, -1)):
        for at in direction:
            if found := margin.match(lines[at]):
                run[at] = lines[at][found.end() :]
            elif lines[at].strip():
                break
    return run
