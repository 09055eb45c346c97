"""Settle which sweep ops are in, where their locations contradict the flow of values.

No op of the forward sweep reads one of the reverse sweep. But a rewrite gives all its new ops one
location, so a few ops in either sweep claim the other. Believing each claim would carry one wrong
op's sweep to all that follows it, so as few claims as possible are overruled: a minimum cut.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from irlens.enzyme.ad_sweeps import Phase


def reverse_sweep(readers: Mapping[int, Sequence[int]], claims: Sequence[Phase]) -> set[int]:
    """The ops of the reverse sweep. `readers` has, for each op in order, those that read it."""
    pairing, reverse = _Pairing(readers, claims), set[int]()
    for op in reversed(list(readers)):
        if claims[op] == "reverse" and op not in reverse:
            reverse |= pairing.unless_paired(op, reverse)
    return reverse


class _Pairing:
    """A maximum flow: ops that claim reverse are paired with later ones that claim forward."""

    def __init__(self, readers: Mapping[int, Sequence[int]], claims: Sequence[Phase]) -> None:
        self._readers, self._claims = readers, claims
        self._paired: set[int] = set()
        self._inflow: dict[int, list[int]] = defaultdict(list)
        """By op, the op before it on each path between a pair."""

    def unless_paired(self, start: int, settled: set[int]) -> set[int]:
        """Nothing if a partner is found for `start`, else all that the search reached."""
        came_from, waiting = {start: start}, [start]
        for op in waiting:
            if self._claims[op] == "forward" and op not in self._paired:
                self._pair(op, came_from)
                return set()
            for other in (*self._readers.get(op, ()), *self._inflow.get(op, ())):
                if other not in came_from and other not in settled:
                    came_from[other] = op
                    waiting.append(other)
        return set(waiting)

    def _pair(self, op: int, came_from: Mapping[int, int]) -> None:
        self._paired.add(op)
        while (before := came_from[op]) != op:
            if op in self._inflow[before]:
                self._inflow[before].remove(op)
            else:
                self._inflow[op].append(before)
            op = before
