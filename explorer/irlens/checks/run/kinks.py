"""The evidence for a convention: an op that sits on a kink, and does not on inputs nearby."""

from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from irlens.checks import blame
from irlens.execute.closeness import nudged
from irlens.execute.order import execution_order
from irlens.execute.watching import WatchedRun
from irlens.ir import tensors
from irlens.ir.tensors import Array
from irlens.model.finding import Finding
from irlens.model.table import NONE, Table
from irlens.record import sources
from irlens.record.stage import StageRecord

NEARBY = 1e-3
"""How far, relative to its size, an input is moved to get off a kink."""

_BETWEEN_OPERANDS = ("maximum", "minimum", "clamp", "compare")
_AMONG_ELEMENTS = ("reduce", "reduce_window", "sort", "top_k", "scatter", "select_and_scatter")
_AT_ZERO = ("abs", "sqrt", "cbrt", "power", "sign", "atan2")
_AT_STEPS = ("floor", "ceil", "round_nearest_even", "round_nearest_afz", "remainder")
_LIKELIEST_FIRST = (*_BETWEEN_OPERANDS[:3], *_AMONG_ELEMENTS, *_AT_ZERO, "compare", *_AT_STEPS)
_MOST_NAMED = 3


class Kink(NamedTuple):
    stage: StageRecord
    ops: list[int]
    """All that are at a kink, the likeliest to matter first."""

    @property
    def subject(self) -> str:
        return blame.subject(self.stage, self.ops[0])

    def placed(self, finding: Finding) -> Finding:
        names = list(dict.fromkeys(blame.subject(self.stage, op) for op in self.ops))
        if others := names[1 : 1 + _MOST_NAMED]:
            finding = finding.plus(f"Also at a kink: {', '.join(others)}.")
        return blame.at(finding, self.stage, self.ops[0])


def find(
    stage: StageRecord, arrays: Sequence[Array], entry: int = NONE, lines: Sequence[str] = ()
) -> Kink | None:
    """`lines` are sources that an experiment has already shown to matter."""
    table = stage.table
    suspects = [op for op in execution_order(table, entry) if _may_have_one(table, op)]
    if not suspects:
        return None
    values = {value for op in suspects for value in table.ops[op].operands}
    here, nearby = (
        WatchedRun(stage, point, only=values, entry=entry, primal_only=True)
        for point in (arrays, nudged(arrays, 0, NEARBY))
    )
    found = [op for op in suspects if _on_kinks(here, op) > _on_kinks(nearby, op)]

    def rank(op: int) -> tuple[bool, int]:
        elsewhere = str(sources.source(stage, op)) not in lines
        return elsewhere, _LIKELIEST_FIRST.index(_name(table, op))

    return Kink(stage, sorted(found, key=rank)) if found else None


def _name(table: Table, op: int) -> str:
    return table.ops[op].name.partition(".")[2]


def _may_have_one(table: Table, op: int) -> bool:
    name, operands = _name(table, op), table.ops[op].operands
    if name not in _LIKELIEST_FIRST or not any(table.values[v].type.is_inexact for v in operands):
        return False
    if name in _AMONG_ELEMENTS and table.ops[op].regions:  # a sum has none
        return any(_name(table, inner) in _BETWEEN_OPERANDS for inner in _body(table, op))
    return True


def _body(table: Table, op: int) -> Iterator[int]:
    """The ops in an op's regions, which have none of their own, follow it in the table."""
    return takewhile(lambda inner: table.ops[inner].parent == op, range(op + 1, len(table.ops)))


def _on_kinks(watched: WatchedRun, op: int) -> int:
    """How many elements are on one, over all the times that the op ran."""
    table = watched.stage.table
    inexact = (v for v in table.ops[op].operands if table.values[v].type.is_inexact)
    seen = [watched.seen[v].arrays if v in watched.seen else [] for v in inexact]
    if not all(seen):
        return 0
    # An operand from outside a loop was seen only once.
    times = (
        [kept[min(time, len(kept) - 1)] for kept in seen] for time in range(max(map(len, seen)))
    )
    return sum(_count(_name(table, op), operands) for operands in times)


def _count(name: str, operands: list[Array]) -> int:
    rounding = 4 * tensors.epsilon(operands[0].dtype)
    first, *rest = map(tensors.widest, operands)

    def meet(a: Array, b: Array) -> int:
        return int(np.isclose(a, b, rtol=rounding, atol=0).sum())

    if name == "clamp":
        return meet(first, rest[0]) + meet(rest[0], rest[1])
    if name in _BETWEEN_OPERANDS:
        return meet(first, rest[0])
    if name in _AMONG_ELEMENTS:
        elements = np.concatenate([array.ravel() for array in (first, *rest)])
        return elements.size - np.unique(elements).size
    if name in _AT_ZERO:
        return int((first == 0).sum())
    steps = first / rest[0] if name == "remainder" else first
    steps = steps + 0.5 if name.startswith("round") else steps
    return meet(steps, np.round(steps))
