"""Print in colour on a terminal, and plainly into a pipe."""

import os
import sys

from pygments import highlight
from pygments.console import ansiformat
from pygments.formatters import TerminalFormatter

from irlens.ir import literals
from irlens.ir.lexer import MlirLexer
from irlens.model.finding import inert
from irlens.model.table import Listing
from irlens.render.overlays.overlay import Marked

_ANSI = {
    "grey": "faint",
    "amber": "yellow",
    "orange": "yellow",
    "teal": "cyan",
    "violet": "magenta",
}
"""The terminal's names for those of an overlay's colours that it lacks."""


def has_colour() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR")


def paint(text: str, style: str | None) -> str:
    return ansiformat(style, inert(text)) if style and has_colour() else inert(text)


def code(text: str) -> str:
    text = inert(text).rstrip("\n")
    if not has_colour():
        return text
    return highlight(text, MlirLexer(stripnl=False), TerminalFormatter()).rstrip("\n")


def overlaid(listing: Listing, marked: Marked) -> str:
    """A legend, then the lines, with each overlay's signs in the margin and its text at the end."""
    lines = list(map(literals.abridge, listing.lines))
    rows = code("\n".join(lines)).split("\n")
    for op in (op for overlay, marks in marked if overlay.paints == "dim" for op in marks):
        if op and listing.printed(op):
            rows[listing.starts[op]] = paint(lines[listing.starts[op]], "faint")
    legends: list[str] = []
    for overlay, marks in reversed(marked):
        by_line = {listing.starts[op]: mark for op, mark in marks.items() if listing.printed(op)}
        entries = dict.fromkeys(f"{mark.sign} {mark.label}".strip() for mark in by_line.values())
        legends.insert(0, paint(f"// {overlay.name}: {', '.join(entries) or 'no marks'}", "faint"))
        width = max((len(mark.sign) + 1 for mark in by_line.values() if mark.sign), default=0)
        for number, row in enumerate(rows):
            if mark := by_line.get(number):
                style = _ANSI.get(mark.colour, mark.colour)
                text = paint(f"  // {mark.text}", style) if mark.text else ""
                rows[number] = paint(mark.sign.ljust(width), style) + row + text
            else:
                rows[number] = " " * width + row
    return "\n".join([*legends, *rows])
