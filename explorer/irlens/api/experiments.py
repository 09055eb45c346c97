"""The experiments on one first run: how each is made, and those that have been given a name."""

import weakref
from collections.abc import Callable, Iterator, MutableMapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from irlens.experiment import branching, catalogue, recipes
from irlens.experiment.plan import Entry, Plan
from irlens.model.errors import InputError
from irlens.model.finding import inert
from irlens.record.run import Run
from irlens.record.stage import StageRecord
from irlens.report import lit

if TYPE_CHECKING:
    from irlens.api.trace import Trace

_LONGEST_NAME = 80


class Experiments(MutableMapping[str, "Trace"]):
    """By name. One that came from a saved trace is run when it is first asked for."""

    def __init__(self, first: "Trace", wrap: Callable[[Run], "Trace"]) -> None:
        self._first, self._wrap = first, wrap
        self._named: dict[str, Trace | Plan] = {}
        self._listeners: set[weakref.WeakMethod[Callable[[], None]]] = set()

    def __getitem__(self, name: str) -> "Trace":
        if isinstance(found := self._named[name], Plan):
            found = self._named[name] = self._carry_out(found, self._first)
        return found

    def __setitem__(self, name: str, trace: "Trace") -> None:
        if not (isinstance(name, str) and 0 < len(name.strip()) <= _LONGEST_NAME):
            raise InputError(f"An experiment's name has 1 to {_LONGEST_NAME} characters.")
        if getattr(trace, "experiments", None) is not self:
            raise InputError("An experiment is what edit, apply or without made of this trace.")
        self._named[name] = trace
        self._tell()

    def __delitem__(self, name: str) -> None:
        del self._named[name]
        self._tell()

    def __contains__(self, name: object) -> bool:
        return name in self._named

    def __iter__(self) -> Iterator[str]:
        return iter(self._named)

    def __len__(self) -> int:
        return len(self._named)

    def __repr__(self) -> str:
        first = self._first._run
        lines = (f"{name}: {plan.describe(first)}" for name, plan in self._plans().items())
        return inert("\n".join(lines)) or "No experiment has been named."

    def _watch(self, method: Callable[[], None]) -> None:
        """Call a bound method when a name comes or goes, for as long as its object lives."""
        self._listeners.add(weakref.WeakMethod(method, self._listeners.discard))

    def _tell(self) -> None:
        for reference in list(self._listeners):
            if method := reference():
                method()

    def _plans(self) -> dict[str, Plan]:
        named = list(self._named.items())
        return {name: one if isinstance(one, Plan) else one._plan for name, one in named}

    def _carry_out(self, plan: Plan, near: "Trace") -> "Trace":
        """`near` is the experiment that this one is a change to."""
        if note := self._first._no_module_note:
            raise InputError(f"An error message alone leaves nothing to change. {note.message}")
        made = self._wrap(branching.run_of(plan, self._first._run, [(near._plan, near._run)]))
        made._plan, made.experiments = plan, self
        return made

    def _edited(self, trace: "Trace", stage: StageRecord, text: object, trust: bool) -> "Trace":
        plan = self._onwards(trace, stage, branching.check_text(text, trust))
        return self._carry_out(plan, trace)

    def _applied(self, trace: "Trace", stage: StageRecord, passes: object, trust: bool) -> "Trace":
        chosen, plan = catalogue.read(passes, trace._run, trust), trace._plan
        if stage is not trace._run.stages[0]:
            is_first_runs = stage.run is self._first._run
            text = None if is_first_runs else "\n".join(stage.listing.lines) + "\n"
            plan = self._onwards(trace, stage, text)
        return self._carry_out(plan.with_steps(chosen, self._first._run), trace)

    def _onwards(self, trace: "Trace", stage: StageRecord, text: str | None) -> Plan:
        """After a single rewrite, its step goes on. Inside AD, only AD's own passes do."""
        run = stage.run
        if stage.written.language == "hlo":
            raise InputError("This stage is XLA's HLO, on which no MLIR pass can run.")
        plan = trace._plan.onwards((run.outer or stage).index, text, stage)
        if run.outer and not run.replayed:
            return replace(plan, entries=tuple(map(Entry, run.steps[stage.index :])))
        return replace(plan, start=stage.index) if run is self._first._run else plan

    def _recipe(self, trace: "Trace", language: str) -> str:
        plan, first = trace._plan, self._first._run
        if language == "python":
            return recipes.python(plan, first)
        if language == "julia":
            return recipes.for_reactant(plan, first, trace._run)
        if language == "lit":
            return lit.test(trace._run, None)
        raise InputError(f"A recipe is for python, julia or lit, not {language!r}.")

    def _describe(self) -> dict[str, Any]:
        """For a saved trace."""
        return {name: plan.as_json() for name, plan in self._plans().items()}

    def _restore(
        self, saved: dict[str, Any], check_passes: Callable[[str], None], trust: bool
    ) -> None:
        for name, fields in saved.items():
            self._named[name] = plan = Plan.from_json(fields, self._first._run)
            check_passes(",".join(str(entry.step) for entry in plan.entries))
            if plan.text is not None:
                branching.check_text(plan.text, trust)
