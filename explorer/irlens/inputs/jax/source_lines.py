"""Keep the Python lines that a freshly lowered module points at."""

import linecache
import re
import sys
from pathlib import PurePath

from irlens.ir.syntax import STRING, unquote
from irlens.model import frames
from irlens.model.program import SourceFile

_LOCATION = re.compile(rf"^#loc\d* = loc\(({STRING}):(\d+):", re.MULTILINE)


def collect(lowered: str) -> dict[str, SourceFile]:
    """Only for text that JAX made here: a file from elsewhere must not make us open others."""
    files: dict[str, dict[int, str]] = {}
    for quoted, number in _LOCATION.findall(lowered):
        file, line = unquote(quoted), int(number)
        files.setdefault(file, {})[line] = linecache.getline(file, line).rstrip()[:200]
    return {file: SourceFile(_label(file), lines, _text(file)) for file, lines in files.items()}


def _text(file: str) -> str:
    return "" if frames.is_library(file) else "".join(linecache.getlines(file))


def _label(file: str) -> str:
    """A notebook cell's file has a number for a name, which tells the user nothing."""
    ipython = sys.modules.get("IPython")
    shell = ipython.get_ipython() if ipython else None
    cell = shell.compile.format_code_name(file) if shell else None
    return str(cell[1]) if cell else PurePath(file).name
