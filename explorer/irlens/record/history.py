"""Follow ops from stage to stage."""

from collections.abc import Iterator
from itertools import takewhile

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


def maker(stage: StageRecord, op: int) -> StageRecord:
    """The stage since which the op has been an op of this name."""
    name = stage.table.ops[op].name
    *_, (first, _) = takewhile(lambda at: at[0].table.ops[at[1]].name == name, ancestry(stage, op))
    return first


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
