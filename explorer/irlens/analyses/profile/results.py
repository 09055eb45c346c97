"""A profile as plain data, which needs no compiler to be shown."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import Literal, NamedTuple, TypeVar

from irlens.model.words import listed
from irlens.record.sources import Source

Key = TypeVar("Key", bound=Hashable)


class Site(NamedTuple):
    """An op of the stage. One in a function that is called twice has a site for each call."""

    op: int
    name: str
    source: Source | None
    """Its line or, if it has none, that of the nearest op which has."""
    phase: str | None

    @property
    def place(self) -> str:
        return self.source.label if self.source else ""

    @property
    def words(self) -> str:
        return f"{self.name} ({self.place})" if self.source else self.name


class Cost(NamedTuple):
    """Of what XLA runs as one: an op, or a fusion."""

    sites: tuple[Site, ...]
    """The costliest first, by an estimate from their kinds and sizes."""
    added: str
    """What it is, such as `copy`, if it is no op of the stage and XLA added it for one."""
    seconds: float | None
    bytes: int

    @property
    def site(self) -> Site:
        return self.sites[0]

    @property
    def sources(self) -> list[Source]:
        return list(dict.fromkeys(site.source for site in self.sites if site.source))


Use = Literal["argument", "result", "temporary", "stack", "gaps"]
"""A `stack` holds a value for each step of a loop."""


class Buffer(NamedTuple):
    bytes: int
    shape: str
    use: Use
    site: Site | None
    """The op whose value it holds."""
    name: str = ""
    """Of an argument."""


class Step(NamedTuple):
    """A point of the program's course."""

    bytes: int
    site: Site


class Memory(NamedTuple):
    bytes: int
    """XLA's own figure for one device: arguments, results and temporaries."""
    room: int
    """What that device has."""
    peak: list[Buffer]
    """Largest first."""
    course: list[Step]

    @property
    def fits(self) -> bool:
        return self.bytes <= self.room

    @property
    def highest(self) -> Step | None:
        return max(self.course, key=lambda step: step.bytes, default=None)


Verdict = Literal["slower", "faster", "same", "fused"]
"""`fused`: it differs, but XLA fuses it with another line that differs the other way."""


class LineAgainst(NamedTuple):
    """One line's time in two programs."""

    source: Source
    seconds: float
    other_seconds: float
    low: float
    high: float
    """The interval of the ratio between them."""
    verdict: Verdict
    fused_with: tuple[Source, ...]
    """The other lines in the fusion of `site`; for the verdict `fused`, in any of its fusions."""
    site: Site | None
    """Its costliest op of the kind in which it loses most."""

    @property
    def where(self) -> str:
        """That op in words."""
        others = listed([line.label for line in self.fused_with], 3)
        name = self.site.name if self.site else ""
        return f"{name}, fused with {others}" if name and others else name


class Against(NamedTuple):
    name: str
    seconds: float
    bytes: int
    """Both are the other program's."""
    ratio: float
    verdict: Verdict
    lines: list[LineAgainst]
    """The slower ones first, by the time that they lose."""


class LineTotal(NamedTuple):
    source: Source | None
    seconds: float
    bytes: int
    against: LineAgainst | None


class Profiled(NamedTuple):
    backend: str
    costs: list[Cost]
    """By time, then by bytes."""
    memory: Memory
    seconds: float | None
    """Of all costs. None if it was not run."""
    notes: list[str]
    against: Against | None = None

    @property
    def lines(self) -> list[LineTotal]:
        """By time, then by bytes. A line that costs only in the other program comes last."""
        sums = _summed(self.costs, lambda site: site.source)
        compared: dict[Source | None, LineAgainst] = {
            line.source: line for line in (self.against.lines if self.against else ())
        }
        return [
            LineTotal(source, *sums.get(source, (0.0, 0)), compared.get(source))
            for source in dict.fromkeys([*sums, *compared])
        ]

    @property
    def sweeps(self) -> dict[str | None, float]:
        """The seconds of each phase that has any, the most first."""
        sums = _summed(self.costs, lambda site: site.phase)
        return {phase: seconds for phase, (seconds, _) in sums.items() if seconds}


def _summed(costs: Iterable[Cost], key: Callable[[Site], Key]) -> dict[Key, tuple[float, int]]:
    """Seconds and bytes, the largest first. A fusion counts for its costliest op."""
    groups: dict[Key, list[Cost]] = defaultdict(list)
    for cost in costs:
        groups[key(cost.site)].append(cost)
    sums = {
        name: (sum(cost.seconds or 0.0 for cost in group), sum(cost.bytes for cost in group))
        for name, group in groups.items()
    }
    return dict(sorted(sums.items(), key=lambda item: item[1], reverse=True))
