"""Keep the Python lines that a freshly lowered module points at."""

import linecache
import re
import sys
from collections.abc import Iterator
from pathlib import PurePath
from typing import Any

from irlens.engine import runtimes
from irlens.inputs.error_text import stacks
from irlens.ir.syntax import STRING, unquote
from irlens.model import frames
from irlens.model.program import SourceFile
from irlens.model.table import Frame

_LOCATION = re.compile(rf"^#loc\d* = loc\(({STRING}):(\d+):", re.MULTILINE)


def collect(lowered: str) -> dict[str, SourceFile]:
    """Only for text that JAX made here: a file from elsewhere must not make us open others."""
    files: dict[str, dict[int, str]] = {}
    for quoted, number in _LOCATION.findall(lowered):
        file, line = unquote(quoted), int(number)
        files.setdefault(file, {})[line] = linecache.getline(file, line).rstrip()[:200]
    return {file: SourceFile(label(file), lines, _text(file)) for file, lines in files.items()}


def of_a_callback(lowered: Any) -> Frame | None:
    """The user's line that leads to a call back into Python. A jaxpr need not show that call."""
    callbacks, calls = [], {}
    for function in lowered.compiler_ir("stablehlo").body.operations:
        for op in _within(function.operation):
            if "callee" in op.attributes:
                calls[op.attributes["callee"].value] = op, function
            elif op.name == "stablehlo.custom_call" and runtimes.calls_back(
                op.attributes["call_target_name"].value
            ):
                callbacks.append((op, function))
    for op, function in callbacks:
        while op:
            stack = stacks.in_location(str(op.location))
            if frame := frames.user_frame(frames.of_the_program(stack)):
                return frame
            op, function = calls.get(function.attributes["sym_name"].value, (None, function))
    return None


def _within(holder: Any) -> Iterator[Any]:
    for op in (op for region in holder.regions for block in region for op in block):
        yield op.operation
        yield from _within(op.operation)


def _text(file: str) -> str:
    return "" if frames.is_library(file) else "".join(linecache.getlines(file))


def label(file: str) -> str:
    """A notebook cell's file has a number for a name, which tells the user nothing."""
    ipython = sys.modules.get("IPython")
    shell = ipython.get_ipython() if ipython else None
    cell = shell.compile.format_code_name(file) if shell else None
    return str(cell[1]) if cell else PurePath(file).name
