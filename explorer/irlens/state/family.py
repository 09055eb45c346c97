"""A first run and the experiments on it: how each is made, and those that have a name."""

import weakref
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from irlens.model.errors import InputError
from irlens.record.run import Run
from irlens.record.stage import StageRecord
from irlens.report import lit
from irlens.surveys.experiment import branching, catalogue, recipes
from irlens.surveys.experiment.plan import Entry, Plan

if TYPE_CHECKING:
    from irlens.state.trace_state import TraceState

_LONGEST_NAME = 80


class Family:
    def __init__(self, first: "TraceState", new_state: Callable[[Run], "TraceState"]) -> None:
        self.first, self._new_state = first, new_state
        self.named: dict[str, TraceState | Plan] = {}
        """A trace that an earlier release saved has only plans, which are run when asked for."""
        self.loading: str | None = None
        """Python that opens the first run anew. Set only if the user cannot run code here."""
        self._listeners: set[weakref.WeakMethod[Callable[[], None]]] = set()

    def get(self, name: str) -> "TraceState":
        if isinstance(found := self.named[name], Plan):
            found = self.named[name] = self.carry_out(found, self.first)
        return found

    def name(self, name: str, state: "TraceState | None") -> None:
        if not (isinstance(name, str) and 0 < len(name.strip()) <= _LONGEST_NAME):
            raise InputError(f"An experiment's name has 1 to {_LONGEST_NAME} characters.")
        if state is None or state.family is not self:
            raise InputError("An experiment is what edit, apply or without made of this trace.")
        self.named[name] = state
        self._tell()

    def delete(self, name: str) -> None:
        del self.named[name]
        self._tell()

    def name_of(self, state: "TraceState") -> str | None:
        return next((name for name, one in list(self.named.items()) if one is state), None)

    def words_for(self, stage: StageRecord) -> str:
        """What to call a stage of any run, beside one of ours."""
        if stage is not stage.run.final:
            return f"stage {stage.index} ({stage.name})"
        if stage.run is self.first.run:
            return "the first run"
        named = ((name, one) for name, one in list(self.named.items()) if not isinstance(one, Plan))
        return next((name for name, one in named if one.run is stage.run), "the other run")

    @property
    def plans(self) -> dict[str, Plan]:
        named = list(self.named.items())
        return {name: one if isinstance(one, Plan) else one.plan for name, one in named}

    def watch(self, method: Callable[[], None]) -> None:
        """Call a bound method when a name comes or goes, for as long as its object lives."""
        self._listeners.add(weakref.WeakMethod(method, self._listeners.discard))

    def adopt(self, state: "TraceState", plan: Plan) -> "TraceState":
        state.plan, state.family, state.run.first = plan, self, self.first.run
        return state

    def carry_out(self, plan: Plan, near: "TraceState") -> "TraceState":
        """`near` is the experiment that this one is a change to."""
        self.first.require_module("An error message alone leaves nothing to change.")
        run = branching.run_of(plan, self.first.run, [(near.plan, near.run)])
        return self.adopt(self._new_state(run), plan)

    def edited(
        self, state: "TraceState", stage: StageRecord, text: object, trust: bool
    ) -> "TraceState":
        return self.carry_out(self.onwards(state, stage, branching.check_text(text, trust)), state)

    def applied(
        self, state: "TraceState", stage: StageRecord, passes: object, trust: bool, exact: bool
    ) -> "TraceState":
        chosen, plan = catalogue.read(passes, state.run, trust, exact), state.plan
        if stage is not state.run.stages[0]:
            text = None if stage.run is self.first.run else "\n".join(stage.listing.lines) + "\n"
            plan = self.onwards(state, stage, text)
        return self.carry_out(plan.with_steps(chosen, self.first.run), state)

    def onwards(self, state: "TraceState", stage: StageRecord, text: str | None) -> Plan:
        """After a single rewrite, its step goes on. Inside AD, only AD's own passes do."""
        run = stage.run
        if stage.written.language == "hlo":
            raise InputError("This stage is XLA's HLO, on which no MLIR pass can run.")
        plan = state.plan.onwards((run.outer or stage).index, text, stage)
        if run.outer and not run.replayed:
            return replace(plan, entries=tuple(map(Entry, run.steps[stage.index :])))
        return replace(plan, start=stage.index) if run is self.first.run else plan

    def recipe(self, state: "TraceState", language: str) -> str:
        if language == "python":
            return recipes.python(state.plan, self.first.run)
        if language == "julia":
            return recipes.for_reactant(state.plan, self.first.run)
        if language == "lit":
            return lit.test(state.run, None)
        raise InputError(f"A recipe is for python, julia or lit, not {language!r}.")

    def _tell(self) -> None:
        for reference in list(self._listeners):
            if method := reference():
                method()
