"""Find the patterns that fire for the first time. The driver does not say which ones it applies.

A step is run with only the patterns that are known to fire. If it then makes something else of a
program, the fewest others that bring back the real result have fired.
"""

from collections.abc import Collection, Sequence

from irlens.engine.compiler import Compiler
from irlens.model import halving
from irlens.pipeline import steps
from irlens.pipeline.steps import Step
from irlens.surveys.hunt import together
from irlens.surveys.hunt.specimen import Specimen

_MOST = 2
"""Of the programs at hand. Naming takes ten runs for each pattern, and faults come first."""


def names(step: Step) -> list[str]:
    return list(dict.fromkeys(map(steps.pattern_name, steps.patterns(step.first))))


def newly_fired(
    specimens: Sequence[Specimen], compiler: Compiler, head: Sequence[Step], known: Collection[str]
) -> dict[str, int]:
    """In the last step of `head`, each with the position of the program that it fired on."""
    *before, step = head
    every = names(step)
    unfired = [name for name in every if name not in known]
    fired: dict[str, int] = {}

    def made(some: Sequence[Specimen], more: Collection[str]) -> list[str | None]:
        fewer = steps.without_patterns(set(unfired).difference(more), step)
        return together.compiled(some, compiler, [*before, fewer])

    def needed_by(alone: list[Specimen]) -> list[str]:
        real = made(alone, every)
        if made(alone, ()) == real:
            return []
        return halving.needed(unfired, lambda more: made(alone, more) == real)

    pairs = zip(made(specimens, every), made(specimens, ()), strict=True)
    for number in [n for n, (real, less) in enumerate(pairs) if real and real != less][:_MOST]:
        fired |= dict.fromkeys(needed_by([specimens[number]]), number)
        unfired = [name for name in unfired if name not in fired]
    return fired
