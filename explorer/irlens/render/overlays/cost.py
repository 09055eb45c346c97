"""Each op's share of the time and of the memory, from the profile."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from irlens.analyses.profile.results import Site
from irlens.model.sizes import duration, size
from irlens.record import history
from irlens.render.overlays.overlay import Colour, Mark, MarkedStage, Overlay

_HEATS: list[tuple[float, str, Colour]] = [
    (0.2, "over 20%", "red"),
    (0.05, "over 5%", "orange"),
    (0.005, "under 5%", "amber"),
]


def _ancestors(subject: MarkedStage, sites: Sequence[Site]) -> list[int]:
    """In an earlier stage, an op stands for all that it becomes."""
    final = subject.stage.run.final
    if not (final and final.snapshot):
        return []
    found = (history.ancestor(final, site.op, subject.stage) for site in sites)
    return [op for op in found if op is not None]


def _heat(
    subject: MarkedStage,
    amounts: Sequence[tuple[Site, float]],
    words: Callable[[float], str],
    signs: str,
) -> dict[int, Mark]:
    sums: dict[int, float] = defaultdict(float)
    for site, amount in amounts:
        for op in _ancestors(subject, [site]):
            sums[op] += amount
    whole, marks = sum(amount for _, amount in amounts), {}
    for op, total in sums.items():
        for (least, label, colour), sign in zip(_HEATS, signs, strict=True):
            if total / whole > least:
                marks[op] = Mark(label, sign, colour, f"{words(total)}, {total / whole:.0%}")
                break
    return marks


def _time(subject: MarkedStage) -> dict[int, Mark]:
    costs = subject.profile.costs if subject.profile else []
    timed = [(cost, cost.seconds) for cost in costs if cost.seconds]
    least = _HEATS[-1][0] * sum(seconds for _, seconds in timed)
    fused = {
        op: Mark("fused", "∙", "grey", f"fused into {cost.site.name.rpartition('.')[2]}")
        for cost, seconds in reversed(timed)  # so that the slowest fusion has the last word
        if seconds > least
        for op in _ancestors(subject, cost.sites[1:])
    }
    return fused | _heat(subject, [(cost.site, own) for cost, own in timed], duration, "▇▄▁")


def _memory(subject: MarkedStage) -> dict[int, Mark]:
    costs = subject.profile.costs if subject.profile else []
    sizes = [(cost.site, cost.bytes) for cost in costs if cost.bytes]
    return _heat(subject, sizes, lambda count: size(int(count)), "●◐○")


TIME = Overlay("time", "Each op's measured time", _time, depends_on="profile", is_on=False)
MEMORY = Overlay("memory", "The buffers of each op", _memory, depends_on="profile", is_on=False)
