"""Undo what terminals, editors and mail do to text. No line changes its number."""

import re

from irlens.inputs.text import margins, strings
from irlens.ir.syntax import OPEN_STRING

_NEWLINE = re.compile(r"\r\r?\n|\r")
_ESCAPE_CODE = re.compile(r"\x1b(?:\[[0-?]*+[ -/]*+[@-~]|\][^\x07\x1b\n]*+(?:\x07|\x1b\\))")
_ODD_SPACE = re.compile(
    rf"{OPEN_STRING}|([\xa0\u2000-\u200a\u202f\u205f\u3000])|([\u200b\u2060\ufeff])"
)
_SURROGATE = re.compile("[\ud800-\udfff]")


def tidy(text: str) -> str:
    text = _ESCAPE_CODE.sub("", _NEWLINE.sub("\n", text))
    if not text.isascii():
        # Inside a string they may be part of a symbol's name. A comment's strings are commands.
        text = "\n".join(map(_plain_spaces, _SURROGATE.sub("\ufffd", text).split("\n")))
    return strings.unwrapped("\n".join(margins.without_margins(text.split("\n"))))


def _plain_space(found: re.Match[str]) -> str:
    """A wide space becomes a plain one, an invisible one goes, and a string stays as it is."""
    if found[1]:
        return " "
    return "" if found[2] else found[0]


def _plain_spaces(line: str) -> str:
    if line.isascii():
        return line
    line = _ODD_SPACE.sub(_plain_space, line)
    code, slashes, comment = line.partition("//")
    return line if '"' in code else code + slashes + comment.replace("\xa0", " ")
