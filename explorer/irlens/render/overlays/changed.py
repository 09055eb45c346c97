"""What a stage's step did to each op."""

from irlens.render.overlays.overlay import Mark, MarkedStage, Overlay

_MARKS = {
    "added": Mark("new", "+", "green"),
    "changed": Mark("changed", "~", "amber"),
    "rewired": Mark("rewired", "~", "amber"),
    "moved": Mark("moved", "↕"),
}


def _marks(subject: MarkedStage) -> dict[int, Mark]:
    changes = enumerate(subject.stage.links.changes)
    return {op: _MARKS[change] for op, change in changes if change != "same"}


OVERLAY = Overlay("changed", "What this step added or changed", _marks, depends_on="step")
