"""Run the manual's examples. As a script, rewrite the outputs that the given pages, or all, show.

A page is run as one notebook, in a folder like that of `irlens lab`. A `python` block is a cell,
and the `text` or `diff` block right after it is what it prints. In a `console` block, each `$` line
is followed by its output. A `python` or `sh` block that starts with `# Not run` is left alone.
"""

import difflib
import doctest
import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import nbclient
import nbformat

from irlens.cli import lab

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]

BLOCK = re.compile(r"^```(?P<language>\w*)\n(?P<body>.*?)^```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ (?P<command>.*)\n(?P<shown>(?:(?!\$ ).*\n)*)", re.MULTILINE)
MEASURED = re.compile(r"\d[\d.]*(?: [µm]?s\b|x\b|%| times\b|e-\d+)")
"""Times, shares, ratios and rounding errors, which differ from run to run."""
GAP = "..."


class Example(NamedTuple):
    line: int
    cell: str
    shown: str
    at: int | None
    """Where `shown` starts in the page. None if there is no block for it."""


def examples(page: str) -> Iterator[Example]:
    blocks = list(BLOCK.finditer(page))
    for block, after in zip(blocks, [*blocks[1:], None], strict=False):
        line = page.count("\n", 0, block.start()) + 1
        language, body = block["language"], block["body"]
        if body.startswith("# Not run"):
            continue
        if language == "python":
            is_next = after and not page[block.end() : after.start()].strip()
            if is_next and after["language"] in ("text", "diff"):
                yield Example(line, body, after["body"], after.start("body"))
            else:
                yield Example(line, body, "", None)
        elif language == "console":
            for found in COMMAND.finditer(page, *block.span("body")):
                cell = f"%%sh --no-raise-error\nexec 2>&1\n{found['command']}"
                yield Example(line, cell, found["shown"], found.start("shown"))
        elif language in ("", "sh", "bash", "shell", "py", "pycon"):
            raise ValueError(f"line {line}: write `python` or `console`, or start with `# Not run`")


def outdated(page: str) -> list[tuple[Example, str]]:
    """Each example that prints something else than the page shows, with what it prints."""
    found = list(examples(page))
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(e.cell) for e in found])
    with tempfile.TemporaryDirectory() as folder:
        lab.copy_guides(Path(folder))
        nbclient.execute(notebook, cwd=folder, timeout=300, store_widget_state=False)
    printed = ["".join(output.get("text", "") for output in c.outputs) for c in notebook.cells]
    return [(e, real) for e, real in zip(found, printed, strict=True) if not agree(e.shown, real)]


def agree(shown: str, real: str) -> bool:
    shown, real = (MEASURED.sub("#", text).strip() + "\n" for text in (shown, real))
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    return doctest.OutputChecker().check_output(shown, real, flags)


def refreshed(shown: str, real: str) -> str:
    """The real output, with the shown lines that still hold, and with the same gaps."""
    old = shown.splitlines()
    new = [
        next((kept for kept in old if kept != GAP and agree(kept, line)), line.rstrip())
        for line in real.rstrip().splitlines()
    ]
    lines = []
    for _, i, j, k, m in difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if GAP not in old[i:j]:
            lines += new[k:m]
            continue
        for line in old[i:j]:
            # A line with nothing like it stays, so that the whole output is shown in the end.
            like = line != GAP and difflib.get_close_matches(line, new[k:m], 1, 0.4)
            lines += like or [line]
    text = "".join(f"{line}\n" for line in lines)
    return text if agree(text, real) else real.rstrip() + "\n"


def rewritten(page: str) -> str:
    for example, real in reversed(outdated(page)):
        if example.at is None:
            raise ValueError(f"line {example.line} needs a `text` block for its output:\n{real}")
        end = example.at + len(example.shown)
        page = page[: example.at] + refreshed(example.shown, real) + page[end:]
    return page


def with_examples() -> list[Path]:
    return [path for path in PAGES if list(examples(path.read_text()))]


if __name__ == "__main__":
    for path in [Path(name) for name in sys.argv[1:]] or with_examples():
        before = path.read_text()
        path.write_text(after := rewritten(before))
        print(path.name, "is unchanged" if after == before else "was rewritten")
