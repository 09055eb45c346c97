"""XLA's buffer assignment, from the two texts that it dumps: where each value lies, and when."""

import re
from typing import Literal, NamedTuple

Use = Literal["argument", "result", "constant", "temporary"]

_ALLOCATION = re.compile(r"allocation \d+: size (\d+), (.*)")
_VALUE = re.compile(
    r" value: <\d+ ([\w.\-]+)(?:\{([\d,]*)\})?[^>]*> \(size=(\d+),offset=(\d+)\): (.*)"
)
_STEP = re.compile(r"^    \d+:([\w.\-]+)$", re.MULTILINE)
_RANGE = re.compile(r"^    ([\w.\-]+)\{([\d,]*)\}:(\d+)-(\d+)$", re.MULTILINE)
_USES: dict[Use, str] = {"argument": "parameter", "constant": "constant", "result": "live-out"}


class Slot(NamedTuple):
    """One value's place in an allocation."""

    instruction: str
    element: tuple[int, ...]
    """Which part of the instruction's result it is, if that is a tuple."""
    type: str
    bytes: int
    offset: int
    start: int
    end: int
    """The first and the last step of the schedule in which it is needed."""


class Allocation(NamedTuple):
    """Memory that is held for a whole call. Values that are needed at different times share it."""

    use: Use
    bytes: int
    slots: list[Slot]


class Assignment(NamedTuple):
    allocations: list[Allocation]
    schedule: list[str]
    """The instructions in the order that XLA planned for. A loop's body is there once."""


def read(assignment: str, live_ranges: str) -> Assignment:
    """A value whose live range is not given counts as always needed."""
    schedule = _STEP.findall(live_ranges)
    ranges = {(name, at): (int(a), int(b)) for name, at, a, b in _RANGE.findall(live_ranges)}
    allocations: list[Allocation] = []
    slots: list[Slot] = []
    for line in assignment.split("\n"):
        if found := _ALLOCATION.match(line):
            slots, about = [], found[2]
            if "thread-local" not in about:  # the scalars of a reduction's body, on the stack
                uses = (use for use, word in _USES.items() if word in about)
                allocations.append(Allocation(next(uses, "temporary"), int(found[1]), slots))
        elif found := _VALUE.match(line):
            name, at, size, offset, type_ = found.groups("")
            element = tuple(int(n) for n in at.split(",") if n)
            start, end = ranges.get((name, at), (0, len(schedule)))
            slots.append(Slot(name, element, type_, int(size), int(offset), start, end))
    return Assignment(allocations, schedule)
