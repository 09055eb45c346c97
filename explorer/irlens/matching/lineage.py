"""What became of each op across one step."""

from dataclasses import dataclass
from typing import Literal

from irlens.matching.match import Match, OpChange, Parents
from irlens.model.table import NONE, Table

Fate = Literal["kept", "rewritten", "replaced", "removed"]


@dataclass(frozen=True)
class Links:
    back: list[int]
    """For each new op, the old op that it is or was made from."""
    changes: list[OpChange]
    forward: list[int]
    """For each old op, the new op that best stands for it."""
    fates: list[Fate]
    """For each old op. `replaced`: its users now take another op's value, as after CSE."""


def identity(table: Table) -> Links:
    same = list(range(len(table.ops)))
    return Links(same, ["same"] * len(same), same, ["kept"] * len(same))


def link(old: Table, new: Table, parents: Parents, matched: Match) -> Links:
    back = [
        counterpart if counterpart != NONE or not made_from else made_from[0]
        for counterpart, made_from in zip(matched.older, parents, strict=True)
    ]
    forward = list(matched.newer)
    fates: list[Fate] = ["removed" if op == NONE else "kept" for op in forward]

    # A rewrite builds its result last, so among an op's descendants the last one stands for it.
    for op in reversed(range(len(new.ops))):
        for parent in parents[op]:
            if forward[parent] == NONE:
                forward[parent], fates[parent] = op, "rewritten"

    # CSE keeps one location only, so a merged op has no descendant. Its users show where it went.
    for user in reversed(range(len(old.ops))):
        successor = forward[user]
        if successor == NONE or old.ops[user].name != new.ops[successor].name:
            continue
        for before, after in zip(old.ops[user].operands, new.ops[successor].operands, strict=False):
            was, now = old.values[before], new.values[after]
            if was.block == now.block == NONE and forward[was.op] == NONE:
                forward[was.op], fates[was.op] = now.op, "replaced"
    return Links(back, matched.changes, forward, fates)


def compose(first: Parents, second: Parents) -> Parents:
    """The parents across two steps in a row."""
    return [
        first[ops[0]]
        if len(ops) == 1
        else tuple(dict.fromkeys(older for op in ops for older in first[op]))[:8]
        for ops in second
    ]
