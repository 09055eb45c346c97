"""Searches that halve a list."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

Item = TypeVar("Item")


def narrowed(shows: Callable[[int], bool | None], good: int, bad: int) -> tuple[int, int]:
    """The nearest numbers of which one does not show it and the next does. Neither end is tested.

    Only those for which `shows` gives None, as it could not tell, are left between them.
    """
    between = list(range(good + 1, bad))
    while between:
        middle = between.pop((len(between) - 1) // 2)
        if (is_bad := shows(middle)) is not None:
            good, bad = (good, middle) if is_bad else (middle, bad)
            between = [number for number in between if good < number < bad]
    return good, bad


def boundary(shows: Callable[[int], bool], good: int, bad: int) -> int:
    """A number that shows it, right after one that does not."""
    return narrowed(shows, good, bad)[1]


def failing(items: Sequence[Item], passes: Callable[[list[Item]], bool]) -> list[Item]:
    """Those that do not pass even alone. All are tried together, and a group that fails is halved.

    Each of the others is in exactly one group that passed.
    """
    if not items or passes(list(items)):
        return []
    half = len(items) // 2
    return failing(items[:half], passes) + failing(items[half:], passes) if half else list(items)


def chunks(items: Sequence[Item]) -> Iterator[Sequence[Item]]:
    """All, then halves, then quarters, down to each alone."""
    size = len(items)
    while size:
        yield from (items[start : start + size] for start in reversed(range(0, len(items), size)))
        size = 0 if size == 1 else (size + 1) // 2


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
