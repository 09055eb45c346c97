"""How an experiment differs from the first run. However it came about, this is all that is kept."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from rapidfuzz import process

from irlens.model.errors import InputError
from irlens.model.words import listed
from irlens.pipeline import steps, tree
from irlens.pipeline.steps import Step
from irlens.record.change import Change
from irlens.record.changes import LeaveOut, UseSteps
from irlens.record.run import Run
from irlens.record.stage import StageRecord


class Entry(NamedTuple):
    """One step of an experiment's pipeline."""

    step: Step
    origin: int | None = None
    """Which of the first run's steps it is, counted from 0; None for one that is new."""
    is_on: bool = True
    despite: tuple[str, ...] = ()
    """The names that this step runs although the plan leaves them out."""

    def within(self, names: Container[str]) -> "Entry":
        """With only these names left in `despite`."""
        return self._replace(despite=tuple(name for name in self.despite if name in names))


@dataclass(frozen=True)
class Plan:
    entries: tuple[Entry, ...]
    start: int = 0
    """The stage of the first run that it begins at."""
    text: str | None = None
    """The module to begin with, in place of that stage's."""
    left_out: tuple[str, ...] = ()
    """The names of passes and patterns that no step runs, but for an entry's `despite`."""
    like: StageRecord | None = field(default=None, compare=False)
    """The stage that `text` was made from, whose ops lend it their source lines."""

    @staticmethod
    def of(first: Run) -> "Plan":
        """The first run itself. Of a dump's steps only the names are known."""
        return Plan(tuple(Entry(s, at) for at, s in enumerate(first.steps) if s.pipeline))

    def running(self) -> list[tuple[int, Step]]:
        """The steps as they are run, each with the place of its entry."""
        kept = ((at, self._as_run(entry)) for at, entry in enumerate(self.entries) if entry.is_on)
        return [(at, step) for at, step in kept if step.pipeline]

    def _as_run(self, entry: Entry) -> Step:
        names = tuple(name for name in self.left_out if name not in entry.despite)
        return LeaveOut(names).to_step(entry.step)

    def changes(self) -> list[Change]:
        """What it does to the pipeline of any run that begins with the same module."""
        return [UseSteps(tuple(step for _, step in self.running()))]

    def stage_at(self, stage: int) -> int:
        """Its own stage that stands for one of the first run's."""
        origins = enumerate((self.entries[at].origin for at, _ in self.running()), 1)
        earlier = (made for made, origin in origins if origin is not None and origin < stage)
        return max(earlier, default=0) if stage > self.start else 0

    def names(self) -> set[str]:
        """Of all that could be left out."""
        passes = [p for entry in self.entries for p in tree.passes(entry.step.pipeline)]
        patterns = {steps.pattern_name(one) for p in passes for one in steps.patterns(p)}
        return {entry.step.name for entry in self.entries} | {p.name for p in passes} | patterns

    def without(self, names: Sequence[str]) -> "Plan":
        known = self.names()
        for name in names:
            if not isinstance(name, str):
                raise InputError(f"without takes names, one to an argument, not {name!r}.")
            if name not in known:
                nearest = process.extractOne(name, sorted(known))
                hint = f"; the nearest name is {nearest[0]!r}" if nearest else ""
                raise InputError(f"This pipeline has no pass or pattern {name!r}{hint}.")
        entries = tuple(entry.within({*self.left_out} - {*names}) for entry in self.entries)
        left_out = tuple(dict.fromkeys([*self.left_out, *names]))
        return replace(self, entries=entries, left_out=left_out)

    def with_steps(self, chosen: Sequence[Step], first: Run) -> "Plan":
        """These and no others. Each that the first run has too is known as that one."""
        entries, after = [], self.start
        for step in chosen:
            same = [at for at, own in enumerate(first.steps) if own == step]
            origin = next((at for at in same if at >= after), next(iter(same), None))
            after = after if origin is None else origin + 1
            entries.append(Entry(step, origin))
        return replace(self, entries=tuple(entries), left_out=())

    def onwards(self, done: int, text: str | None, like: StageRecord) -> "Plan":
        """From `text`, with the steps that follow the first `done` of those that run."""
        ran = self.running()[:done]
        cut = ran[-1][0] + 1 if ran else 0
        origins = [entry.origin + 1 for entry in self.entries[:cut] if entry.origin is not None]
        start = max(origins, default=self.start)
        return Plan(self.entries[cut:], start, text, self.left_out, like)

    def describe(self, first: Run) -> str:
        """In a few words."""
        usual = [entry for entry in Plan.of(first).entries if (entry.origin or 0) >= self.start]
        parts = []
        if self.text is not None:
            parts.append(f"stage {self.start} edited")
        elif self.start:
            parts.append(f"from stage {self.start}")
        if [entry._replace(is_on=True) for entry in self.entries] != usual:
            names = [entry.step.name for entry in self.entries if entry.is_on]
            parts.append(f"with {', '.join(names)}" if 0 < len(names) < 4 else "other steps")
        off = [*(entry.step.name for entry in self.entries if not entry.is_on), *self.left_out]
        if off:
            parts.append(f"without {listed(off, 3) if len(off) > 3 else ', '.join(off)}")
        if kept := [name for entry in self.entries if entry.is_on for name in entry.despite]:
            parts.append(f"{listed(list(dict.fromkeys(kept)), 3)} only where added")
        return "; ".join(parts) or "as the first run"

    def as_json(self) -> dict[str, Any]:
        entries = [
            ({"passes": str(step)} if at is None else {"step": at})
            | {"on": is_on, **({"despite": despite} if despite else {})}
            for step, at, is_on, despite in self.entries
        ]
        text = self.like.whole(self.text) if self.like and self.text else self.text
        return {"start": self.start, "text": text, "steps": entries, "left_out": self.left_out}

    @staticmethod
    def from_json(saved: dict[str, Any], first: Run) -> "Plan":
        entries = []
        for one in saved["steps"]:
            at = one.get("step")
            (step,) = steps.split(tree.parse(one["passes"])) if at is None else [first.steps[at]]
            entries.append(
                Entry(step, at, bool(one["on"]), tuple(map(str, one.get("despite", ()))))
            )
        text = None if saved["text"] is None else str(saved["text"])
        return Plan(tuple(entries), int(saved["start"]), text, tuple(map(str, saved["left_out"])))
