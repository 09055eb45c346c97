"""Choose the next programs by what the compiler did with the earlier ones."""

import math
from collections import Counter
from collections.abc import Callable, Iterable
from random import Random

from irlens.surveys.hunt.specimen import Mode, Sketch, Specimen

Maker = Callable[[Mode, Sketch, int], Specimen | None]

_AGAIN = 0.4
"""The share of programs that are new draws of a sketch which reached a pattern first."""
_NEARBY = 0.2
"""The share that arrange the sorts of such a sketch in another way."""
_BEARABLE = 0.03
"""An op is made less often once more than this share of its programs end in a known failure."""
_TRIES_EACH = 20


class Steering:
    def __init__(self, seed: int) -> None:
        self.random = Random(seed)
        self._draws: Counter[Sketch] = Counter()
        """How often each sketch that reached a pattern has been taken up again."""
        self._tried: Counter[tuple[Mode, str]] = Counter()
        self._wasted: Counter[tuple[Mode, str]] = Counter()

    def specimens(self, make: Maker, mode: Mode, count: int) -> list[Specimen]:
        """Fewer if hardly any can be made."""
        made: list[Specimen] = []
        for _ in range(_TRIES_EACH * count):
            one = make(mode, self._sketch(), self.random.getrandbits(32))
            if one and self.random.random() < self._chance(mode, one.traits):
                made.append(one)
                self._tried.update((mode, trait) for trait in one.traits)
            if len(made) == count:
                break
        return made

    def reached_a_pattern(self, specimen: Specimen) -> None:
        self._draws[specimen.sketch] = 0

    def wasted(self, specimen: Specimen, trait: str) -> None:
        """On a missing rule, or on a fault that is known and cannot be left out."""
        self._wasted[specimen.mode, trait] += 1

    def _sketch(self) -> Sketch:
        fresh, how = Sketch(*(self.random.getrandbits(32) for _ in "st")), self.random.random()
        if how >= _AGAIN + _NEARBY or not self._draws:
            return fresh
        weights = [1 / (4 + draws) for draws in self._draws.values()]
        (known,) = self.random.choices(list(self._draws), weights)
        self._draws[known] += 1
        return known if how < _AGAIN else known._replace(tree=fresh.tree)

    def _chance(self, mode: Mode, traits: Iterable[str]) -> float:
        costly = ((mode, trait) for trait in sorted(traits) if self._wasted[mode, trait])
        shares = ((_BEARABLE * self._tried[key] + 0.5) / self._wasted[key] for key in costly)
        return math.prod(min(share, 1) ** 2 for share in shares)
