"""StableHLO's interpreter, for a stage that is little enough work for it."""

import math
from contextlib import suppress

from irlens.analyses import loops
from irlens.enzyme import ad_ops
from irlens.execute import closeness
from irlens.execute.closeness import Noise
from irlens.execute.reference import Reference
from irlens.execute.runnable import wraps_ahead
from irlens.ir import attributes, symbols
from irlens.model.table import Table
from irlens.record.stage import StageRecord

MOST_WORK = 400_000
"""For all inputs together, in elements computed. Each takes about a microsecond."""
_SECONDS = 3
"""For a loop that runs far longer than was assumed."""
_ASSUMED_TRIPS = 16
_PER_OP = 40
"""Reading and dispatching an op costs as much as this many elements."""
_DERIVATIVE = 4
"""A derivative is about this many times the work of its function."""
_DECOMPOSED = 30
"""A CHLO op becomes about this many of StableHLO."""


def reference(noise: Noise) -> Reference:
    """For the module and arguments of `noise`, allowing for what it measures on XLA."""
    module, arguments, results = noise.module, noise.arguments, noise.results
    interpreted = module.interpret(arguments, _SECONDS)[: len(results)]
    floors = closeness.half_the_digits(module, arguments, results)
    return Reference(interpreted, "the interpreter gives", [lambda: floors, noise.of_two])


def work(stage: StageRecord) -> float:
    """About how many elements the interpreter computes in one run of the stage."""
    if stage.op_count * _PER_OP > MOST_WORK:
        return math.inf
    table = stage.table
    scopes = symbols.SymbolTable(table)
    known: dict[int, float] = {}

    def of(op: int) -> float:
        if op not in known:
            known[op] = math.inf  # if it calls itself
            inside = sum(map(of, (*table.children(op), *scopes.callees(op))))
            known[op] = _PER_OP + _with_inside(table, op, inside)
        return known[op]

    with suppress(RecursionError):
        return of(symbols.entry(table)) * math.pow(_DERIVATIVE, len(wraps_ahead(stage)))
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
        return inside * copies * (1 if batch else _DERIVATIVE)
    if name in ("dot_general", "dot", "convolution"):
        # Exact for a matrix product. A batch or a window makes it somewhat too high.
        return 2 * math.sqrt(math.prod(given) * sum(made))
    if name in ("reduce_window", "select_and_scatter"):
        window = attributes.get(op, "window_dimensions")
        return 3 * most * math.prod(window.integers if window else ())
    if name == "sort":
        return 5 * most * math.log2(most + 2)
    if name in ("reduce", "scatter", "map"):
        return most * inside / _PER_OP
    return inside + sum(made) * (_DECOMPOSED if name.startswith("chlo.") else 1)


def _size(table: Table, value: int) -> int:
    return math.prod(3 if size is None else size for size in table.values[value].type.shape or ())
