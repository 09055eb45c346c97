"""What an error message says about a compilation that we did not see."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

from irlens.inputs.error_text import complaints, crashes, escaped, linking, memory, stacks, tracing
from irlens.inputs.error_text.complaints import Complaint
from irlens.inputs.error_text.crashes import Crash
from irlens.inputs.error_text.linking import LinkError
from irlens.inputs.error_text.memory import OutOfMemory
from irlens.inputs.text import modules
from irlens.model.program import Host, Mode
from irlens.model.table import Frame

_MARGIN = re.compile(
    r"(?>\s*+(?:[>│┌└]|#++ |E(?=\s\s)|From worker \d+:|\d{4}-\d\d-\d\dT[\d:.]++Z))*+\s*+"
)
_LIT_TEST = re.compile(r"//\s*+(?:RUN:|expected-(?:error|warning|remark|note)\b)")
_LIT_COMMENT = re.compile(r"//\s*+(?:RUN:|CHECK|expected-).*")
_MOST_QUOTED = 200
_DEFINITION = re.compile(
    r'"(?:builtin\.module|\w++\.func)"\(|\b\w++\.func (?:\w++ ){0,3}@'
    r"|(?:^|: |\"|builtin\.)module (?:@|attributes \{|\{)|^HloModule "
)
_CARET = re.compile(r"\^~*+$")
_DUMP = re.compile(
    r"(?:MLIR module written to|Dumped module to|Enzyme MLIR dumped to) (.{1,500}\.mlir)"
)
_PIPELINE_KEY = re.compile(r'MLIR pass pipeline "([^"\n]++)" failed')
_JULIA = re.compile(
    r"julia>|\.jl\b|Reactant|^Stacktrace:|CompilationError|failed to run pass manager", re.MULTILINE
)
_PYTHON = re.compile(r"Traceback \(most|\.py\b|\bjax(?:lib)?\.|Pipeline failed:|\"jit\(")
_MODE_IN_ERROR = re.compile(r"\b(reverse|forward)[- ]mode (?:adjoint|derivative|for op)")
_REVERSE = re.compile(r"\bReverse|\bjax\.(?:\w*grad|vjp|jacrev)\b")
_FORWARD = re.compile(r"\bForward(?:Mode|WithPrimal)?\b|\bjax\.(?:jvp|jacfwd)\b")


class _Line(NamedTuple):
    number: int
    """In the paste, counted from 1."""
    text: str


@dataclass(frozen=True)
class ErrorReport:
    text: str
    file: str
    complaints: tuple[Complaint, ...] = ()
    crash: Crash | None = None
    callers: tuple[Frame, ...] = ()
    """The Julia or Python stack that asked for the compilation, innermost first."""
    host: Host | None = None
    mode: Mode | None = None
    """None unless the text speaks of one mode of AD alone."""
    dump: str | None = None
    """Where the log says that the module was written. It is named, and never opened."""
    pipeline_key: str | None = None
    """Reactant's name for the run of passes that failed."""
    link_error: LinkError | None = None
    out_of_memory: OutOfMemory | None = None

    @property
    def label(self) -> str:
        """Names it in a list of the things that an input holds."""
        return self.file


def read(text: str, file: str) -> ErrorReport | None:
    """None if the text reports no error, or if it holds a module that can be opened instead."""
    if not _may_report(text) or _LIT_TEST.search(text):
        return None
    lines = [_bare(line) for line in text.split("\n")]
    if _defines_code(lines):
        return None
    said, crash, link_error, out_of_memory = _failures(lines)
    if not (said or crash or link_error or out_of_memory):
        return None
    spelled = [line.text for line in _spelled_out(lines)]
    dumps, key = _DUMP.findall(text), _PIPELINE_KEY.search("\n".join(spelled))
    return ErrorReport(
        text,
        file,
        tuple(said),
        crash,
        stacks.callers(spelled),
        _host(text),
        _mode(text),
        dumps[0] if dumps else None,
        key[1] if key else None,
        link_error,
        out_of_memory,
    )


def before_any_module(text: str) -> str | None:
    """Why Julia or Clang failed, for a text that holds neither IR nor a compiler's error."""
    return tracing.explain([_bare(line) for line in text.split("\n")])


def _failures(
    lines: list[str],
) -> tuple[list[Complaint], Crash | None, LinkError | None, OutOfMemory | None]:
    """A complaint that only repeats or follows from a fuller report is left out."""
    crash, link_error, out_of_memory = crashes.find(lines), linking.find(lines), memory.find(lines)
    spelled = _spelled_out(lines)
    said = complaints.find([line.text for line in spelled], crashed=crash is not None)
    said = [replace(one, line=spelled[one.line - 1].number) for one in said]
    if link_error or out_of_memory:
        said = [one for one in said if one.op or (one.message and not one.by_xla)]
    return said, crash, link_error, out_of_memory


@lru_cache(maxsize=1)
def beside_modules(text: str) -> str | None:
    """A sentence that quotes the first error or crash which the text has outside its IR."""
    if not _may_report(text):
        return None
    lines = text.split("\n")
    for extract in modules.extracts(text):
        for number, code in extract.lines.items():
            lines[number] = lines[number].removesuffix(code)
    lines = [_bare(_LIT_COMMENT.sub("", line)) for line in lines]
    said, crash, link_error, out_of_memory = _failures(lines)
    if late := link_error or out_of_memory:
        return f"Line {late.line} reports an error: {_quoted(late.words)}."
    if said:
        first = said[0]
        words = first.message or first.text.partition("\n")[0]
        about = f" about {first.op}" if first.op and first.op not in words else ""
        return f"Line {first.line} reports an error{about}: {_quoted(words)}."
    if crash:
        words = crash.words or crash.signal or lines[crash.line - 1]
        return f"Line {crash.line} reports a crash: {_quoted(words)}."
    return None


@lru_cache(maxsize=1)
def _may_report(text: str) -> bool:
    return any(
        reader.HINT.search(text) for reader in (complaints, crashes, escaped, linking, memory)
    )


def _quoted(words: str) -> str:
    if len(words) > _MOST_QUOTED:
        words = words[:_MOST_QUOTED] + "…"
    return f"`{words}`"


def _bare(line: str) -> str:
    """Without its indent and the margin of a log or a quotation. A comment becomes blank."""
    line = _MARGIN.sub("", line, count=1).rstrip()
    return "" if line.startswith("//") else line


def _spelled_out(lines: list[str]) -> list[_Line]:
    """Each bare line, or the bare lines of the exception that it holds in a string."""
    return [
        _Line(number, text if text is line else _bare(text))
        for number, line in enumerate(lines, 1)
        for text in escaped.spelled_out(line)
    ]


def _defines_code(lines: list[str]) -> bool:
    """A line with a caret under it is only an excerpt, from an opt tool's diagnostic."""
    pairs = zip(lines, [*lines[1:], ""], strict=True)
    return any(_DEFINITION.search(line) and not _CARET.match(below) for line, below in pairs)


def _host(text: str) -> Host | None:
    if _JULIA.search(text):
        return "reactant"
    return "jax" if _PYTHON.search(text) else None


def _mode(text: str) -> Mode | None:
    stated = set(_MODE_IN_ERROR.findall(text))
    reverse = "reverse" in stated if stated else bool(_REVERSE.search(text))
    forward = "forward" in stated if stated else bool(_FORWARD.search(text))
    if reverse == forward:
        return None
    return "reverse" if reverse else "forward"
