"""All that can be reached from somewhere, in any graph."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import TypeVar

Node = TypeVar("Node", bound=Hashable)


def reachable(starts: Iterable[Node], next_to: Callable[[Node], Iterable[Node]]) -> Iterator[Node]:
    """Each node once, nearest first, beginning with `starts`. It goes only as far as it is read."""
    found = list(dict.fromkeys(starts))
    seen = set(found)
    for node in found:
        yield node
        for other in next_to(node):
            if other not in seen:
                seen.add(other)
                found.append(other)
