"""Find the modules in a text that may also hold prompts, prose, fences and logs."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from irlens.inputs.text import brackets
from irlens.ir.sketch import LEAD_IN, UNMISTAKABLE_OP

SPLIT = re.compile(r"[ \t]*+// -----[ \t]*+$")
_BOUNDARY = re.compile(
    r"```|~~~|\"\"\"|\w*> |julia>|>>> |In \[\d+\]:|// -----|</?(?:details|pre|code)"
)
_ALIAS = re.compile(r"([#!][A-Za-z_][\w$.]*+) *=")
_ALIAS_USE = re.compile(r"[#!][A-Za-z_][\w$.]*+")
_MODULE = re.compile(r'(?:builtin\.)?module\b|"builtin\.module"')
_DEFINITION = re.compile(r'\s*"?(?:(?:builtin\.)?module\b|\w+\.func\b)')
_CONTINUES = re.compile(r"[})\]{]|->|attributes\b|: |loc\((?!.*: (?:error|note|warning))")
_CONTINUES_LOOSE_OPS = re.compile(
    r"(?:\w++\.[\w.]++|return) %|(?:\w++\.)?return$|(?:cond|do) \{|reducer\(|\(?tensor<"
    r"|%[\w:]*+(?: =|$)"
)
_SIGN_OF_IR = re.compile(
    r"%\w|\w<|[{}]|\w = |loc\(|^(?:[)\]^>]|//|"
    r'return\b|"?\w++\.[\w.]++"?(?:$|\(| @)|[-\d\[\], .e+]++$)'
)
_SENTENCE = re.compile(r"(?!module |return |attributes )[@\w'-]++[,:]?(?: [A-Za-z']++,?){2} |@@ ")
_WORDS = re.compile(r"(?!(?:attributes|applies|across|to|else|loc)\b)[@A-Za-z]")
_ENDS_OP = re.compile(r"(?:[^-]>|[){}])\s*+$")
_CARET = re.compile(r"\s*\^~*\s*$")


class Placed(NamedTuple):
    """A part of a text, and how many lines come before it."""

    body: str
    skipped: int = 0

    @property
    def text(self) -> str:
        """With its lines numbered as in the whole."""
        return "\n" * self.skipped + self.body


@dataclass
class Extract:
    """Some lines of a text, which keep their numbers."""

    lines: dict[int, str] = field(default_factory=dict)
    before: list[str] = field(default_factory=list)
    """The lines between the extract before it and its own first op."""
    first_op: str = ""
    quoted: bool = False
    """Whether a diagnostic introduces it, as a part of some module."""

    @property
    def placed(self) -> Placed:
        numbers = range(min(self.lines), max(self.lines) + 1)
        return Placed("".join(self.lines.get(n, "") + "\n" for n in numbers), numbers.start)

    @property
    def text(self) -> str:
        return self.placed.text


@lru_cache(maxsize=1)  # reading one file asks several times, here and below
def check_nesting(text: str, name: str) -> None:
    """What one module leaves open, because it is cut off, does not count against the next."""
    if brackets.too_deep_at(text):
        for body, skipped in [extract.placed for extract in extracts(text)] or [Placed(text)]:
            brackets.check(body, name, skipped=skipped)


def chunks(lines: list[str]) -> Iterator[range]:
    """The parts between `// -----` lines."""
    start = 0
    for number in [*(n for n, line in enumerate(lines) if SPLIT.match(line)), len(lines)]:
        yield range(start, number)
        start = number + 1


@lru_cache(maxsize=1)
def extracts(text: str) -> list[Extract]:
    """Each module or run of bare functions. Ops quoted in errors count if there is no other."""
    found = _Scanner(text.split("\n")).scan()
    whole = [
        extract
        for extract in found
        if _DEFINITION.match(extract.first_op)
        or any("func" in line for line in extract.lines.values())
    ]
    return [e for e in whole if not e.quoted or _MODULE.match(e.first_op)] or whole or found


def code_outside(text: str, found: list[Extract]) -> bool:
    """Whether any line that is not blank or a comment is in no extract."""
    extracted = {number for extract in found for number in extract.lines}
    lines = (line.lstrip() for n, line in enumerate(text.split("\n")) if n not in extracted)
    return any(line and not line.startswith("//") for line in lines)


def without_surroundings(lines: list[str], found: list[Extract]) -> list[str]:
    """Blank the prose before the first line of IR and after the last, and every fence."""
    extracted = {number: line for extract in found for number, line in extract.lines.items()}
    inside = range(min(extracted, default=0), max(extracted, default=0) + 1)
    return [
        extracted.get(n, line)
        if (n in inside and not line.lstrip().startswith(("```", "~~~"))) or SPLIT.match(line)
        else ""
        for n, line in enumerate(lines)
    ]


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _is_prose(line: str) -> bool:
    return bool(_SENTENCE.match(line)) or not _SIGN_OF_IR.search(line)


class _Scanner:
    def __init__(self, lines: list[str]) -> None:
        self._lines = lines
        self._found: list[Extract] = []
        self._current: Extract | None = None
        self._aliases: list[tuple[str, dict[int, str]]] = []
        """Definitions since the last op, which may belong to the module before or after them."""
        self._between: list[str] = []
        self._open_until = 0
        """An item that was cut off has been followed this far in search of its end."""

    def scan(self) -> list[Extract]:
        number = 0
        while number < len(self._lines):
            number = self._read(number)
        self._close()
        return self._found

    def _read(self, number: int) -> int:
        line = self._lines[number]
        if lead := LEAD_IN.match(line):
            self._foreign(lead[0])
            line = self._lines[number] = line[lead.end() :]
        start = line.lstrip()
        excerpt = number + 1 < len(self._lines) and _CARET.match(self._lines[number + 1])
        if not start or (start.startswith("//") and not _BOUNDARY.match(start)):
            self._between.append(line)
            return number + 1
        if alias := _ALIAS.match(start):
            item, is_whole = self._item(number, angles=True)
            self._aliases.append((alias[1], item))
        elif (UNMISTAKABLE_OP.match(start) and not excerpt) or self._continues(start):
            item, is_whole = self._item(number)
            self._add_op(start, item)
        else:
            self._foreign(line)
            return number + 1
        if not is_whole and self._current:
            self._close()
        return number + len(item)

    def _continues(self, start: str) -> bool:
        if self._current is None:
            return False
        is_loose = not _DEFINITION.match(self._current.first_op)
        return bool(_CONTINUES.match(start) or (is_loose and _CONTINUES_LOOSE_OPS.match(start)))

    def _item(self, first: int, angles: bool = False) -> tuple[dict[int, str], bool]:
        """The lines from `first` until its brackets close, and whether they do.

        If they never close, it ends before the first line that seems to be something else.
        """
        lines, opener = self._lines, self._lines[first]
        depth = brackets.depth_change(opener, angles)
        indents = first + 1 < len(lines) and _indent(lines[first + 1]) > _indent(opener)
        number, doubt = first + 1, None
        while depth > 0 and number < len(lines):
            start = lines[number].strip()
            if _BOUNDARY.match(start) and not start.startswith("> "):
                break
            beside = _indent(lines[number]) <= _indent(opener)
            after_gap = not lines[number - 1].strip()
            if beside and indents and _MODULE.match(start) and _MODULE.match(opener.lstrip()):
                break
            if start and (beside or after_gap):
                is_prose = _is_prose(start)
                # Otherwise it may be the rest of a line that was wrapped.
                is_apart = after_gap or (
                    _WORDS.match(start) and _ENDS_OP.search(lines[number - 1].rstrip()[-2:])
                )
                if is_prose and beside and indents and is_apart:
                    break
                if is_prose or (
                    beside and indents and (_DEFINITION.match(start) or _ALIAS.match(start))
                ):
                    doubt = doubt or number
                    if first < self._open_until:
                        break
            depth += brackets.depth_change(lines[number], angles)
            number += 1
        if depth > 0:
            self._open_until = max(self._open_until, number)
            number = doubt or number
        return {n: lines[n] for n in range(first, number)}, depth <= 0

    def _add_op(self, start: str, item: dict[int, str]) -> None:
        if self._current and _MODULE.match(start) and _MODULE.match(self._current.first_op):
            self._close(shared=True)
        if self._current is None:
            said = next((line for line in reversed(self._between) if line.strip()), "")
            quoted = "see current operation" in said or "for this operation" in said
            self._current = Extract(before=self._between, first_op=start, quoted=quoted)
            self._found.append(self._current)
        self._take(len(self._aliases))
        self._current.lines |= item
        self._between = []

    def _take(self, count: int) -> None:
        assert self._current is not None
        for _, item in self._aliases[:count]:
            self._current.lines |= item
        del self._aliases[:count]

    def _foreign(self, line: str) -> None:
        self._close()
        self._aliases.clear()
        self._between.append(line)

    def _close(self, shared: bool = False) -> None:
        """With `shared`, another module follows, and the aliases that this one lacks are its."""
        if self._current is None:
            return
        count = len(self._aliases)
        if shared:
            lines = self._current.lines.values()
            defined = {found[1] for line in lines if (found := _ALIAS.match(line.lstrip()))}
            needed = {name for line in lines for name in _ALIAS_USE.findall(line)} - defined
            count = 0
            for position, (name, _) in enumerate(self._aliases, 1):
                if name in needed:
                    needed.remove(name)
                    count = position
        self._take(count)
        self._current = None
