"""Colour lines of IR with the Pygments lexer, as runs of a few classes."""

import re
from functools import cache, lru_cache
from typing import Any

from pygments.lexers import get_lexer_by_name
from pygments.token import Comment, Keyword, Name, Number, Operator, Punctuation, String

from irlens.ir import literals
from irlens.ir.lexer import MlirLexer
from irlens.model.finding import inert

Runs = tuple[tuple[int, str], ...]
"""The length and class of each stretch of a line."""
Painted = tuple[str, list[tuple[str, str]]]
"""A line's sign in a diff, then the text and class of each of its stretches."""

_CLASSES = (
    (Name.Variable, "value"),
    (Name.Builtin, "op"),
    (Name.Function, "symbol"),
    (Name.Label, "symbol"),
    (Name.Attribute, "key"),
    (Name.Constant, "key"),
    (Keyword.Type, "type"),
    (Keyword, "word"),
    (Number, "number"),
    (String, "string"),
    (Comment, "comment"),
    (Punctuation, "mark"),
    (Operator, "mark"),
)
_LONGEST_LINE = 4000
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")
_LEXER = MlirLexer()
_ONE_DIGIT = str.maketrans("23456789", "1" * 8)


def shown(line: str) -> str:
    """A line as the views get it. JavaScript would count a character past U+FFFF as two."""
    line = literals.abridge(line)
    line = line if len(line) <= _LONGEST_LINE else line[:_LONGEST_LINE] + "…"
    return line if line.isascii() and line.isprintable() else _ASTRAL.sub("\ufffd", inert(line))


def runs(line: str) -> Runs:
    # Most lines of a large module differ in their digits alone, and those lex alike.
    return _runs(line.translate(_ONE_DIGIT))


@cache
def _class_of(token: Any) -> str:
    return next((name for kind, name in _CLASSES if token in kind), "")


@lru_cache(maxsize=1 << 14)
def _runs(line: str) -> Runs:
    found: list[tuple[int, str]] = []
    for _, token, text in _LEXER.get_tokens_unprocessed(line):
        name = _class_of(token)
        if found and found[-1][1] == name and name != "value":
            found[-1] = (found[-1][0] + len(text), name)
        elif text:
            found.append((len(text), name))
    return tuple(found)


def source_runs(file: str, lines: list[str]) -> list[Runs]:
    """For lines of Python or Julia. Each is read alone, since lines between may be missing."""
    lexer = get_lexer_by_name("julia" if file.endswith(".jl") else "python")
    return [
        tuple((len(text), _source_class(token)) for _, token, text in tokens)
        for tokens in map(lexer.get_tokens_unprocessed, lines)
    ]


def _source_class(token: Any) -> str:
    return "" if token in Name and token not in Name.Function else _class_of(token)


def painted(sign: str, line: str) -> Painted:
    if sign == "@":
        return sign, [(line, "comment")]
    line, pieces, position = shown(line), [], 0
    for length, name in runs(line):
        pieces.append((line[position : position + length], name))
        position += length
    return sign, pieces
