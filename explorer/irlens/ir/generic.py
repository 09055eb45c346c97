"""The layout of generic form as MLIR's printer writes it: one op to a line.

This reads only what the bindings do not give: an op's line, and the text of its properties.
"""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from irlens.ir.syntax import STRING, closing

_RESULTS = r"(?:%[^ ]+(?: %[^ ]+)* = )?"
_OP = re.compile(rf' *{_RESULTS}"[^"]+"\([^)]*\)(?:\[[^\]]*\])? ?')
_OP_NAME = re.compile(rf'^ *{_RESULTS}"([^"\n]+)"\(', re.MULTILINE)
_ALIAS = re.compile(r"^([#!][\w$.]+) = (.*)$", re.MULTILINE)
_ALIAS_USE = re.compile(rf"{STRING}|[#!][\w$]+(?![\w$.<])")
_OP_LOCATION = re.compile(r" loc\(#loc\d*\)$", re.MULTILINE)
_BLOCK_HEADER = re.compile(r"\^bb\d+\(%.*")
_ARGUMENT_LOCATION = re.compile(rf' loc\((?:{STRING}|[^"])*?\)(?=, %|\):)')


class OpText(NamedTuple):
    row: int
    properties: str
    attributes: str


class Parts(NamedTuple):
    first_row: int
    body: str
    aliases: dict[str, str]
    """All aliases but those of locations."""
    resources: str


def is_whole(snapshot: bytes) -> bool:
    return b"\n})" in snapshot and snapshot.endswith(b"\n")


def parts(text: str) -> Parts:
    """Separate the module from the aliases and resources around it."""
    start = 0 if text.startswith('"') else text.find('\n"') + 1
    end = text.find("\n", text.rfind("\n}", start) + 1)
    end = len(text) if end < 0 else end
    aliases = {name: value for name, value in _ALIAS.findall(text, 0, start) if value[:4] != "loc("}
    resources = text.find("\n{-#", end)
    return Parts(
        text.count("\n", 0, start) + 1,
        text[start:end],
        aliases,
        text[resources + 1 :] if resources >= 0 else "",
    )


def scan(text: str) -> list[OpText]:
    """Every op, in the order of printing."""
    ops: list[OpText] = []
    open_ops: list[int] = []
    for row, line in enumerate(text.split("\n"), 1):
        if head := _OP.match(line):
            rest = line[head.end() :]
            if rest.endswith("({"):
                open_ops.append(len(ops))
                ops.append(OpText(row, rest[2:-5], ""))
            else:
                ops.append(OpText(row, *_tail(rest)))
        elif open_ops and (rest := line.lstrip()).startswith("})"):
            index = open_ops.pop()
            _, attributes = _tail(rest[3:])
            ops[index] = ops[index]._replace(attributes=attributes)
    return ops


def block_rows(op: str) -> list[int]:
    """The line on which each block of one unindented op starts. The first may have no label."""
    lines = op.split("\n")
    return [row for row, line in enumerate(lines, 1) if row == 2 or line.startswith("^")]


def locations(text: str) -> Iterable[tuple[str, int]]:
    """For each op the alias of its location, such as `#loc4`, and the op around it or else 0."""
    found: list[str] = []
    parents: list[int] = []
    open_ops: list[int] = []
    for line in text.split("\n"):
        start = line.lstrip()[:2]
        if start[:1] in ("%", '"'):
            parents.append(open_ops[-1] if open_ops else 0)
            if line.endswith("({"):
                open_ops.append(len(found))
            found.append(line[line.rfind(" loc(#") + 5 : -1])
        elif start == "})" and open_ops:
            found[open_ops.pop()] = line[line.rfind(" loc(#") + 5 : -1]
    return zip(found, parents, strict=True)


def _tail(text: str) -> tuple[str, str]:
    """Split `<{properties}> {attributes} : type loc(alias)`."""
    text = text[: max(text.rfind(" : ("), 0)]
    if not text.startswith("<{"):
        return "", text[1:-1]
    if text.endswith("}>"):
        return text[2:-2], ""
    end = closing(text, 0) or len(text)
    return text[2 : end - 2], text[end + 2 : -1]


def op_counts(body: str) -> Counter[str]:
    return Counter(_OP_NAME.findall(body)[1:])


def digest(parts: Iterable[str]) -> str:
    return hashlib.sha1("\0".join(parts).encode(), usedforsecurity=False).hexdigest()[:20]


def alias_digests(aliases: Mapping[str, str]) -> dict[str, str]:
    """A name for each alias that depends on its meaning alone, since passes renumber aliases.

    Expanding them instead would take exponential space on LLVM debug info.
    """
    digests: dict[str, str] = {}
    for name, value in aliases.items():
        digests[name] = "#" + digest([with_digests(value, digests)])
    return digests


def with_digests(text: str, digests: Mapping[str, str]) -> str:
    if not digests:
        return text
    return _ALIAS_USE.sub(lambda found: digests.get(found[0], found[0]), text)


def fingerprint(module: Parts) -> str:
    """Equal for two modules that differ in locations alone."""
    body = _OP_LOCATION.sub("", module.body)
    body = _BLOCK_HEADER.sub(lambda header: _ARGUMENT_LOCATION.sub("", header[0]), body)
    return digest([with_digests(body, alias_digests(module.aliases)), module.resources])
