"""Static HTML: a Document, and what a notebook shows where there is no kernel."""

from collections.abc import Mapping
from importlib import resources

import jinja2

from irlens.model.document import Code, Document
from irlens.render.writers.tree import tree

THEME = resources.files("irlens.render").joinpath("templates/theme.css").read_text("utf-8")
"""The colours and type that the widgets share with static output."""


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
    return html(Document("", [Code.of(text)]))


def html(document: Document) -> str:
    return _templates.get_template("document.html").render(document=tree(document), kinds=_KINDS)
