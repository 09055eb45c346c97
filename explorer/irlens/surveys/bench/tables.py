"""Results in words and columns."""

from collections.abc import Iterable
from itertools import groupby

from irlens.model.document import Columns, Document
from irlens.surveys.bench.exports import Timings
from irlens.surveys.bench.measuring import Result

_TIMES = {"s": 1, "ms": 1e-3, "µs": 1e-6}
_COUNTS = {"T": 1e12, "G": 1e9, "M": 1e6, "k": 1e3, "": 1}


def duration(seconds: float | None) -> str:
    return "" if seconds is None else _scaled(seconds, _TIMES)


def amount(count: float | None, unit: str = "") -> str:
    return "" if count is None or count < 0 else (_scaled(count, _COUNTS) + unit).strip()


def _scaled(value: float, units: dict[str, float]) -> str:
    """To three figures, in the largest unit that it fills, else in the smallest."""
    unit = next((unit for unit, scale in units.items() if value >= scale), list(units)[-1])
    return f"{float(f'{value / units[unit]:.3g}'):g} {unit}"


def _row(result: Result) -> list[str]:
    low, high = result.interval or (0, 0)
    ratio = "" if result.ratio is None else f"{result.ratio:.2f}"
    ratio += f" ({low:.2f} to {high:.2f})" if low != high else ""
    notes = ["within noise" if result.verdict == "same" else result.verdict]
    notes.append(result.same_as and f"the same module as {result.same_as}")
    notes.append(f"{result.finding.kind}: {result.finding.in_full}" if result.finding else None)
    sizes = [str(result.ops or ""), amount(result.flops), amount(result.memory, "B")]
    times = [duration(result.seconds), duration(result.compile_seconds)]
    return [result.variant, ratio, *times, *sizes, "; ".join(filter(None, notes))]


def document(results: Iterable[Result]) -> Document:
    head = ["variant", "ratio", "time", "compile", "ops", "FLOPs", "memory", ""]
    groups = groupby(results, lambda result: result.group)
    return Document(
        "", (Document(title, [Columns(head, list(map(_row, rows)))]) for title, rows in groups)
    )


def comparison(changes: Iterable[Timings]) -> Document:
    rows = [
        [
            c.name,
            duration(c.current) or "none",
            duration(c.previous) or "none",
            f"{c.ratio:.2f}" if c.ratio else "",
        ]
        for c in changes
    ]
    return Document("", [Columns(["name", "current", "previous", "ratio"], rows)])
