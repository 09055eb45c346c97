"""The values that a derivative flows through, on its way from the arguments to the results.

This does not ask Enzyme, so a check can use it to find an op that Enzyme wrongly leaves out.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from irlens.enzyme.ad_ops import IGNORE
from irlens.ir import symbols, tensors
from irlens.model.reach import reachable
from irlens.model.table import Table

Node = int | tuple[int]
"""A value, or an op (in a tuple) through which all that it takes reaches all that it gives."""


class Graph(NamedTuple):
    onward: Mapping[Node, list[Node]]
    back: Mapping[Node, list[Node]]


def graph(links: Iterable[tuple[Node, Node]]) -> Graph:
    onward, back = defaultdict(list), defaultdict(list)
    for source, target in links:
        onward[source].append(target)
        back[target].append(source)
    return Graph(onward, back)


class Flows:
    """Generous: the calls of one function are not told apart."""

    def __init__(self, table: Table) -> None:
        self._table = table
        scopes = symbols.SymbolTable(table)
        passing = (index for index, op in enumerate(table.ops) if op.name != IGNORE)
        links = (link for op in passing for link in through(table, op, scopes.callees(op)))
        self._graph = graph(link for link in links if all(_can_carry(table, end) for end in link))

    def varied(self, function: int, arguments: Iterable[int]) -> set[int]:
        """The values that these arguments of a function pass a derivative to."""
        own = symbols.arguments(self._table, function)
        return self._reached((own[argument] for argument in arguments), self._graph.onward)

    def useful(self, function: int) -> set[int]:
        """The values that pass a derivative to a result of a function."""
        results = (value for end in symbols.returned(self._table, function) for value in end)
        return self._reached(results, self._graph.back)

    def _reached(self, starts: Iterable[Node], edges: Mapping[Node, list[Node]]) -> set[int]:
        nodes = reachable(starts, lambda node: edges.get(node, ()))
        values = (node for node in nodes if isinstance(node, int))
        return {value for value in values if self._table.values[value].type.is_inexact}


def _can_carry(table: Table, node: Node) -> bool:
    """Anything but a tensor of integers or booleans."""
    tensor = tensors.parse(table.values[node].type) if isinstance(node, int) else None
    return tensor is None or tensors.kind(tensor.dtype) in "fc"


def through(table: Table, index: int, callees: Sequence[int] = ()) -> Iterator[tuple[Node, Node]]:
    """The dependences that one op makes. Without its `callees`, a call is like any other op."""
    op = table.ops[index]
    entered = [table.blocks[block].arguments for block in op.successors]
    if not op.results and not entered:
        return
    holders = [index, *callees]
    blocks = [table.blocks[b] for holder in holders for b in table.blocks_of.get(holder, ())]
    ends = [end for holder in holders for end in symbols.returned(table, holder)]
    entries = [*entered, *(block.arguments for block in blocks)]
    if op.name == "stablehlo.while":
        links = [(a, b) for a in (op.operands, ends[-1]) for b in (*entries, op.results)]
    elif op.name in ("stablehlo.if", "stablehlo.case"):
        links = [(end, op.results) for end in ends]
    elif op.name in ("func.call", "enzyme.batch") and len(blocks) == len(ends) == 1:
        links = [(op.operands, entries[0]), (ends[0], op.results)]
    else:
        links = []
        yield from ((value, (index,)) for values in (op.operands, *ends) for value in values)
        yield from (((index,), value) for values in (op.results, *entries) for value in values)
    for sources, targets in links:
        yield from zip(sources, targets, strict=False)
