"""A large function as a few nodes: its ops grouped by source line, each with its regions."""

import math
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from irlens.ir import symbols
from irlens.model.table import NONE, Table

MOST_GROUPS = 36
_MOST_EDGES = 70
"""Edges, more than nodes, decide how long the layout takes."""


class Group(NamedTuple):
    first: int
    """The op that stands for it, and around which it opens."""
    title: str
    ops: int
    commonest: str


def collapse(
    table: Table, function: int, scope: Callable[[int], str]
) -> tuple[list[Group], list[tuple[int, int]]]:
    """The groups, and the pairs of them that most values pass between, by their first ops."""
    tops = [op for op in table.children(function) if not symbols.is_constant(table.ops[op])]
    members: dict[str, list[int]] = {}
    for op in tops:
        own = f" {table.ops[op].name.rpartition('.')[2]} {op}" if table.ends[op] - op > 8 else ""
        members.setdefault(scope(op) + own, []).append(op)
    lists = list(members.values())
    if not 2 < len(lists) <= MOST_GROUPS:
        size = math.ceil(len(tops) / (MOST_GROUPS // 2))
        lists = [tops[start : start + size] for start in range(0, len(tops), size)]

    home, groups = [NONE] * len(table.ops), []
    for ops in lists:
        for op in ops:
            home[op : table.ends[op]] = [ops[0]] * (table.ends[op] - op)
        scopes = [name for name, _ in Counter(map(scope, ops)).most_common() if name]
        title = f"{scopes[0]} and {len(scopes) - 1} more" if scopes[1:] else "".join(scopes)
        names = Counter(table.ops[op].name.removeprefix("stablehlo.") for op in ops).most_common(2)
        count = sum(table.ends[op] - op for op in ops)
        groups.append(Group(ops[0], title, count, ", ".join(name for name, _ in names)))

    edges: Counter[tuple[int, int]] = Counter()
    for index in range(function + 1, table.ends[function]):
        for value in table.ops[index].operands:
            source, target = home[table.values[value].op], home[index]
            if source != target and NONE not in (source, target):
                edges[source, target] += 1
    return groups, [pair for pair, _ in edges.most_common(_MOST_EDGES)]
