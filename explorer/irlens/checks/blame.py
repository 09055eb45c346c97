"""Turn a compiler's diagnostic into an op of a stage, and an op into a Finding."""

import re
from dataclasses import replace

from irlens.enzyme.diagnostics import Diagnostic
from irlens.ir import literals, symbols
from irlens.model import frames
from irlens.model.finding import Finding
from irlens.model.program import Host
from irlens.model.table import NONE, Frame, Mark
from irlens.record import sources
from irlens.record.stage import StageRecord

_QUOTED_OP = re.compile(r"""= "([\w.]+)"\(|error: '([\w.]+)' op """)
_A_LOCATION = re.compile(r'":\d+:\d+')
_DETAIL_LIMIT = 20_000
_HOW_TO_GET_LOCATIONS: dict[Host | None, str] = {
    "reactant": "For your Julia line, print it with `@code_hlo optimize=false debug=true f(x)`.",
    "jax": "For your Python line, print it with as_text(debug_info=True), or use irlens.trace.",
}


def culprit(stage: StageRecord, diagnostic: Diagnostic) -> int:
    """The op of `stage`, the failed step's input, that a diagnostic is about."""
    table = stage.table
    for position in diagnostic.positions:
        ops = stage.marked((Mark(*position),))
        if not ops:
            # Snapshots do not relocate block arguments, so an error at one names an old place.
            ops = tuple(
                table.values[value].op
                for value, place in table.argument_places.items()
                if place.frames[:1] == (position,) or Mark(*position) in place.marks
            )
            ops = tuple(op for op in ops if not symbols.is_function(table.ops[op]))
        if ops and ops[0] > 0:
            return ops[0]
    # With no location to go by, the op that it quotes will do if the stage has only one such.
    quoted_op = _QUOTED_OP.search(diagnostic.text)
    named = [i for i, op in enumerate(table.ops) if quoted_op and op.name in quoted_op.groups()]
    return named[0] if len(named) == 1 and named[0] > 0 else NONE


def at(finding: Finding, stage: StageRecord, op: int) -> Finding:
    """The finding, with its op, line and source filled in."""
    finding = replace(finding, stage=stage.index, detail=shortened(finding.detail))
    if op == NONE:
        return finding
    source = sources.source(stage, op)
    start = stage.listing.starts[op]
    advice = _advice_on_locations(stage) if finding.severity == "error" else ""
    finding = finding.plus(
        in_library(frames.library_frame(sources.stacks(stage)[op])), advice=advice
    )
    return replace(
        finding,
        op=stage.table.ops[op].name,
        line=start + 1,
        source=str(source) if source else None,
        excerpt=excerpt(stage, start),
    )


def excerpt(stage: StageRecord, line: int) -> str:
    """A line of the stage's listing, counted from 0, as a finding shows it."""
    return literals.abridge(stage.listing.lines[line].strip())[:200]


def in_library(frame: Frame | None) -> str:
    """A sentence for an op that a library made, since a message names the user's line."""
    return f"It is inside {frames.in_its_package(frame.file)}:{frame.line}." if frame else ""


def _advice_on_locations(stage: StageRecord) -> str:
    program = stage.run.program
    if program.file is None or _A_LOCATION.search(program.text):
        return ""
    return _HOW_TO_GET_LOCATIONS.get(program.host, "")


def subject(stage: StageRecord, op: int) -> str:
    """An op in words: `stablehlo.tan (model.py:14)`."""
    source = sources.source(stage, op)
    name = symbols.describe(stage.table.ops[op])
    return f"{name} ({source.label})" if source else name


def on_subject(stage: StageRecord, op: int) -> str:
    return "" if op == NONE else f" on {subject(stage, op)}"


def quoted(message: str) -> str:
    """The compiler's words as the end of a sentence."""
    words = " ".join(message.split()).rstrip(":. ")
    return f": {words[:240]}{'…' if len(words) > 240 else '.'}" if words else "."


def shortened(detail: str | None) -> str | None:
    """A long text loses its middle, since a compiler says the most at either end."""
    if detail and len(detail) > _DETAIL_LIMIT:
        return f"{detail[: _DETAIL_LIMIT // 2]}\n[…]\n{detail[-_DETAIL_LIMIT // 2 :]}"
    return (detail and detail.strip()) or None


def op_of(stage: StageRecord, finding: Finding) -> int:
    """The op of this stage that a finding is about."""
    stages = stage.run.stages
    if stage.run.outer or finding.line is None or finding.stage is None:
        return NONE
    return (
        stage.listing.owners[finding.line - 1] if stages[finding.stage].base is stage.base else NONE
    )
