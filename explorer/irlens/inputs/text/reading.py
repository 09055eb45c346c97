"""Whatever the user has, as text, and the modules in that text."""

import os
import re
from dataclasses import dataclass, replace
from pathlib import Path

from irlens.engine import tools
from irlens.engine.compiler import Compiler
from irlens.enzyme.diagnostics import NOT_RAISED
from irlens.inputs import files
from irlens.inputs.error_text import error_report
from irlens.inputs.files import File
from irlens.inputs.text import brackets, fragments, headers, hlo, modules, strings
from irlens.inputs.text.modules import Extract, Placed
from irlens.inputs.text.tidy import tidy
from irlens.ir import literals, sketch, syntax
from irlens.ir.tensors import Array
from irlens.model.errors import InputError, Refused
from irlens.model.finding import Finding, not_checked
from irlens.model.kinds import Kind

_BEFORE_A_KERNEL = re.compile(rf"^{NOT_RAISED} (?=.*\{{$)", re.MULTILINE)
_RAISING = headers.Named(
    "raise-affine-to-stablehlo{prefer_while_raising=false},canonicalize,arith-raise{stablehlo=true}"
)

Source = str | bytes | os.PathLike[str] | File


@dataclass(frozen=True)
class Choice:
    """One module of an input, with one of the pipelines that the input names for it."""

    placed: Placed
    file: str
    pipeline: headers.Named | None = None
    allows_unregistered: bool = False
    arguments: tuple[Array, ...] = ()
    notes: tuple[Finding, ...] = ()
    """What had to be changed or guessed to read it."""
    reported: str | None = None
    """A sentence that quotes the error which was pasted with it."""

    @property
    def text(self) -> str:
        """Not kept: the blank lines before many modules would take the square of a file's size."""
        return self.placed.text

    @property
    def line(self) -> int:
        lines = enumerate(self.placed.body.split("\n"), self.placed.skipped + 1)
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
    return bool(looks_like_one) and not holds_ir(tidy(text))


def texts(name: str, packed: list[File]) -> dict[str, str]:
    """The tidied text of each file, out of any archive, by the file's name."""
    budget = files.Budget(name)
    return {file.name: _text(file) for outer in packed for file in files.unpack(outer, budget)}


def holds_ir(text: str) -> bool:
    if sketch.has_ops(text) or hlo.is_in(text):
        return True
    return any(any(strings.on_one_line(line)) for line in text.split("\n"))


def _text(file: File) -> str:
    if file.data.startswith(files.BYTECODE):
        return tools.read_bytecode(file.data, file.name)
    return tidy(files.decode(file.data))


def choices_in(file: str, text: str, compiler: Compiler) -> list[Choice]:
    """For a lit test, every chunk with the first RUN line, then with the second, and so on."""
    modules.check_nesting(text, file)
    reader = _Reader(file, text, compiler)
    converted = reader.take_hlo()
    if headers.has_run_line(text) and (chunks := reader.lit_test()):
        return chunks + [choice for _, choice in converted]
    numbered = sorted([*converted, *reader.modules()], key=lambda pair: pair[0])
    return [choice for _, choice in numbered]


