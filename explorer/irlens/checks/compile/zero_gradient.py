"""zero-gradient: a derivative that is zero as a whole, because nothing active reaches a result."""

from irlens.analyses import activity, activity_paths
from irlens.analyses.activity import Context
from irlens.checks import blame
from irlens.checks.compile.registry import check
from irlens.model.errors import EngineError
from irlens.model.finding import Finding, not_checked
from irlens.model.kinds import Kind
from irlens.model.table import NONE
from irlens.record.run import Run
from irlens.record.stage import StageRecord

_BOOKKEEPING = ("func.", "enzyme.", "cf.", "stablehlo.constant", "arith.constant", "arith.addf")
"""AD makes these even if nothing is active."""


@check("sound")
def notes(run: Run) -> list[Finding]:
    if not (run.before_ad and run.after_ad and only_copied(run.before_ad, run.after_ad)):
        return []
    stage = run.before_ad
    try:
        if (found := activity.of(stage)) is None:
            return []
        return [
            _note(stage, root)
            for root in found.roots
            if root.arguments and root.results and activity.is_about_tensors(stage.table, root)
            if found.contexts[root].values.isdisjoint(_results(stage, root))
        ]
    except EngineError as error:
        message = "AD added next to nothing, and whether anything is active is not known."
        return [not_checked(message, error, stage=stage.index)]


def only_copied(before: StageRecord, after: StageRecord) -> bool:
    """Whether AD may have added just a copy of the function. It spares most runs the analysis."""
    counts = after.counts.items()
    computing = ((name, count) for name, count in counts if not name.startswith(_BOOKKEEPING))
    return all(count <= 2 * before.counts.get(name, 0) for name, count in computing)


def _results(stage: StageRecord, root: Context) -> list[int]:
    return [value for _, value in activity.results_of(stage.table, root)]


def _note(stage: StageRecord, root: Context) -> Finding:
    """It stands at the op that stops the derivative, if one does."""
    paths, table = activity_paths.of(stage), stage.table
    assert paths is not None
    ends = [table.values[value].op for value in _results(stage, root)]
    stops = (paths.reason(op).blocker for op in ends)
    blocker = next((op for op in stops if op != NONE), NONE)
    why = "the result depends on no differentiated argument"
    if blocker != NONE:
        why = f"{blame.subject(stage, blocker)} passes no derivative on to the result"
    found = Finding(Kind.ZERO_GRADIENT, "note", f"The derivative is zero, because {why}.")
    return blame.at(found, stage, ends[0] if blocker == NONE else blocker)
