"""After AD, the sweep that each op belongs to."""

from irlens.record import derivatives
from irlens.render.overlays.overlay import Mark, MarkedStage, Overlay

_MARKS = {
    "forward": Mark("forward", "fwd", "teal"),
    "reverse": Mark("reverse", "rev", "violet"),
    "primal": Mark("primal", "pri", "teal"),
    "tangent": Mark("tangent", "tan", "violet"),
}
_RECOMPUTED = Mark("recomputed", "re", "teal")
"""An op of the forward sweep that a reverse loop runs again, in place of keeping its result."""


def _marks(subject: MarkedStage) -> dict[int, Mark]:
    roles = derivatives.roles(subject.stage)
    if roles is None:
        return {}
    marks = {op: _MARKS[phase] for op, phase in enumerate(roles.phases) if phase}
    for op, record in enumerate(subject.stage.table.ops):
        is_in_reverse = marks.get(record.parent) in (_MARKS["reverse"], _RECOMPUTED)
        if is_in_reverse and roles.phases[op] == "forward":
            marks[op] = _RECOMPUTED
    return marks


OVERLAY = Overlay("sweep", "The sweep of AD that each op belongs to", _marks, paints="edge")
