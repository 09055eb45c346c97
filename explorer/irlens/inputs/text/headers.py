"""The pipeline that a file names: in a RUN line, a command, a dump's header or a reproducer."""

import math
import re
from collections.abc import Iterable
from typing import NamedTuple

from irlens.inputs.text import commands, wrapping
from irlens.ir import dense, tensors
from irlens.ir.syntax import STRING, unquote
from irlens.ir.tensors import Array
from irlens.model.errors import InputError
from irlens.pipeline import tree

ARGUMENT = "ARGUMENT:"
"""Starts a comment that holds one argument of the entry function, as a `dense<...>` literal."""

_ARGUMENT = re.compile(rf"\s*+// *+{ARGUMENT}(.*)")
_MOST_ELEMENTS = 1 << 24
_RUN = re.compile(r"(?:[^/]*+//.*?\b|[\s#;]*+)RUN:(.*)")
_RUNS_NO_PASS = re.compile(r"(?:not )?(?:%?FileCheck|rm|cat|diff|mkdir|cp|grep|\S+-translate)\s")
_COMMAND = re.compile(rf"\s*+(?://++\s*+)?(?:\$\s++)?(?:bazel run .*?)?{commands.TOOL}(?:\s|$)")
_FLAG = re.compile(r"\s--?\w")
_REPRODUCER = re.compile(rf"mlir_reproducer:\s*\{{[^{{}}]*?\bpipeline:\s*({STRING})")
_OLD_REPRODUCER = re.compile(r"\s*+//\s*+configuration:(.*)")
_REACTANT = re.compile(r"\s*+//\s*+Pass pipeline:(.*)", re.IGNORECASE)
_LIKE_PASSES = re.compile(r"(?>[a-z][\w.-]*+[,(])*+[a-z][\w-]*+\{[\w-]++=|(?:[a-z][\w-]*+,){3}")


class Named(NamedTuple):
    """A pipeline as a file names it."""

    text: str
    certain: bool = True
    """False for a bare comment, which is a pipeline only if the compiler knows its passes."""
    splits: bool = True
    """False if the tool is told to read `// -----` as a plain comment."""
    warning: str = ""
    """What could not be read. If that is all of it, the text is empty and not certain."""
    why: str = ""


def has_run_line(text: str) -> bool:
    return "RUN:" in text and any(map(_RUN.match, text.split("\n")))


def take_run_lines(lines: list[str]) -> list[Named]:
    """One for each RUN line that may run passes. What is no comment in them is blanked."""
    found, number = [], 0
    while number < len(lines):
        if run := "RUN:" in lines[number] and _RUN.match(lines[number]):
            command, end = wrapping.command(run[1], lines, number, alone=True)
            found.append((f"the RUN line at line {number + 1}", command))
            for at in range(number, end):
                if not wrapping.is_comment(lines[at]) and (at > number or "//" not in lines[at]):
                    lines[at] = ""
            number = end
        else:
            number += 1
    with_passes = [
        (where, command)
        for where, command in found
        if "opt" in command or not _RUNS_NO_PASS.match(command)
    ]
    return [
        _from_command(command, where) or _unread(where, "It calls no opt tool that irlens knows.")
        for where, command in with_passes or found
    ]


def arguments(lines: Iterable[tuple[int, str]], file: str) -> tuple[Array, ...]:
    """From lines with their numbers, counted from 0."""
    found = []
    for number, line in lines:
        if not (comment := _ARGUMENT.match(line)):
            continue
        literal = comment[1].strip()
        tensor = tensors.parse(literal.rpartition(" : ")[2])
        try:
            if tensor is None or math.prod(size or 1 for size in tensor.shape) > _MOST_ELEMENTS:
                raise ValueError("its type is no tensor, or too large")
            found.append(dense.array(literal))
        except (ValueError, IndexError, OverflowError) as error:
            message = f"{file}:{number + 1}: this argument cannot be read: {error}."
            raise InputError(message) from None
    return tuple(found)


def for_module(before: list[str], module: str) -> Named | None:
    """`before` is the text that leads up to the module."""
    if "mlir_reproducer" in module and (found := _REPRODUCER.search(module)):
        return Named(unquote(found[1]))
    lines = [line for line in before if line.strip() and not _ARGUMENT.match(line)]
    for number in reversed(range(len(lines))):
        if found := _REACTANT.match(lines[number]):
            text, _ = wrapping.pipeline([found[1], *lines[number + 1 :]])
            return _checked(text.strip("\"'`"), "the `// Pass pipeline:` header")
        if found := _OLD_REPRODUCER.match(lines[number]):
            flags, _ = wrapping.command(found[1], lines, number, alone=False)
            return _from_command(f"mlir-opt {flags}", "the `// configuration:` header")
    return _last_command(before) or _bare_comment(lines)


def _last_command(lines: list[str]) -> Named | None:
    last, number = "", 0
    while number < len(lines):
        if "opt" in lines[number] and _COMMAND.match(wrapping.plain(lines[number][:2000])):
            first = wrapping.uncommented(lines[number])
            command, number = wrapping.command(first, lines, number, alone=False)
            last = command if _FLAG.search(command) else last
        else:
            number += 1
    named = _from_command(last, "the command above the module")
    return named._replace(splits=True) if named else None


def _bare_comment(lines: list[str]) -> Named | None:
    """Enzyme-JAX writes its pipeline above a dump with nothing to announce it."""
    comments = [number for number, line in enumerate(lines) if wrapping.is_comment(line)]
    if not comments:
        return None
    first = comments[-1]
    while first > 0 and wrapping.is_comment(lines[first - 1]):
        first -= 1
    text, count = wrapping.pipeline(lines[first:])
    if _LIKE_PASSES.match(text):
        return _checked(text, "the comment above the module")._replace(certain=False)
    if wrapping.is_comment(lines[-1]) or first + count == len(lines):
        return Named(text, certain=False)
    return None


def _checked(pipeline: str, where: str) -> Named:
    try:
        if not tree.parse(pipeline):
            return _unread(where, "No pass follows it.")
    except InputError as error:
        return _unread(where, str(error))
    if pipeline.endswith(","):
        return Named(pipeline, warning=f"The pipeline in {where} ends in a comma: is it cut off?")
    return Named(pipeline)


def _from_command(command: str, where: str) -> Named | None:
    try:
        found = commands.read(command)
    except InputError as error:
        return _unread(where, str(error))
    if found is None:
        return None
    if not found.unread:
        return Named(found.passes, splits=found.splits)
    words = " ".join(found.unread)[:80]
    if not found.passes:
        return _unread(where, f"{words!r} is neither a flag nor a file.")
    warning = f"In {where}, {words!r} is neither a flag nor a file, so it was left out."
    return Named(found.passes, splits=found.splits, warning=warning)


def _unread(where: str, why: str) -> Named:
    warning = f"The pipeline in {where} could not be read, so it is not used."
    return Named("", certain=False, warning=warning, why=why)
