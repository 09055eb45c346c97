"""Keep the user's paths and arguments out of what is sent to others."""

import re
from dataclasses import replace
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any

from irlens.checks.run import wording
from irlens.ir.syntax import STRING
from irlens.model.finding import Finding
from irlens.record.run import Run

_ABSOLUTE = re.compile(r"(?<![\w:/.)\]>~-])~?(?:/[\w.@+~-]+)+/(?=[\w.@+~-])")
_SYMBOL = re.compile(rf"((?:@|\b(?:sym_name|call_target_name) = ){STRING})")
"""A symbol that looks like a path is still a name: cut short, it could become another's."""


class Scrubber:
    """Cuts each path down to its file's name, and takes the user's arguments out of findings."""

    def __init__(self, run: Run, keep_paths: bool) -> None:
        self.keeps_paths = keep_paths
        self._cells = run.program.cells
        files = {*run.program.sources, run.program.file or "", run.compiler.program or ""}
        files |= {frame.file for place in run.stages[0].table.places for frame in place.frames}
        # These may be relative, or hold spaces or backslashes, which the pattern leaves alone.
        folders = {file.removesuffix(PureWindowsPath(file).name) for file in files}
        folders |= {f"{PurePosixPath(folder)}/" for folder in (Path.home(), Path.cwd())}
        known = sorted((f for f in folders if len(f) > 2), key=len, reverse=True)
        self._known = re.compile(
            rf"(?<![\w/.])(?:{'|'.join(map(re.escape, known))})(?:[\w.@+~-]+/)*"
        )

    def finding(self, found: Finding) -> Finding:
        if self.keeps_paths or (found.inputs is None and found.arguments is None):
            return found
        # In a trace that an earlier release saved, the message lists them too.
        values = wording.in_words(found.inputs or ())
        message = found.message.replace(f" {values}", "") if values else found.message
        return replace(found, message=message, detail=None, arguments=None)

    def text(self, text: str) -> str:
        if self.keeps_paths:
            return text

        if "/" not in text and "\\" not in text:
            return text
        for file, cell in self._cells.items():
            text = text.replace(file, cell)
        # Splitting on a group puts the symbols at the odd positions.
        parts = _SYMBOL.split(text)
        parts[::2] = (_ABSOLUTE.sub("", self._known.sub("", part)) for part in parts[::2])
        return "".join(parts)

    def json(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self.json(item) for key, item in value.items()}
        if isinstance(value, list | tuple) and set(map(type, value)) != {int}:
            return list(map(self.json, value))
        return self.text(value) if isinstance(value, str) else value
