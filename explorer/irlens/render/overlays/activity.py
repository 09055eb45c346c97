"""In the module that AD gets, the ops that Enzyme will not differentiate."""

from irlens.analyses import activity
from irlens.execute.order import execution_order
from irlens.model.errors import EngineError
from irlens.render.overlays.overlay import Mark, MarkedStage, Overlay

_INACTIVE = Mark("inactive", "·")
_UNKNOWN = Mark("activity not known", "?", "amber")


def _marks(subject: MarkedStage) -> dict[int, Mark]:
    table = subject.stage.table
    try:
        if (found := activity.of(subject.stage)) is None:
            return {}
    except EngineError:
        return {0: _UNKNOWN}
    inside = (op for root in found.roots for op in execution_order(table, root.function))
    return {op: _INACTIVE for op in inside if table.ops[op].results and op not in found.ops}


OVERLAY = Overlay(
    "activity", "Dim the ops that AD takes for inactive", _marks, depends_on="ad", paints="dim"
)
