"""Show what a long call is doing, in a notebook cell or on a terminal."""

import html
import math
import shutil
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import copy_context
from typing import Any

from irlens.model.finding import inert
from irlens.workers import limits

_QUIET_SECONDS = 0.3
_TICK_SECONDS = 1
_BAR_CELLS = 16
_ON_ONE_LINE = (
    'class="mathjax_ignore" style="white-space: nowrap; overflow: hidden; text-overflow: ellipsis"'
)


@contextmanager
def progress(budget: float = math.inf) -> Iterator[None]:
    """Work that ends at once shows nothing, and nothing stays when it has ended.

    A `budget` of seconds gets a bar, which shows how much of it is spent.
    """
    if limits.is_watched():
        yield
        return
    line = _Line(budget)
    ticking = threading.Thread(target=copy_context().run, args=(line.tick,), daemon=True)
    if budget < math.inf:
        ticking.start()
    try:
        with limits.watched(line.tell):
            yield
    finally:
        line.end()


class _Line:
    def __init__(self, budget: float) -> None:
        shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
        self._in_notebook = hasattr(shell, "kernel")
        self._handle: Any = None
        self._budget, self._activity = budget, ""
        self._began = self._told = time.monotonic()
        self._lock, self._ended = threading.Lock(), threading.Event()

    def tell(self, activity: str) -> None:
        begins_a_bar = self._budget < math.inf and not self._activity
        self._activity = activity
        if begins_a_bar or time.monotonic() - self._told >= _QUIET_SECONDS:
            self._show()

    def tick(self) -> None:
        """One step may take long. Only the cell's own thread can begin an output in the cell."""
        while not self._ended.wait(_TICK_SECONDS):
            if self._handle or not self._in_notebook:
                self._show()

    def end(self) -> None:
        with self._lock:
            self._ended.set()
            self._write("", {})

    def _show(self) -> None:
        with self._lock:
            if self._ended.is_set() or not self._activity:
                return
            self._told, text = time.monotonic(), inert(self._activity)
            rich = {}
            if self._budget < math.inf:
                spent = min(self._told - self._began, self._budget)
                share = spent / self._budget if self._budget else 1
                text = f"{spent:.0f} s of at most {self._budget:g}: {text}"
                bar = f'<progress value="{share:.3f}"></progress>'
                rich["text/html"] = f"<div {_ON_ONE_LINE}>{bar} {html.escape(text)}</div>"
                text = f"[{'#' * round(share * _BAR_CELLS):.<{_BAR_CELLS}}] {text}"
            self._write(text, {"text/plain": text, **rich})

    def _write(self, text: str, bundle: dict[str, str]) -> None:
        if not self._in_notebook and sys.stderr.isatty():
            line = text[: shutil.get_terminal_size().columns - 1]
            print(f"\r\x1b[K{line}", end="", file=sys.stderr, flush=True)
        elif self._handle:
            self._handle.update(bundle, raw=True)
        elif self._in_notebook and bundle:
            display = sys.modules["IPython.display"].display
            self._handle = display(bundle, raw=True, display_id=True)
