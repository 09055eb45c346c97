"""The widgets' JavaScript and CSS, joined without a bundler."""

import json
from functools import cache
from pathlib import Path

import jinja2

from irlens.session.front_end import html

_ROOT = Path(__file__).parents[1]


def read(name: str) -> str:
    return (_ROOT / name).read_text(encoding="utf-8")


@cache
def script(call: str) -> str:
    """anywidget loads one module, so the loader carries the others as text, for `call`."""
    names = sorted(path.relative_to(_ROOT).as_posix() for path in _ROOT.rglob("*.js"))
    sources = {name: read(name) for name in names}
    loader = sources.pop("common/loader.js")
    inside_script_tag = json.dumps(sources).replace("<", "\\u003c")
    return f"{loader}\n{call}({inside_script_tag});\n"


def styles(*more: str) -> str:
    """Every sheet under explorer/. Those at its top come last, so the frame overrides its parts."""
    explorer = _ROOT / "explorer"
    paths = sorted(explorer.rglob("*.css"), key=lambda path: (path.parent == explorer, path))
    names = [path.relative_to(_ROOT).as_posix() for path in paths]
    return "\n".join([html.THEME, *map(read, ("common/controls.css", *names, *more))])


def page(call: str, **fields: str) -> str:
    """The explorer as a page of its own, whose script ends in `call`."""
    template = jinja2.Template(read("page/page.html"), autoescape=True)
    return str(template.render(script=script(call), **fields))
