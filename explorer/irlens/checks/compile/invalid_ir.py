"""invalid-ir: the text does not parse or verify, at the input or after a pass."""

import re
from dataclasses import replace
from itertools import takewhile

from irlens.checks import blame
from irlens.checks.compile.registry import check
from irlens.enzyme import diagnostics
from irlens.enzyme.diagnostics import Diagnostic
from irlens.inputs.text import brackets, hlo
from irlens.ir import syntax
from irlens.model.errors import EngineError, Refused
from irlens.model.finding import Finding, not_checked
from irlens.model.kinds import Kind
from irlens.model.table import INPUT_FILE, NONE, Frame
from irlens.pipeline.steps import Step
from irlens.record import sources
from irlens.record.run import Run
from irlens.record.stage import StageRecord, from_text_alone

_HLO_ERROR = re.compile(r"was parsing (\d+):\d+: error: (.*)")
_ELLIPSIS = re.compile(r"[\[(<]?(?:\.\.\.|…|⋮)")


def after_pass(stage: StageRecord, step: Step, error: Diagnostic) -> Finding:
    op = blame.culprit(stage, error)
    where = "" if op == NONE else f" from {blame.subject(stage, op)}"
    message = f"Pass {step.name} made invalid IR{where}{blame.quoted(error.message)}"
    found = Finding(Kind.INVALID_IR, "error", message, pass_name=step.name, detail=error.text)
    return blame.at(found, stage, op)


@check("sound")
def _does_not_parse_again(run: Run) -> list[Finding]:
    """Enzyme-JAX hands its result on as text, and an op's printer and parser may disagree."""
    final = run.stages[-1].base
    if final.snapshot is None or run.compiler.is_missing:
        return []
    try:
        if final.remember(_complaint) is None:
            return []
        *_, first = takewhile(lambda stage: stage.remember(_complaint), final.chain())
    except EngineError as error:
        message = "Whether the final module parses again could not be told."
        return [not_checked(message, error, stage=final.index)]
    return [_unparsable(first)]


@from_text_alone
def _complaint(stage: StageRecord) -> str | None:
    """What the compiler says if it cannot read the stage as it prints it."""
    if stage.snapshot is None:
        return None
    outcome = stage.run.compiler.run("\n".join(stage.listing.lines), ())
    outcome.raise_unless_definite()
    return None if outcome.status == "ok" else outcome.log or outcome.status


def _unparsable(stage: StageRecord) -> Finding:
    """As for a pass that failed, it stands in the pass's input."""
    log, listing = stage.remember(_complaint) or "", stage.listing
    errors = diagnostics.errors(log)
    row = _input_row(errors)
    op = listing.owners[row - 1] if row and row <= len(listing.lines) else NONE
    what = "the module" if op <= 0 else blame.subject(stage, op)
    said = blame.quoted(errors[0].message if errors else diagnostics.last_words(log))
    message = f"The input's {what.removeprefix('the ')} does not parse once it is printed{said}"
    if stage.step:
        made = "a module" if op <= 0 else f"a {what}"
        message = f"Pass {stage.name} made {made} that does not parse once it is printed{said}"
    found = Finding(Kind.INVALID_IR, "error", message, detail=log)
    found = blame.at(found, stage, op if op > 0 else NONE)
    if stage.previous is None:
        return found
    found = found.plus(f"It is printed as `{found.excerpt}`." if found.excerpt else "")
    before = replace(found, pass_name=stage.name, line=None, excerpt=None)
    placed = blame.at(before, stage.previous, stage.links.back[op] if op > 0 else NONE)
    return replace(placed, op=found.op, source=found.source)


