"""Step back from one element of a watched run to the elements that it was computed from."""

from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from irlens.engine.protocol import ValueSummary
from irlens.execute import elements
from irlens.execute.elements import Index
from irlens.ir import symbols, tensors
from irlens.ir.tensors import Array
from irlens.model.table import NONE, Table

_MOST_OF_AN_OPERAND = 3


class NotKept(Exception):
    """A value on the way was not watched, or there was no room for it."""


class Visit(NamedTuple):
    """One execution of a block."""

    block: int
    time: int
    """How often the block had run before."""
    outer: "Visit | None" = None
    holder: int = NONE
    """The call, loop or branch of `outer` that led here."""
    iteration: int = 0


class Element(NamedTuple):
    value: int
    visit: Visit
    at: Index


class Flow:
    def __init__(self, table: Table, seen: Mapping[int, ValueSummary]) -> None:
        self.table, self.seen = table, seen
        self._scopes = symbols.SymbolTable(table)
        self._yields = {op.block: op.operands for op in table.ops}
        self._entered: dict[tuple[int, Visit], Visit] = {}

    def returned(self, function: int) -> list[Element]:
        """The tensors that the entry function returns, each with an empty index."""
        visit = Visit(self.table.blocks_of[function][0], 0)
        values = self._yields[visit.block]
        return [Element(v, visit, ()) for v in values if tensors.parse(self.table.values[v].type)]

    def maker(self, element: Element) -> int:
        """NONE for a block's argument."""
        value = self.table.values[element.value]
        return value.op if value.block == NONE else NONE

    def array(self, value: int, visit: Visit) -> Array:
        time, seen = self._home(value, visit).time, self.seen.get(value)
        if seen is None or time >= len(seen.arrays):
            raise NotKept
        array: Array = seen.arrays[time]
        return array

    def number(self, element: Element) -> complex:
        array = self.array(element.value, element.visit)
        number: complex = tensors.widest(np.asarray(array[element.at])).item()
        return number

    def inputs(self, element: Element, test: Callable[[Array], Array]) -> list[Element]:
        """Those that pass a test, among the elements that went into this one."""
        table, visit, at = self.table, element.visit, element.at
        value = table.values[element.value]
        if value.block != NONE:
            return self._passed_in(value.position, visit, at)
        op = table.ops[value.op]
        if op.name == "stablehlo.while" and not self._times(table.blocks_of[value.op][1]):
            return [self._element(op.operands[value.position], visit, at)]
        if op.name in ("func.call", "stablehlo.while", "stablehlo.if", "stablehlo.case"):
            inner = self._enter(value.op, visit)
            return [self._element(self._yields[inner.block][value.position], inner, at)]
        arrays = [self.array(operand, visit) for operand in op.operands]
        parts = elements.parts(op, arrays, self.array(element.value, visit).shape, at)
        return [
            self._element(op.operands[position], visit, index)
            for position, part in parts
            if tensors.kind(arrays[position].dtype) in "fc"
            for index in elements.where(arrays[position], part, test, _MOST_OF_AN_OPERAND)
        ]

    def _element(self, value: int, visit: Visit, at: Index) -> Element:
        return Element(value, self._home(value, visit), at)

    def _home(self, value: int, visit: Visit) -> Visit:
        """A region may use a value of a block around it."""
        defined = self.table.values[value]
        block = self.table.ops[defined.op].block if defined.block == NONE else defined.block
        while visit.block != block:
            if visit.outer is None:
                raise NotKept
            visit = visit.outer
        return visit

    def _passed_in(self, position: int, visit: Visit, at: Index) -> list[Element]:
        if visit.outer is None:
            return []
        if visit.iteration:
            before = visit._replace(time=visit.time - 1, iteration=visit.iteration - 1)
            return [self._element(self._yields[visit.block][position], before, at)]
        return [self._element(self.table.ops[visit.holder].operands[position], visit.outer, at)]

    def _enter(self, op: int, visit: Visit) -> Visit:
        """The execution of a block that gave this op its results."""
        if (op, visit) not in self._entered:
            kinds = {"func.call": self._call, "stablehlo.while": self._last_iteration}
            self._entered[op, visit] = kinds.get(self.table.ops[op].name, self._branch)(op, visit)
        return self._entered[op, visit]

    def _call(self, op: int, visit: Visit) -> Visit:
        """XLA may run a function's calls in any order, so a call is known by its arguments."""
        for callee in self._scopes.callees(op):
            for block in self.table.blocks_of.get(callee, [])[:1]:
                for time in (visit.time, *range(self._times(block))):
                    inner = Visit(block, time, visit, op)
                    if self._is_given(inner, self.table.ops[op].operands, visit):
                        return inner
        raise NotKept

    def _last_iteration(self, op: int, visit: Visit) -> Visit:
        body, loop = self.table.blocks_of[op][1], self.table.ops[op]
        starts = [0]
        if self._times(loop.block) > 1:
            # The loop began anew wherever an iteration did not get what the one before it left.
            steps = pairwise(Visit(body, time, visit, op) for time in range(self._times(body)))
            starts += [b.time for a, b in steps if not self._is_given(b, self._yields[body], a)]
        spans = list(pairwise([*starts, self._times(body)]))
        for start, end in [*spans[visit.time : visit.time + 1], *spans]:
            if self._is_given(Visit(body, start, visit, op), loop.operands, visit):
                return Visit(body, end - 1, visit, op, end - 1 - start)
        raise NotKept

    def _branch(self, op: int, visit: Visit) -> Visit:
        blocks, record = self.table.blocks_of[op], self.table.ops[op]

        def taken(when: Visit) -> int:
            choice = int(self.array(record.operands[0], when))
            if record.name == "stablehlo.if":
                return blocks[0 if choice else 1]
            return blocks[choice if 0 <= choice < len(blocks) else -1]

        block = taken(visit)
        earlier = sum(taken(visit._replace(time=time)) == block for time in range(visit.time))
        return Visit(block, earlier, visit, op)

    def _times(self, block: int) -> int:
        values = (*self.table.blocks[block].arguments, *self._yields[block])
        return next((self.seen[value].count for value in values if value in self.seen), 0)

    def _is_given(self, inner: Visit, values: Sequence[int], outer: Visit) -> bool:
        pairs = zip(self.table.blocks[inner.block].arguments, values, strict=True)
        return inner.time < self._times(inner.block) and all(
            self.array(argument, inner).tobytes() == self.array(value, outer).tobytes()
            for argument, value in pairs
            if argument in self.seen
        )
