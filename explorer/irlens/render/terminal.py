"""Print in colour on a terminal, and plainly into a pipe."""

import os
import sys
import textwrap

from pygments import highlight
from pygments.console import ansiformat
from pygments.formatters import TerminalFormatter

from irlens.ir.lexer import MlirLexer
from irlens.model.finding import Finding, inert
from irlens.model.snapshot import without_marks

_SEVERITY = {"error": "*red*", "warning": "*yellow*", "note": "*cyan*"}
_SIGN = {"+": "green", "-": "red", "<": "magenta", ">": "magenta", "@": "cyan"}
_DETAIL_LINES = 6


def has_colour() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR")


def paint(text: str, style: str | None) -> str:
    return ansiformat(style, inert(text)) if style and has_colour() else inert(text)


def code(text: str) -> str:
    text = inert(text).rstrip("\n")
    return highlight(text, MlirLexer(), TerminalFormatter()).rstrip("\n") if has_colour() else text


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
