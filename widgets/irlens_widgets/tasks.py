"""Long work behind a button: one at a time, with progress, until it ends or is cancelled."""

import threading
import time
from collections.abc import Callable
from typing import Any

from irlens.model.errors import Cancelled
from irlens.workers import limits

_QUIET_SECONDS = 0.15


class Tasks:
    def __init__(self, publish: Callable[[], None]) -> None:
        self._publish = publish
        self._stop = threading.Event()
        self._told = 0.0
        self.state: dict[str, Any] | None = None
        """The running task's `name` and `activity`, or the `error` that the last one ended in."""

    def start(self, name: str, work: Callable[[], None]) -> None:
        if self.state and "activity" in self.state:
            return
        self._stop = threading.Event()
        self.state = {"name": name, "activity": "Starting"}
        self._publish()
        threading.Thread(target=self._run, args=(name, work), daemon=True).start()

    def cancel(self) -> None:
        self._stop.set()

    def _run(self, name: str, work: Callable[[], None]) -> None:
        def report(activity: str) -> None:
            self.state = {"name": name, "activity": activity}
            if time.monotonic() - self._told > _QUIET_SECONDS:
                self._told = time.monotonic()
                self._publish()

        try:
            with limits.cancellable(self._stop, report):
                work()
            self.state = None
        except Cancelled:
            self.state = None
        except Exception as error:  # noqa: BLE001 (in a thread, the screen is the only place for it)
            self.state = {"name": name, "error": str(error) or repr(error)}
        self._publish()
