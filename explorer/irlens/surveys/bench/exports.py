"""Results as CSV and as github-action-benchmark's JSON, and beside an earlier file."""

import csv
import io
import json
import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from irlens.model.errors import InputError
from irlens.surveys.bench.measuring import Result

_UNITS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "µs": 1e-6, "ns": 1e-9}
_COLUMNS = (
    "name",
    "model",
    "direction",
    "backend",
    "variant",
    "verdict",
    "ratio",
    "ratio_low",
    "ratio_high",
    "seconds",
    "compile_seconds",
    "ops",
    "flops",
    "memory",
    "finding",
)


class Timings(NamedTuple):
    name: str
    current: float | None
    """None if the variant had a time before, and now has a fault."""
    previous: float | None

    @property
    def ratio(self) -> float | None:
        return self.current / self.previous if self.current and self.previous else None


def as_json(results: Iterable[Result]) -> list[dict[str, Any]]:
    """For the action's `customSmallerIsBetter`."""
    return [
        {"name": r.name, "unit": "s", "value": r.seconds} for r in results if r.seconds is not None
    ]


def as_text(results: Iterable[Result], suffix: str) -> str:
    return _as_csv(results) if suffix == ".csv" else json.dumps(as_json(results), indent=2) + "\n"


def _as_csv(results: Iterable[Result]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(_COLUMNS)
    for result in results:
        low, high = result.interval or (None, None)
        more = {"name": result.name, "ratio_low": low, "ratio_high": high}
        row = vars(result) | more | {"finding": result.finding and result.finding.in_full}
        writer.writerow(_inert(row[column]) for column in _COLUMNS)
    return text.getvalue()


def _inert(cell: object) -> object:
    """A spreadsheet runs a cell that starts like a formula, even inside quotes."""
    is_formula = isinstance(cell, str) and (
        cell.lstrip().startswith(tuple("=+-@")) or cell[:1] in ("\t", "\r")
    )
    return f"'{cell}" if is_formula else cell


def read_earlier(path: Path) -> dict[str, float]:
    """Seconds by name."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        if text.lstrip().startswith("["):
            found = {
                row["name"]: float(row["value"]) * _UNITS[row["unit"]] for row in json.loads(text)
            }
        else:
            reader = csv.DictReader(io.StringIO(text))
            if not {"name", "seconds"} <= set(reader.fieldnames or ()):
                raise ValueError("it is neither a JSON list nor a CSV with name and seconds")
            found = {
                r["name"].removeprefix("'"): float(r["seconds"]) for r in reader if r["seconds"]
            }
        if not all(0 < seconds < math.inf for seconds in found.values()):
            raise ValueError("a time is not a positive number")
    except (OSError, ValueError, KeyError, TypeError, csv.Error) as error:
        what = f"{error} is missing or unknown" if isinstance(error, KeyError) else error
        raise InputError(f"Cannot read earlier results from {path}: {what}.") from None
    return found


def changes(results: Iterable[Result], earlier: dict[str, float]) -> list[Timings]:
    return [Timings(result.name, result.seconds, earlier.get(result.name)) for result in results]
