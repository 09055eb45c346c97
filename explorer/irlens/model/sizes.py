"""Amounts of memory and time, for people."""

_BYTES = {"TB": 1e12, "GB": 1e9, "MB": 1e6, "kB": 1e3, "B": 1}
_TIMES = {"s": 1, "ms": 1e-3, "µs": 1e-6}


def size(count: int | None) -> str:
    """Bytes, in powers of 1,000. `?` if they are not known."""
    return "?" if count is None else scaled(count, _BYTES)


def duration(seconds: float | None) -> str:
    return "" if seconds is None else scaled(seconds, _TIMES)


def scaled(value: float, units: dict[str, float]) -> str:
    """To three figures, in the largest unit that it fills, else in the smallest."""
    rounded = float(f"{value:.3g}")
    unit = next((unit for unit, scale in units.items() if rounded >= scale), list(units)[-1])
    return f"{round(rounded / units[unit], 2):g} {unit}"
