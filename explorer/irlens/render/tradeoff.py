"""A plot of memory against time, as SVG that takes its colours from the page."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from irlens.model.sizes import size
from irlens.render import svg

_WIDTH, _HEIGHT = 440, 210
_LEFT, _RIGHT, _TOP, _BOTTOM = 58, 430, 22, 174
_LETTER, _LINE = 6.2, 12
"""The room that a label's letter and line need."""

_Box = tuple[float, float, float, float]


class Dot(NamedTuple):
    label: str
    ratio: float
    bytes: int
    is_best: bool
    is_checked: bool


def plot(points: Sequence[Dot]) -> str:
    """Memory is on a log scale. The best point is a diamond, and an unchecked one is hollow."""
    if not points:
        return ""
    logs = [math.log10(max(point.bytes, 1)) for point in points]
    low = math.floor(min(logs))
    high = max(math.ceil(max(logs)), low + 1)
    slowest = max(point.ratio for point in points) * 1.25
    step = next(s * 10**n for n in range(9) for s in (0.5, 1, 2) if slowest / (s * 10**n) <= 7)

    def x_of(ratio: float) -> float:
        return round(_LEFT + ratio / slowest * (_RIGHT - _LEFT), 1)

    def y_of(log: float) -> float:
        return round(_BOTTOM - (log - low) / (high - low) * (_BOTTOM - _TOP), 1)

    parts = [svg.text(0, 11, "XLA's temporaries", "start", "muted")]
    parts.append(svg.text((_LEFT + _RIGHT) / 2, _HEIGHT - 4, "run time", "middle", "muted"))
    for power in range(low, high + 1):
        parts.append(f'<path d="M{_LEFT} {y_of(power)}H{_RIGHT}" stroke="var(--irl-rule)"/>')
        parts.append(svg.text(_LEFT - 6, y_of(power) + 4, size(10**power), "end", "muted"))
    for ratio in (step * n for n in range(int(slowest / step) + 1)):
        parts.append(f'<path d="M{x_of(ratio)} {_BOTTOM}v4" stroke="var(--irl-muted)"/>')
        parts.append(svg.text(x_of(ratio), _BOTTOM + 16, f"{ratio:g}x", "middle", "muted"))
    spots = [(x_of(point.ratio), y_of(log)) for point, log in zip(points, logs, strict=True)]
    taken: list[_Box] = [(x - 5, y - 5, x + 5, y + 5) for x, y in spots]
    for point, (x, y) in zip(points, spots, strict=True):
        boxes = list(_places(x, y, len(point.label) * _LETTER))
        box = next((box for box in boxes if not any(_meet(box, t) for t in taken)), boxes[0])
        taken.append(box)
        if abs(box[1] + _LINE / 2 - y) > 1:
            end = f"{box[0] if box[0] > x else box[2]:.1f} {box[1] + _LINE / 2:.1f}"
            parts.append(f'<path d="M{x} {y}L{end}" stroke="var(--irl-muted)"/>')
        parts += [_dot(point, x, y), svg.text(box[0] + 1, box[3] - 2, point.label, "start", "ink")]
    return svg.picture(_WIDTH, _HEIGHT, "Memory against run time for each setting", parts)


def _places(x: float, y: float, width: float) -> Iterator[_Box]:
    """Where a label may stand, nearest first."""
    for lines in (0, -1, 1, -2, 2, -3, 3):
        top = y + (lines - 0.5) * _LINE
        gap = 14 if lines else 8
        for left in (x + gap, x - gap - width):
            has_room = lines == 0 or _TOP - _LINE <= top <= _BOTTOM - _LINE
            if has_room and _LEFT < left < _WIDTH - width:
                yield left, top, left + width, top + _LINE
    yield x + 8, y - _LINE / 2, x + 8 + width, y + _LINE / 2


def _meet(a: _Box, b: _Box) -> bool:
    return a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]


def _dot(point: Dot, x: float, y: float) -> str:
    if point.is_best:
        return f'<path d="M{x} {y - 6:.1f}l6 6-6 6-6-6z" fill="var(--irl-green)"/>'
    fill = "blue" if point.is_checked else "paper"
    return f'<circle cx="{x}" cy="{y}" r="3.5" fill="var(--irl-{fill})" stroke="var(--irl-blue)"/>'
