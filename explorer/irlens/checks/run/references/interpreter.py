"""StableHLO's interpreter, for a stage that is little enough work for it."""

import math

from irlens.analyses.work import DERIVATIVE, PER_OP, of_function
from irlens.execute import closeness
from irlens.execute.closeness import Noise
from irlens.execute.reference import Reference
from irlens.execute.runnable import wraps_ahead
from irlens.ir import symbols
from irlens.record.stage import StageRecord

MOST_WORK = 400_000
"""For all inputs together, in elements computed. Each takes about a microsecond."""
_SECONDS = 3
"""For a loop that runs far longer than was assumed."""


def reference(noise: Noise) -> Reference:
    """For the module and arguments of `noise`, allowing for what it measures on XLA."""
    module, arguments, results = noise.module, noise.arguments, noise.results
    interpreted = module.interpret(arguments, _SECONDS)[: len(results)]
    floors = closeness.half_the_digits(module, arguments, results)
    return Reference(interpreted, "the interpreter gives", [lambda: floors, *noise.of_two()])


def work(stage: StageRecord) -> float:
    """About how many elements the interpreter computes in one run of the stage."""
    if stage.op_count * PER_OP > MOST_WORK:
        return math.inf
    of_entry = of_function(stage.table, symbols.entry(stage.table))
    return of_entry * math.pow(DERIVATIVE, len(wraps_ahead(stage)))
