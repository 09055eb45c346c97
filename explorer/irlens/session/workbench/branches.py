"""The first run and its experiments: a Session for each, and the changes that make them."""

import base64
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from irlens.api.comparing import Compared, names
from irlens.api.trace import Trace
from irlens.model.errors import InputError
from irlens.model.table import NONE
from irlens.session.answers import Download, Json, Position
from irlens.session.session import Session
from irlens.session.workbench import comparisons, landing, plans, probes
from irlens.session.workbench.answers import Branch, BranchKind, Overview, StepChoice
from irlens.session.workbench.history import History
from irlens.surveys.experiment.plan import Plan
from irlens.workers import limits

_PATIENCE_SECONDS = 1.0
"""A run that takes longer is shown while it fills in."""

_NAMED = "named:"

_Place = Callable[[Session], Position]
"""Chooses where to land in a run."""


def _by_name(*functions: Callable[..., Json]) -> dict[str, Callable[..., Json]]:
    return {function.__name__: function for function in functions}


ABOUT_ONE = _by_name(
    *(plans.editable, plans.pipeline, probes.choices, probes.recipe, probes.applicable),
    *(probes.effect, probes.fired, probes.maker, probes.found, probes.releases),
)
ABOUT_TWO = _by_name(comparisons.compared, comparisons.compared_row, comparisons.compared_values)


class OnShow(NamedTuple):
    session: Session
    name: str | None = None
    """Among the trace's experiments."""


class Landing(NamedTuple):
    """What a change leaves on the screen."""

    shown: OnShow
    position: Position


