"""For a graph after AD: which of a function's ops stand on the side of the derivative."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from irlens.enzyme.ad_sweeps import Phase
from irlens.model.table import NONE, Table

_ADDED = ("reverse", "tangent")
_SIDE = re.compile(r'"cluster side side(?:-|&#45;)([01])">.*?<path[^>]* d="M(-?[\d.]+)', re.DOTALL)
_WIDTH = re.compile(r'viewBox="\S+ \S+ (\S+)')
_CANVAS = re.compile(r'(?<=class="graph" transform=")')
_TEXT = re.compile(r'<text(?=[^>]* x="(-?[\d.]+)")')


class Sweeps(NamedTuple):
    is_reverse: bool
    """If not, the second side holds tangents, which run alongside the first."""
    second: frozenset[int]
    """The ops of the second side."""
    kept: frozenset[int] = frozenset()
    """The values of the tape."""

    @property
    def titles(self) -> tuple[str, str]:
        return ("forward sweep ↓", "reverse sweep ↑") if self.is_reverse else ("primal", "tangent")


def split(table: Table, phases: Sequence[Phase], function: int) -> Sweeps | None:
    """None if AD added no op to the function."""
    ops = range(function + 1, table.ends[function])
    found = {phases[op] for op in ops}
    if found.isdisjoint(_ADDED):
        return None
    second: set[int] = set()
    settled: set[int] = set()
    """The ops of a sweep, which take all that is inside them along."""
    for index in ops:
        op = table.ops[index]
        if op.parent in settled:
            is_second = op.parent in second
        else:
            values = (table.values[value] for value in op.operands)
            is_fed = any(value.block == NONE and value.op in second for value in values)
            is_second = phases[index] in _ADDED or (is_fed and phases[index] != "primal")
        if op.parent in settled or phases[index] in ("forward", "reverse", "tangent"):
            settled.add(index)
        if is_second:
            second.add(index)
    for index in reversed(ops):  # an op with no sweep of its own goes with its users
        users = {user for value in table.ops[index].results for user in table.users[value]}
        if users and users <= second and not phases[index] and not table.ops[index].regions:
            second.add(index)
    return Sweeps("reverse" in found, frozenset(second))


def first_side_left(svg: str) -> str:
    """Graphviz orders clusters as it likes, so mirror its picture if need be, but not the words."""
    edges, width = {side: float(x) for side, x in _SIDE.findall(svg)}, _WIDTH.search(svg)
    if len(edges) < 2 or edges["0"] < edges["1"] or not width:
        return svg
    svg = _CANVAS.sub(f"matrix(-1 0 0 1 {width[1]} 0) ", svg, count=1)
    return _TEXT.sub(lambda x: f'<text transform="matrix(-1 0 0 1 {2 * float(x[1]):.2f} 0)"', svg)
