"""The names in the symbol of a C++ function, mangled or not, and whose method one of them is."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

_OPEN, _CLOSE, _UNKNOWN = "(", ")", "?"
_PLAIN = re.compile(r"(?P<name>[A-Za-z_]\w*+)|->|(?P<open>[<(])|(?P<close>[>)])|(?<!::)[ ,]")
_MANGLED = re.compile(
    r"(?P<earlier>[ST][0-9A-Z]{0,3}_)|(?P<number>\d{1,3})|(?P<close>E)"
    r"|(?P<open>L_Z|[NIFZJXL]|Ul|D[Tt])|[CD]\d|(?:A|Ut|Dv|fp|Th?n?)\d*+_"
)
_CLOSURE_NUMBER = re.compile(r"\d*+_|")


class Method(NamedTuple):
    owner: str
    """Its class. Empty if the symbol does not spell that out."""
    template_arguments: tuple[str, ...]
    """The names in those of the class."""
    parameters: tuple[str, ...]
    """The names in their types."""


@dataclass(frozen=True)
class Symbol:
    pieces: tuple[str, ...] = ()
    """Names and brackets, and a mark for anything else that can stand before a name."""

    @cached_property
    def names(self) -> tuple[str, ...]:
        """Its namespaces, classes and functions, in the order that they are written."""
        return _names(self.pieces)

    def method(self, prefix: str) -> Method | None:
        """The first whose name begins so: the function, or the home of a lambda that it names."""
        at = next((n for n, piece in enumerate(self.pieces) if piece.startswith(prefix)), None)
        if at is None:
            return None
        before, arguments = self.pieces[:at][::-1], list[str]()
        if before[:1] == (_CLOSE,):
            arguments = _until(_OPEN, before[1:])
            before = before[len(arguments) + 2 :]
        # One bracket follows the name: it ends a mangled name, or opens the parameters.
        parameters = _until(_CLOSE, self.pieces[at + 2 :])
        return Method("".join(_names(before[:1])), _names(arguments[::-1]), _names(parameters))


def _names(pieces: Iterable[str]) -> tuple[str, ...]:
    return tuple(piece for piece in pieces if piece not in (_OPEN, _CLOSE, _UNKNOWN))


def _until(bracket: str, pieces: Iterable[str]) -> list[str]:
    """The pieces before the first such bracket that has no partner among them."""
    taken, depth = [], 0
    for piece in pieces:
        if piece in (_OPEN, _CLOSE):
            depth += -1 if piece == bracket else 1
        if depth < 0:
            break
        taken.append(piece)
    return taken


def plain(text: str) -> Symbol:
    """Of a symbol as a debugger or a demangler prints it."""
    marks = {"open": _OPEN, "close": _CLOSE}
    text = text.replace("(anonymous namespace)", "").replace(" (", "(")
    pieces = (p["name"] or marks.get(p.lastgroup or "", _UNKNOWN) for p in _PLAIN.finditer(text))
    return Symbol(tuple(pieces))


def mangled(text: str) -> Symbol:
    """Of an Itanium symbol. A name follows its length, and an `E` ends what a letter has opened."""
    pieces: list[str] = []
    opened, position = [""], len("_Z")
    while found := _MANGLED.search(text, position):
        position = found.end()
        if found["earlier"]:
            pieces.append(_UNKNOWN)
        elif found["open"]:
            # Outside template arguments, an L opens no literal: it marks a static function.
            if found["open"] != "L" or opened[-1] in ("I", "J", "X"):
                opened.append(found["open"])
                pieces.append(_OPEN)
        elif found["close"]:
            pieces.append(_CLOSE)
            if len(opened) > 1 and opened.pop() == "Ul":
                number = _CLOSURE_NUMBER.match(text, position)
                position = number.end() if number else position
        elif found["number"] and (opened[-1] != "L" or text[found.start() - 1] == "L"):
            name = text[position : position + int(found["number"])]
            position += len(name)
            if name and not name.startswith("_GLOBAL__N"):
                pieces.append(name)
    return Symbol(tuple(pieces))
