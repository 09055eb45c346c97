"""Results in words and columns."""

from collections.abc import Iterable
from itertools import groupby

from irlens.model.document import Columns, Document
from irlens.model.sizes import duration, scaled
from irlens.surveys.bench.exports import Timings
from irlens.surveys.bench.measuring import Result

_COUNTS = {"T": 1e12, "G": 1e9, "M": 1e6, "k": 1e3, "": 1}


def amount(count: float | None, unit: str = "") -> str:
    return "" if count is None or count < 0 else (scaled(count, _COUNTS) + unit).strip()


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
