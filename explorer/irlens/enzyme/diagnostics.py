"""Read and classify what the compilers say. Only `inputs/` also looks into their words."""

import re
from dataclasses import dataclass
from typing import Literal, NamedTuple

from irlens.ir.syntax import STRING, unquote
from irlens.model.table import INPUT_FILE, Frame, Mark

# The wheel prints `loc(...): error:`, and an opt tool `file:line:column: error:`.
_HEAD = re.compile(
    r"^(?:(?P<loc>loc\(.*?\)): |(?P<file>[^\s].*?):(?P<line>\d+)(?::(?P<column>\d+))?: )?"
    r"(?P<severity>error|warning|remark): (?P<message>.*)$|^(?P<fatal>LLVM ERROR: .*)$",
    re.MULTILINE,
)
_POSITION = re.compile(rf"({STRING}):(\d+):(\d+)")
_PARTICULARS = re.compile(r" %.*|\w+<.*>|[@^][\w.$\"]+|\b0x\w+|(?<![A-Za-z])\d+|(?<=types)\d+")

DiagnosticKind = Literal[
    "no-rule",
    "failed-callee",
    "not-converged",
    "unknown-op",
    "unknown-dialect",
    "verifier",
    "other",
]
"""`failed-callee` is what Enzyme adds at a call, after an error in the function that is called."""

# The engine reports a verifier's error like a pass's own, so only the wording tells them apart.
_GIVING_UP = (
    r"(?i:trying to schedule|unsupported|not (?:yet )?(?:supported|implemented)|cannot|could not"
    r"|unable to|failed to (?!verify|infer|satisfy))"
)
_KINDS: dict[DiagnosticKind, re.Pattern[str]] = {
    # Enzyme says "adjoint" in forward mode too.
    "no-rule": re.compile(r"could not (?:compute|emit) (?:the )?(?:adjoint|tangent|shadow)"),
    "failed-callee": re.compile(r"failed to create \S+-mode \w+ for callee"),
    "not-converged": re.compile("greedy pattern application failed"),
    "unknown-op": re.compile("unregistered"),
    "unknown-dialect": re.compile(r"Dialect `.*' not found|is unknown"),
    "verifier": re.compile(
        rf"^(?!.*{_GIVING_UP})(?:'[\w.]+' op |.*?(?:does not dominate|no terminator|empty block"
        r"|type of return operand|redefinition of symbol|null operand|branch has \d+ operands"
        r"|type mismatch for bb argument))"
    ),
}
NO_DERIVATIVE = re.compile(
    rf"{_KINDS['no-rule'].pattern}|{_KINDS['failed-callee'].pattern}"
    r"|[Uu]n(?:implemented|known) derivative|does not implement AutoDiff"
)
"""The words that mean a missing derivative even where it is not known which pass said them."""
_RULE_FALLS_SHORT = re.compile(
    r"^(?!.*trying to schedule)(?:TODO|.*?(?:unsupported|unimplemented|only support"
    r"|not (?:yet |currently )?(?:support|implement)|unknown derivative))",
    re.IGNORECASE,
)

NOT_RAISED = "failed to raise func:"
"""What the pass that raises kernels prints before one that it gives up on."""
_OP_ON_A_LINE = re.compile(r'^ ++(?:%\S++ = )?"?([a-z_]++\.[\w.]++)', re.MULTILINE)
_RAISED_AS_A_RULE = ("arith.", "math.", "affine.", "func.")

PipelineFault = Literal["pass", "option", "value", "pattern", "anchor"]
_PIPELINE_FAULTS: dict[PipelineFault, re.Pattern[str]] = {
    "pass": re.compile("()does not refer to a registered pass"),
    "option": re.compile(r"no such option (\S+)"),
    "value": re.compile(r"for the --?([\w-]+) option:"),
    "pattern": re.compile(r"couldn't find a pattern operation corresponding to (\S+)"),
    "anchor": re.compile(
        r"()(?:(?:trying|unable) to schedule pass|Can't add pass .* restricted to)"
    ),
}

_XLA_ON_AN_OP = re.compile(
    r"'([\w.]+)' op (?:can't be translated|unsupported)|legalize operation '([\w.]+)'"
)
_XLA_ON_THIS_PROCESS = re.compile(
    r"[Nn]o (?:registered implementation|FFI handler)|custom[ _]call target|Unable to parse"
    r"|\b(?:on|by|for) (?:the )?(?:XLA:)?(?:CPU|Host)\b|CPU (?:backend|runtime)"
    r"|(?i:replica[ _](?:count|groups?|ids?)|device[ _]assignment|num_partitions)"
)
_XLA_PLACE = re.compile(r"(irlens:[\w.]+):(\d+)")
_ON_A_TAPE = re.compile(r'"enzyme\.(?:init|push|pop|get|set|placeholder)"\(|callee touches memory')
_ON_AN_OPERAND = re.compile(r"derivative for argument (\d+)")