class Workbench:
    """A branch's key stands for one plan, so a front end may keep its answers about it."""

    def __init__(
        self, trace: Trace, on_change: Callable[[], None] = lambda: None, other: Trace | None = None
    ) -> None:
        """`other` is any trace to compare this one with."""
        self.experiments, self._other, self._on_change = trace.experiments, other, on_change
        self._family = trace.state.family
        self._first = Trace.of(self._family.first)
        self._keys: dict[int, tuple[int, Plan]] = {}
        self._numbers = count()
        self._sessions: dict[int, Session] = {}
        self._compared: dict[tuple[int, int], Compared] = {}
        self._kept_history = History()
        self._deleted: list[Trace] = []
        """Undo brings these back with their results, and needs no compiler for it."""
        self.own = OnShow(self._session_of(trace), self._family.name_of(trace.state))
        """The trace that it was opened on."""

    def overview(self, shown: OnShow) -> Overview:
        def branch(kind: BranchKind, id_: str, name: str, plan: Plan) -> Branch:
            about = "" if kind == "first" else plan.describe(self._first.state.run)
            return Branch(id=id_, key=self._key(plan), name=name, about=about, kind=kind)

        history = self._history
        branches = [branch("first", "first", "First run", self._first.state.plan)]
        branches += (branch("named", _NAMED + n, n, plan) for n, plan in self._family.plans.items())
        for one in (self.own, shown):
            known = [each["id"] for each in branches]
            if (id_ := self._id(one)) not in known:
                branches.append(branch("unnamed", id_, "Unnamed", one.session.trace.state.plan))
        against = None
        if (other := self._other) is not None:
            key = self._key(other.state.plan)
            if not (against := next((one["id"] for one in branches if one["key"] == key), None)):
                against, own = "other", self.own.session.trace
                if other.state.family is self._family:
                    branches.append(
                        branch("other", against, names(other, own)[0], other.state.plan)
                    )
                else:  # "First run" would be true of both
                    name, branches[0]["name"] = names(other, self._first)
                    branches[0]["about"], about = map(_how_compiled, (self._first, other))
                    branches.append(
                        Branch(id=against, key=key, name=name, about=about, kind="other")
                    )
        return Overview(
            key=self._key(shown.session.trace.state.plan),
            shown=self._id(shown),
            branches=branches,
            undoes=history.undoes(self._name_of(shown)),
            redoes=history.redoes(self._name_of(shown)),
            against=against,
        )

    def session(self, key: int) -> Session:
        if key not in self._sessions:
            raise InputError("That experiment has been changed or deleted since.")
        return self._sessions[key]

    def watch(self, method: Callable[[], None]) -> None:
        """Call a bound method when an experiment is named or deleted, here or from Python."""
        self._family.watch(method)

    def sessions(self) -> list[Session]:
        return list(self._sessions.values())

    def ask(self, key: int, name: str, *arguments: Any) -> Json:
        """Any question, about the branch with that key."""
        session = self.session(key)
        if name in ABOUT_ONE:
            return ABOUT_ONE[name](session, *arguments)
        if name in ABOUT_TWO:
            return ABOUT_TWO[name](self._compare(arguments[0], key), *arguments[1:])
        return self._saved(session) if name == "saved" else session.ask(name, *arguments)

    def change(
        self, shown: OnShow, key: int, at: Position, action: str, *arguments: Any
    ) -> Landing:
        """Do what the user asks, who is looking `at` a place in `shown`. One call at a time.

        If it raises, as after a Cancel, nothing has changed: an action does all that can fail or
        take time before it touches a name or the history.
        """
        limits.raise_if_cancelled()
        if action != "switch" and key != self._key(shown.session.trace.state.plan):
            raise InputError("Another run is on show by now, so nothing was changed.")
        actions: dict[str, Callable[..., Landing]] = {
            "edit": self._edit,
            "rearrange": self._rearrange,
            "apply": self._apply,
            "switch": self._switch,
            "rename": self._rename,
            "duplicate": self._duplicate,
            "delete": self._delete,
            "undo": self._undo,
            "redo": self._redo,
        }
        try:
            outcome = actions[action](shown, at, *arguments)
            shown = outcome.shown
        finally:
            self._forget_all_but(shown)
        return outcome

    def _edit(self, shown: OnShow, _at: Position, stage: str, text: str) -> Landing:
        plan = plans.edited(shown.session.trace, shown.session.stage(stage), text)
        return self._amend(shown, plan, lambda _: Position(0, NONE, "edit"))

    def _rearrange(
        self, shown: OnShow, at: Position, steps: Sequence[StepChoice], left_out: Sequence[str]
    ) -> Landing:
        plan = plans.rearranged(shown.session.trace, steps, left_out)
        return self._amend(shown, plan, _near(at, shown))

    def _apply(self, shown: OnShow, _at: Position, stage: str, name: str) -> Landing:
        plan, made = plans.with_step_after(shown.session.trace, shown.session.stage(stage), name)
        return self._amend(
            shown, plan, lambda after: Position(min(made, len(after.run.stages) - 1), NONE, "diff")
        )

    def _switch(self, shown: OnShow, at: Position, id_: str) -> Landing:
        name = id_.removeprefix(_NAMED) if id_.startswith(_NAMED) else None
        if name is not None and name not in self.experiments:
            raise InputError(f"There is no experiment {name!r} any more.")
        unnamed = self._first if id_ == "first" else self.own.session.trace
        trace = unnamed if name is None else self.experiments[name]
        return self._land(trace, name, _near(at, shown))

    def _rename(self, shown: OnShow, at: Position, name: str) -> Landing:
        name, old, history = name.strip(), self._name_of(shown), self._history
        if name != old:
            if name in self.experiments:
                raise InputError(f"There already is an experiment {name!r}.")
            self.experiments[name] = shown.session.trace
            if old is not None:
                del self.experiments[old]
                self._kept_history = history.renamed(old, name)
        return Landing(OnShow(shown.session, name), at)

    def _duplicate(self, shown: OnShow, at: Position) -> Landing:
        """The two share their run until one of them is changed."""
        history, trace = self._history, shown.session.trace
        self.experiments[name := history.new_name()] = trace
        self._kept_history = history.changed(name, trace.state.plan)
        return Landing(OnShow(shown.session, name), at)

    def _delete(self, shown: OnShow, at: Position) -> Landing:
        if (name := self._name_of(shown)) is None:
            raise InputError("Only an experiment with a name can be deleted.")
        history, landed = self._history.deleted(name), self._switch(shown, at, "first")
        self._deleted.append(shown.session.trace)
        self._kept_history = history
        del self.experiments[name]
        return landed

    def _undo(self, shown: OnShow, at: Position) -> Landing:
        history, name = self._history.undone(self._name_of(shown))
        return self._carry_out(history, name, shown, _near(at, shown))

    def _redo(self, shown: OnShow, at: Position) -> Landing:
        history = self._history.redone(name := self._name_of(shown))
        if name not in history.plans:
            return self._delete(shown, at)
        return self._carry_out(history, name, shown, _near(at, shown))

    def _amend(self, shown: OnShow, plan: Plan, place: _Place) -> Landing:
        """A change to a run that has no name begins an experiment."""
        history = self._history
        name = self._name_of(shown) or history.new_name()
        return self._carry_out(history.changed(name, plan), name, shown, place)

    def _carry_out(self, history: History, name: str, near: OnShow, place: _Place) -> Landing:
        """Show one experiment as `history` has it, and only then keep that history."""
        limits.report("Running the passes")
        plan = history.plans[name]
        if (trace := self._at_hand(self._key(plan))) is not None:
            landed = self._land(trace, name, place)
        else:
            trace = Trace.of(self._family.carry_out(plan, near.session.trace.state))
            try:
                if plan.text is not None:  # what an edit shows is read while the passes run
                    self._session_of(trace).preparer.prepare(["code", "0"])
                landed = self._land(trace, name, place)
            except BaseException:
                trace.state.run.cancel()
                raise
        self._kept_history = history
        self.experiments[name] = trace
        return landed

    def _land(self, trace: Trace, name: str | None, place: _Place) -> Landing:
        """Its end is the last moment at which a Cancel counts."""
        session = self._session_of(trace)
        if session.run.wait(_PATIENCE_SECONDS):
            session.settle()
        position = place(session)
        limits.raise_if_cancelled()
        return Landing(OnShow(session, name), position)

    @property
    def _history(self) -> History:
        """With what Python has done to the experiments since."""
        return self._kept_history.following(self._family.plans)

    def _name_of(self, shown: OnShow) -> str | None:
        """Python may since have deleted the name, given it to another, or named our own trace."""
        trace = shown.session.trace
        if shown.name and self._family.named.get(shown.name) is trace.state:
            return shown.name
        is_own_experiment = shown is self.own and trace is not self._first
        return self._family.name_of(trace.state) if is_own_experiment else None

    def _id(self, shown: OnShow) -> str:
        trace = shown.session.trace
        if name := self._name_of(shown):
            return _NAMED + name
        return "first" if trace is self._first else f"unnamed:{self._key(trace.state.plan)}"

    def _key(self, plan: Plan) -> int:
        return self._keys.setdefault(id(plan), (next(self._numbers), plan))[0]

    def _session_of(self, trace: Trace) -> Session:
        key = self._key(trace.state.plan)
        if key not in self._sessions or self._sessions[key].trace is not trace:
            self._sessions[key] = Session(trace, self._on_change)
        return self._sessions[key]

    def _forget_all_but(self, shown: OnShow) -> None:
        """An earlier form of an experiment keeps only its plan, for Undo."""
        listed = {branch["key"] for branch in self.overview(shown)["branches"]}
        for key in self._sessions.keys() - listed:
            self._sessions.pop(key).tasks.cancel()
        self._compared = {keys: one for keys, one in self._compared.items() if listed >= set(keys)}

    def _compare(self, a: int, b: int) -> Compared:
        if (a, b) not in self._compared:
            traces = self._trace(a), self._trace(b)
            for trace in traces:
                probes.wait_for(trace.state.run)
            self._compared[a, b] = Compared(*traces)
        return self._compared[a, b]

    def _trace(self, key: int) -> Trace:
        for name, plan in self._family.plans.items():
            if self._key(plan) == key:
                return self.experiments[name]
        trace = self._at_hand(key)
        return self.session(key).trace if trace is None else trace

    def _at_hand(self, key: int) -> Trace | None:
        """The trace of a plan that need not be run again."""
        named = [Trace.of(one) for one in self._family.named.values() if not isinstance(one, Plan)]
        for trace in (*named, self._first, self.own.session.trace, self._other, *self._deleted):
            if trace is not None and self._key(trace.state.plan) == key:
                return trace
        return None

    def _saved(self, session: Session) -> Download:
        probes.wait_for(self._first.state.run)
        with tempfile.TemporaryDirectory() as folder:
            self._first.save(path := Path(folder, "trace"))
            encoded = base64.b64encode(path.read_bytes()).decode()
        return Download(name=f"{session.faults.stem}.irlens", base64=encoded)


def _how_compiled(trace: Trace) -> str:
    run = trace.state.run
    return "; ".join(filter(None, [run.compiler.name, run.program.pipeline_choice]))


def _near(at: Position, shown: OnShow) -> _Place:
    return partial(landing.near, at, shown.session)
