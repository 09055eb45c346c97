"""About how many elements a function computes, from its text alone."""

import math
from contextlib import suppress

from irlens.analyses import loops
from irlens.enzyme import ad_ops
from irlens.ir import attributes, symbols
from irlens.model.table import Table

_ASSUMED_TRIPS = 16
PER_OP = 40
"""Reading and dispatching an op costs as much as this many elements."""
DERIVATIVE = 4
"""A derivative is about this many times the work of its function."""
_DECOMPOSED = 30
"""A CHLO op becomes about this many of StableHLO."""


def of_function(table: Table, function: int) -> float:
    """In one run. A loop that does not plainly count is taken to be short."""
    scopes = symbols.SymbolTable(table)
    known: dict[int, float] = {}

    def of(op: int) -> float:
        if op not in known:
            known[op] = math.inf  # if it calls itself
            inside = sum(map(of, (*table.children(op), *scopes.callees(op))))
            known[op] = PER_OP + _with_inside(table, op, inside)
        return known[op]

    with suppress(RecursionError):
        return of(function)
    return math.inf


def _with_inside(table: Table, index: int, inside: float) -> float:
    """The work of an op, given that of one run of its regions and callees."""
    op = table.ops[index]
    given, made = ([_size(table, value) for value in side] for side in (op.operands, op.results))
    most, name = max([*given, *made], default=0), op.name.removeprefix("stablehlo.")
    if name == "while":
        trips = loops.trip_count(table, index)
        return inside * (_ASSUMED_TRIPS if trips is None else trips + 1)
    if op.name in ad_ops.MODES or name == "enzyme.batch":
        width = attributes.get(op, "width")
        batch = attributes.get(op, "batch_shape")
        copies = math.prod(batch.integers) if batch else (width and width.integer) or 1
        return inside * copies * (1 if batch else DERIVATIVE)
    if name in ("dot_general", "dot", "convolution"):
        # Exact for a matrix product. A batch or a window makes it somewhat too high.
        return 2 * math.sqrt(math.prod(given) * sum(made))
    if name in ("reduce_window", "select_and_scatter"):
        window = attributes.get(op, "window_dimensions")
        return 3 * most * math.prod(window.integers if window else ())
    if name == "sort":
        return 5 * most * math.log2(most + 2)
    if name in ("reduce", "scatter", "map"):
        return most * inside / PER_OP
    return inside + sum(made) * (_DECOMPOSED if name.startswith("chlo.") else 1)


def _size(table: Table, value: int) -> int:
    return math.prod(3 if size is None else size for size in table.values[value].type.shape or ())
