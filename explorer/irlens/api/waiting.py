"""Show what a long call is doing, in a notebook cell or on a terminal."""

import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from irlens.model.finding import inert
from irlens.workers import limits

_QUIET_SECONDS = 0.3


@contextmanager
def progress() -> Iterator[None]:
    """Work that ends at once shows nothing, and nothing stays when it has ended."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    in_notebook = hasattr(shell, "kernel")
    handle: Any = None
    told = time.monotonic()

    def show(activity: str) -> None:
        nonlocal handle, told
        if activity and time.monotonic() - told < _QUIET_SECONDS:
            return
        told = time.monotonic()
        if not in_notebook and sys.stderr.isatty():
            line = inert(activity)[: shutil.get_terminal_size().columns - 1]
            print(f"\r\x1b[K{line}", end="", file=sys.stderr, flush=True)
        elif handle:
            handle.update({"text/plain": activity} if activity else {}, raw=True)
        elif in_notebook and activity:
            display = sys.modules["IPython.display"].display
            handle = display({"text/plain": activity}, raw=True, display_id=True)

    if limits.is_watched():
        yield
        return
    try:
        with limits.watched(show):
            yield
    finally:
        show("")
