"""The first op at which two stages, run on the same input, have different values."""

from typing import NamedTuple

import numpy as np

from irlens.engine.protocol import ValueSummary
from irlens.execute.order import Order
from irlens.execute.watching import WatchedRun
from irlens.ir import symbols, tensors
from irlens.ir.tensors import Array
from irlens.matching import lineage
from irlens.model.table import NONE
from irlens.record import derivatives, history
from irlens.record.stage import StageRecord


class Parting(NamedTuple):
    old: int
    new: int
    """The op that stands for `old` in the later stage."""
    time: int = 0
    """Of the times that it ran, the first at which they differ."""
    is_gone: bool = False
    """Then `new` is the op that held it."""


def first(before: WatchedRun, after: WatchedRun) -> Parting | None:
    old_table, new_table = before.stage.table, after.stage.table
    order, heirs = Order(old_table), successors(before.stage, after.stage)
    found = {}
    for old in order.ops:
        if (new := heirs[old]) == NONE or symbols.is_constant(old_table.ops[old]):
            continue
        was, now = old_table.ops[old], new_table.ops[new]
        ends_block = was.name == now.name and was.name.endswith("return")
        ours, theirs = (was.operands, now.operands) if ends_block else (was.results, now.results)
        if old_table.types(ours) != new_table.types(theirs):
            continue
        for a, b in zip(map(before.seen.get, ours), map(after.seen.get, theirs), strict=True):
            if a and b and (time := _first_difference(a, b)) is not None:
                found[order.moment(old, time, a.count)] = Parting(old, new, time)
    return _at_its_cause(found[min(found)], before, after, heirs) if found else None


def _at_its_cause(
    found: Parting, before: WatchedRun, after: WatchedRun, heirs: list[int]
) -> Parting:
    """An op that was only handed another value by a new op or a constant is not to blame."""
    old_table, new_table = before.stage.table, after.stage.table
    was, now = old_table.ops[found.old], new_table.ops[found.new]
    is_same_op = was.name == now.name and was.properties == now.properties
    if not is_same_op or len(was.operands) != len(now.operands):
        return found
    inherited = set(heirs)
    for ours, theirs in zip(was.operands, now.operands, strict=True):
        a, b = before.seen.get(ours), after.seen.get(theirs)
        maker, remaker = old_table.values[ours], new_table.values[theirs]
        if not (a and b) or maker.type != remaker.type or _first_difference(a, b) is None:
            continue
        is_same_constant = heirs[maker.op] == remaker.op
        is_new = remaker.op not in inherited
        if maker.block == remaker.block == NONE and (is_same_constant or is_new):
            return Parting(maker.op, remaker.op, found.time)
    return found


def successors(old: StageRecord, new: StageRecord) -> list[int]:
    """For each op of the old stage, the op of the new one that should have its value."""
    chain = list(new.chain())
    if old.base not in chain:  # as for dumps, whose ops have no lineage
        no_parents = [()] * len(new.table.ops)
        matched = history.match_across(old, new)
        return lineage.link(old.table, new.table, no_parents, matched).forward
    ops = list(range(len(old.table.ops)))
    for stage in reversed(chain[: chain.index(old.base)]):
        forward = derivatives.links(stage, copies_only=True).forward
        ops = [NONE if op == NONE else forward[op] for op in ops]
    return ops


def _first_difference(before: ValueSummary, after: ValueSummary) -> int | None:
    if before.count != after.count:
        return None
    pairs = enumerate(zip(before.arrays, after.arrays, strict=False))
    return next((time for time, (a, b) in pairs if differ(a, b)), None)


def differ(a: Array, b: Array) -> bool:
    return a.shape != b.shape or bool(where_differ(a, b).any())


def where_differ(a: Array, b: Array) -> Array:
    """By more than a rewrite's other rounding could explain."""
    tolerance = np.sqrt(tensors.epsilon(a.dtype))
    a, b = tensors.widest(a), tensors.widest(b)
    scale = max(float(np.abs(a[np.isfinite(a)]).max(initial=0)), 1e-3)
    return ~np.isclose(a, b, rtol=tolerance, atol=tolerance * scale, equal_nan=True)
