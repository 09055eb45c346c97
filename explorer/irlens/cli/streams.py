"""Standard streams that may be closed, so that the exit status still tells the result."""

import io
import os
import sys
from typing import Any, TextIO


class _Outlet(io.FileIO):
    """Drops what nobody reads any more, as after `irlens check ... | head -1`."""

    def write(self, data: Any, /) -> int:
        try:
            return super().write(data)
        except BrokenPipeError:
            return len(data)


def _lenient(stream: TextIO | None) -> TextIO:
    if stream is None:
        return open(os.devnull, "w", encoding="utf-8")
    stream.flush()
    raw = _Outlet(stream.fileno(), "w", closefd=False)
    # A terminal may take only ASCII.
    return io.TextIOWrapper(
        io.BufferedWriter(raw), stream.encoding, "backslashreplace", line_buffering=True
    )


def prepare() -> None:
    """Streams that a caller has put in their place are left alone."""
    if sys.stdout is sys.__stdout__:
        sys.stdout = _lenient(sys.stdout)
    if sys.stderr is sys.__stderr__:
        sys.stderr = _lenient(sys.stderr)
