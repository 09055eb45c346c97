"""invalid-ir: the text does not parse or verify, at the input or after a pass."""

import re
from dataclasses import replace

from irlens.checks import blame
from irlens.engine import diagnostics
from irlens.engine.diagnostics import Diagnostic
from irlens.ir import literals, syntax
from irlens.model.finding import Finding
from irlens.model.table import INPUT_FILE, NONE
from irlens.pipeline.steps import Step
from irlens.record import sources
from irlens.record.stage import StageRecord

# The engine reports a verifier's error like a pass's own, so only the wording tells them apart.
_VERIFIER = re.compile(
    r"^'[\w.]+' op |does not dominate|no terminator|empty block|type of return operand"
    r"|redefinition of symbol|null operand|branch has \d+ operands|type mismatch for bb argument"
)
_PASS_GIVING_UP = re.compile(
    r"trying to schedule|unsupported|not (?:yet )?(?:supported|implemented)|cannot|could not"
    r"|unable to|failed to (?!verify|infer|satisfy)",
    re.IGNORECASE,
)


def explains(diagnostic: Diagnostic) -> bool:
    message = diagnostic.message
    return bool(_VERIFIER.search(message)) and not _PASS_GIVING_UP.search(message)


def after_pass(stage: StageRecord, step: Step, error: Diagnostic) -> Finding:
    op = blame.culprit(stage, error)
    where = "" if op == NONE else f" from {blame.subject(stage, op)}"
    message = f"Pass {step.name} made invalid IR{where}{blame.quoted(error.message)}"
    found = Finding("invalid-ir", "error", message, pass_name=step.name, detail=error.text)
    return blame.at(found, stage, op)


def at_input(stage: StageRecord, log: str) -> Finding:
    errors = diagnostics.errors(log)
    said = blame.quoted(errors[0].message if errors else diagnostics.last_words(log))
    row = _input_row(errors)
    if errors and row is None:
        # A verifier names the op's own location. Without those, it has to name the line.
        bare = stage.whole(syntax.without_locations(stage.run.program.text))
        row = _input_row(diagnostics.errors(stage.run.compiler.run(bare, ()).log))

    positions = errors[0].positions if errors else ()
    source = sources.describe(stage, positions[0]) if positions else None
    where = f" at {source.label}" if source else ""
    finding = Finding(
        "invalid-ir", "error", f"The input is not valid IR{where}{said}", detail=log or None
    )
    finding = replace(blame.at(finding, stage, NONE), source=str(source) if source else None)
    if row is None:
        return finding
    text, listing = stage.run.program.text, stage.listing
    skipped = text.count("\n", 0, len(text) - len(text.lstrip()))
    line = max(0, min(row - 1 - skipped, len(listing.lines) - 1))
    owner = listing.owners[line]
    return replace(
        finding,
        op=stage.table.ops[owner].name if owner > 0 and listing.starts[owner] == line else None,
        line=line + 1,
        excerpt=literals.abridge(listing.lines[line].strip())[:200],
    )


def _input_row(errors: list[Diagnostic]) -> int | None:
    positions = errors[0].positions if errors else ()
    return next((at.line for at in positions if at.file == INPUT_FILE and at.line), None)
