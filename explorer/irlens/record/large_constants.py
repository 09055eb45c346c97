"""Record a module with large constants, without printing them after every step.

The snapshots are of a run with stand-ins. They are kept only if a run with the real constants, and
next to no snapshot, ends in the same way.
"""

import operator
import re
import threading
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from irlens.engine.compiler import OnEvent, snapshot_pass
from irlens.engine.protocol import SnapshotWritten, TextWritten
from irlens.ir import syntax
from irlens.model.errors import Cancelled
from irlens.model.snapshot import Outcome, Snapshot
from irlens.pipeline import steps
from irlens.record.recording import Recording
from irlens.workers import limits, parallel

_MANY_BYTES = 4 << 20
_CONSTANT = re.compile(r"dense_resource<irlens_(\w+)> : (tensor<[^>]*>)")


class _Draft(NamedTuple):
    """A recording in which only some constants were real."""

    events: list[SnapshotWritten | TextWritten]
    outcome: Outcome

    @property
    def modules(self) -> list[Snapshot]:
        return [event.snapshot for event in self.events if isinstance(event, SnapshotWritten)]

    @property
    def last_text(self) -> str:
        return next((module.text for module in self.modules[::-1] if module.packed), "")


class _Truth(NamedTuple):
    """How the run with all constants ends: its outcome, and its last module."""

    outcome: Outcome
    text: str
    fingerprint: str = ""

    def bears_out(self, draft: _Draft) -> bool:
        ours, theirs = draft.outcome, self.outcome
        if (ours.status, ours.cause) != (theirs.status, theirs.cause):
            return False
        if ours.status == "ok":
            return len({syntax.without_locations(o.text).strip() for o in (ours, theirs)}) == 1
        return bool(draft.modules) and draft.modules[-1].fingerprint == self.fingerprint


def record(recording: Recording, on_event: OnEvent) -> Outcome:
    used = {key: value for key, value in recording.literals.items() if key in recording.text}
    if sum(map(len, used.values())) < _MANY_BYTES:
        return recording.make(on_event, used)
    draft, truth = _both(recording, on_event)
    if not truth.bears_out(draft) and set() < (folded := _folded(draft, truth)) < set(used):
        again = _draft(recording, folded, lambda _: None)
        draft = again if len(again.modules) == len(draft.modules) else draft
    if truth.bears_out(draft):
        for event in draft.events[1:]:
            on_event(event)
        return replace(truth.outcome if truth.outcome.status == "ok" else draft.outcome, text="")
    repeats = draft.events[:1]
    return recording.make(lambda event: repeats.clear() if repeats else on_event(event), used)


def _both(recording: Recording, on_input: OnEvent) -> tuple[_Draft, _Truth]:
    """Side by side, in the hope that neither fails."""
    has_failed, drafts = threading.Event(), list[_Draft]()
    run = partial(
        recording.compiler.run,
        recording.text,
        seconds=recording.seconds,
        constants=recording.literals,
    )

    def with_stand_ins() -> None:
        drafts.append(_draft(recording, (), on_input))
        if drafts[0].outcome.status != "ok":
            has_failed.set()

    def with_all() -> Outcome | None:
        with suppress(Cancelled), limits.cancellable(has_failed):
            return run(steps.join(list(recording.steps)), want_text=True, short_text=True)
        return None

    work: list[Callable[[], Outcome | None]] = [with_stand_ins, with_all]
    _, outcome = parallel.each(operator.call, work, local=True)
    limits.raise_if_cancelled()
    (draft,) = drafts
    if outcome and not has_failed.is_set():
        return draft, _Truth(outcome, outcome.text)
    if not draft.modules or draft.outcome.status not in ("failed", "crashed"):
        return draft, _Truth(Outcome("cancelled"), "")

    done, seen = len(draft.modules) - 1, _Draft([], Outcome("ok"))
    before, failing = (
        steps.join(list(s)) for s in (recording.steps[:done], recording.steps[done:][:1])
    )
    mark = recording.mark(done)
    outcome = run(
        (*before, snapshot_pass(mark), *failing), snapshots=(mark,), on_event=seen.events.append
    )
    return draft, _Truth(outcome, seen.last_text, "".join(m.fingerprint for m in seen.modules))


def _draft(recording: Recording, real: Collection[str], on_input: OnEvent) -> _Draft:
    events: list[SnapshotWritten | TextWritten] = []

    def hold(event: SnapshotWritten | TextWritten) -> None:
        if not events:
            on_input(event)  # the input is the same either way
        events.append(event)

    constants = {key: recording.literals[key] for key in real}
    return _Draft(events, recording.make(hold, constants, has_stand_ins=True))


def _folded(draft: _Draft, truth: _Truth) -> set[str]:
    """The constants that the real run no longer has as they came."""
    left = set(_CONSTANT.findall(truth.text))
    return {key for key, type_ in _CONSTANT.findall(draft.last_text) if (key, type_) not in left}
