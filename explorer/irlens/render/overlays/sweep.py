"""After AD, the sweep that each op belongs to."""

from irlens.record import derivatives
from irlens.render.overlays.overlay import Mark, Overlay, Subject

_MARKS = {
    "forward": Mark("forward", "fwd", "teal"),
    "reverse": Mark("reverse", "rev", "violet"),
    "primal": Mark("primal", "pri", "teal"),
    "tangent": Mark("tangent", "tan", "violet"),
}


def _marks(subject: Subject) -> dict[int, Mark]:
    roles = derivatives.roles(subject.stage)
    if roles is None:
        return {}
    return {op: _MARKS[phase] for op, phase in enumerate(roles.phases) if phase}


OVERLAY = Overlay("sweep", "The sweep of AD that each op belongs to", _marks, paints="edge")
