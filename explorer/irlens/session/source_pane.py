"""What the source pane shows of each file: the lines that made ops, and those around them."""

import re
from itertools import pairwise, takewhile

from irlens.ir import syntax
from irlens.record import source_files
from irlens.record.run import Run
from irlens.record.source_files import UsedFile
from irlens.render import colouring
from irlens.session.answers import SourceFile, pooled

_BEFORE, _AFTER = 8, 2
"""How far to go from a line with ops, unless a blank line comes first."""
_LONGEST_GAP = 16
"""More lines than this with no op are left out."""
_STRING_OR_COMMENT = re.compile(rf"({syntax.STRING})|//.*")


def live(run: Run, file: UsedFile) -> SourceFile:
    can_read = source_files.on_disk(run, file) is not None
    if file.is_whole:
        note = ""
    elif file.lines:
        note = "Only the lines that made ops were kept."
    elif can_read:
        note = "The module names this file, and does not hold its text."
    else:
        note = "The source is not available: this file is not on this machine."
    return _excerpt(file, note, can_read)


def for_page(file: UsedFile, keep_paths: bool) -> SourceFile:
    """A page is sent to others. Of Python or Julia, it holds at most the lines that made ops."""
    if file.is_module:
        text = _STRING_OR_COMMENT.sub(r"\1", "\n".join(file.lines.values()))
        lines = dict(enumerate(syntax.without_locations(text).split("\n"), 1))
        return _excerpt(file._replace(name=file.label, lines=lines), "")
    lines = {number: file.lines[number] for number in file.used & file.lines.keys()}
    if not lines:
        note = "The source is not available."
    elif keep_paths:
        note = "This page holds only the lines that made ops."
    else:
        note, lines = "This page was saved without source lines; keep_paths=True keeps them.", {}
    name = file.name if keep_paths else file.label
    return _excerpt(file._replace(name=name, lines=lines, is_whole=False), note)


def _excerpt(file: UsedFile, note: str, can_read: bool = False) -> SourceFile:
    numbers = sorted(file.used | _context(file) if file.is_whole else file.used)
    lines = [
        colouring.shown(file.lines.get(number, "").expandtabs(4).rstrip()) for number in numbers
    ]
    runs = map(colouring.runs, lines) if file.is_module else colouring.source_runs(file.name, lines)
    return SourceFile(
        label=file.label,
        path=file.label if file.label.startswith("In[") else file.name,
        numbers=numbers,
        lines=lines,
        runs=pooled(runs),
        note=note,
        canRead=can_read,
    )


def _context(file: UsedFile) -> set[int]:
    used = sorted(file.used)
    near: set[int] = set()

    def is_context(number: int) -> bool:
        return number not in file.used and bool(file.lines.get(number, "").strip())

    for number in used:
        near.update(takewhile(is_context, range(number - 1, number - 1 - _BEFORE, -1)))
        near.update(takewhile(is_context, range(number + 1, number + 1 + _AFTER)))
    for first, last in pairwise(used):
        if last - first <= _LONGEST_GAP:
            near.update(range(first, last))
    return near & file.lines.keys()
