"""The registry of overlays. A new one is a file in this folder and an entry in REGISTRY."""

from collections.abc import Collection

from irlens.model.errors import InputError
from irlens.render.overlays import activity, changed, cost, findings, ranges, sweep, tape
from irlens.render.overlays.overlay import Marked, MarkedStage, Overlay

REGISTRY: list[Overlay] = [
    ranges.OVERLAY,
    changed.OVERLAY,
    activity.OVERLAY,
    sweep.OVERLAY,
    tape.OVERLAY,
    cost.MEMORY,
    cost.TIME,
    findings.OVERLAY,
]
"""Signs stand in this order. Where two colour the same thing, the later one wins."""


def usual() -> list[str]:
    return [overlay.name for overlay in REGISTRY if overlay.is_on]


def apply(names: Collection[str], subject: MarkedStage) -> Marked:
    known = [overlay.name for overlay in REGISTRY]
    for name in names:
        if name not in known:
            raise InputError(f"There is no overlay {name!r}, only {', '.join(known)}.")
    return [(overlay, overlay.marks(subject)) for overlay in REGISTRY if overlay.name in names]
