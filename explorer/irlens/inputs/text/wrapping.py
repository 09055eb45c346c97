"""Put together a pipeline or a command that a terminal, a mail program or a person broke up.

A break may have taken the place of a space or fallen inside a word. A wrong guess makes a name
that the compiler lacks, which is reported like any other.
"""

import re
from collections.abc import Sequence

from irlens.ir.sketch import UNMISTAKABLE_OP

_DASHES = "\u2010-\u2015\u2212"
_LEADING_DASH = re.compile(rf"(?<!\S)[-{_DASHES}]?[{_DASHES}]-?(?=[A-Za-z])")
_DASH = re.compile(f"[{_DASHES}]")
_QUOTES = str.maketrans("\u201c\u201d\u201e\u2018\u2019", '"""\'\'')
_SOMETHING_ELSE = re.compile(
    rf"""{UNMISTAKABLE_OP.pattern}|[#!][\w.]++ *=|```|~~~|\"\"\"|\{{-#|(?:module|func)(?:\s|$)"""
    r'|\w++\.[\w.]++ ["@%<{\w]'
)
_OPTION = re.compile(r"[\w-]++=")
_NEW_WORD = re.compile(r"--?[A-Za-z]|\||%[st{]")
_PASSES = re.compile(r"[\w.-]*+(?:[,{(]|\)*+$)")
_FULL_LINE = 60
"""No terminal or mail program breaks a shorter line inside a word."""


def plain(line: str) -> str:
    """With a keyboard's dashes and quotes."""
    if line.isascii():
        return line
    return _DASH.sub("-", _LEADING_DASH.sub("--", line)).translate(_QUOTES)


def is_comment(line: str) -> bool:
    return line.lstrip().startswith("//")


def uncommented(line: str) -> str:
    return plain(line).strip().lstrip("/").strip() if is_comment(line) else plain(line).strip()


class _Joined:
    def __init__(self) -> None:
        self._pieces: list[str] = []
        self.end = ""
        self.depth = self._quotes = 0

    def add(self, gap: str, piece: str) -> None:
        self._pieces += [gap, piece]
        self.end = (self.end + gap + piece)[-200:]
        self.depth += sum(map(piece.count, "({")) - sum(map(piece.count, ")}"))
        self._quotes += piece.count('"') + piece.count("'")

    @property
    def is_open(self) -> bool:
        return self.depth > 0 or self._quotes % 2 == 1

    def gap_in_options(self, piece: str) -> str:
        """A space stands between one option's value and the next option's name."""
        last = re.split(r"[\s{]", self.end)[-1]
        has_value = "=" in last or last == self.end or not last
        ended = has_value and not self.end.endswith(("=", ",", ";", "{", '="', "='"))
        return " " if ended and _OPTION.match(piece) else ""

    def __str__(self) -> str:
        return "".join(self._pieces)


def pipeline(lines: Sequence[str]) -> tuple[str, int]:
    """The pipeline that starts in these lines, and how many of them it takes."""
    joined, previous = _Joined(), ""
    for count, line in enumerate(lines):
        piece = uncommented(line)
        if not piece:
            continue
        if piece.startswith(("```", "~~~")):
            return str(joined), count
        if not previous or joined.end.endswith(",") or piece[0] in ",{(":
            gap = ""
        elif joined.depth > 0:
            gap = joined.gap_in_options(piece)
        elif joined.end.endswith(")") or not _PASSES.match(piece):
            return str(joined), count
        elif is_comment(line) and len(previous) < _FULL_LINE:
            gap = ","
        else:
            gap = ""
        joined.add(gap, piece.removesuffix("\\").rstrip())
        previous = line
    return str(joined), len(lines)


def command(first: str, lines: Sequence[str], number: int, alone: bool) -> tuple[str, int]:
    """The command that starts with `first` on line `number`, and the line after its last.

    With `alone`, no prose or output is expected to follow it.
    """
    joined, piece, gap = _Joined(), plain(first).strip(), ""
    while True:
        continued = piece.endswith("\\")
        joined.add(gap, piece.removesuffix("\\"))
        number += 1
        if number == len(lines):
            break
        line = lines[number]
        piece = uncommented(line)
        is_run_line = piece.startswith("RUN:")
        piece = piece.removeprefix("RUN:").strip()
        if not piece or _SOMETHING_ELSE.match(line.lstrip()) or piece.startswith("CHECK"):
            break
        unfinished = joined.is_open or joined.end.endswith(("|", ",", "="))
        hard_wrapped = alone and not is_comment(line) and not is_run_line
        if continued:
            gap = joined.gap_in_options(piece) if joined.is_open else ""
        elif unfinished or hard_wrapped or _NEW_WORD.match(piece):
            gap = _gap(joined, piece, len(lines[number - 1]))
        else:
            break
    return str(joined), number


def _gap(joined: _Joined, piece: str, width: int) -> str:
    if joined.is_open:
        return joined.gap_in_options(piece)
    if joined.end.endswith(("-", "=", ",")):
        return ""
    starts_word = piece.startswith(("--", "|", "%", '"', "'", ">"))
    if starts_word or joined.end.endswith(("%s", "|", "-opt")):
        return " "
    return " " if piece.startswith("-") and width < _FULL_LINE else ""
