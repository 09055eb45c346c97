"""A Document as plain text, or in colour for a terminal."""

import textwrap
from collections.abc import Iterator

from irlens.model.document import (
    Block,
    Code,
    Columns,
    Document,
    Items,
    Picture,
    Sentence,
    Words,
    parts,
)
from irlens.model.finding import Finding, inert
from irlens.model.snapshot import without_marks
from irlens.render import terminal

_STYLES = {"error": "*red*", "warning": "*yellow*", "note": "*cyan*", "good": "*green*"}
_SIGNS = {"+": "green", "-": "red", "<": "magenta", ">": "magenta", "@": "cyan"}
_DETAIL_LINES = 6


def plain(document: Document) -> str:
    return "\n".join(_Writer(in_terminal=False).lines(document))


def for_terminal(document: Document) -> str:
    """In colour unless it goes into a pipe, and with the compiler's own words under a finding."""
    return "\n".join(_Writer(in_terminal=True).lines(document))


class _Writer:
    def __init__(self, in_terminal: bool) -> None:
        self._in_terminal = in_terminal

    def lines(self, block: Block) -> Iterator[str]:
        match block:
            case Document() if block.shown != "on request":
                if block.title:
                    title = (*parts(block.title), ":" if block.shown == "folded" else "")
                    yield self._paint(title, _STYLES.get(block.tone, "bold"))
                for inner in block.blocks:
                    yield from self.lines(inner)
            case Sentence(words, tone, label):
                lead = f"{label}: " if label else ""
                yield self._paint((lead, *parts(words)), "faint" if tone == "muted" else None)
            case Items(items):
                yield from (self._paint(("  ", *parts(item)), None) for item in items)
            case Code(lines):
                yield from (self._paint(line, _SIGNS.get(line[0])) for line in lines)
            case Picture(_, text):
                yield from text.splitlines()
            case Columns():
                yield from map(inert, _table(block))
            case Finding():
                yield from self._finding(block)

    def _paint(self, words: Words, style: str | None) -> str:
        return terminal.paint("".join(parts(words)), style if self._in_terminal else None)

    def _finding(self, found: Finding) -> Iterator[str]:
        yield self._paint(found.label, _STYLES[found.severity]) + inert(f": {found.body}")
        if self._in_terminal and found.severity != "note" and not found.arguments:
            said = without_marks(found.detail or "").splitlines()
            cut = [textwrap.shorten(line, 200, placeholder=" …") for line in said[:_DETAIL_LINES]]
            if len(said) > _DETAIL_LINES:
                cut.append(f"… and {len(said) - _DETAIL_LINES} more lines, which --json gives")
            yield from (self._paint(f"  = {line}", "faint") for line in cut)


def _table(table: Columns) -> Iterator[str]:
    rows = [table.headings, *table.rows] if table.headings else table.rows
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (
            cell.rjust(width) if number in table.numeric else cell.ljust(width)
            for number, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        yield "  ".join(cells).rstrip()
