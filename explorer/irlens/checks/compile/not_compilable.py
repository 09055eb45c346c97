"""not-compilable: XLA refuses the final module."""

import re
from dataclasses import replace

from irlens.checks import blame
from irlens.checks.compile import unbatchable_op
from irlens.checks.compile.registry import check
from irlens.engine import runtimes
from irlens.enzyme import diagnostics
from irlens.ir import surgery, symbols
from irlens.model.errors import EngineError, XlaRefused
from irlens.model.finding import Finding, not_checked
from irlens.model.kinds import Kind
from irlens.model.table import NONE
from irlens.record import history, sources
from irlens.record.run import Run
from irlens.record.stage import StageRecord

_SHAPES_NOT_VERIFIED = ("chlo.broadcast_", "stablehlo.einsum")
"""MLIR's verifier accepts these with shapes that do not fit, as batching can leave them."""


@check("sound")
def _on_a_sign(run: Run) -> list[Finding]:
    return findings(run.stages[-1]) if is_worth_asking(run.stages[-1]) else []


def is_worth_asking(final: StageRecord) -> bool:
    """Starting XLA takes seconds, so compiling alone asks it only when there is a sign."""
    if final.run.program.as_text.failed_before is not None:
        return True
    text = final.generic if final.snapshot else final.written.text
    has_sign = re.search(r"tensor<[\dx]*\?", text) or _may_be_badly_batched(final)
    return bool(has_sign) and has_fixed_arguments(final)


def _may_be_badly_batched(final: StageRecord) -> bool:
    was_batched = any(s.name == unbatchable_op.PASS and s.changed for s in final.run.stages)
    return was_batched and any(name.startswith(_SHAPES_NOT_VERIFIED) for name in final.counts)


def has_fixed_arguments(final: StageRecord) -> bool:
    """A module whose arguments have dynamic sizes gets its sizes before it meets XLA."""
    table = final.table
    if (entry := symbols.entry(table)) == NONE:
        return False
    return not any(type_.is_dynamic for type_ in table.types(symbols.arguments(table, entry)))


def findings(final: StageRecord) -> list[Finding]:
    if (entry := symbols.entry(final.table)) == NONE:
        return []
    text = final.written.text
    if final.snapshot:
        draft = final.draft()
        surgery.make_main(draft, draft.ops[entry])
        text = draft.text(final.locate)
    return ask_xla(final, final.whole(text))


def ask_xla(final: StageRecord, text: str) -> list[Finding]:
    """Compile `text`, which is the final stage with its entry function as `@main`."""
    try:
        runtimes.run(text, [], "cpu", final.run.seconds)
    except XlaRefused as error:
        if (complaint := diagnostics.xla_complaint(error.said)).is_about_the_module:
            return [_finding(final, _refused_op(final, complaint), error.said)]
        return [_could_not_tell(final, error)]
    except EngineError as error:
        return [_could_not_tell(final, error)]
    return []


def _could_not_tell(final: StageRecord, error: EngineError) -> Finding:
    message = "Whether XLA takes the final module could not be told."
    return not_checked(message, error, stage=final.index)


def _finding(final: StageRecord, op: int, said: str) -> Finding:
    if op == NONE:
        message = f"XLA refuses the final module{blame.quoted(diagnostics.xla_reason(said))}"
        return Finding(
            Kind.NOT_COMPILABLE, "error", message, pass_name="xla", stage=final.index, detail=said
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
        why = "Its trip count is known only at run time, so its tape has no fixed size."
    else:
        why = f"It says{blame.quoted(diagnostics.xla_reason(said))}"
    name = maker.name if maker.step else "xla"
    found = Finding(Kind.NOT_COMPILABLE, "error", message, pass_name=name, detail=said)
    source = sources.source(stage, cause)
    return replace(
        blame.at(found.plus(why), final, op), op=written, source=str(source) if source else None
    )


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


def _refused_op(final: StageRecord, complaint: diagnostics.XlaComplaint) -> int:
    """The op at the place that XLA names, else the likeliest of the kind that it names."""
    table, name = final.table, complaint.op
    ops = [index for index, op in enumerate(table.ops) if name in (None, op.name)]
    placed = [
        op
        for op in final.marked(complaint.marks)
        if table.ops[op].results and name in (None, table.ops[op].name)
    ]
    dynamic = [
        op for op in ops if any(type_.is_dynamic for type_ in table.types(table.ops[op].results))
    ]
    return next(iter(placed or dynamic or (ops if name else ())), NONE)
