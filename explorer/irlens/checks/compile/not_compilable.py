"""not-compilable: XLA refuses the final module."""

import re
from dataclasses import replace

from irlens.checks import blame
from irlens.engine import runtimes
from irlens.enzyme import diagnostics
from irlens.ir import surgery, symbols
from irlens.model.errors import EngineError, XlaRefused
from irlens.model.finding import Finding
from irlens.model.table import NONE, Table
from irlens.record import history, sources
from irlens.record.stage import StageRecord


def is_worth_asking(final: StageRecord) -> bool:
    """Starting XLA takes seconds, so compiling alone asks it only when there is a sign."""
    text = final.generic if final.snapshot else final.written.text
    return final.run.program.failed_before is not None or _made_dynamic(final, text)


def _made_dynamic(final: StageRecord, text: str) -> bool:
    """A module whose arguments have dynamic sizes gets its sizes before it meets XLA."""
    if not re.search(r"tensor<[\dx]*\?", text):
        return False
    table = final.table
    if (entry := symbols.entry(table)) == NONE:
        return False
    arguments = table.blocks[table.blocks_of[entry][0]].arguments
    return not any(type_.is_dynamic for type_ in table.types(arguments))


def findings(final: StageRecord) -> list[Finding]:
    if (entry := symbols.entry(final.table)) == NONE:
        return []
    text = final.written.text
    if final.snapshot:
        draft = final.draft()
        surgery.make_main(draft, draft.ops[entry])
        text = draft.text()
    try:
        runtimes.run(final.whole(text), [], "cpu", final.run.seconds)
    except XlaRefused as error:
        if (complaint := diagnostics.xla_complaint(error.said)).is_about_the_module:
            return [_finding(final, _refused_op(final.table, complaint.op), error.said)]
        return [_could_not_tell(final, error)]
    except EngineError as error:
        return [_could_not_tell(final, error)]
    return []


def _could_not_tell(final: StageRecord, error: EngineError) -> Finding:
    message = f"Whether XLA takes the final module could not be told. {error}"
    return Finding("not-checked", "note", message, stage=final.index)


def _finding(final: StageRecord, op: int, said: str) -> Finding:
    if op == NONE:
        message = f"XLA refuses the final module{blame.quoted(said)}"
        return Finding(
            "not-compilable", "error", message, pass_name="xla", stage=final.index, detail=said
        )

    maker, refused = history.maker(final, op), final.table.ops[op].name
    stage, cause = _users_op(final, op)
    written = stage.table.ops[cause].name
    message = f"XLA refuses {blame.subject(stage, cause)}."
    if maker.step:
        message = (
            f"XLA refuses the {refused} that pass {maker.name} made "
            f"of {blame.subject(stage, cause)}."
        )
    if maker.step and maker.step.is_ad and written == "stablehlo.while":
        message += " Its trip count is known only at run time, so its tape has no fixed size."
    name = maker.name if maker.step else "xla"
    found = Finding("not-compilable", "error", message, pass_name=name, detail=said)
    source = sources.source(stage, cause)
    return replace(blame.at(found, final, op), op=written, source=str(source) if source else None)


def _users_op(final: StageRecord, op: int) -> tuple[StageRecord, int]:
    """The earliest op that this one was made from, which is all that the user can change."""
    stage = final
    while stage.base.previous and (made_from := _made_from(stage.base, op)) != NONE:
        stage, op = stage.base.previous, made_from
    return stage, op


def _made_from(stage: StageRecord, op: int) -> int:
    if (earlier := stage.links.back[op]) != NONE:
        return earlier
    # Enzyme gives a loop's tape the place of the loop's argument, which snapshots do not move.
    table = stage.table
    users = (user for value in table.ops[op].results for user in table.users[value])
    holders = (*table.ancestors(op), *users)
    loops = (other for other in holders if table.ops[other].name == "stablehlo.while")
    return next((stage.links.back[loop] for loop in loops), NONE)


def _refused_op(table: Table, name: str | None) -> int:
    """XLA names a kind of op. Of those, one with a dynamic size is the likeliest."""
    ops = [index for index, op in enumerate(table.ops) if name in (None, op.name)]
    dynamic = [
        op for op in ops if any(type_.is_dynamic for type_ in table.types(table.ops[op].results))
    ]
    return next(iter(dynamic or (ops if name else ())), NONE)
