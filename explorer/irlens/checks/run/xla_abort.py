"""not-compilable: XLA does not refuse the final module, but dies of it."""

import re
from dataclasses import replace

from irlens.checks import blame
from irlens.checks.run.trial import Trial
from irlens.enzyme import diagnostics
from irlens.execute.runnable import parsed
from irlens.ir import attributes, symbols
from irlens.ir.tensors import Array
from irlens.model import halving
from irlens.model.errors import Crashed, Refused
from irlens.model.finding import Finding
from irlens.model.kinds import Kind
from irlens.model.table import NONE
from irlens.record import sources
from irlens.record.stage import StageRecord
from irlens.workers import limits


def failure(trial: Trial, stage: StageRecord, calls: list[list[Array]]) -> Refused | None:
    """Why XLA alone cannot run the stage. With no calls, it is only compiled."""
    try:
        trial.runnable(stage).results(*calls)
    except Refused as error:
        return error
    return None


def is_the_modules_fault(crash: Crashed, interpreter_runs_it: bool) -> bool:
    """A crash without a word may be that of a custom call, which the interpreter does not run."""
    if (reason := diagnostics.failed_check(crash.log)) is None:
        return interpreter_runs_it
    return diagnostics.xla_complaint(reason).is_about_the_module


def finding(trial: Trial, calls: list[list[Array]], crash: Crashed) -> Finding:
    reason = diagnostics.failed_check(crash.log)
    stage = _first_to_abort(trial, calls)
    op, source = _named_by(reason or "", stage) if stage is parsed(stage) else (NONE, None)
    whose = f"the module that pass {stage.name} made" if stage.step else "the input"
    where = f", at {source.label}" if source else ""
    said = blame.quoted(reason) if reason else f", with {crash.cause}."
    found = Finding(
        Kind.NOT_COMPILABLE,
        "error",
        f"XLA aborts on {whose}{where}{said}",
        pass_name=stage.name if stage.step else "xla",
        detail=crash.log,
        signal=crash.cause,
    ).plus("That ends the process which compiles it.")
    if stage.previous:  # as for a pass that failed, it stands in the pass's input
        found = blame.at(found, stage.previous, NONE)
    else:
        found = blame.at(found, stage, symbols.entry(stage.table) if op == NONE else op)
    name = (
        None if op == NONE or symbols.is_function(stage.table.ops[op]) else stage.table.ops[op].name
    )
    return replace(found, op=name, source=str(source) if source else None)


def _first_to_abort(trial: Trial, calls: list[list[Array]]) -> StageRecord:
    stages = [stage for stage in trial.run.stages if stage.base is stage]

    def aborts(at: int) -> bool:
        limits.report(f"Giving XLA stage {stages[at].index}")
        return isinstance(failure(trial, stages[at], calls), Crashed)

    if len(stages) == 1 or aborts(0):
        return stages[0]
    return stages[halving.boundary(aborts, 0, len(stages) - 1)]


def _named_by(reason: str, stage: StageRecord) -> tuple[int, sources.Source | None]:
    """An abort has no location. Look for a symbol that it names, else for its kind of op."""
    table = stage.table
    for name in re.findall(r"@[\w.$]*\w", reason):
        mentions = re.compile(re.escape(name) + r"(?![\w.$])").search
        for index, op in enumerate(table.ops):
            if index and mentions(op.properties + op.attributes):
                each = attributes.get(op, "arg_attrs") if index in table.blocks_of else None
                pairs = (
                    zip(symbols.arguments(table, index), each.items, strict=False) if each else ()
                )
                places = (table.argument_places.get(value) for value, own in pairs if mentions(own))
                frame = next((place.frames[0] for place in places if place and place.frames), None)
                return index, (frame and sources.describe(stage, frame)) or sources.source(
                    stage, index
                )
    kinds = {
        "stablehlo." + word.replace("-", "_") for word in re.findall(r"([a-z][a-z-]+)\(", reason)
    }
    ops = [index for index, op in enumerate(table.ops) if op.name in kinds]
    return (ops[0], sources.source(stage, ops[0])) if len(ops) == 1 else (NONE, None)
