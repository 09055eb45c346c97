"""The front end's bundles, which widgets/build.ts makes when the package is built."""

from functools import cache
from pathlib import Path

import jinja2

from irlens.session.front_end import html

_ROOT = Path(__file__).parents[1]


@cache
def read(name: str) -> str:
    return (_ROOT / "static" / name).read_text(encoding="utf-8")


def styles(entry: str) -> str:
    return html.THEME + read(f"{entry}.css")


def page(entry: str, **fields: str) -> str:
    """The explorer as a page of its own, drawn by one of widgets/src/entries."""
    template = jinja2.Template((_ROOT / "page" / "page.html").read_text("utf-8"), autoescape=True)
    return str(template.render(script=read(f"{entry}.js"), styles=styles(entry), **fields))
