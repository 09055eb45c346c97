"""A profile in words and tables."""

from collections.abc import Iterator, Sequence

from irlens.analyses.profile.results import (
    Against,
    Buffer,
    Cost,
    LineAgainst,
    Memory,
    Profiled,
)
from irlens.model.document import Block, Columns, Document, Sentence
from irlens.model.finding import Finding
from irlens.model.sizes import duration, size
from irlens.model.words import listed, plural
from irlens.record.sources import Source
from irlens.render import memory_course

_MOST_ROWS = 8
_LEAST_SHARE = 0.005
_LONGEST_CODE = 60
_MOST_RATIO = 1000


def document(profiled: Profiled, title: str, finding: Finding | None) -> Document:
    blocks: list[Block | None] = [finding]
    if profiled.seconds is not None:
        blocks += [_by_line(profiled), _by_op(profiled)]
    if profiled.against:
        blocks.append(_against(profiled, profiled.against))
    blocks += [_memory(profiled.memory), *map(Sentence, profiled.notes)]
    return Document(f"{title}, {headline(profiled)}", blocks)


def headline(profiled: Profiled) -> str:
    time = "not run" if profiled.seconds is None else f"{duration(profiled.seconds)} a call"
    return f"on the {profiled.backend.upper()}: {time}, {size(profiled.memory.bytes)} of memory"


def share(part: float, whole: float | None) -> str:
    if not (part and whole):
        return ""
    return f"{part / whole:.0%}" if part / whole >= _LEAST_SHARE else "<1%"


def sweeps(profiled: Profiled) -> str:
    """Empty without AD, or if it was not run."""
    sums = profiled.sweeps
    if not any(sums):
        return ""
    return ", ".join(
        f"{phase or 'outside AD'} {duration(seconds)} ({share(seconds, profiled.seconds)})"
        for phase, seconds in sums.items()
    )


def op_of(cost: Cost) -> str:
    name = cost.site.name
    return f"{cost.added} for {name}" if cost.added else name


def fused_in(cost: Cost) -> str:
    """The other ops of a fusion, line by line."""
    by_line: dict[str, dict[str, None]] = {}
    for site in cost.sites[1:]:
        place = "" if site.place == cost.site.place else site.place
        by_line.setdefault(place, {})[site.name.removeprefix("stablehlo.")] = None
    groups = sorted(by_line.items(), key=lambda group: bool(group[0]))
    return "; ".join(", ".join(names) + (f" ({at})" if at else "") for at, names in groups)


def buffer_cells(buffer: Buffer) -> tuple[str, str, str, str, str]:
    """Its bytes, shape, op, source and use."""
    if buffer.site is None:
        what = f"argument {buffer.name}" if buffer.use == "argument" else "gaps between buffers"
        return size(buffer.bytes), buffer.shape, what, "", ""
    site, use = buffer.site, buffer.use if buffer.use in ("stack", "result") else ""
    return size(buffer.bytes), buffer.shape, site.name, site.place, use


def memory_headline(memory: Memory) -> str:
    peak = f", with the peak at {memory.highest.site.words}" if memory.highest else ""
    return f"Memory: {size(memory.bytes)}{peak}"


def against_headline(profiled: Profiled, against: Against) -> str:
    time = "the same time" if against.verdict == "same" else f"{_times(against.ratio)} the time"
    slower = sum(line.verdict == "slower" for line in against.lines)
    lines = f"{plural(slower, 'line')} slower" if slower else "no line slower"
    return (
        f"Against {against.name} ({duration(against.seconds)}, {size(against.bytes)}): {time}, "
        f"and {lines} beyond noise"
    )


def verdict(line: LineAgainst) -> str:
    if line.verdict == "same":
        return "within noise"
    if line.verdict == "fused":
        return f"cannot tell: fused with {_labels(line.fused_with)}"
    if line.verdict == "faster":
        return f"{_range(1 / line.high, 1 / line.low)} faster".strip()
    return f"{_range(line.low, line.high)} slower".strip()


