"""Work in a background thread, which reports its progress, can be cancelled, and has an ending."""

import atexit
import os
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import nullcontext
from contextvars import Context
from typing import Literal, Self

from irlens.model.errors import Cancelled, EngineError, InputError
from irlens.workers import limits

State = Literal["waiting", "running", "done", "cancelled", "failed", "bug"]
"""A job has `failed` if it raised an error of model/errors.py. Any other exception is a `bug`."""

_THREAD = "irlens"
_EXIT_SECONDS = 10
_started: set["Job"] = set()


def explain(error: BaseException) -> str:
    """What to tell the user of an exception: its message or, for a bug of ours, its traceback."""
    if isinstance(error, InputError | EngineError):
        return str(error)
    return "This is a bug in irlens.\n" + "".join(traceback.format_exception(error)).rstrip()


class Job:
    """The work tells its progress with `limits.report`, which also raises once it is cancelled."""

    def __init__(self, work: Callable[[], object], activity: str = "Starting") -> None:
        self.state: State = "waiting"
        self.activity = activity
        self.error: BaseException | None = None
        """What it raised, if it ended as `failed` or `bug`."""
        self._work = work
        self._stop, self._ended = threading.Event(), threading.Event()
        self._listeners: list[Callable[[], None]] = []
        self._process = os.getpid()

    @staticmethod
    def any_alive() -> bool:
        """Whether some job of this process is waiting, running or telling of its end."""
        return any(thread.name == _THREAD for thread in threading.enumerate())

    @property
    def has_ended(self) -> bool:
        return self._ended.is_set()

    @property
    def is_orphaned(self) -> bool:
        """Whether this process was forked while the job ran, and so lacks its thread."""
        return self._process != os.getpid() and not self.has_ended

    @property
    def is_stopping(self) -> bool:
        return self._stop.is_set() and not self.has_ended

    @property
    def problem(self) -> str | None:
        """The error in words."""
        return None if self.error is None else explain(self.error)

    def start(
        self, turns: threading.Semaphore | None = None, context: Context | None = None
    ) -> Self:
        """It waits for one of `turns`. With the caller's `context` it shares their cluster."""
        self._process = os.getpid()
        run = (Context() if context is None else context).run
        _started.add(self)
        threading.Thread(target=run, args=(self._run, turns), name=_THREAD, daemon=True).start()
        return self

    def cancel(self) -> None:
        self._stop.set()

    def wait(self, seconds: float | None = None) -> bool:
        """Whether it has ended, in whatever way."""
        if self.is_orphaned:
            raise EngineError("This work began before the process was forked; start it again.")
        return self._ended.wait(seconds)

    def watch(self, listener: Callable[[], None]) -> None:
        """Call `listener`, from the job's thread, at each report and after the end."""
        self._listeners.append(listener)

    def announce(self, activity: str | None = None) -> None:
        self.activity = activity or self.activity
        for listener in list(self._listeners):
            listener()

    def _run(self, turns: threading.Semaphore | None) -> None:
        try:
            with turns or nullcontext(), limits.cancellable(self._stop, self.announce):
                self.state = "running"
                self._work()
            self.state = "done"
        except Cancelled:
            self.state = "cancelled"
        except (InputError, EngineError) as error:
            self.error, self.state = error, "failed"
        except BaseException as error:  # noqa: BLE001 (whoever watches the job shows it)
            self.error, self.state = error, "bug"
        self._ended.set()
        _started.discard(self)
        self.announce()
        self._listeners.clear()


@atexit.register
def _end_all() -> None:
    """Python stops a thread wherever it is, and inside native code that aborts the process."""
    deadline = time.monotonic() + _EXIT_SECONDS
    while time.monotonic() < deadline:
        if not (jobs := [job for job in _started.copy() if not job.is_orphaned]):
            return
        for job in jobs:
            job.cancel()
        time.sleep(0.02)
