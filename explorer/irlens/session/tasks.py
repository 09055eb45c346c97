"""Long work behind a button: one Job at a time."""

import threading
import time
from collections.abc import Callable

from irlens.session.answers import Task
from irlens.workers import limits
from irlens.workers.job import Job

_QUIET_SECONDS = 0.15


def describe(name: str, job: Job) -> Task:
    activity = None
    if not job.has_ended:
        activity = "Stopping" if job.is_stopping else job.activity
    return Task(name=name, state=job.state, activity=activity, error=job.problem)


def is_active(task: Task | None) -> bool:
    return task is not None and task["activity"] is not None


class Tasks:
    def __init__(self, on_change: Callable[[], None]) -> None:
        self._on_change, self._told = on_change, 0.0
        self._is_owed = False
        self._name = ""
        self._job: Job | None = None
        self._turn = threading.Semaphore()

    @property
    def current(self) -> Task | None:
        """The last one, however it ended."""
        return describe(self._name, self._job) if self._job else None

    def start(self, name: str, work: Callable[[], object]) -> None:
        """It does nothing while another runs, but waits its turn behind one that is stopping."""

        def unless_cancelled() -> None:
            limits.raise_if_cancelled()
            work()

        if self._job is None or self._job.has_ended or self._job.is_stopping:
            self._name, self._job = name, Job(unless_cancelled)
            self._job.watch(self._tell)
            self._on_change()
            self._job.start(self._turn)

    def cancel(self) -> None:
        if self._job:
            self._job.cancel()

    def _tell(self) -> None:
        if (self._job and self._job.has_ended) or time.monotonic() - self._told > _QUIET_SECONDS:
            self._told = time.monotonic()
            self._on_change()
        elif not self._is_owed:  # no other report may follow this one for minutes
            self._is_owed = True
            threading.Timer(_QUIET_SECONDS, self._catch_up).start()

    def _catch_up(self) -> None:
        self._is_owed, self._told = False, time.monotonic()
        if self._job and not self._job.has_ended:
            self._on_change()
