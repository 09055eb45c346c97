"""A trace's latest profile, with what is needed to follow one of its lines further."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from irlens.analyses.profile import measuring
from irlens.analyses.profile.measuring import Other
from irlens.analyses.profile.results import Profiled
from irlens.checks.run import out_of_memory
from irlens.engine import runtimes
from irlens.execute.runnable import stage_of
from irlens.model.errors import EngineError, InputError
from irlens.model.finding import Finding, errors
from irlens.record.run import Run
from irlens.record.sources import Source
from irlens.record.stage import StageRecord
from irlens.search.regressions import Slower

if TYPE_CHECKING:
    from irlens.state.trace_state import TraceState


class Profiling(NamedTuple):
    profiled: Profiled
    finding: Finding | None
    """If it does not fit."""
    other: StageRecord | None = None
    args: Sequence[Any] = ()
    """A saved trace has neither of these."""

    def symptom(self, line: Source) -> Slower:
        if self.other is None:
            raise InputError("The other program was not saved; profile against it again.")
        return Slower(self.other, line, self.args, self.profiled.backend)


def take(
    state: "TraceState",
    args: Sequence[Any] = (),
    runs: bool = True,
    backend: str | None = None,
    other: Other | None = None,
) -> Profiling:
    """It becomes the state's own, unless that would lose times for no more than the same memory."""
    state.require_module("An error message alone has nothing to profile.")
    run = state.run
    run.wait()
    if run.final is None:
        why = next((finding.in_full for finding in errors(state.findings)), "")
        raise InputError(f"The run has no final stage to profile. {why}".strip())
    if backend == "interpreter":
        raise InputError("The interpreter has no profiler; name a backend of JAX's.")
    platform = backend if backend == "cpu" else runtimes.platform(backend)
    try:
        profiled = measuring.profile(run.final, args, runs, platform, other)
    except EngineError as error:
        raise EngineError(f"There is no profile. {error}") from None
    finding = out_of_memory.finding(run.final, profiled)
    taken = Profiling(profiled, finding, other.stage if other else None, args)
    last = state.profiling.profiled if state.profiling else None
    if runs or not (last and last.seconds is not None and last.backend == platform):
        state.profiling = taken
        state.profiles += 1
    return taken


def can_ask_jax(run: Run) -> bool:
    traced = run.program.traced
    return bool(traced and (traced.by_jax or (traced.replay and not run.program.mode)))


def by_jax(run: Run) -> Other:
    """JAX's own derivative or, with no AD, the function without Enzyme's passes."""
    traced = run.program.traced
    if not (traced and can_ask_jax(run)):
        raise InputError(
            "Only a function that was traced in this process can be set against JAX; "
            "give another trace."
        )
    if traced.by_jax:
        return Other("JAX", stage_of(traced.by_jax(), run))
    return Other("JAX", (run.first or run).stages[0])
