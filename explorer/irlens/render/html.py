"""Static HTML, for a stage or diff on its own and for notebooks without a kernel."""

from collections.abc import Mapping, Sequence
from importlib import resources

import jinja2

from irlens.model.finding import Finding
from irlens.render import colouring

THEME = resources.files("irlens.render").joinpath("templates/theme.css").read_text("utf-8")
"""The colours and type that the widgets share with static output."""

_MOST_LINES = 500
_KINDS = {"+": "added", "-": "removed", "<": "moved", ">": "moved", "@": "comment"}

_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("irlens.render"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def summary(run: Mapping[str, object]) -> str:
    """Of a Session's summary."""
    return _templates.get_template("summary.html").render(run)


def status(words: str, kind: str = "comment") -> str:
    return _templates.get_template("status.html").render(text=words, kind=kind)


def preformatted(text: str) -> str:
    return _templates.get_template("text.html").render(text=text)


def code(title: str, lines: list[tuple[str, str]]) -> str:
    """Each line comes with its sign in a diff, or with ''."""
    rows, more = _painted(lines)
    page = _templates.get_template("code.html")
    return page.render(title=title, rows=rows, kinds=_KINDS, more=more)


def repair(
    verdict: str,
    tone: str,
    remarks: Sequence[str],
    changes: Sequence[tuple[Mapping[str, object], list[tuple[str, str]]]],
    lists: Sequence[tuple[str, Sequence[Finding]]],
    covered: Sequence[str],
) -> str:
    """Each change comes with the lines of its diff, and each list with its heading."""
    shown = [(change, *_painted(lines)) for change, lines in changes]
    return _templates.get_template("repair.html").render(
        verdict=verdict,
        tone=tone,
        remarks=remarks,
        changes=shown,
        lists=lists,
        covered=covered,
        kinds=_KINDS,
    )


def _painted(lines: list[tuple[str, str]]) -> tuple[list[colouring.Painted], int]:
    """The first lines, and how many more there are."""
    rows = [colouring.painted(sign, text) for sign, text in lines[:_MOST_LINES]]
    return rows, len(lines) - len(rows)


def tape(
    title: str,
    headings: Sequence[str],
    rows: Sequence[tuple[float, Sequence[str]]],
    footer: Sequence[str],
) -> str:
    """Each row comes with the length of its bar, from 0 to 1."""
    page = _templates.get_template("tape.html")
    return page.render(title=title, headings=headings, rows=rows, footer=footer)


def checkpointing(
    title: str,
    plot: str,
    rows: Sequence[Sequence[str]],
    words: Sequence[str],
    line: str,
    where: str,
) -> str:
    """`plot` is SVG of our own making. The first row holds the headings."""
    page = _templates.get_template("checkpointing.html")
    return page.render(title=title, plot=plot, rows=rows, words=words, line=line, where=where)
