"""Keep the user's paths and arguments out of what is sent to others."""

import re
from dataclasses import replace
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any

from irlens.execute import samples
from irlens.ir.syntax import STRING
from irlens.model.finding import Finding
from irlens.model.kinds import Kind
from irlens.record.run import Run

_ABSOLUTE = re.compile(r"(?<![\w:/.)\]>~-])~?(?:/[\w.@+~-]+)+/(?=[\w.@+~-])")
_SYMBOL = re.compile(rf"((?:@|\b(?:sym_name|call_target_name) = ){STRING})")
"""A symbol that looks like a path is still a name: cut short, it could become another's."""
_DIGITS = r"\d+(?:\.\d+)?(?:e[+-]?\d+)?"
_NAME_OR_VALUE = re.compile(
    r"(?P<name>\b(?:[Ss]tage|line|[Rr]esult|argument) \d+|[^\s(]+:\d+|inputs\[\d+\])"
    rf"|(?<![\w.%@-])-?{_DIGITS}j?|[+-]{_DIGITS}j|\b(?:True|False)\b"
)
_ON_AN_INPUT = re.compile(r"\b[Oo]n [^,.]*\b(?:arguments|inputs|indices|integers)\b")
"""A note on what was not checked keeps no arrays, so only its words tell."""
_LEFT_OUT = "Numbers that may come from the reporter's arguments are left out."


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

    def hides_values_of(self, found: Finding) -> bool:
        """Whether it was seen on inputs that may be the user's, and those are to be left out."""
        if self.keeps_paths:
            return False
        if found.inputs is not None:
            return not samples.are_generated(found.inputs)
        if found.kind == Kind.NOT_CHECKED:
            return bool(_ON_AN_INPUT.search(found.in_full))
        return found.arguments is not None

    def finding(self, found: Finding) -> Finding:
        """A result or an index gives an argument away too, so every number goes."""
        if not self.hides_values_of(found):
            return found

        def hidden(sentences: tuple[str, ...]) -> tuple[str, ...]:
            return tuple(map(self.without_values, sentences))

        public = replace(
            found,
            message=self.without_values(found.message),
            detail=None,
            arguments=None,
            evidence=hidden(found.evidence),
            checked=hidden(found.checked),
            remedies=hidden(found.remedies),
            advice=hidden(found.advice),
        )
        return public if public.in_full == self.text(found.in_full) else public.plus(_LEFT_OUT)

    def without_values(self, sentence: str) -> str:
        """Paths are cut first, since one with a number taken out would no longer be known."""
        return _NAME_OR_VALUE.sub(lambda found: found["name"] or "…", self.text(sentence))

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
