"""The one numbering of a loop's iterations: from 0, in the order of the forward sweep."""

from irlens.analyses import refills
from irlens.analyses.stacks import WHILE
from irlens.enzyme import checkpoints
from irlens.execute.watching import WatchedRun
from irlens.ir import symbols
from irlens.record import derivatives
from irlens.record.stage import StageRecord


def number(watched: WatchedRun, value: int, time: int) -> int | None:
    """The iteration that computed a value for the `time`th time. Nested loops count as one.

    None outside a loop, and where checkpointing repeats steps in an order that cannot be told.
    """
    stage, count = watched.stage, watched.seen[value].count
    table, op = stage.table, stage.table.values[value].op
    around = [one for one in sorted(table.ancestors(op)) if table.ops[one].name == WHILE]
    if not around:
        loops = (one for one in watched.order.ops if table.ops[one].name == WHILE)
        if op not in symbols.run_by(table, loops):
            return None
        return count - 1 - time if _is_reverse(stage, op) else time
    if any(_is_rerun(stage, loop) for loop in around):
        return None
    backwards = [_runs_backwards(stage, loop) for loop in around]
    if len(set(backwards)) == 1:
        return count - 1 - time if backwards[0] else time

    # Each loop is one digit of the time, if it takes as many steps whenever it runs.
    totals = [_steps_in_all(watched, loop) for loop in around]
    found = 0
    for outer, total, is_backwards in zip([1, *totals], totals, backwards, strict=False):
        if not total or total % outer or totals[-1] != count:
            return None
        trips = total // outer
        step = time * total // count % trips
        found = found * trips + (trips - 1 - step if is_backwards else step)
    return found


def words(watched: WatchedRun, value: int, time: int) -> str:
    """Such as "iteration 3 of 10". Empty for a value that is computed once, outside any loop."""
    count = watched.seen[value].count
    if (found := number(watched, value, time)) is not None:
        return f"iteration {found} of {count}"
    return f"run {time} of {count}" if count > 1 else ""


def _is_reverse(stage: StageRecord, op: int) -> bool:
    roles = derivatives.roles(stage)
    return roles is not None and roles.phases[op] == "reverse"


def _runs_backwards(stage: StageRecord, loop: int) -> bool:
    is_refill = any(one <= loop < stage.table.ends[one] for one in refills.loops(stage))
    return _is_reverse(stage, loop) and not is_refill


def _is_rerun(stage: StageRecord, loop: int) -> bool:
    """Whether a binomial schedule runs it to get from a checkpoint to a step."""
    return _is_reverse(stage, loop) and checkpoints.SEGMENT in stage.table.ops[loop].attributes


def _steps_in_all(watched: WatchedRun, loop: int) -> int:
    table = watched.stage.table
    carried = table.blocks[table.blocks_of[loop][-1]].arguments
    return next((watched.seen[value].count for value in carried if value in watched.seen), 0)
