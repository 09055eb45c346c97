"""large-tape: a loop that keeps far more for the reverse sweep than it carries."""

from collections import defaultdict

from irlens.analyses import stacks, tape
from irlens.checks import blame
from irlens.checks.compile.registry import check
from irlens.model.finding import Finding
from irlens.model.kinds import Kind
from irlens.model.sizes import size
from irlens.model.table import Table
from irlens.record.run import Run

_LEAST_BYTES = 1_000_000
_LEAST_RATIO = 100


@check("compiled")
def notes(run: Run) -> list[Finding]:
    """Telling the sweeps apart reads every stage, so the sizes of the loops are looked at first."""
    final = run.final
    if not (run.after_ad and final and final.base.snapshot and stacks.WHILE in final.counts):
        return []
    if not _may_have_one(final.table) or (stage := (reading := tape.read(run)).stage) is None:
        return []
    by_loop: dict[int, list[tape.Kept]] = defaultdict(list)
    for row in reading.rows:
        if row.loops and row.bytes:
            by_loop[row.loops[0].op].append(row)
    found = []
    for loop, rows in by_loop.items():
        kept = sum(row.bytes or 0 for row in rows)
        state = _sizes(stage.table, loop)[1]
        if _is_large(kept, state):
            largest = stage.table.values[rows[0].value].type.short
            message = f"{blame.subject(stage, loop)} keeps {size(kept)} for the reverse sweep."
            evidence = (
                f"It has {rows[0].loops[0].trips:,} steps, and its state is {size(state)}.",
                f"The largest part is {largest}, from {blame.subject(stage, rows[0].op)}.",
            )
            advice = "trace.tape() or `irlens tape` lists it all, and can measure checkpointing."
            note = Finding(Kind.LARGE_TAPE, "note", message, evidence=evidence, advice=(advice,))
            found.append(blame.at(note, stage, loop))
    return found


def _may_have_one(table: Table) -> bool:
    loops = (op for op in table.holders if table.ops[op].name == stacks.WHILE)
    return any(_is_large(*_sizes(table, loop)) for loop in loops)


def _sizes(table: Table, loop: int) -> tuple[int, int]:
    """The bytes that a loop stacks up, and those of the rest of what it carries."""
    stacked = state = 0
    for value in table.ops[loop].results:
        if stacks.stack(table, value):
            stacked += stacks.bytes_of(table, value) or 0
        else:
            state += stacks.bytes_of(table, value) or 0
    return stacked, state


def _is_large(kept: int, state: int) -> bool:
    return kept > max(_LEAST_BYTES, _LEAST_RATIO * state)
