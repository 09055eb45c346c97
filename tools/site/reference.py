"""A MkDocs hook that fills in the reference pages from the code, at `<!-- generated: NAME -->`."""

import argparse
import inspect
import re
from collections.abc import Iterator

import griffe

import irlens
from irlens.cli.main import parser
from irlens.cli.options import add_input_options
from irlens.record.lazy import lazy

# Or else `repair.function` and its like are shown as methods.
griffe.stdlib_decorators[f"{lazy.__module__}.lazy"] = {"property"}


def api() -> Iterator[str]:
    """A directive of mkdocstrings for each public name, functions first."""
    names = [name for name in irlens.__all__ if not name.startswith("_")]
    for name in sorted(names, key=lambda name: (name[0].isupper(), name)):
        if name == "Kind":  # its members have a page of their own
            yield "::: irlens.Kind\n    options:\n      members: false"
        else:
            yield f"::: irlens.{name}"


def findings() -> Iterator[str]:
    for kind in irlens.Kind:
        yield f"## {kind.value}"
        yield inspect.cleandoc(kind.about)


def commands() -> Iterator[str]:
    """Each command's help. The options that all readers of an input share are listed once."""
    shared = argparse.ArgumentParser(add_help=False)
    add_input_options(shared)
    yield parser().epilog or ""
    yield "## Input options"
    yield _table(shared._actions)

    left_out = {"help", *(action.dest for action in shared._actions)}
    (subparsers,) = (a for a in parser()._actions if isinstance(a, argparse._SubParsersAction))
    summaries = {choice.dest: choice.help for choice in subparsers._choices_actions}
    for name, command in subparsers.choices.items():
        yield f"## irlens {name}"
        yield command.description or f"{summaries[name][0].upper()}{summaries[name][1:]}."
        if left_out <= {action.dest for action in command._actions}:
            yield "It takes the [input options](#input-options)."
            yield _table([action for action in command._actions if action.dest not in left_out])
        else:
            yield _table([action for action in command._actions if action.dest != "help"])
        yield command.epilog or ""


def _table(actions: list[argparse.Action]) -> str:
    rows = [f"| `{_spelling(a)}` | {(a.help or '') % vars(a)} |" for a in actions]
    return "\n".join(["| argument | meaning |", "| --- | --- |", *rows])


def _spelling(action: argparse.Action) -> str:
    choices = action.choices and "{" + ",".join(action.choices) + "}"
    value = "" if action.nargs == 0 else action.metavar or choices or action.dest.upper()
    if action.nargs == "?":
        value = f"[{value}]"
    elif action.nargs == "+":
        value = f"{value}..."
    return f"{', '.join(action.option_strings)} {value}".strip()


PARTS = {part.__name__: part for part in (api, commands, findings)}


def on_page_markdown(markdown: str, **_: object) -> str:
    return re.sub(
        r"(?m)^<!-- generated: (\w+) -->$", lambda mark: "\n\n".join(PARTS[mark[1]]()), markdown
    )
