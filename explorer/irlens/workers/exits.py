"""How a process ends, and that in words."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


def exit_cause(code: int) -> str:
    if code >= 0:
        return f"exit status {code}"
    try:
        return signal.Signals(-code).name
    except ValueError:  # most real-time signals have no name
        return f"signal {-code}"


@contextmanager
def unwinding() -> Iterator[None]:
    """Let the block clean up at SIGTERM or SIGHUP, as it does at Ctrl+C."""
    is_main = threading.current_thread() is threading.main_thread()
    ends = (signal.SIGTERM, signal.SIGHUP) if is_main else ()
    fatal = [number for number in ends if signal.getsignal(number) == signal.SIG_DFL]
    received: list[int] = []

    def unwind(number: int, _frame: object) -> None:
        received.append(number)
        if len(received) == 1:  # a closing terminal sends two
            raise SystemExit

    try:
        for number in fatal:
            signal.signal(number, unwind)
        yield
    finally:
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)
        if received:  # a notebook would survive SystemExit
            signal.raise_signal(received[0])
