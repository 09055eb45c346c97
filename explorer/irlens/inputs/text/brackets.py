"""Count brackets outside strings and comments: how deep a text nests, and whether it ends."""

import re
from itertools import accumulate

from irlens.ir.syntax import STRING_OR_COMMENT
from irlens.model.errors import InputError

MOST_NESTING = 200
"""Of brackets, and apart from them of `<...>`. MLIR's parser runs out of stack near 2,000."""

_NO_ANGLES = re.compile(r"->|[<>]=|<:|<<| < ")
_LAST_OF_OP = re.compile(r"(?:[^-]>|[)}]|\b(?:[su]?i\d++|b?f\d\d\w*+|index|return)|![\w.]++)$")
_SIDES = bytes.maketrans(b"[{<]}>", b"((()))")
_NOT_BRACKETS = bytes(set(range(256)).difference(b"()[]{}\n"))
_NOT_ANGLES = bytes(set(range(256)).difference(b"<>\n"))


def code(text: str) -> str:
    """Without strings and comments."""
    return STRING_OR_COMMENT.sub("", text) if '"' in text or "//" in text else text


def depth_change(text: str, angles: bool = False) -> int:
    text = code(text)
    marks = _brackets(text) + (_angles(text) if angles else b"")
    return marks.count(b"(") - marks.count(b")")


def stops_in_op(text: str) -> bool:
    """Whether the text of an op lacks its end, which is nearly always a type."""
    text = code(text).rstrip()
    types = text.rpartition(" : ")[2]
    lacks_results = " : " in text and types.startswith("(") and "->" not in types
    lacks_types = "%" in text and ":" not in text and not text.endswith("}")
    is_open = depth_change(text, angles=True) > 0
    return is_open or lacks_results or lacks_types or not _LAST_OF_OP.search(text[-80:])


def check(text: str, name: str, limit: int = MOST_NESTING, skipped: int = 0) -> None:
    if line := too_deep_at(text, limit):
        raise InputError(f"{name}:{skipped + line} nests deeper than the limit of {limit}.")


def too_deep_at(text: str, limit: int = MOST_NESTING) -> int | None:
    text = code(text)
    return _too_deep_at(_brackets(text), limit) or _too_deep_at(_angles(text), limit)


def _brackets(text: str) -> bytes:
    return text.encode(errors="replace").translate(_SIDES, _NOT_BRACKETS)


def _angles(text: str) -> bytes:
    return _NO_ANGLES.sub("", text).encode(errors="replace").translate(_SIDES, _NOT_ANGLES)


def _too_deep_at(marks: bytes, limit: int) -> int | None:
    depth = 0
    for number, line in enumerate(marks.split(b"\n"), 1):
        opened = line.count(b"(")
        if depth + opened > limit:
            depths = accumulate((1 if mark == ord("(") else -1 for mark in line), initial=depth)
            if max(depths) > limit:
                return number
        depth = max(0, depth + 2 * opened - len(line))
    return None
