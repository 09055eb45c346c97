"""Compile one loop with each of Enzyme's checkpointing settings, check it, and time it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from irlens.checks.compile import compile_time
from irlens.checks.run import wording
from irlens.engine import runtimes
from irlens.enzyme import checkpoints
from irlens.execute import arguments, timing
from irlens.execute.reference import Reference
from irlens.execute.runnable import Runnable
from irlens.execute.samples import Sample
from irlens.ir import syntax
from irlens.ir.tensors import Array
from irlens.model.errors import EngineError, Refused
from irlens.model.finding import errors
from irlens.model.kinds import Kind
from irlens.record import sources
from irlens.record.changes import Checkpoint
from irlens.record.run import Run
from irlens.record.stage import StageRecord
from irlens.surveys.bench import checkpoint_lines, checkpoint_reference
from irlens.workers import limits

Status = Literal["right", "wrong", "crashed", "refused", "ignored", "not-checked"]

_SECONDS_EACH = 0.15
_WORTH_A_CHANGE = 0.9
"""A setting is recommended only if it needs at most this share of today's memory."""
_NEARLY_ALL = 0.8
"""Of the largest saving."""


@dataclass
class SettingRow:
    setting: str
    paste: checkpoint_lines.Paste
    status: Status = "not-checked"
    why: str = ""
    """What went wrong, if the status is not `right`."""
    memory: int | None = None
    """XLA's temporaries, in bytes."""
    seconds: float | None = None
    ratio: float | None = None
    """Of its time to that of the first row that has one."""

    @property
    def line(self) -> str:
        """The text to paste."""
        return self.paste.line

    @property
    def where(self) -> str:
        return self.paste.where

    def as_json(self) -> dict[str, Any]:
        fields = {name: value for name, value in vars(self).items() if name != "paste"}
        return fields | {"line": self.line, "where": self.where}


class _Built(NamedTuple):
    row: SettingRow
    run: Run
    text: str
    results: list[Array]


def measure(
    first: StageRecord, loop: int, trips: int | None, args: Sequence[Any]
) -> tuple[list[SettingRow], str]:
    """The rows, with the loop as it is first, and what their gradients were checked against."""
    run = first.run
    run.compiler.require()
    program, record = run.program, first.table.ops[loop]
    is_x64 = any(type_.element in ("i64", "f64") for type_ in first.table.types(record.results))
    now = checkpoint_lines.Loop(
        sources.source(first, loop), syntax.entries(record.attributes), is_x64
    )
    current = checkpoints.setting_of(now.attributes)
    settings = checkpoints.worth_trying(current, trips, program.host == "reactant")
    rows = [SettingRow(s.name, checkpoint_lines.paste(s, program, now)) for s in settings]
    sample = arguments.for_run(run, args)[0]

    built: list[_Built] = []
    for number, (setting, row) in enumerate(zip(settings, rows, strict=True), 1):
        limits.report(f"Compiling setting {number} of {len(rows)}, {row.setting}")
        try:
            built += _build(row, run.with_(Checkpoint(loop, setting)), sample, built)
        except EngineError as error:
            row.status = "refused" if isinstance(error, Refused) else "not-checked"
            row.why = str(error)

    limits.report("Checking the gradients")
    with np.errstate(all="ignore"):
        standard = checkpoint_reference.find(run, [(b.row.setting, b.run) for b in built], sample)
        if standard.reference:
            for one in built:
                _judge(one, standard.reference, sample)
    _time([one for one in built if one.row.status != "wrong"], sample, run.seconds)
    return rows, standard.words


def best(rows: Sequence[SettingRow]) -> SettingRow | None:
    """The fastest of those with a right gradient that save nearly as much as any."""
    sound = [(row, row.memory or 0) for row in rows if row.status == "right" and row.ratio]
    if not sound:
        return None
    is_sound = rows[0].status == "right"
    now = (rows[0].memory or 0) if is_sound else max(memory for _, memory in sound)
    least = min(memory for _, memory in sound)
    if is_sound and least >= now * _WORTH_A_CHANGE:
        return None
    frugal = [row for row, memory in sound if now - memory >= (now - least) * _NEARLY_ALL]
    fastest = min(row.ratio or 0 for row in frugal)
    as_fast = (row for row in frugal if (row.ratio or 0) <= fastest * timing.NOISE)
    return min(as_fast, key=lambda row: row.memory or 0)


def _build(row: SettingRow, run: Run, sample: Sample, earlier: Sequence[_Built]) -> list[_Built]:
    """Nothing if it cannot be measured, and then the row says why."""
    faults = errors(compile_time.findings(run))
    if faults or run.final is None:
        assert run.outcome is not None
        run.outcome.raise_unless_definite()
        row.status = "crashed" if run.outcome.status == "crashed" else "refused"
        row.why = faults[0].in_full if faults else "The pipeline did not end."
        return []
    if earlier and earlier[0].run.final and earlier[0].run.final.text == run.final.text:
        row.status = "ignored"
        row.why = f"The pipeline ends in the same module as with '{earlier[0].row.setting}'."
        return []
    text = Runnable(run.final).lowered.text
    loaded = runtimes.load(text, sample.arrays, "cpu", run.seconds)
    row.memory = loaded.temporaries
    return [_Built(row, run, text, loaded.results)]


def _judge(built: _Built, reference: Reference, sample: Sample) -> None:
    try:
        difference = reference.compare(built.results).difference
    except EngineError as error:
        built.row.why = str(error)
        return
    built.row.status = "wrong" if difference else "right"
    if difference:
        built.row.why = wording.unlike_reference(Kind.WRONG_GRADIENT, difference, sample).in_full


def _time(built: Sequence[_Built], sample: Sample, limit: float) -> None:
    if not built:
        return
    limits.report("Timing the settings")
    texts = [one.text for one in built]
    rounds = runtimes.time(texts, sample.arrays, "cpu", _SECONDS_EACH, limit * len(texts))
    times = list(zip(*rounds, strict=True))
    for one, own in zip(built, times, strict=True):
        found = timing.ratio(own, times[0])
        one.row.seconds, one.row.ratio = found.seconds, found.value
