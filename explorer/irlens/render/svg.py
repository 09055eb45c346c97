"""What our plots share. They take their colours from the page."""

from collections.abc import Iterable
from html import escape


def picture(width: int, height: int, label: str, parts: Iterable[str]) -> str:
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" '
        f'width="{width}" height="{height}" font-size="11" role="img" '
        f'aria-label="{label}">{"".join(parts)}</svg>'
    )


def text(x: float, y: float, words: str, anchor: str, colour: str = "ink") -> str:
    where = f'x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}"'
    return f'<text {where} fill="var(--irl-{colour})">{escape(words)}</text>'
