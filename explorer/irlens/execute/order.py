"""The order in which the ops of a module run."""

from irlens.ir import symbols
from irlens.model.table import NONE, Table

Moment = tuple[int, float, int]


class Order:
    def __init__(self, table: Table, function: int = NONE) -> None:
        self.ops: list[int] = []
        """Each op once, after the ops inside it and those of the functions that it calls."""
        self._table, self._scopes = table, symbols.SymbolTable(table)
        self._entered: set[int] = set()
        self._places: dict[int, tuple[int, int]] = {}
        self._visit(symbols.entry(table) if function == NONE else function, None)

    def moment(self, op: int, time: int, times: int) -> Moment:
        """A key that sorts by when an op ran for the `time`th of its `times`.

        In a loop, a late op of the first iteration runs before an early op of the second.
        """
        start, position = self._places[op]
        return start, time / max(times, 1), position

    def _visit(self, holder: int, loop_start: int | None) -> None:
        if holder in self._entered or holder == NONE:
            return
        self._entered.add(holder)
        for child in self._table.children(holder):
            op, inner_start = self._table.ops[child], loop_start
            if op.name == "stablehlo.while" and loop_start is None:
                inner_start = len(self.ops)
            for callee in self._scopes.callees(child):
                self._visit(callee, inner_start)
            if op.regions:
                self._visit(child, inner_start)
            position = len(self.ops)
            self._places[child] = (position if loop_start is None else loop_start), position
            self.ops.append(child)


def execution_order(table: Table, function: int = NONE) -> list[int]:
    return Order(table, function).ops
