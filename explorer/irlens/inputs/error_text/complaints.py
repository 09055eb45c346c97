"""The errors that MLIR, Enzyme and XLA wrote into a log, among whatever else it holds."""

import re
from dataclasses import dataclass
from itertools import pairwise

from irlens.enzyme.diagnostics import NO_DERIVATIVE
from irlens.inputs.error_text import stacks
from irlens.ir import syntax
from irlens.model.table import Frame

PASSES_FAILED = re.compile(
    r'"failed to run pass manager on module"|MLIR pass pipeline (?:"[^"]*+" )?failed'
    r"|(?:.*: )?Pipeline failed:$|Compilation failed, MLIR module written|Verification failed:$"
)
_XLA_STATUS = re.compile(
    r"\b(?:UNKNOWN|INTERNAL|UNIMPLEMENTED|INVALID_ARGUMENT|NOT_FOUND|FAILED_PRECONDITION): "
    r"(?!Failed to parse pipeline)"
)
_XLA_COMPILING = re.compile(
    r"post_xla_compile|\bcompile_xla\b|backend_compile|compile_and_load|ClientCompile|ptxas"
)
_XLA_RAISED = re.compile(r"(?:Xla|Jax)RuntimeError|reactant_err|Reactant\.XLA|CUDA_ERROR_")
_XLA_REFUSAL = re.compile(
    r"can't be translated to XLA HLO|unsupported op for export to XLA"
    r"|No registered implementation for .{0,20}custom call|No FFI handler registered"
)
_VERIFIER = re.compile(r"'(\w++\.[\w.]++)' op ")
_VERIFIER_WITHOUT_OP = re.compile(r"type of return operand \d|operand #\d+ does not dominate")
HINT = re.compile(
    r"error: |' op |ailed|derivative|could not|AutoDiff|[A-Z]{5}: |XLA HLO|export to XLA"
)
"""Text without any of these holds no complaint."""

_ERROR = re.compile(r"(?:^|: )error: ")
_OTHER_DIAGNOSTIC = re.compile(r"(?:^|: )(?:warning|remark): ")
_EXCEPTION = re.compile(r"^(?>(?:ERROR|caused by|[\w.]*Error): )++")
_LEADING_LOCATION = re.compile(r'unknown: |(?:loc\(|callsite\(|").*?[)"\d]: ')
_OP_START = re.compile(
    rf'(?:{syntax.VALUE}(?::\d+)? = "?|"(?=[\w.]++"\())(?P<name>[A-Za-z_]\w*+\.[\w.]++)'
)
_NAMED_OP = re.compile(r"operation '(\w++\.[\w.]++)'")
_CURRENT_OP = "see current operation:"
_END_OF_WORDS = re.compile(r"$|Stacktrace:|ERROR|Traceback|```|Error: |\[\d+\] signal|LLVM ERROR")


@dataclass(frozen=True)
class Complaint:
    line: int
    """In the paste, counted from 1."""
    message: str
    """Without its location and the op that it quotes. Empty if the log has only that it failed."""
    text: str
    """As it was written, with its notes."""
    op: str | None = None
    op_text: str = ""
    """From the start of the quoted op. More may follow the op's end, and it may be cut off."""
    frames: tuple[Frame, ...] = ()
    """The op's own location, innermost first."""
    by_xla: bool = False
    while_compiling: bool = True
    """False for an error of XLA's with no sign that it was compiling."""


def find(lines: list[str], crashed: bool) -> list[Complaint]:
    """Any program can print `error:`, so it counts only with a sign that MLIR did."""
    bare = (_EXCEPTION.sub("", line) for line in lines)
    failed = next((n for n, line in enumerate(bare) if PASSES_FAILED.match(line)), None)
    in_xla = any(map(_XLA_COMPILING.search, lines))
    heads = [n for n in range(len(lines)) if _is_head(lines, n)]
    found = []
    for start, end in pairwise([*heads, len(lines)]):
        complaint = _complaint(lines[start:end], start + 1)
        if failed is not None or crashed or _is_mlirs(complaint):
            found.append(complaint)
    if not found and (in_xla or (not crashed and any(map(_XLA_RAISED.search, lines)))):
        found = [
            Complaint(number, line[status.start() :], line, by_xla=True, while_compiling=in_xla)
            for number, line in enumerate(lines, 1)
            if (status := _XLA_STATUS.search(line))
        ]
    if not found and failed is not None and not crashed:
        found = [Complaint(failed + 1, "", lines[failed], by_xla=in_xla)]
    return found


def _is_head(lines: list[str], number: int) -> bool:
    line = lines[number]
    if _ERROR.search(line):
        return True
    if number and line and lines[number - 1].endswith("Pipeline failed:"):
        return True  # Enzyme-JAX's exception holds the bare message
    words = _EXCEPTION.sub("", line)
    if _XLA_STATUS.match(words):
        return bool(_XLA_REFUSAL.search(words))
    return bool(NO_DERIVATIVE.match(words) or _VERIFIER.match(words))


def _is_mlirs(complaint: Complaint) -> bool:
    head = complaint.text.partition("\n")[0]
    located = "loc(" in head.partition("error: ")[0] or re.search(r"\.mlir:\d+:\d+: ", head)
    worded = NO_DERIVATIVE.search(head) or _VERIFIER_WITHOUT_OP.search(head)
    return bool(complaint.op or complaint.by_xla or located or worded)


def _complaint(block: list[str], line: int) -> Complaint:
    """`block` runs from one error to the next."""
    others = (n for n, text in enumerate(block) if n and _OTHER_DIAGNOSTIC.search(text))
    block = block[: next(others, None)]
    location, words = _split_head(block[0])
    end = next((n for n, text in enumerate(block) if n and _END_OF_WORDS.match(text)), None)
    message, op_text = _split_off_op(words, "\n".join(block[1:end]))
    named = _VERIFIER.search(message) or _NAMED_OP.search(message)
    op = named[1] if named else None
    if quoted := _OP_START.match(op_text):
        op = quoted["name"]
    frames = stacks.in_location(location) or _position(location) or stacks.of_op(block)
    by_xla = bool(_XLA_REFUSAL.search(message) or _XLA_STATUS.search(location))
    return Complaint(line, message, "\n".join(block[:end]), op, op_text, tuple(frames), by_xla)


def _split_head(head: str) -> tuple[str, str]:
    """What comes before the message, and the message. Python puts the location after `error:`."""
    if not (error := _ERROR.search(head)):
        return "", _EXCEPTION.sub("", head)
    start = error.end()
    if location := _LEADING_LOCATION.match(head, start):
        return head[: location.end()], head[location.end() :]
    return head[: error.start()], head[start:]


def _position(location: str) -> list[Frame]:
    """An opt tool, and XLA, write a location as `file:line:column`."""
    found = re.fullmatch(r"([^<].*?):(\d{1,9}):\d+", location.rpartition(": ")[2])
    return [Frame(found[1], int(found[2]))] if found else []


def _split_off_op(words: str, below: str) -> tuple[str, str]:
    """The message and the op, which is in the message, on the line below it or in a note."""
    if start := _OP_START.search(words):
        message = words[: start.start()].partition(_CURRENT_OP)[0]
        return message.strip(), f"{words[start.start() :]}\n{below}"
    if _CURRENT_OP in below:
        return words, below.partition(_CURRENT_OP)[2].lstrip()
    return words, below if _OP_START.match(below) else ""
