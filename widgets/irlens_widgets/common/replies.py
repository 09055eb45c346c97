"""The kernel's half of src/kernel/requests.ts: each request ends in an answer or an error.

Any message may be lost or late, so the browser asks after what it still waits for, and sends again
what the kernel does not know. A request that comes twice is carried out once.
"""

import json
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from irlens.session.answers import Json, Question
from irlens.session.front_end import Job, explain

_QUIET_SECONDS = 0.3
_MOST_REMEMBERED = 200
_INTERRUPTED = "It was interrupted."


class Later(NamedTuple):
    """Work for a background thread, once it has one of `turns`."""

    work: Callable[[], object]
    turns: threading.Semaphore
    is_repeatable: bool = False
    """Whether it changes nothing, so that its answer need not be remembered."""


Handler = Callable[[Question], object]
"""Gives the answer to a request, or a `Later` that will."""


class Replies:
    def __init__(self, handle: Handler, send: Callable[[Json], None]) -> None:
        self._handle, self._send = handle, send
        self._running: dict[str, Job] = {}
        self._given: dict[str, Json] = {}
        self._parts: defaultdict[str, dict[int, str]] = defaultdict(dict)
        self._lock = threading.Lock()

    def receive(self, key: str, question: Question) -> None:
        self._send({"type": "heard", "id": key})
        if key in self._running:
            return
        if given := self._given.get(key):
            self._send(given)
            return
        try:
            answer = self._dispatch(question)
        except Exception as error:  # noqa: BLE001 (Jupyter would hide it in its log)
            self._end({"type": "error", "id": key, "error": explain(error)})
            return
        if isinstance(answer, Later):
            self._start(key, answer)
        else:
            self._end({"type": "answer", "id": key, "answer": answer})

    def unknown(self, keys: list[str]) -> list[str]:
        """Those that the browser must send again."""
        return [key for key in keys if key not in self._running]

    def cancel(self) -> None:
        for job in list(self._running.values()):
            job.cancel()

    def _dispatch(self, question: Question) -> object:
        match question:
            case ["ready"]:
                pass
            case ["withdraw", key] if job := self._running.get(key):
                job.cancel()
            case ["withdraw", key]:
                if key not in self._given:
                    self._remember({"type": "error", "id": key, "error": _INTERRUPTED})
            case ["part", whole, index, text]:  # Jupyter drops a message of over 10 MB
                self._parts[whole][index] = text
            case ["join", whole]:
                parts = sorted(self._parts.pop(whole).items())
                return self._handle(json.loads("".join(text for _, text in parts)))
            case _:
                return self._handle(question)
        return None

    def _remember(self, reply: Json) -> None:
        with self._lock:
            self._given[reply["id"]] = reply
            if len(self._given) > _MOST_REMEMBERED:
                del self._given[next(iter(self._given))]

    def _end(self, reply: Json, is_repeatable: bool = False) -> None:
        if not is_repeatable:
            self._remember(reply)
        self._send(reply)

    def _start(self, key: str, later: Later) -> None:
        told = time.monotonic()

        def work() -> None:
            self._end({"type": "answer", "id": key, "answer": later.work()}, later.is_repeatable)

        def tell() -> None:
            nonlocal told
            if job.has_ended:
                if job.state != "done":
                    self._end({"type": "error", "id": key, "error": job.problem or _INTERRUPTED})
                self._running.pop(key, None)
            elif time.monotonic() - told > _QUIET_SECONDS:
                told = time.monotonic()
                self._send({"type": "progress", "id": key, "activity": job.activity})

        job = self._running[key] = Job(work)
        job.watch(tell)
        job.start(later.turns)