def _times(ratio: float) -> str:
    return f"{float(f'{ratio:.2g}'):g}x"


def _range(low: float, high: float) -> str:
    """Empty for a line that takes no time on one side."""
    if high > _MOST_RATIO:
        return ""
    return " to ".join(dict.fromkeys([_times(low), _times(high)]))


def _labels(lines: Sequence[Source]) -> str:
    return listed([line.label for line in lines], 3)


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST_CODE else text[: _LONGEST_CODE - 1] + "…"


def _table(
    headings: Sequence[str], rows: Sequence[Sequence[str]], numbers: int, amounts: Sequence[float]
) -> Columns:
    """Less its empty columns. The first `numbers` columns are figures, and are always there."""
    kept = [n for n in range(len(headings)) if n < numbers or any(row[n] for row in rows)]
    return Columns(
        [headings[n] for n in kept],
        [[row[n] for n in kept] for row in rows],
        numeric=range(numbers),
        bars=[amount / (max(amounts) or 1) for amount in amounts],
    )


def _worth_showing(amounts: Sequence[float]) -> int:
    least = _LEAST_SHARE * sum(amounts)
    return min(_MOST_ROWS, sum(amount > 0 and amount >= least for amount in amounts))


def _rest(amounts: Sequence[float], shown: int, words: str) -> Iterator[Sentence]:
    if rest := [amount for amount in amounts[shown:] if amount]:
        yield Sentence(f"And {len(rest):,} more, {words} together.", "muted")


def _by_line(profiled: Profiled) -> Document:
    lines = profiled.lines
    times = [line.seconds for line in lines]
    shown = _worth_showing(times)
    rows = [
        (duration(seconds), share(seconds, profiled.seconds))
        + ((line.label, _cut(line.code)) if line else ("(no line)", ""))
        for line, seconds, _, _ in lines[:shown]
    ]
    by_sweep = sweeps(profiled)
    return Document(
        "Time by line",
        [
            _table(("time", "share", "source", "code"), rows, 2, times[:shown]),
            *_rest(times, shown, duration(sum(times[shown:]))),
            by_sweep and Sentence(by_sweep, label="By sweep"),
        ],
    )


def _by_op(profiled: Profiled) -> Document:
    times = [cost.seconds or 0.0 for cost in profiled.costs]
    shown = _worth_showing(times)
    rows = [
        (
            duration(seconds),
            op_of(cost),
            cost.site.place,
            cost.site.phase or "",
            _cut(fused_in(cost)),
        )
        for cost, seconds in zip(profiled.costs, times[:shown], strict=False)
    ]
    table = _table(("time", "op", "source", "sweep", "fused with"), rows, 1, times[:shown])
    return Document("Time by op", [table, *_rest(times, shown, duration(sum(times[shown:])))])


def _against(profiled: Profiled, against: Against) -> Document:
    lines = [line for line in against.lines if line.verdict != "same"][:_MOST_ROWS]
    rows = [
        (
            duration(line.seconds),
            duration(line.other_seconds),
            line.source.label,
            verdict(line),
            line.where if line.verdict == "slower" else "",
        )
        for line in lines
    ]
    table = _table(("here", "there", "source", "ratio", "mostly in"), rows, 2, ())
    return Document(against_headline(profiled, against), [table if rows else None])


def _memory(memory: Memory) -> Document:
    sizes = [buffer.bytes for buffer in memory.peak]
    shown = _worth_showing(sizes)
    rows = list(map(buffer_cells, memory.peak[:shown]))
    table = _table(("bytes", "shape", "op", "source", "use"), rows, 1, sizes[:shown])
    rest = _rest(sizes, shown, size(sum(sizes[shown:])))
    return Document(
        memory_headline(memory), [memory_course.picture(memory), table if rows else None, *rest]
    )