def at_input(stage: StageRecord, log: str) -> Finding:
    text = stage.run.program.text
    if hlo.starts(text):
        return _in_hlo(stage, text)
    errors = diagnostics.errors(log)
    said = blame.quoted(errors[0].message if errors else diagnostics.last_words(log))
    row = _input_row(errors)
    if errors and row is None:
        # A verifier names the op's own location. Without those, it has to name the line.
        bare = stage.whole(syntax.without_locations(stage.run.program.text))
        row = _input_row(diagnostics.errors(stage.run.compiler.run(bare, ()).log))

    if cut := _cut_off_at(text, row):
        earlier = f"Line {row} is not valid IR either{said}" if row and row < cut - 1 else ""
        return _cut_off(stage, cut, log, earlier)
    positions = errors[0].positions if errors else ()
    source = sources.describe(stage, positions[0]) if positions else None
    where = f" at {source.label}" if source else ""
    finding = Finding(
        Kind.INVALID_IR, "error", f"The input is not valid IR{where}{said}", detail=log or None
    )
    finding = replace(blame.at(finding, stage, NONE), source=str(source) if source else None)
    return finding if row is None else _at_row(finding, stage, row)


def _cut_off_at(text: str, error_row: int | None) -> int | None:
    """The line at which the text stops midway, or at which dots stand for what was left out."""
    lines = [syntax.without_comment(line).rstrip() for line in text.split("\n")]
    rows = [row for row, line in enumerate(lines, 1) if line]
    if not rows:
        return None
    if error_row:
        # The parser names the end of the line before a token that it did not expect.
        for row in [row for row in rows if row >= error_row][:2]:
            if _ELLIPSIS.match(lines[row - 1].lstrip()):
                return row
    ops = [lines[row - 1] for row in rows if not lines[row - 1].lstrip().startswith(("#", "!"))]
    last = lines[rows[-1] - 1]
    fails_at_end = error_row is not None and error_row >= rows[-1]
    if brackets.depth_change(text) > 0:
        # If the outermost op is closed where it should be, a bracket is missing further up.
        indent = ops[0][: len(ops[0]) - len(ops[0].lstrip())] if ops else ""
        is_closed = bool(ops) and ops[-1].startswith(indent + "}")
        return rows[-1] if fails_at_end or not is_closed else None
    is_header = last.lstrip().startswith(("func.func", "module")) and "return" not in last
    unfinished = is_header or brackets.stops_in_op(last)
    return rows[-1] if fails_at_end and unfinished else None


def _cut_off(stage: StageRecord, row: int, log: str, more: str = "") -> Finding:
    message = f"The input is cut off at line {row}, so it is shown but no pass was run."
    return _at_input_row(stage, message, log, row).plus(more)


def _in_hlo(stage: StageRecord, text: str) -> Finding:
    """HLO text reaches the MLIR parser only if it could not be converted, so ask XLA why."""
    log = ""
    try:
        hlo.to_stablehlo(text, INPUT_FILE)
    except Refused as error:
        log = str(error)
    if brackets.depth_change(text) > 0 or not text.rstrip().endswith("}"):
        return _cut_off(stage, text.rstrip().count("\n") + 1, log)
    found = _HLO_ERROR.search(log)
    said = blame.quoted(found[2] if found else diagnostics.last_words(log))
    row = int(found[1]) if found else text.count("\n", 0, len(text) - len(text.lstrip())) + 1
    message = f"The input is HLO text that XLA cannot convert to StableHLO{said}"
    return _at_input_row(stage, message, log, row)


def _at_input_row(stage: StageRecord, message: str, log: str, row: int) -> Finding:
    finding = blame.at(Finding(Kind.INVALID_IR, "error", message, detail=log or None), stage, NONE)
    source = sources.describe(stage, Frame(INPUT_FILE, row))
    return _at_row(replace(finding, source=str(source) if source else None), stage, row)


def _at_row(finding: Finding, stage: StageRecord, row: int) -> Finding:
    text, listing = stage.run.program.text, stage.listing
    skipped = text.count("\n", 0, len(text) - len(text.lstrip()))
    line = max(0, min(row - 1 - skipped, len(listing.lines) - 1))
    owner = listing.owners[line]
    return replace(
        finding,
        op=stage.table.ops[owner].name if owner > 0 and listing.starts[owner] == line else None,
        line=line + 1,
        excerpt=blame.excerpt(stage, line),
    )


def _input_row(errors: list[Diagnostic]) -> int | None:
    positions = errors[0].positions if errors else ()
    return next((at.line for at in positions if at.file == INPUT_FILE and at.line), None)
