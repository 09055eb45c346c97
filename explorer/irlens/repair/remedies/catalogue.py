"""Every remedy that irlens knows, least invasive first, and who tries it."""

from collections.abc import Callable, Iterable, Iterator

from irlens.repair.problem import Problem, Use
from irlens.repair.remedies import loops, non_finite, pipelines, rules
from irlens.repair.remedy import Remedy

Proposer = Callable[[Problem], Iterable[Remedy]]
"""It yields nothing for a fault that it has no remedy for, and should tell that quickly."""
USUAL: tuple[Use, ...] = ("repair", "workaround")

CATALOGUE: list[tuple[Proposer, tuple[Use, ...]]] = [
    (non_finite.strong_zero, ("finding", "repair")),
    (non_finite.guard, ("finding",)),  # it changes the user's function
    (pipelines.lowering, USUAL),
    (pipelines.postpasses, ("finding", "repair")),
    (pipelines.no_later_patterns, ("repair",)),
    (pipelines.leaving_out, USUAL),
    (pipelines.x64, ("workaround",)),  # it changes the types of the results
    (pipelines.after_enzyme, ("workaround",)),
    (loops.bound, ("repair",)),
    (loops.wider_counter, ("repair",)),
    (loops.no_checkpoints, ("repair",)),
    (rules.of_jax, ("repair",)),
]


def remedies(problem: Problem) -> Iterator[Remedy]:
    if problem.fault.cause != "killed" and problem.run.began:
        for propose, uses in CATALOGUE:
            if problem.use in uses:
                yield from propose(problem)
