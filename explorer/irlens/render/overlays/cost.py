"""Each op's share of the time and of the memory, from the profile."""

from collections import defaultdict
from collections.abc import Callable

from irlens.analyses.profile.results import Cost
from irlens.model.sizes import duration, size
from irlens.record import history
from irlens.render.overlays.overlay import Colour, Mark, MarkedStage, Overlay

_HEATS: list[tuple[float, str, Colour]] = [
    (0.2, "over 20%", "red"),
    (0.05, "over 5%", "orange"),
    (0.005, "under 5%", "amber"),
]


def _marks(
    subject: MarkedStage,
    amount: Callable[[Cost], float],
    words: Callable[[float], str],
    signs: tuple[str, str, str],
) -> dict[int, Mark]:
    """In an earlier stage, an op has the sum for all that it becomes."""
    stage, final, profiled = subject.stage, subject.stage.run.final, subject.profile
    if not (profiled and final and final.snapshot):
        return {}
    sums: dict[int | None, float] = defaultdict(float)
    fused: dict[int | None, str] = {}
    whole = sum(map(amount, profiled.costs))
    for cost in filter(amount, profiled.costs):
        first, *others = (history.ancestor(final, site.op, stage) for site in cost.sites)
        sums[first] += amount(cost)
        if amount(cost) / whole > _HEATS[-1][0] and amount is _seconds:
            fused = dict.fromkeys(others, f"fused into {cost.site.name.rpartition('.')[2]}") | fused
    marks = {op: Mark("fused", "∙", "grey", text) for op, text in fused.items()}
    for op, total in sums.items():
        for (least, label, colour), sign in zip(_HEATS, signs, strict=True):
            if total / whole > least:
                marks[op] = Mark(label, sign, colour, f"{words(total)}, {total / whole:.0%}")
                break
    return {op: mark for op, mark in marks.items() if op is not None}


def _seconds(cost: Cost) -> float:
    return cost.seconds or 0.0


def _time(subject: MarkedStage) -> dict[int, Mark]:
    return _marks(subject, _seconds, duration, ("▇", "▄", "▁"))


def _memory(subject: MarkedStage) -> dict[int, Mark]:
    return _marks(subject, lambda cost: cost.bytes, lambda n: size(int(n)), ("●", "◐", "○"))


TIME = Overlay("time", "Each op's measured time", _time, depends_on="profile", is_on=False)
MEMORY = Overlay("memory", "The buffers of each op", _memory, depends_on="profile", is_on=False)
