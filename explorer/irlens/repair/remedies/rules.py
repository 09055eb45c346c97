"""Give Enzyme JAX's rule for an op or a call."""

from collections.abc import Iterator

from irlens.model.kinds import Kind
from irlens.repair.problem import Problem
from irlens.repair.remedy import Remedy


def of_jax(problem: Problem) -> Iterator[Remedy]:
    now, fault = problem.now, problem.fault
    is_about_ad = now.run.before_ad is not None and fault.cause not in ("primal", "also-in-jax")
    if not is_about_ad or fault.kind in (Kind.WRONG_VALUE, Kind.OUT_OF_MEMORY):
        return
    from irlens.repair.jax import choosing, precautions, splicing

    traced = now.original.program.traced
    if traced and traced.replay:
        yield from choosing.remedies(now, fault, traced.replay)
        if (every := precautions.of(now.original, now.grafts).remedy) and every.grafts:
            yield every
    else:
        yield from splicing.remedies(now, fault)
