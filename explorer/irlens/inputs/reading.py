"""Whatever the user has, as text, and the modules in that text."""

import os
import re
from dataclasses import dataclass, replace
from pathlib import Path

from irlens.engine import tools
from irlens.engine.compiler import Compiler
from irlens.inputs import files, headers, modules
from irlens.inputs.files import File
from irlens.inputs.tidy import tidy
from irlens.ir import literals, sketch
from irlens.ir.tensors import Array
from irlens.model.errors import InputError
from irlens.model.finding import Finding

Source = str | bytes | os.PathLike[str] | File


@dataclass(frozen=True)
class Choice:
    """One module of an input, with one of the pipelines that the input names for it."""

    text: str
    file: str
    pipeline: headers.Named | None = None
    allows_unregistered: bool = False
    arguments: tuple[Array, ...] = ()
    notes: tuple[Finding, ...] = ()
    """What had to be changed or guessed to read it."""

    @property
    def line(self) -> int:
        lines = enumerate(self.text.split("\n"), 1)
        return next((n for n, line in lines if sketch.UNMISTAKABLE_OP.match(line.lstrip())), 1)


def fetch(source: Source, constants: dict[str, bytes]) -> tuple[str, list[File]]:
    """A name for the input, and its files. A string is a path if it names one or holds no IR."""
    if isinstance(source, str) and ("\n" in source or not _is_path(source)):
        files.Budget("<text>").check(len(source))
        cuts = range(0, len(source), literals.PIECE)
        pieces = (source[at : at + literals.PIECE].encode(errors="replace") for at in cuts)
        return "<text>", [File("<text>", files.joined(pieces, constants))]
    if isinstance(source, bytes | bytearray | memoryview):
        source = File("<bytes>", bytes(source))
    if isinstance(source, File):
        files.Budget(source.name).check(len(source.data))
        return source.name, [source]
    if not isinstance(source, str | os.PathLike):
        what = "a function; use irlens.trace" if callable(source) else f"a {type(source).__name__}"
        raise InputError(f"load takes a path, text or bytes, not {what}.")
    return os.fspath(source), files.read(Path(source), constants)


def _is_path(text: str) -> bool:
    if len(text) < 4096 and "\0" not in text and os.path.exists(text):
        return True
    looks_like_one = re.search(r"[/\\]|\.\w+$", text) and len(text) < 4096
    return bool(looks_like_one) and not sketch.has_ops(tidy(text))


def texts(name: str, packed: list[File]) -> dict[str, str]:
    """The tidied text of each file, out of any archive, by the file's name."""
    budget = files.Budget(name)
    return {file.name: _text(file) for outer in packed for file in files.unpack(outer, budget)}


def holds_ir(text: str) -> bool:
    return sketch.has_ops(text)


def _text(file: File) -> str:
    if file.data.startswith(files.BYTECODE):
        return tools.read_bytecode(file.data, file.name)
    return tidy(files.decode(file.data))


def choices_in(file: str, text: str, compiler: Compiler) -> list[Choice]:
    """For a lit test, every chunk with the first RUN line, then with the second, and so on."""
    modules.check_nesting(text, file)
    lenient = "allow-unregistered-dialect" in text
    extracts = modules.extracts(text)
    if headers.has_run_line(text):
        # A lit test is taken whole, as its tool would take it. Only what is around it goes.
        bare = modules.without_surroundings(text, extracts)
        chunks = [chunk for chunk in modules.chunks(bare) if sketch.has_ops(chunk)]
        runs: list[headers.Named | None] = [*headers.run_lines(text)]
        return [
            Choice(part, file, run, lenient, headers.arguments(text, file))
            for run in runs or [None]
            for part in (chunks if run is None or run.splits else [bare])
        ]
    choices = [
        Choice(e.text, file, headers.for_module(e.before, e.text), lenient) for e in extracts
    ]
    # The scanner goes by layout. If it set code aside, let the parser say whether that was right.
    if modules.code_outside(text, extracts) and compiler.run(text, ()).status == "ok":
        return [replace(choices[0], text=text) if choices else Choice(text, file)]
    if any(modules.SPLIT.match(line) for line in text.split("\n")) and choices[0].pipeline:
        command = choices[0].pipeline
        return [replace(c, pipeline=command) if command.certain else c for c in choices]
    return choices
