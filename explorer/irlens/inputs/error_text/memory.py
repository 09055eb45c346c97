"""XLA's report that it ran out of memory, in the words of its CPU, GPU and TPU backends."""

import re
from dataclasses import dataclass
from itertools import takewhile
from typing import Literal, NamedTuple

from irlens.model.table import Frame

HINT = re.compile(r"RESOURCE_EXHAUSTED|esource exhausted|of memory|OUT_OF_MEMORY")
"""Text without any of these holds no such report."""

Device = Literal["gpu", "tpu"]

_STATUS = re.compile(r"(?:RESOURCE_EXHAUSTED|Resource exhausted): (?=.*?(?i:memory|alloc|reserve))")
_WORDS = re.compile(
    r"Out of memory (?:while trying to allocate|allocating) \d|Ran out of memory in memory space"
    r"|(?:INTERNAL|UNKNOWN): .{0,300}?(?:CUDA_ERROR_OUT_OF_MEMORY|[Oo]ut of memory)"
)
_ALLOCATOR = re.compile(r"Allocator \(\w++\) ran out of memory trying to allocate")
_BELOW_AN_ERROR = re.compile(r"[IW]\d{4} |(?:\S++ ){1,2}[IW] \S++(?<=\])")
_SURVIVABLE = "this is not a failure"
_AMOUNT = r"(\d{1,20}(?:\.\d{1,6})?) ?(?:([KMGTP])i?B?|B|bytes)\b"
_WANTED = re.compile(rf"(?:allocat(?:e|ing)|reserve|request for|Used|requested) {_AMOUNT}")
_AVAILABLE = re.compile(rf"(?:Used \S{{1,20}} of|There are|available:) {_AMOUNT}")
_ON_CHIP = re.compile(r"memory space [vs]mem|[Ss]hared memory")
_DEVICES: dict[Device, re.Pattern[str]] = {
    "tpu": re.compile(r"\bTPU\b|\b(?:hbm|HBM|vmem)\b"),
    "gpu": re.compile(r"GPU_\d|CUDA|cuda|ROCM|rocm|bfc_allocator|\bgpu\b"),
}
_SIZE = re.compile(rf"(?:\d++\. )?Size: {_AMOUNT}")
_SHAPE = re.compile(r"(?:Shape|Subshape): (\w++\[[\d,]*+\])")
_SOURCE = re.compile(r'source_file="([^"]++)" source_line=(\d{1,9})')
_OP_NAME = re.compile(r'op_name="([^"\[]++)')
_LONGEST_LINE = 5000


class Buffer(NamedTuple):
    bytes: int
    shape: str
    """As XLA writes it, such as `f32[8,8]`. It and `op` are empty if the log does not say."""
    op: str
    frame: Frame | None


@dataclass(frozen=True)
class OutOfMemory:
    line: int
    """In the paste, counted from 1."""
    words: str
    wanted: int | None
    available: int | None
    device: Device | None
    is_on_chip: bool
    """Whether it is the small memory that one kernel works in, and not the device's."""
    largest: Buffer | None


def find(lines: list[str]) -> OutOfMemory | None:
    """The allocator's own warning counts only where the error that follows it is cut off."""
    lines = [line[:_LONGEST_LINE] for line in lines]
    for form in (_STATUS, _WORDS, _ALLOCATOR):
        for number, line in enumerate(lines):
            if (found := form.search(line)) and not _is_survivable(line):
                return _report(lines, number, line[found.start() :])
    return None


def _is_survivable(line: str) -> bool:
    """XLA logs, below the level of an error, each allocation that it then does without."""
    return _SURVIVABLE in line or bool(_BELOW_AN_ERROR.match(line) and not _ALLOCATOR.search(line))


def _report(lines: list[str], number: int, words: str) -> OutOfMemory:
    said, text = " ".join([words, *lines[number + 1 : number + 2]]), "\n".join(lines)
    device = next((name for name, sign in _DEVICES.items() if sign.search(text)), None)
    wanted, available = _bytes(_WANTED.search(said)), _bytes(_AVAILABLE.search(said))
    is_on_chip = bool(_ON_CHIP.search(words))
    largest = _largest(lines[number:])
    return OutOfMemory(number + 1, words, wanted, available, device, is_on_chip, largest)


def _bytes(amount: re.Match[str] | None) -> int | None:
    """XLA's units are powers of 1,024, also where it writes `G`."""
    if amount is None:
        return None
    power = "KMGTP".index(amount[2]) + 1 if amount[2] else 0
    return round(float(amount[1]) * (1 << 10 * power))


def _largest(lines: list[str]) -> Buffer | None:
    """Of the buffers that XLA lists under the error."""
    sizes = {n: size for n, line in enumerate(lines) if (size := _bytes(_SIZE.match(line)))}
    if not sizes:
        return None
    start = max(sizes, key=lambda number: sizes[number])
    below = takewhile(lambda number: number not in sizes, range(start + 1, len(lines)))
    entry = "\n".join(lines[number] for number in below).partition("=====")[0]
    shape, op, source = _SHAPE.search(entry), _OP_NAME.search(entry), _SOURCE.search(entry)
    return Buffer(
        sizes[start],
        shape[1] if shape else "",
        op[1].rpartition("/")[2] if op else "",
        Frame(source[1], int(source[2])) if source else None,
    )
