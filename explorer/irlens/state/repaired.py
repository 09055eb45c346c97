"""The repair of a trace, set against all that was known of that trace before."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any

from irlens.checks.run import as_expected
from irlens.execute import arguments
from irlens.model.finding import Finding, Verdict, errors
from irlens.repair import evidence, repairing
from irlens.repair.attempt import Attempt, Demands
from irlens.repair.repairing import RepairOutcome
from irlens.repair.settings import Settings
from irlens.state.trace_state import TraceState
from irlens.workers import limits

_ONLY_SAVED = "Not repaired: it was saved with the trace, and does not show without the function."
_NOT_KEPT = "Not repaired: the expected results are not saved with a trace."
_NO_CHANGE = "Repair found no fault of the compiler's behind it."


class Repaired:
    def __init__(self, state: TraceState, settings: Settings) -> None:
        state.require_module("An error message alone cannot be repaired.")
        state.run.require_passes()
        first = _first_attempt(state, settings)
        self.settings, self.outcome = settings, repairing.repair(first, settings)
        met = _faults_met(first, self.outcome)
        state.evidence.note_witnesses(met, first.demands.inputs)
        self._seen = {*met, *state.known}
        unseen = evidence.lacking(state.evidence.saved, met)
        unmet = _unexpected(state, self.outcome)
        self.remaining = [
            *self.outcome.remaining,
            *(f.plus(checked=_ONLY_SAVED) for f in unseen),
            *errors(unmet),
        ]
        self.unchecked = [*self.outcome.unchecked, *(f for f in unmet if f.severity == "note")]
        self.verdict: Verdict = self.outcome.verdict
        if self.remaining or self.unchecked:
            self.verdict = "fails" if self.remaining else "unknown"
        self._expected, self._original = state.expected, state
        self.state = _resulting(state, first, self.outcome, unseen, unmet)
        """Of the repaired program."""

    @property
    def has_function(self) -> bool:
        traced = self.outcome.last.original.program.traced
        return bool(traced and traced.call)

    def function(
        self, progress: Callable[[float], AbstractContextManager[None]]
    ) -> Callable[..., Any]:
        from irlens.repair.jax import modules, of_a_trace

        run = self.outcome.last.original
        search = modules.Search(run.compiler, self.settings, progress, timeout=run.seconds)
        failure = next(iter([*self.remaining, *self.unchecked]), None)
        function = of_a_trace.function(self.outcome, search, failure)
        function.__name__ = f"repaired_{run.program.title}"
        return function

    def still_answers(self, settings: Settings, known: list[Finding]) -> bool:
        """Inputs may have been changed in place, so a repair with any is never the same."""
        outcome, mine = self.outcome, self.settings
        is_settled = outcome.is_complete and (self.verdict == "holds" or not outcome.was_disturbed)
        is_same = settings.max_steps == mine.max_steps and not (settings.inputs or mine.inputs)
        is_same = is_same and self._expected is self._original.expected
        return is_settled and is_same and self._seen.issuperset(errors(known))


def _first_attempt(state: TraceState, settings: Settings) -> Attempt:
    demands = Demands(arguments.for_inputs(state.run, settings.inputs), state.evidence.witnesses)
    limits.report("Compiling")
    first = Attempt(state.run, (), demands)
    if not settings.inputs and (usual := state.evidence.usual_if_enough()):
        first.verification = usual
    return first


def _unexpected(state: TraceState, outcome: RepairOutcome) -> list[Finding]:
    """Whether the repaired program has the results that the user expects."""
    known = [found for found in state.known if found.is_unexpected]
    if state.expected is None:
        return [found.plus(checked=_NOT_KEPT) for found in known]
    if outcome.remaining or not outcome.is_complete:
        return []
    is_same = outcome.last.run is state.run
    before = next((found.plus(checked=_NO_CHANGE) for found in known if is_same), None)
    return as_expected.at_the_end(outcome.last.run, state.expected, before)


def _faults_met(first: Attempt, outcome: RepairOutcome) -> list[Finding]:
    is_verified = outcome.is_complete and first.original is outcome.last.original
    removed = (made.fault for made in outcome.made)
    return [*outcome.faults, *removed, *(first.faults if is_verified else ())]


def _resulting(
    state: TraceState,
    first: Attempt,
    outcome: RepairOutcome,
    unseen: list[Finding],
    unmet: list[Finding],
) -> TraceState:
    """The same state if nothing of the user's own had to change."""
    guards_own_code = outcome.precautions and not outcome.precautions.is_all_jaxs_own
    shown = first
    if outcome.made or guards_own_code or outcome.last.original is not state.run:
        shown, state = outcome.last, TraceState(outcome.last.run)
        state.evidence.saved = unseen
    if outcome.is_complete and not shown.compile_errors:
        done = shown.verification
        state.take_in(replace(done, findings=[*done.findings, *unmet]), is_usual=False)
    return state
