"""Searches that halve a list."""

from collections.abc import Callable, Sequence
from typing import TypeVar

Item = TypeVar("Item")


def boundary(shows: Callable[[int], bool], good: int, bad: int) -> int:
    """A number that shows it, right after one that does not. Neither end is tested."""
    while bad - good > 1:
        middle = (good + bad) // 2
        good, bad = (good, middle) if shows(middle) else (middle, bad)
    return bad


def needed(items: Sequence[Item], shows: Callable[[list[Item]], bool]) -> list[Item]:
    """A few of the items that still show it, in their order. All of them together must.

    The shortest prefix that shows it ends in an item that is needed. Each one costs about
    log2(len(items)) tests, and an item that hides the symptom does no harm.
    """
    kept: list[Item] = []
    rest = list(items)
    while rest and not (kept and shows(kept)):
        length = boundary(lambda n: shows([*rest[:n], *kept]), 0 if kept else -1, len(rest))  # noqa: B023
        if length == 0:
            break
        kept, rest = [rest[length - 1], *kept], rest[: length - 1]
    if len(kept) <= 2:
        return kept
    for item in kept[1:]:
        fewer = [other for other in kept if other is not item]
        kept = fewer if shows(fewer) else kept
    return kept
