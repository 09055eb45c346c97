"""The loops that a checkpointing setting can go on."""

from collections import Counter
from functools import partial
from typing import NamedTuple

from irlens.analyses import stacks, tape
from irlens.model.table import NONE, Table
from irlens.record import history, sources
from irlens.record.run import Run
from irlens.record.stage import StageRecord


class InputLoop(NamedTuple):
    op: int
    """In the input stage."""
    trips: int | None
    """None unless it plainly counts from one constant to another."""
    words: str


def candidates(run: Run) -> list[InputLoop]:
    """The input's loops that keep something, most first. If that cannot be told, all that reach AD.

    Of nested loops that keep the same, the outer one comes first.
    """
    run.wait()
    if (before := run.before_ad) is None or not before.base.snapshot:
        return []
    trips = {
        origin: trip_count(before.table, op)
        for op in before.table.holders
        if before.table.ops[op].name == stacks.WHILE and (origin := in_input(before, op)) != NONE
    }
    reading, kept = tape.read(run), Counter[int]()
    for row in reading.rows:
        for origin in {in_input(reading.stage, loop.op) for loop in row.loops if reading.stage}:
            kept[origin] += row.bytes or 1
    chosen = sorted([op for op in trips if kept[op]] or trips, key=lambda op: -kept[op])
    return [InputLoop(op, trips[op], _words(run.stages[0], op, trips[op])) for op in chosen]


def in_input(stage: StageRecord, op: int) -> int:
    """The input's loop that this op was made from, or NONE."""
    *_, (first, origin) = history.ancestry(stage, op)
    is_loop = first.previous is None and first.table.ops[origin].name == stacks.WHILE
    return origin if is_loop else NONE


def _words(first: StageRecord, op: int, trips: int | None) -> str:
    source = sources.source(first, op)
    place = source.label if source else f"line {first.listing.starts[op] + 1} of the input"
    return f"the loop {'' if trips is None else f'of {trips:,} steps '}at {place}"


def trip_count(table: Table, loop: int) -> int | None:
    """None unless the loop plainly counts from one constant to another."""

    def made_by(value: int, name: str) -> tuple[int, ...]:
        op = stacks.defining(table, value)
        return table.ops[op].operands if op != NONE and table.ops[op].name == name else ()

    constant = partial(stacks.integer, table)
    condition, body = table.blocks_of[loop]
    ends = {table.ops[op].block: table.ops[op].operands for op in table.children(loop)}
    compared = made_by(ends[condition][0], "stablehlo.compare")
    if not compared or table.values[compared[0]].block != condition:
        return None
    if "LT>" not in table.ops[table.values[ends[condition][0]].op].properties:
        return None
    position = table.values[compared[0]].position
    added = made_by(ends[body][position], "stablehlo.add")
    steps = [constant(value) for value in added if value != table.blocks[body].arguments[position]]
    start, end = constant(table.ops[loop].operands[position]), constant(compared[1])
    if start is None or end is None or len(steps) != 1 or not steps[0] or steps[0] < 0:
        return None
    return max(0, -((start - end) // steps[0]))
