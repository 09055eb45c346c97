"""Memory over a program's course, as SVG that takes its colours from the page, and as text."""

from html import escape
from itertools import groupby

from irlens.analyses.profile.results import Memory
from irlens.model.document import Picture
from irlens.model.sizes import size
from irlens.render import svg

_WIDTH, _HEIGHT = 600, 118
_LEFT, _RIGHT, _TOP, _BOTTOM = 56, 594, 20, 98
_LETTER = 6.2
_COLOURS = {"forward": "teal", "primal": "teal", "reverse": "violet", "tangent": "violet"}
_BLOCKS = "▁▂▃▄▅▆▇█"
_COLUMNS = 60


def picture(memory: Memory) -> Picture | None:
    """None for a program of one step, which has no course."""
    return Picture(_svg(memory), _sparkline(memory)) if len(memory.course) > 1 else None


def _sparkline(memory: Memory) -> str:
    held = [step.bytes for step in memory.course]
    count = min(len(held), _COLUMNS)
    bars = [max(held[n * len(held) // count : (n + 1) * len(held) // count]) for n in range(count)]
    top = max(bars)
    line = "".join(_BLOCKS[bar * (len(_BLOCKS) - 1) // (top or 1)] for bar in bars)
    return f"{line}\n{' ' * bars.index(top)}^ peak"


def _svg(memory: Memory) -> str:
    """One bar for each step, in its sweep's colour. A bar's `data-op` is its op."""
    course, peak = memory.course, memory.highest
    assert peak is not None
    width = (_RIGHT - _LEFT) / len(course)
    parts = [
        svg.text(_LEFT - 6, _TOP + 4, size(peak.bytes), "end", "muted"),
        svg.text(_LEFT - 6, _BOTTOM + 4, "0", "end", "muted"),
        f'<path d="M{_LEFT} {_TOP}H{_RIGHT}M{_LEFT} {_BOTTOM}H{_RIGHT}" stroke="var(--irl-rule)"/>',
    ]
    for number, (held, site) in enumerate(course):
        height = held / (peak.bytes or 1) * (_BOTTOM - _TOP)
        colour = _COLOURS.get(site.phase or "", "blue")
        parts.append(
            f'<rect x="{_LEFT + number * width:.2f}" y="{_BOTTOM - height:.1f}" '
            f'width="{width:.2f}" height="{height:.1f}" fill="var(--irl-{colour})" '
            f'fill-opacity="0.45" shape-rendering="crispEdges" data-op="{site.op}">'
            f"<title>{size(held)} at {escape(site.words)}</title></rect>"
        )
    parts += _captions(memory, width)
    x = _LEFT + (course.index(peak) + 0.5) * width
    is_left = x < (_LEFT + _RIGHT) / 2
    words = f"peak, at {peak.site.words.removeprefix('stablehlo.')}"
    ink = 'stroke="var(--irl-ink)" fill="var(--irl-ink)"'
    parts.append(f'<path d="M{x:.1f} {_TOP - 1}l-4 -8h8zV{_BOTTOM}" {ink}/>')
    parts.append(
        svg.text(x + (9 if is_left else -9), _TOP - 5, words, "start" if is_left else "end")
    )
    return svg.picture(_WIDTH, _HEIGHT, "Memory over the course of the program", parts)


def _captions(memory: Memory, width: float) -> list[str]:
    """Each sweep's name under its longest stretch, so that colour is not the only signal."""
    longest: dict[str, tuple[int, int]] = {}
    start = 0
    for phase, steps in groupby(memory.course, lambda step: step.site.phase):
        count = len(list(steps))
        if phase in _COLOURS:
            longest[phase] = max(longest.get(phase, (0, 0)), (count, start))
        start += count
    captions = [
        svg.text(_LEFT + (start + count / 2) * width, _HEIGHT - 6, phase, "middle", _COLOURS[phase])
        for phase, (count, start) in longest.items()
        if count * width > len(phase) * _LETTER
    ]
    middle = (_LEFT + _RIGHT) / 2
    return captions or [svg.text(middle, _HEIGHT - 6, "ops, in XLA's order", "middle", "muted")]
