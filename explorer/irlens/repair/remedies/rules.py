"""Give Enzyme JAX's rule for an op or a call."""

from collections.abc import Iterator

from irlens.checks import blame
from irlens.model.finding import Finding
from irlens.model.kinds import Kind
from irlens.repair.problem import Problem
from irlens.repair.remedy import Remedy
from irlens.search.reduce import guilty, locating

_LOCATING_SECONDS = 15


def of_jax(problem: Problem) -> Iterator[Remedy]:
    now, fault = problem.now, problem.fault
    is_about_ad = now.run.before_ad is not None and fault.cause not in ("primal", "also-in-jax")
    if not is_about_ad or fault.kind in (Kind.WRONG_VALUE, Kind.OUT_OF_MEMORY):
        return
    from irlens.repair.jax import choosing, precautions, splicing

    fault, traced = _on_an_op(problem), now.original.program.traced
    if traced and traced.replay:
        yield from choosing.remedies(now, fault, traced.replay)
        if (every := precautions.of(now.original, now.grafts).remedy) and every.grafts:
            yield every
    else:
        yield from splicing.remedies(now, fault)


def _on_an_op(problem: Problem) -> Finding:
    """A crash may name no op, and a wrong rule's op may have been rewritten before AD."""
    fault, first = problem.fault, problem.run.stages[0]
    if fault.line is not None or fault.cause == "graft" or first.snapshot is None:
        return fault
    op, source = fault.op, fault.source
    if op is None and fault.kind == Kind.CRASH and locating.is_needed(problem.cause):
        _, found = locating.reduce_and_locate(problem.cause, _LOCATING_SECONDS)
        op, source = found.op, found.source
    ops = guilty.suspects(first, op, source) if op and source else None
    return blame.at(fault, first, min(ops)) if ops else fault
