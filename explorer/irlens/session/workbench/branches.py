"""The first run and its experiments: a Session for each, and the changes that make them."""

import base64
import tempfile
from collections.abc import Callable, Sequence
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from irlens.api.comparing import Compared
from irlens.api.trace import Trace
from irlens.model.errors import Cancelled, InputError
from irlens.model.table import NONE
from irlens.session.answers import Download, Json, Position
from irlens.session.session import Session
from irlens.session.workbench import comparisons, plans, probes
from irlens.session.workbench.answers import Branch, Overview, StepChoice
from irlens.surveys.experiment.plan import Plan
from irlens.workers import limits

_PATIENCE_SECONDS = 1.0
"""A run that takes longer is shown while it fills in."""

_NAMED = "named:"


def _by_name(*functions: Callable[..., Json]) -> dict[str, Callable[..., Json]]:
    return {function.__name__: function for function in functions}


_ABOUT_ONE = _by_name(
    *(plans.editable, plans.pipeline, probes.choices, probes.recipe, probes.applicable),
    *(probes.effect, probes.fired, probes.maker, probes.found, probes.releases),
)
_ABOUT_TWO = _by_name(comparisons.compared, comparisons.compared_row, comparisons.compared_values)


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
        self._earlier: list[tuple[str, Plan]] = []
        self.own = OnShow(self._session_of(trace), self._family.name_of(trace.state))
        """The trace that it was opened on."""

    def overview(self, shown: OnShow) -> Overview:
        def branch(id_: str, name: str, plan: Plan) -> Branch:
            about = "" if id_ == "first" else plan.describe(self._first.state.run)
            return Branch(id=id_, key=self._key(plan), name=name, about=about, kind=_kind(id_))

        branches = [branch("first", "First run", self._first.state.plan)]
        branches += (branch(_NAMED + n, n, plan) for n, plan in self._family.plans.items())
        for one in (self.own, shown):
            known = [each["id"] for each in branches]
            if (id_ := self._id(one)) not in known:
                branches.append(branch(id_, "Unnamed", one.session.trace.state.plan))
        against = None
        if (other := self._other) is not None:
            key = self._key(other.state.plan)
            if not (against := next((one["id"] for one in branches if one["key"] == key), None)):
                about, against = other.state.run.program.pipeline_choice, "other"
                name = other.state.run.program.title
                branches.append(Branch(id="other", key=key, name=name, about=about, kind="other"))
        return Overview(
            key=self._key(shown.session.trace.state.plan),
            shown=self._id(shown),
            branches=branches,
            undoes=self._earlier[-1][0] if self._earlier else None,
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
        if name in _ABOUT_ONE:
            return _ABOUT_ONE[name](session, *arguments)
        if name in _ABOUT_TWO:
            return _ABOUT_TWO[name](self._compare(arguments[0], key), *arguments[1:])
        return self._saved(session) if name == "saved" else session.ask(name, *arguments)

    def change(
        self, shown: OnShow, key: int, at: Position, action: str, *arguments: Any
    ) -> Landing:
        """Do what the user asks, who is looking `at` a place in `shown`. One call at a time."""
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
        }
        outcome = actions[action](shown, at, *arguments)
        self._forget_all_but(outcome.shown)
        return outcome

    def _edit(self, shown: OnShow, _at: Position, stage: str, text: str) -> Landing:
        plan = plans.edited(shown.session.trace, shown.session.stage(stage), text)
        return Landing(
            self._carry_out(plan, shown, self._name_for(shown)), Position(0, NONE, "edit")
        )

    def _rearrange(
        self, shown: OnShow, at: Position, steps: Sequence[StepChoice], left_out: Sequence[str]
    ) -> Landing:
        plan = plans.rearranged(shown.session.trace, steps, left_out)
        return _near(at, shown, self._carry_out(plan, shown, self._name_for(shown)))

    def _apply(self, shown: OnShow, _at: Position, stage: str, name: str) -> Landing:
        plan, made = plans.with_step_after(shown.session.trace, shown.session.stage(stage), name)
        after = self._carry_out(plan, shown, self._name_for(shown))
        return Landing(after, Position(min(made, len(after.session.run.stages) - 1), NONE, "diff"))

    def _switch(self, shown: OnShow, at: Position, id_: str) -> Landing:
        name = id_.removeprefix(_NAMED) if _kind(id_) == "named" else None
        if name is not None and name not in self.experiments:
            raise InputError(f"There is no experiment {name!r} any more.")
        unnamed = self._first if id_ == "first" else self.own.session.trace
        session = self._session_of(unnamed if name is None else self.experiments[name])
        return _near(at, shown, OnShow(_settled(session), name))

    def _rename(self, shown: OnShow, at: Position, name: str) -> Landing:
        name, old = name.strip(), self._name_of(shown)
        if name != old:
            if name in self.experiments:
                raise InputError(f"There already is an experiment {name!r}.")
            self.experiments[name] = shown.session.trace
            if old is not None:
                del self.experiments[old]
            self._earlier = [(name if one == old else one, plan) for one, plan in self._earlier]
        return Landing(OnShow(shown.session, name), at)

    def _duplicate(self, shown: OnShow, at: Position) -> Landing:
        """The two share their run until one of them is changed."""
        self.experiments[name := self._new_name()] = shown.session.trace
        return Landing(OnShow(shown.session, name), at)

    def _delete(self, shown: OnShow, at: Position) -> Landing:
        if (name := self._name_of(shown)) is None:
            raise InputError("Only an experiment with a name can be deleted.")
        self._earlier.append((name, shown.session.trace.state.plan))
        del self.experiments[name]
        return self._switch(shown, at, "first")

    def _undo(self, shown: OnShow, at: Position) -> Landing:
        if not self._earlier:
            raise InputError("There is nothing to undo.")
        *kept, (name, plan) = self._earlier
        after = self._carry_out(plan, shown, name)
        self._earlier = kept
        return _near(at, shown, after)

    def _carry_out(self, plan: Plan, near: OnShow, name: str) -> OnShow:
        """If the compiler refuses it or the user cancels, all stays as it was."""
        limits.report("Running the passes")
        trace = Trace.of(self._family.carry_out(plan, near.session.trace.state))
        session = self._session_of(trace)
        try:
            if plan.text is not None:  # what an edit shows is read while the passes run
                session.prepare(["code", "0"])
            _settled(session)
            limits.raise_if_cancelled()
        except Cancelled:
            trace.state.run.cancel()
            raise
        if replaced := self._family.plans.get(name):
            self._earlier.append((name, replaced))
        self.experiments[name] = trace
        return OnShow(session, name)

    def _name_of(self, shown: OnShow) -> str | None:
        """None also if Python has since deleted the name, or given it to another."""
        is_named = shown.name and self._family.named.get(shown.name) is shown.session.trace.state
        return shown.name if is_named else None

    def _name_for(self, shown: OnShow) -> str:
        return self._name_of(shown) or self._new_name()

    def _new_name(self) -> str:
        taken = {*self.experiments, *(name for name, _ in self._earlier)}
        return next(name for n in count(1) if (name := f"experiment {n}") not in taken)

    def _id(self, shown: OnShow) -> str:
        trace = shown.session.trace
        if name := self._name_of(shown):
            return _NAMED + name
        if trace is self._first:
            return "first"
        name = self._family.name_of(trace.state)
        return (
            _NAMED + name
            if name and shown is self.own
            else f"unnamed:{self._key(trace.state.plan)}"
        )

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
        for trace in (self._first, self._other):
            if trace is not None and self._key(trace.state.plan) == key:
                return trace
        return self.session(key).trace

    def _saved(self, session: Session) -> Download:
        probes.wait_for(self._first.state.run)
        with tempfile.TemporaryDirectory() as folder:
            self._first.save(path := Path(folder, "trace"))
            encoded = base64.b64encode(path.read_bytes()).decode()
        return Download(name=f"{session.faults.stem}.irlens", base64=encoded)


def _kind(id_: str) -> str:
    return id_.partition(":")[0]


def _settled(session: Session) -> Session:
    if session.run.wait(_PATIENCE_SECONDS):
        session.settle()
    return session


def _near(at: Position, before: OnShow, after: OnShow) -> Landing:
    """The same step of the other run if it has it, in the same view unless that is about a task."""
    old, new = before.session.run.stages, after.session.run.stages
    name = old[min(at.stage, len(old) - 1)].name
    alike = [stage.index for stage in new if stage.name == name]
    opening = after.session.opening()
    if at.view in ("cause", "repair") or not (alike or at.view in ("edit", "compare", "releases")):
        return Landing(after, opening)
    plan, was = after.session.trace.state.plan, before.session.trace.state.plan
    wanted = at.stage + was.start - plan.start
    stage = min(alike or range(len(new)), key=lambda index: abs(index - wanted))
    if at.view == "edit" and plan.text is not None:
        stage = 0
    return Landing(after, Position(stage, NONE, at.view))
