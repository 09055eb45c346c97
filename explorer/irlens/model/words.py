"""Small pieces of English."""

from collections.abc import Sequence


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def capitalised(words: str) -> str:
    return words[:1].upper() + words[1:]


def listed(items: Sequence[str], most: int | None = None) -> str:
    """`a, b and c`; past `most`, `a, b and 5 more`."""
    if most and len(items) > most:
        items = [*items[:most], f"{len(items) - most} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
