"""Name the pattern behind a single rewrite. The driver does not say, so it is replayed with fewer.

A sweep with only some of its patterns makes the same first N rewrites if it has all that fired in
them. So a rewrite that needs one more pattern than the one before it is that pattern's.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from irlens.model import halving
from irlens.model.snapshot import Snapshot
from irlens.pipeline import steps
from irlens.record import history, rewrites
from irlens.record.rewrites import Rewrite, Sweep, same
from irlens.record.stage import StageRecord
from irlens.workers import limits

FOLD, UNKNOWN = "(folding)", "(not found)"


class _Named(NamedTuple):
    pattern: str
    """With its benefit and parameter, or FOLD or UNKNOWN."""
    fired: tuple[str, ...]
    """In its sweep, up to it."""
    by_effect: dict[str, str]
    """The last pattern that made a rewrite of each name, in the whole step."""


def of(stage: StageRecord) -> str | None:
    """A pattern's name, FOLD or UNKNOWN. None for a stage that is no rewrite."""
    if stage.remember(rewrites.rewrite_of) is None:
        return None
    for earlier in stage.run.stages[: stage.index + 1]:
        named = earlier.remember(_name)
    return steps.pattern_name(named.pattern) or named.pattern


def plain(name: str | None) -> str | None:
    """None unless it is a pattern's."""
    return None if name in (FOLD, UNKNOWN) else name


def maker(stage: StageRecord, op: int) -> str | None:
    """The pattern that made the op an op of its kind, if one did."""
    made, op = history.made(stage, op)
    if rewrites.has_rewrites(made.run, made.index):
        inner = rewrites.all_of(made.run, made.index).stages
        if not (inner and same(inner[-1].snapshot, made.snapshot)):
            return UNKNOWN
        made, _ = history.made(inner[-1], op)
    return of(made)


def _name(stage: StageRecord) -> _Named:
    limits.report(f"Naming rewrite {stage.index + 1} of {len(stage.run.stages)}")
    rewrite, previous = stage.remember(rewrites.rewrite_of), stage.previous
    assert rewrite and previous
    before = previous.remember(_name) if stage.index else _Named(FOLD, (), {})
    earlier = previous.remember(rewrites.rewrite_of) if stage.index else None
    fired = before.fired if earlier and earlier.sweep is rewrite.sweep else ()
    likely = before.by_effect.get(stage.name)

    new = _newly_needed(rewrite, fired, likely)
    if len(new) == 1:
        pattern = new[0]
    else:
        candidates = sorted([*new, *fired[::-1]], key=lambda one: one != likely)
        pattern = _among(candidates, previous, stage, rewrite) if candidates else FOLD
    by_effect = before.by_effect | ({} if pattern in (FOLD, UNKNOWN) else {stage.name: pattern})
    return _Named(pattern, (*fired, *new), by_effect)


def _newly_needed(rewrite: Rewrite, fired: Sequence[str], likely: str | None) -> list[str]:
    sweep, every = rewrite.sweep, rewrite.sweep.script.patterns

    def suffice(more: Iterable[str]) -> bool:
        some = {*fired, *more}
        fewer = sweep.script._replace(patterns=[one for one in every if one in some])
        return same(sweep._replace(script=fewer).after(rewrite.number), rewrite.module)

    if suffice([]):
        return []
    if likely and likely not in fired and suffice([likely]):
        return [likely]
    return halving.needed([one for one in every if one not in fired], suffice)


def _among(
    candidates: Sequence[str], previous: StageRecord, stage: StageRecord, rewrite: Rewrite
) -> str:
    """Each alone is given the module before the rewrite."""
    script = rewrite.sweep.script

    def once(
        patterns: list[str], start: StageRecord = previous, sweeps: int = 1
    ) -> Snapshot | None:
        return Sweep(start, script._replace(patterns=patterns, sweeps=sweeps), None).after(1)

    def folded(module: Snapshot | None) -> Snapshot | None:
        return module and once([], rewrites.as_run(previous, [module]).stages[0], sweeps=10)

    if same(once([]), rewrite.module):
        return FOLD
    results = {}
    for one in candidates:
        results[one] = once([one])
        if same(results[one], rewrite.module):
            return one
    # A fresh sweep may fold more or less on its way than the real one had.
    goal = folded(rewrite.module)
    if same(folded(previous.base.snapshot), goal):
        return FOLD
    if found := next((one for one in candidates if same(folded(results[one]), goal)), None):
        return found
    # Or it meets another match first. Then the op that went tells which pattern it was.
    return next((one for one in candidates if _removes_too(one, previous, stage, script)), UNKNOWN)


def _removes_too(
    pattern: str, previous: StageRecord, stage: StageRecord, script: rewrites.Script
) -> bool:
    """Whether the pattern alone, given a whole sweep, replaces all that the rewrite did."""

    def replaced(after: StageRecord) -> set[int]:
        changes = after.match.changes
        return {
            op for op, new in enumerate(after.match.newer) if new < 0 or changes[new] == "changed"
        }

    end = Sweep(previous, script._replace(patterns=[pattern]), None).after(script.rewrites)
    gone = replaced(stage)
    return bool(end and gone and gone <= replaced(rewrites.as_run(previous, [end]).stages[0]))
