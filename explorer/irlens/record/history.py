"""Follow ops from stage to stage."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile

from irlens.ir import symbols
from irlens.matching import lineage
from irlens.matching.match import Match, Parents, match
from irlens.model.table import NONE
from irlens.record.stage import StageRecord


def ancestry(stage: StageRecord, op: int) -> Iterator[tuple[StageRecord, int]]:
    """The op, then what it was in each earlier module, for as long as that is known."""
    for earlier in stage.chain():
        yield earlier, op
        if earlier.previous is None or (op := earlier.links.back[op]) == NONE:
            return


def ancestor(stage: StageRecord, op: int, earlier: StageRecord) -> int | None:
    """What the op was in that stage, which may be its own."""
    return next((old for at, old in ancestry(stage, op) if at.base is earlier.base), None)


def maker(stage: StageRecord, op: int) -> StageRecord:
    """The stage since which the op has been an op of this name."""
    return made(stage, op)[0]


def made(stage: StageRecord, op: int) -> tuple[StageRecord, int]:
    """That stage, and the op in it."""
    name = stage.table.ops[op].name
    *_, first = takewhile(lambda at: at[0].table.ops[at[1]].name == name, ancestry(stage, op))
    return first


def into_copies(stage: StageRecord, links: lineage.Links) -> lineage.Links:
    """Lead each op of a deleted function to the copy of it that an earlier pass made elsewhere."""
    if stage.previous is None:
        return links
    old = stage.previous.table
    deleted = (op for op in symbols.functions(old).values() if links.forward[op] == NONE)
    inside = (op for function in deleted for op in range(function + 1, old.ends[function]))
    # Both of these lead from an op to its ancestor in the stage that the search has come back to.
    lost = {op: op for op in inside if links.forward[op] == NONE}
    living = dict(enumerate(links.back))
    forward, fates = [*links.forward], [*links.fates]
    for earlier in stage.previous.chain():
        if not lost or earlier.previous is None:
            break
        back = earlier.links.back
        lost = {op: back[at] for op, at in lost.items() if back[at] != NONE}
        living = {op: back[at] for op, at in living.items() if at != NONE}
        last = {at: op for op, at in living.items()}
        alike = {(at, stage.table.ops[op].name): op for op, at in living.items()}
        for op in [op for op, at in lost.items() if at in last]:
            at = lost.pop(op)
            forward[op], fates[op] = alike.get((at, old.ops[op].name), last[at]), "rewritten"
    return replace(links, forward=forward, fates=fates)


def match_across(old: StageRecord, new: StageRecord) -> Match:
    """Pair the ops of any two stages, by lineage where one descends from the other."""
    if new.base.previous and new.base.previous.base is old.base:
        return new.base.match
    if parents := _parents_in(old, new):
        return match(old.table, new.table, parents)
    children: list[list[int]] = [[] for _ in new.table.ops]
    for op, made_from in enumerate(_parents_in(new, old) or ()):
        for parent in made_from:
            children[parent].append(op)
    return match(old.table, new.table, children)


def _parents_in(old: StageRecord, new: StageRecord) -> Parents | None:
    if old.base not in new.chain():
        return None
    parents: Parents = [(op,) for op in range(len(new.table.ops))]
    for stage in takewhile(lambda stage: stage is not old.base, new.chain()):
        parents = lineage.compose(stage.parents, parents)
    return parents
