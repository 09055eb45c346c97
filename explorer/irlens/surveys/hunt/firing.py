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


def names(step: Step) -> list[str]:
    return list(dict.fromkeys(map(steps.pattern_name, steps.patterns(step.first))))


def newly_fired(
    specimens: Sequence[Specimen], compiler: Compiler, head: Sequence[Step], known: Collection[str]
) -> dict[str, int]:
    """In the last step of `head`, each with the position of the program that it fired on."""
    *before, step = head
    fired: dict[str, int] = {}

    def made(some: Sequence[Specimen], more: Collection[str]) -> list[str | None]:
        absent = {name for name in names(step) if name not in known and name not in fired}
        fewer = steps.without_patterns(absent.difference(more), step)
        return together.compiled(some, compiler, [*before, fewer])

    pairs = zip(made(specimens, names(step)), made(specimens, ()), strict=True)
    for number in [n for n, (real, less) in enumerate(pairs) if real and real != less]:
        alone = [specimens[number]]
        real, rest = (
            made(alone, names(step)),
            [n for n in names(step) if n not in known and n not in fired],
        )
        if made(alone, ()) != real:
            needed = halving.needed(rest, lambda more: made(alone, more) == real)  # noqa: B023
            fired |= dict.fromkeys(needed, number)
    return fired
