"""The place in one run that answers to a place in another run of the same trace."""

from collections.abc import Sequence

from irlens.matching.match import match
from irlens.model.table import NONE
from irlens.record.run import Run
from irlens.record.stage import StageRecord
from irlens.session.answers import Position
from irlens.session.session import Session
from irlens.state.trace_state import TraceState
from irlens.workers import limits

_ABOUT_A_TASK = ("cause", "repair")
_AT_ANY_STAGE = ("edit", "compare", "releases")


def near(at: Position, before: Session, after: Session) -> Position:
    """The same landmark or step, on the same side of AD, and there the op's counterpart.

    A run that failed before that place is opened on its error. One that is still on its way there
    shows its latest stage, but is waited for until that is on the right side of AD.
    """
    old = before.run.stages[min(at.stage, len(before.run.stages) - 1)]
    if before.run.before_ad and old.index >= before.run.before_ad.index:
        _wait_for_ad(after)
    stages = list(after.run.stages)
    index = _landmark(old, before.trace.state, after.run)
    if index is None:
        index = _same_step(old.index, before.trace.state, after.trace.state)
        index = _on_the_side_of(old, index, after.run)
    if index >= len(stages) and after.is_settled and at.view not in _AT_ANY_STAGE:
        return after.opening()
    new = stages[min(index, len(stages) - 1)]
    has_no_ad = after.is_settled and after.run.before_ad is None
    is_empty = at.view in _ABOUT_A_TASK or (at.view == "ad" and has_no_ad)
    return Position(new.index, _counterpart(at.op, old, new), "code" if is_empty else at.view)


def _wait_for_ad(session: Session) -> None:
    """An experiment that begins after AD has none to wait for."""
    run = session.run
    while run.after_ad is None and any(step.is_ad for step in run.steps[len(run.stages) - 1 :]):
        if run.wait(0.05):
            break
        limits.raise_if_cancelled()
    if run.outcome and not session.is_settled:
        session.settle()


def _landmark(stage: StageRecord, state: TraceState, other: Run) -> int | None:
    """An experiment that begins at a later stage has no input."""
    run = state.run
    pairs = (
        (run.before_ad, other.before_ad),
        (run.after_ad, other.after_ad),
        (None if state.plan.start else run.stages[0], other.stages[0]),
        (run.final, other.final),
    )
    return next((theirs.index for ours, theirs in pairs if ours is stage and theirs), None)


def _same_step(index: int, before: TraceState, after: TraceState) -> int:
    """The stage that the same step makes. Without one, the stage that it would be given."""
    old, new = _in_first_run(before), _in_first_run(after)
    shared = {*old} & {*new} - {None}
    last = max((at for at in range(index + 1) if old[at] in shared), default=None)
    if last is None:
        last, start = 0, after.plan.stage_at(before.plan.start)
    else:
        start = new.index(old[last])
    if last == index:
        return start
    # A step that was added, or given other options, is known by its name among its neighbours.
    end = next((at for at in range(start + 1, len(new)) if new[at] in shared), len(new))
    name = before.run.steps[index - 1].name
    alike = (at for at in range(start + 1, end) if after.run.steps[at - 1].name == name)
    return min(alike, key=lambda at: abs(at - start - (index - last)), default=start)


def _in_first_run(state: TraceState) -> Sequence[int | None]:
    """For each stage that is planned, the first run's stage that the same step makes."""
    plan, count = state.plan, len(state.run.steps) + 1
    if state is state.family.first:
        return range(count)
    origins = (plan.entries[at].origin for at, _ in plan.running())
    known = [plan.start, *(None if origin is None else origin + 1 for origin in origins)]
    return (known + [None] * count)[:count]


def _on_the_side_of(stage: StageRecord, index: int, other: Run) -> int:
    """A step may have been moved across AD, and an experiment may begin after it."""
    run = stage.run
    if run.before_ad and stage.index <= run.before_ad.index and other.before_ad:
        return min(index, other.before_ad.index)
    if run.after_ad and stage.index >= run.after_ad.index and other.after_ad:
        return max(index, other.after_ad.index)
    return index


def _counterpart(op: int, old: StageRecord, new: StageRecord) -> int:
    if op <= 0 or op >= len(old.table.ops):
        return NONE
    return match(old.table, new.table).newer[op]
