"""The nodes and edges of a function's graph, before any of it is drawn."""

from collections.abc import Container, Iterator
from itertools import islice
from typing import NamedTuple

from irlens.ir import symbols
from irlens.model.reach import reachable
from irlens.model.table import NONE, Listing, Table


class Node(NamedTuple):
    """An op, or a block argument."""

    op: int
    argument: int = NONE

    @property
    def id(self) -> str:
        return f"op{self.op}" if self.argument == NONE else f"op{self.op}_{self.argument}"


class DrawnFlow:
    """The nodes of a function and the values that pass between them.

    A constant is folded into its users, unless it is one to `keep`.
    """

    def __init__(self, table: Table, listing: Listing, function: int, keep: Container[int]) -> None:
        self.table, self.function = table, function
        ops = [
            op
            for op in range(function + 1, table.ends[function])
            if listing.printed(op) and (not self._folds(op) or op in keep)
        ]
        self.nodes = dict.fromkeys(map(Node, ops))
        self.edges: list[tuple[Node, Node, int]] = []
        for op in ops:
            for value in dict.fromkeys(table.ops[op].operands):
                source = self.source(value)
                if source.argument != NONE:
                    self.nodes[source] = None
                if source in self.nodes or (
                    listing.printed(source.op) and not self._folds(source.op)
                ):
                    self.edges.append((source, Node(op), value))
        self.edges += self._control_edges(ops)

    def _folds(self, index: int) -> bool:
        op = self.table.ops[index]
        return symbols.is_constant(op) and any(self.table.users[value] for value in op.results)

    def source(self, value: int) -> Node:
        defined = self.table.values[value]
        return Node(defined.op, NONE if defined.block == NONE else value)

    def _control_edges(self, ops: list[int]) -> Iterator[tuple[Node, Node, int]]:
        """From a branch to each block it may enter, and from a region's end to its op."""
        first = {self.table.ops[op].block: op for op in reversed(ops)}
        last = {self.table.ops[op].block: op for op in ops}
        for op in last.values():
            record = self.table.ops[op]
            for block in record.successors:
                if block in first:
                    yield Node(op), Node(first[block]), NONE
            if not record.successors and Node(record.parent) in self.nodes:
                yield Node(op), Node(record.parent), NONE

    def nearest(self, around: int, limit: int) -> set[Node]:
        if len(self.nodes) <= limit:
            return set(self.nodes)
        neighbours: dict[Node, list[Node]] = {node: [] for node in self.nodes}
        for source, target, _ in self.edges:
            if source in neighbours:
                neighbours[source].append(target)
                neighbours[target].append(source)
        near = (Node(op) for op in (around, *self.table.ancestors(around))) if around > 0 else ()
        last = max(node for node in self.nodes if node.argument == NONE)
        start = next((node for node in near if node in self.nodes), last)
        return set(islice(reachable([start], neighbours.__getitem__), max(limit, 1)))
