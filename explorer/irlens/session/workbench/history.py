"""The plans that each experiment has had, for Undo and Redo."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import count
from typing import NamedTuple

from irlens.model.errors import InputError
from irlens.surveys.experiment.plan import Plan


class _Timeline(NamedTuple):
    now: Plan
    past: tuple[Plan, ...] = ()
    future: tuple[Plan, ...] = ()
    """In both, the plan that is one step away comes last."""
    ends_deleted: bool = False
    """Whether a deletion was undone, so that Redo makes it again after all of `future`."""

    def without_redo(self) -> "_Timeline":
        """What Redo could reach, Undo now can."""
        return _Timeline(self.now, (*self.past, *self.future))


@dataclass(frozen=True)
class History:
    """It never drops a plan. Each step gives a new History, which a caller may keep or not.

    Undo and Redo take the name of the experiment on show. On a run that has no name, such as the
    first, Undo brings back the experiment that was deleted last.
    """

    _named: Mapping[str, _Timeline] = field(default_factory=dict)
    _deleted: tuple[tuple[str, _Timeline], ...] = ()

    @property
    def plans(self) -> dict[str, Plan]:
        """Each experiment as it is now."""
        return {name: timeline.now for name, timeline in self._named.items()}

    def new_name(self) -> str:
        taken = {*self._named, *(name for name, _ in self._deleted)}
        return next(name for n in count(1) if (name := f"experiment {n}") not in taken)

    def following(self, plans: Mapping[str, Plan]) -> "History":
        """With the changes and deletions that lead to `plans`, such as a cell has made."""
        history = self
        for name in self._named:
            if name not in plans:
                history = history.deleted(name)
        for name, plan in plans.items():
            if name not in self._named or self._named[name].now is not plan:
                history = history.changed(name, plan)
        return history

    def changed(self, name: str, plan: Plan) -> "History":
        """A name that is not in use begins a new experiment."""
        if name not in self._named:
            return self._with(name, _Timeline(plan))
        old = self._named[name].without_redo()
        return self._with(name, _Timeline(plan, (*old.past, old.now)))

    def renamed(self, old: str, new: str) -> "History":
        named = {new if name == old else name: one for name, one in self._named.items()}
        return replace(self, _named=named)

    def deleted(self, name: str) -> "History":
        others = {other: one for other, one in self._named.items() if other != name}
        return History(others, (*self._deleted, (name, self._named[name].without_redo())))

    def undoes(self, name: str | None) -> str | None:
        """What Undo would take back, in a few words."""
        if name is None or name not in self._named:
            return f"deleting {self._deleted[-1][0]}" if self._deleted else None
        return f"the last change to {name}" if self._named[name].past else None

    def redoes(self, name: str | None) -> str | None:
        """What Redo would do again, in a few words."""
        if name is None or name not in self._named:
            return None
        if self._named[name].future:
            return f"the undone change to {name}"
        return f"deleting {name}" if self._named[name].ends_deleted else None

    def undone(self, name: str | None) -> tuple["History", str]:
        """Also gives the experiment to show. If its name has been taken, it gets a new one."""
        if self.undoes(name) is None:
            raise InputError("There is nothing to undo.")
        if name is None or name not in self._named:
            *others, (name, timeline) = self._deleted
            name = self.new_name() if name in self._named else name
            named = {**self._named, name: timeline._replace(ends_deleted=True)}
            return History(named, tuple(others)), name
        now, past, future, ends_deleted = self._named[name]
        return self._with(name, _Timeline(past[-1], past[:-1], (*future, now), ends_deleted)), name

    def redone(self, name: str | None) -> "History":
        if name is None or self.redoes(name) is None:
            raise InputError("There is nothing to redo.")
        now, past, future, ends_deleted = self._named[name]
        if not future:
            return self.deleted(name)
        return self._with(name, _Timeline(future[-1], (*past, now), future[:-1], ends_deleted))

    def _with(self, name: str, timeline: _Timeline) -> "History":
        return replace(self, _named={**self._named, name: timeline})
