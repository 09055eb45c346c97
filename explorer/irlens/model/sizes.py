"""Amounts of memory, for people."""


def size(count: int | None) -> str:
    """Bytes to three figures, in powers of 1,000. `?` if they are not known."""
    if count is None:
        return "?"
    rounded = float(f"{count:.3g}")
    units = ((1e12, "TB"), (1e9, "GB"), (1e6, "MB"), (1e3, "kB"))
    scale, unit = next(((scale, unit) for scale, unit in units if rounded >= scale), (1, "B"))
    return f"{rounded / scale:g} {unit}"
