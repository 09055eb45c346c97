"""The frames of Julia's and Python's stack traces, and of MLIR's locations."""

import re

from irlens.ir.syntax import STRING, unquote
from irlens.model.table import Frame

_IN_LOCATION = re.compile(rf"({STRING})(?::(\d{{1,9}}):\d)?")
_OF_OP = re.compile(r'@ (?:".*" at )?(.+):(\d{1,9}):\d+$')
"""A CompilationError prints the frames of an op with a column, which Julia's own never have."""
_JULIA_ERROR = re.compile(r"@ (?:[A-Z][\w.]*+ )?(.+\.jl):(\d{1,9})(?: \[inlined\])?$")
_JULIA_SIGNAL = re.compile(r"(?!in expression ).*? at (.+\.jl):(\d{1,9})(?: \[inlined\])?$")
_JULIA_EXPRESSION = re.compile(r"in expression starting at (.+\.jl):(\d{1,9})$")
_PYTHON = re.compile(r'File "(.+)", line (\d{1,9})')
_IPYTHON = re.compile(r"(?:Cell |File )(In ?\[\d+\]|.+\.py)(?:, line |:)(\d{1,9})")
_PYTEST = re.compile(r"(\S+\.py):(\d{1,9}):(?: in \S+| \w*Error)?$")
_LONGEST_FRAME = 5000


def in_location(location: str) -> list[Frame]:
    """Innermost first."""
    named = _IN_LOCATION.findall(location)
    return [Frame(unquote(file), int(line)) for file, line in named if line]


def of_op(lines: list[str]) -> list[Frame]:
    """The stack that Reactant prints under one diagnostic, innermost first."""
    return _frames(lines, _OF_OP)


def callers(lines: list[str]) -> tuple[Frame, ...]:
    """The stack of the exception or the signal, innermost first."""
    python = _frames(lines, _PYTHON, _IPYTHON, _PYTEST)
    if not any("most recent call first" in line for line in lines):
        python.reverse()
    julia = _frames(lines, _JULIA_ERROR, _JULIA_SIGNAL)
    return (*julia, *_frames(lines, _JULIA_EXPRESSION), *python)


def _frames(lines: list[str], *forms: re.Pattern[str]) -> list[Frame]:
    short = (line for line in lines if len(line) < _LONGEST_FRAME)
    matches = (form.match(line) for line in short for form in forms)
    return [Frame(found[1], int(found[2])) for found in matches if found]
