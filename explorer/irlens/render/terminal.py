"""Print in colour on a terminal, and plainly into a pipe."""

import os
import sys
import textwrap

from pygments import highlight
from pygments.console import ansiformat
from pygments.formatters import TerminalFormatter

from irlens.ir import literals
from irlens.ir.lexer import MlirLexer
from irlens.model.finding import Finding, inert
from irlens.model.snapshot import without_marks
from irlens.model.table import Listing
from irlens.render.overlays.overlay import Marked

_SEVERITY = {"error": "*red*", "warning": "*yellow*", "note": "*cyan*"}
_SIGN = {"+": "green", "-": "red", "<": "magenta", ">": "magenta", "@": "cyan"}
_ANSI = {
    "grey": "faint",
    "amber": "yellow",
    "orange": "yellow",
    "teal": "cyan",
    "violet": "magenta",
}
"""The terminal's names for those of an overlay's colours that it lacks."""
_DETAIL_LINES = 6


def has_colour() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR")


def paint(text: str, style: str | None) -> str:
    return ansiformat(style, inert(text)) if style and has_colour() else inert(text)


def code(text: str) -> str:
    text = inert(text).rstrip("\n")
    return (
        highlight(text, MlirLexer(stripnl=False), TerminalFormatter()).rstrip("\n")
        if has_colour()
        else text
    )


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


def diff(text: str) -> str:
    title, *lines = text.split("\n")
    return "\n".join([paint(title, "bold"), *(paint(line, _SIGN.get(line[:1])) for line in lines)])


def finding(found: Finding) -> str:
    """Like a compiler's diagnostic: what, where, the op, and the compiler's own words."""
    label = paint(f"{found.severity}[{found.kind}]", _SEVERITY[found.severity])
    lines = [f"{label}: {inert(found.message)}"]
    if found.source:
        lines.append(f"  {paint('-->', 'blue')} {inert(found.source)}")
    if found.excerpt:
        lines.append(
            f"  {paint(f'stage {found.stage}, line {found.line} |', 'blue')} {code(found.excerpt)}"
        )
    said = [] if found.severity == "note" else without_marks(found.detail or "").splitlines()
    cut = [textwrap.shorten(line, 200, placeholder=" …") for line in said[:_DETAIL_LINES]]
    if len(said) > _DETAIL_LINES:
        cut.append(f"… and {len(said) - _DETAIL_LINES} more lines, which --json gives")
    return "\n".join([*lines, *(paint(f"  = {line}", "faint") for line in cut)])