def kind_of(message: str) -> DiagnosticKind:
    return next((kind for kind, words in _KINDS.items() if words.search(message)), "other")


def declines(message: str) -> bool:
    """Whether a pass says that it does not handle a case, where else it went wrong on it."""
    return bool(re.search(f"{_GIVING_UP}|does not have induction variable", message))


def pipeline_faults(log: str) -> dict[PipelineFault, str]:
    """What the compiler holds against a pipeline's text, each with the name that it quotes."""
    searches = ((fault, words.search(log)) for fault, words in _PIPELINE_FAULTS.items())
    return {fault: found[1] for fault, found in searches if found}


class XlaComplaint(NamedTuple):
    op: str | None
    """The kind of op that it names."""
    is_about_the_module: bool
    """False if it lacks a handler, a dialect or devices, which the user's process may have."""
    marks: tuple[Mark, ...]
    """The rows of snapshots that it names."""


def xla_complaint(said: str) -> XlaComplaint:
    found = _XLA_ON_AN_OP.search(said)
    op = (found[1] or found[2]).replace("mhlo.", "stablehlo.") if found else None
    marks = tuple(Mark(snapshot, int(row)) for snapshot, row in _XLA_PLACE.findall(said))
    words = said.partition("see current operation")[0]
    return XlaComplaint(op, not _XLA_ON_THIS_PROCESS.search(words), marks)


def failed_check(log: str) -> str | None:
    """What XLA said as it aborted, if one of its own assertions made it do so."""
    found = re.search(r"^F\d{4} .*?\] (?:Check failed: (?:false )?)?(.+)", log, re.MULTILINE)
    return found[1].strip() if found else None


def xla_reason(said: str) -> str:
    """XLA's first error, without its place and its notes. Its lines come joined into one."""
    reason = said.partition("error: ")[2] or said
    return re.split(r":? \S+ (?:error|note): | Python Code Location", reason, maxsplit=1)[0]


@dataclass(frozen=True)
class Diagnostic:
    message: str
    positions: tuple[Frame, ...]
    """The lines that its location names, innermost first."""
    column: int
    text: str
    """All of it, as the compiler wrote it."""

    @property
    def kind(self) -> DiagnosticKind:
        return kind_of(self.message)

    @property
    def lacks_derivative(self) -> bool:
        """Of an AD pass: whether it has no rule for an op, or one that misses this case."""
        has_no_rule = self.kind in ("no-rule", "failed-callee")
        return has_no_rule or bool(_RULE_FALLS_SHORT.search(self.message))

    @property
    def is_about_a_tape(self) -> bool:
        """Whether AD stumbled on the ops in which a raw reverse derivative keeps its values."""
        return bool(_ON_A_TAPE.search(self.message))

    @property
    def operand(self) -> int | None:
        """The position of the operand for which a rule has no derivative."""
        found = _ON_AN_OPERAND.search(self.message)
        return int(found[1]) if found else None

    @property
    def brief(self) -> str:
        """The message without the op that it quotes."""
        return self.message.partition(" %")[0]


def errors(log: str) -> list[Diagnostic]:
    heads = list(_HEAD.finditer(log))
    ends = [head.start() for head in heads[1:]] + [len(log)]
    found = []
    for head, end in zip(heads, ends, strict=False):
        if head["severity"] != "error":
            continue
        places = [
            (unquote(f), line, column) for f, line, column in _POSITION.findall(head["loc"] or "")
        ]
        if head["file"]:
            places = [(head["file"], head["line"], head["column"] or "0")]
        positions = tuple(
            Frame(INPUT_FILE if file == "<stdin>" else file, int(line)) for file, line, _ in places
        )
        column = int(places[0][2]) if places else 0
        text = log[head.start() : end].rstrip()
        found.append(Diagnostic(head["message"].strip(), positions, column, text))
    return found


def last_words(log: str) -> str:
    """The line that best says why a compiler died."""
    if reported := errors(log):
        return reported[-1].message
    lines = [line.strip() for line in log.splitlines() if line.strip()]
    telling = (line for line in lines if re.search(r"ERROR|Assertion|UNREACHABLE|what\(\)", line))
    return next(telling, lines[0] if lines else "")


def unusual_in_kernel(log: str) -> list[str]:
    """The kinds of op that most kernels lack, in the first one that could not be raised."""
    kernel = log.partition(NOT_RAISED)[2].partition("\n}")[0]
    names = dict.fromkeys(_OP_ON_A_LINE.findall(kernel))
    return [name for name in names if not name.startswith(_RAISED_AS_A_RULE)]


def gist(message: str) -> str:
    """A diagnostic without the names, types and numbers that change as a module shrinks."""
    return " ".join(_PARTICULARS.sub(" ", message).split())
