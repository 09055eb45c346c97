"""A pass pipeline as a tree. This is the only file that parses or prints pipeline text."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

from irlens.model.errors import InputError

_NAME = re.compile(r"\s*([^\s,(){}]*)\s*")
_BRACES = re.compile(r"[{}]")
_OPTION_TOKEN = re.compile(r""""[^"]*"|'[^']*'|[{}]|\s+""")
_MAX_DEPTH = 32

PIPELINE_OPTIONS = ("postpasses", "default-pipeline")
"""Options whose value is itself a pipeline."""


@dataclass(frozen=True)
class Pass:
    name: str
    options: str = ""

    def __str__(self) -> str:
        return f"{self.name}{{{self.options}}}" if self.options else self.name

    def option(self, key: str) -> str | None:
        """An option's value without its quotes; '' for a bare flag."""
        for item in reversed(_split_options(self.options)):
            name, _, value = item.partition("=")
            if name == key:
                return value[1:-1] if value[:1] + value[-1:] in ('""', "''", "{}") else value
        return None

    def with_option(self, key: str, value: str | None) -> "Pass":
        """None removes the option."""
        if value and re.search(r"\s|[{}]", value):
            value = f"{{{value}}}" if '"' in value else f'"{value}"'
        items = list(_split_options(self.options))
        position = next((i for i, o in enumerate(items) if o.partition("=")[0] == key), len(items))
        later = [item for item in items[position:] if item.partition("=")[0] != key]
        items[position:] = later if value is None else [f"{key}={value}", *later]
        return replace(self, options=" ".join(items))

    def without_options(self, *keys: str) -> "Pass":
        items = (
            item for item in _split_options(self.options) if item.partition("=")[0] not in keys
        )
        return replace(self, options=" ".join(items))


@dataclass(frozen=True)
class Nest:
    """Passes that run on each op of one kind, as in `func.func(cse)`."""

    anchor: str
    passes: "Pipeline"

    def __str__(self) -> str:
        return f"{self.anchor}({unparse(self.passes)})"


Pipeline = tuple[Pass | Nest, ...]


def parse(text: str) -> Pipeline:
    pipeline, position = _parse_list(text, 0, 0)
    if position < len(text):
        raise _error(text, position, f"has an unexpected {text[position]!r}")
    return pipeline


def parse_for_module(text: str) -> Pipeline:
    """Parse, and drop an outer `builtin.module(...)` or `any(...)`.

    Tools print that anchor, but the engine would take it to mean the ops inside the module.
    """
    pipeline = parse(text)
    match pipeline:
        case (Nest("builtin.module" | "any", inner),):
            return inner
    return pipeline


def unparse(pipeline: Pipeline) -> str:
    return ",".join(map(str, pipeline))


def passes(pipeline: Pipeline) -> Iterator[Pass]:
    """Every pass, also those nested in an anchor or in another pass's options."""
    for element in pipeline:
        if isinstance(element, Nest):
            yield from passes(element.passes)
            continue
        yield element
        for key in PIPELINE_OPTIONS:
            yield from passes(parse(element.option(key) or ""))


def rewrite(pipeline: Pipeline, edit: Callable[[Pass], Pipeline]) -> Pipeline:
    """Put `edit(p)` in the place of every pass that `passes` yields, innermost first."""
    result: list[Pass | Nest] = []
    for element in pipeline:
        if isinstance(element, Nest):
            if inner := rewrite(element.passes, edit):
                result.append(Nest(element.anchor, inner))
            continue
        for key in PIPELINE_OPTIONS:
            before = parse(element.option(key) or "")
            if (after := rewrite(before, edit)) != before:
                element = element.with_option(key, unparse(after))
        result += edit(element)
    return tuple(result)


def _parse_list(text: str, position: int, depth: int) -> tuple[Pipeline, int]:
    if depth > _MAX_DEPTH:
        raise _error(text, position, f"is nested more than {_MAX_DEPTH} deep")
    elements: list[Pass | Nest] = []
    while True:
        found = _NAME.match(text, position)
        assert found is not None
        name, position = found[1], found.end()
        opener = text[position : position + 1]
        if opener in ("{", "(") and not name:
            raise _error(text, position, f"has a {opener!r} with no name before it")
        if opener == "{":
            end = _closing_brace(text, position)
            elements.append(Pass(name, text[position + 1 : end].strip()))
            position = end + 1
        elif opener == "(":
            inner, end = _parse_list(text, position + 1, depth + 1)
            if text[end : end + 1] != ")":
                raise _error(text, position, "has a '(' that is never closed")
            elements.append(Nest(name, inner))
            position = end + 1
        elif name:
            elements.append(Pass(name))
        while text[position : position + 1].isspace():
            position += 1
        if text[position : position + 1] != ",":
            return tuple(elements), position
        position += 1


def _closing_brace(text: str, start: int) -> int:
    depth = 0
    for brace in _BRACES.finditer(text, start):
        depth += 1 if brace[0] == "{" else -1
        if depth == 0:
            return brace.start()
        if depth > _MAX_DEPTH:
            raise _error(text, brace.start(), f"is nested more than {_MAX_DEPTH} deep")
    raise _error(text, start, "has a '{' that is never closed")


@lru_cache(maxsize=256)  # a list of patterns is long, and is asked for many options
def _split_options(options: str) -> tuple[str, ...]:
    items, start, depth = [], 0, 0
    for token in _OPTION_TOKEN.finditer(options):
        depth += {"{": 1, "}": -1}.get(token[0], 0)
        if token[0].isspace() and depth == 0:
            items.append(options[start : token.start()])
            start = token.end()
    return tuple(item for item in (*items, options[start:]) if item)


def _error(text: str, position: int, fault: str) -> InputError:
    near = text[max(0, position - 30) : position + 20]
    return InputError(f"The pipeline {fault} at character {position + 1}, near {near!r}.")
