"""From the events that XLA's profiler recorded to each op's own time."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

_END = "end: "
_NEW_TASK = "ThreadpoolListener::StartRegion"


class Span(NamedTuple):
    """In nanoseconds."""

    start: float
    end: float
    op: str


class _End(NamedTuple):
    time: float
    task_start: float
    starts: list[float]
    """Of all ops on its thread."""


def spans(recorded: Any, opened: Mapping[str, bool]) -> list[Span]:
    """`opened` says of each instruction whether those inside it have events of their own."""
    devices = [plane for plane in recorded.planes if plane.name.startswith("/device:")]
    events = (event for plane in devices for line in plane.lines for event in line.events)
    named = (Span(e.start_ns, e.end_ns, dict(e.stats).get("hlo_op", e.name)) for e in events)
    return [span for span in named if span.op in opened] or list(_on_the_cpu(recorded, opened))


def _on_the_cpu(recorded: Any, opened: Mapping[str, bool]) -> Iterator[Span]:
    """An op may hand its work to other threads, so its end is an event of its own.

    The thread that finishes it first goes on to the ops that waited for it, and notes the end
    after those. So it really ended when the first of them began.
    """
    starts: dict[str, list[float]] = defaultdict(list)
    ends: dict[str, list[_End]] = defaultdict(list)
    for thread in (line for plane in recorded.planes for line in plane.lines):
        task_start, own = 0.0, list[float]()
        for event in thread.events:
            name, time = event.name, event.start_ns
            if name in opened:
                starts[name].append(time)
                own.append(time)
            elif name == _NEW_TASK:
                task_start = time
            elif name.startswith(_END):
                ends[name.removeprefix(_END)].append(_End(time, task_start, own))
        own.sort()
    for op, times in starts.items():
        in_order = sorted(ends[op], key=lambda end: end.time)
        for start, end in zip(sorted(times), in_order, strict=False):
            later = bisect_right(end.starts, max(start, end.task_start))
            following = [] if opened[op] else end.starts[later : later + 1]
            yield Span(start, max(start, min([end.time, *following])), op)


def shared_out(found: list[Span], opened: Mapping[str, bool]) -> dict[str, float]:
    """In seconds. Ops that run at once share that time equally, so all add up to the call's.

    A loop or a branch gets only the time in which no other op runs, and the next is awaited.
    """
    edges = [(span.start, False, span.op) for span in found]
    edges += [(span.end, True, span.op) for span in found]
    spent: dict[str, float] = defaultdict(float)
    working: list[str] = []
    around: list[str] = []
    last = 0.0
    for time, is_end, op in sorted(edges):
        for one in working or ([] if is_end else around[-1:]):
            spent[one] += (time - last) / (len(working) or 1) / 1e9
        last, running = time, around if opened[op] else working
        if is_end:
            running.remove(op)
        else:
            running.append(op)
    return spent
