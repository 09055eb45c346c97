"""How long and how large a job may grow, and how the user follows or stops it."""

import os
import resource
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import TypeVar

import psutil

from irlens.model.errors import Cancelled, InputError

Setting = TypeVar("Setting")

MEMORY_VARIABLE = "IRLENS_MEMORY_MB"
_OPEN_FILES = 1024
_stops: ContextVar[tuple[threading.Event, ...]] = ContextVar("stops", default=())
_on_report: ContextVar[Callable[[str], None] | None] = ContextVar("on_report", default=None)


def default_seconds(text: str) -> float:
    """A minute, and more for a module so large that an honest pipeline needs it."""
    return float(60 + text.count("\n") // 100 + len(text) // 1_000_000)


def machine_bytes() -> int:
    return int(psutil.virtual_memory().total)


def memory_bytes() -> int:
    """What one worker may take."""
    given = os.environ.get(MEMORY_VARIABLE)
    if given is None:
        return machine_bytes() // 3
    if not given.isdecimal() or int(given) == 0:
        raise InputError(f"{MEMORY_VARIABLE} must be a number of megabytes, not {given!r}.")
    return int(given) << 20


def allow_many_files() -> None:
    """macOS starts a process with room for 256, and each worker takes three."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(_OPEN_FILES, hard)
    if soft != resource.RLIM_INFINITY and soft < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


@contextmanager
def setting(variable: ContextVar[Setting], value: Setting) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


@contextmanager
def cancellable(
    stop: threading.Event, on_report: Callable[[str], None] | None = None
) -> Iterator[None]:
    """Make every job that starts in this context raise Cancelled once `stop` is set."""
    with setting(_stops, (*_stops.get(), stop)), setting(_on_report, on_report or _on_report.get()):
        yield


def shielded() -> AbstractContextManager[None]:
    """For the little work that is left to do after a Cancel."""
    return setting(_stops, ())


@contextmanager
def deadline(seconds: float) -> Iterator[None]:
    """End the block after so long, at its next job or report. It raises nothing then."""
    stop = threading.Event()
    timer = threading.Timer(min(seconds, threading.TIMEOUT_MAX), stop.set)
    timer.daemon = True
    timer.start()
    try:
        with cancellable(stop):
            yield
    except Cancelled:
        raise_if_cancelled()  # by the user
        if not stop.is_set():
            raise
    finally:
        timer.cancel()


def watched(on_report: Callable[[str], None]) -> AbstractContextManager[None]:
    return cancellable(threading.Event(), on_report)


def is_watched() -> bool:
    return _on_report.get() is not None


def report(activity: str) -> None:
    """Tell whoever waits for long work what it is doing now."""
    raise_if_cancelled()
    if listener := _on_report.get():
        listener(activity)


def raise_if_cancelled() -> None:
    if any(stop.is_set() for stop in _stops.get()):
        raise Cancelled