class _Reader:
    """Finds the choices of one text. Some come with the line that they start on, to order them."""

    def __init__(self, file: str, text: str, compiler: Compiler) -> None:
        self._file, self._compiler = file, compiler
        self._lines = _BEFORE_A_KERNEL.sub("", text).split("\n")
        self._failed_to_raise = NOT_RAISED in text
        self._lenient = "allow-unregistered-dialect" in text
        self._reported = error_report.beside_modules(text)
        if self._failed_to_raise and not self._reported:
            self._reported = "The log says that a kernel could not be raised."

    def take_hlo(self) -> list[tuple[int, Choice]]:
        found = []
        for rows in list(hlo.modules(self._lines)):
            text = "\n".join(self._lines[n] for n in rows).removeprefix(strings.OPENED)
            self._lines[rows.start : rows.stop] = [""] * len(rows)
            try:
                converted = hlo.to_stablehlo(text, self._file, rows.start)
            except Refused:  # It is shown as it is, and the invalid-ir finding says why.
                found.append((rows.start, Choice(Placed(text, rows.start), self._file)))
                continue
            note = _note(f"The HLO text at line {rows.start + 1} was converted to StableHLO.")
            choice = Choice(Placed(converted), self._file, notes=(note,), reported=self._reported)
            found.append((rows.start, choice))
        return found

    def lit_test(self) -> list[Choice]:
        """It is taken whole, as its tool would take it. Only what is around it goes."""
        lines = [line.removeprefix(strings.OPENED) for line in self._lines]
        runs = headers.take_run_lines(lines)
        bare = modules.without_surroundings(lines, modules.extracts("\n".join(lines)))
        chunks = [c for c in modules.chunks(bare) if sketch.has_ops("\n".join(bare[n] for n in c))]
        read = [run for run in runs if run.certain]
        unread = tuple(_warning(run) for run in runs if not run.certain)
        shared = self._arguments(range(chunks[0].stop if chunks else 0))
        choices = []
        for run in read or [headers.Named("", certain=False)]:
            pieces = chunks if run.splits or not chunks else [range(len(bare))]
            for rows in pieces:
                part = Placed("".join(bare[n] + "\n" for n in rows), rows.start)
                brackets.check(part.body, self._file, skipped=rows.start)
                arguments = self._arguments(rows) or shared
                choices.append(self._choice(part, run, arguments, unread, in_test=True))
        return choices

    def modules(self) -> list[tuple[int, Choice]]:
        text = "\n".join(self._lines)
        extracts = modules.extracts(text)
        named = [headers.for_module(e.before, e.placed.body) for e in extracts]
        if self._failed_to_raise:
            pairs = zip(named, extracts, strict=True)
            named = [own or (_RAISING if _is_a_kernel(e.placed.body) else None) for own, e in pairs]
        # The scanner goes by layout. If it set code aside, let the parser say if that was right.
        if modules.code_outside(text, extracts) and self._parses(text):
            arguments = self._arguments(range(len(self._lines)))
            return [(0, self._choice(Placed(text), next(iter(named), None), arguments))]
        if named and named[0] and named[0].certain and any(map(modules.SPLIT.match, self._lines)):
            named = [named[0]] * len(named)
        found, start = self._in_strings(extracts), 0
        for extract, pipeline in zip(extracts, named, strict=True):
            end = len(self._lines) if extract is extracts[-1] else max(extract.lines) + 1
            choice = self._choice(extract.placed, pipeline, self._arguments(range(start, end)))
            found.append((min(extract.lines), choice))
            start = end
        return found

    def _in_strings(self, extracts: list[Extract]) -> list[tuple[int, Choice]]:
        """Modules in strings on one line, whose line ends are written `\\n`."""
        extracted = {number for extract in extracts for number in extract.lines}
        return [
            (number, self._on_line(choice, number))
            for number, line in enumerate(self._lines)
            if number not in extracted and not line.lstrip().startswith("//")
            for content in strings.on_one_line(line)
            for choice in choices_in(
                f"{self._file} (string at line {number + 1})", tidy(content), self._compiler
            )
        ]

    def _on_line(self, choice: Choice, number: int) -> Choice:
        """One that does not parse keeps its own lines, so that the error can point at one."""
        folded = " ".join(map(syntax.without_comment, choice.text.split("\n")))
        if not self._parses(folded):
            return choice
        return replace(
            choice, placed=Placed(folded, number), file=self._file, reported=self._reported
        )

    def _choice(
        self,
        part: Placed,
        pipeline: headers.Named | None,
        arguments: tuple[Array, ...],
        notes: tuple[Finding, ...] = (),
        in_test: bool = False,
    ) -> Choice:
        if pipeline and pipeline.warning:
            notes += (_warning(pipeline),)
        if pipeline and not (pipeline.text or pipeline.certain):
            pipeline = None
        spare = min(part.skipped, 1)  # a line for the function's header
        wrapped = fragments.wrap("\n" * spare + part.body, self._compiler, part.skipped - spare)
        if wrapped and (wrapped.arguments or not in_test):
            part = Placed(wrapped.text, part.skipped - spare)
            notes += (_note(wrapped.message).plus(advice=wrapped.advice),)
        reported = self._reported
        caveat = _why_not_retried(part.body, wrapped is not None, pipeline is _RAISING)
        if reported and caveat:
            notes += (not_checked(caveat, reported, severity="warning"),)
            reported = None
        return Choice(part, self._file, pipeline, self._lenient, arguments, notes, reported)

    def _arguments(self, rows: range) -> tuple[Array, ...]:
        return headers.arguments(((n, self._lines[n]) for n in rows), self._file)

    def _parses(self, text: str) -> bool:
        return not brackets.too_deep_at(text) and self._compiler.run(text, ()).status == "ok"


def _is_a_kernel(text: str) -> bool:
    return "memref<" in text and "tensor<" not in text


def _why_not_retried(text: str, is_fragment: bool, is_run_again: bool) -> str | None:
    """To look for a reported error is to ask XLA too, which would refuse these in any case."""
    last = text.rstrip().rpartition("\n")[2].lstrip()
    stops_in_op = last.startswith("%") and brackets.stops_in_op(last)
    if is_fragment or stops_in_op or brackets.depth_change(text) > 0:
        return "It takes the whole module to look for the cause of the pasted error."
    if "hlo." not in text and not is_run_again:
        return "Unless a finding says the same, the pasted error did not show with this Enzyme."
    return None


def _note(message: str) -> Finding:
    return Finding(Kind.SYNTAX_UPGRADE, "note", message)


def _warning(named: headers.Named) -> Finding:
    return Finding(Kind.LEFT_OUT, "warning", named.warning).plus(named.why)
