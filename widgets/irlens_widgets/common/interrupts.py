"""Pass Jupyter's Interrupt on to work in the background. The kernel only gives it to a cell."""

import signal
import weakref
from collections.abc import Callable
from functools import cache
from typing import Any

from IPython.core.getipython import get_ipython

_RETRY_SECONDS = 0.1

_listeners: set[weakref.WeakMethod[Callable[[], None]]] = set()


def on_interrupt(method: Callable[[], None]) -> None:
    """Call a bound method at each Interrupt, for as long as its object lives."""
    _listeners.add(weakref.WeakMethod(method, _listeners.discard))
    shell = get_ipython()
    if hasattr(getattr(shell, "kernel", None), "io_loop"):
        _listen(shell)


def _tell(*_signal: object) -> None:
    for reference in list(_listeners):
        if method := reference():
            method()


@cache
def _listen(shell: Any) -> None:
    def after_cell(result: Any) -> None:
        if result and isinstance(result.error_in_exec, KeyboardInterrupt):
            _tell()

    def while_idle() -> None:
        # Between cells the kernel ignores the signal, and after each it restores what it found.
        if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
            signal.signal(signal.SIGINT, _tell)
        else:
            shell.kernel.io_loop.call_later(_RETRY_SECONDS, while_idle)

    shell.events.register("post_run_cell", after_cell)
    shell.kernel.io_loop.add_callback(while_idle)
