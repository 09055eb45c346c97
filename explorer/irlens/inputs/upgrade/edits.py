"""What an upgrade rule is given, and what it proposes."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple


class Edit(NamedTuple):
    start: int
    end: int
    text: str


class ParseError(NamedTuple):
    text: str
    error: re.Match[str]
    """The parser's message, as the rule's pattern matched it."""
    offset: int
    """Where in the text the parser stopped."""


Fix = Callable[[ParseError], Iterable[list[Edit]]]
"""Gives alternatives, the likeliest first. The parser decides between them."""


def substitute(pattern: str, replacement: str | Callable[[re.Match[str]], str]) -> Fix:
    """Replace `pattern` wherever it stands outside a comment."""
    compiled = re.compile(pattern)

    def fix(problem: ParseError) -> Iterator[list[Edit]]:
        yield [
            Edit(
                *found.span(),
                replacement(found) if callable(replacement) else found.expand(replacement),
            )
            for found in in_code(compiled, problem.text)
        ]

    return fix


def in_code(pattern: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    for found in pattern.finditer(text):
        line = text[text.rfind("\n", 0, found.start()) + 1 : found.start()]
        if "//" not in line or line.partition("//")[0].count('"') % 2:
            yield found


def apply(text: str, edits: list[Edit]) -> str:
    """Every line keeps its number, so that findings still point into the user's file."""
    parts, position = [], 0
    for start, end, new in sorted(edits):
        if start < position:
            continue
        missing = text.count("\n", start, end) - new.count("\n")
        parts += [text[position:start], new, "\n" * missing]
        position = end
    return "".join([*parts, text[position:]])
