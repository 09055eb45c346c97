"""Hold what background threads send until the browser asks for it, in hosts that need that.

Colab shows what a kernel sends while it handles a request, and not what a thread sends later.
There the kernel gives the browser a ticket while work goes on. The browser hands it back a moment
later (see src/entries/widget.tsx), and the kernel's own thread then sends what has gathered.
"""

import sys
import threading
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any

import anywidget
import traitlets

from irlens.session.front_end import Job


def _is_needed() -> bool:
    return "google.colab" in sys.modules


class WithOutbox(anywidget.AnyWidget):
    _ticket = traitlets.Int(0).tag(sync=True)
    _returned = traitlets.Int(0).tag(sync=True)

    def __init__(self, **traits: object) -> None:
        self._outbox: deque[Callable[[], None]] = deque()
        super().__init__(_ticket=int(_is_needed()), **traits)
        if _is_needed():
            self.observe(self._collect, "_returned")
            self.on_msg(self._give_ticket)

    def deliver(self, sending: Callable[[], None]) -> None:
        """Call what sends to the browser, now or as soon as the host will pass it on."""
        if _is_needed() and threading.current_thread() is not threading.main_thread():
            self._outbox.append(sending)
        else:
            self.flush()
            sending()

    def flush(self) -> None:
        for sending in [self._outbox.popleft() for _ in range(len(self._outbox))]:
            sending()

    def _send(self, msg: Any, buffers: Any = None) -> None:
        self.deliver(partial(super()._send, msg, buffers))

    def _collect(self, _change: object) -> None:
        may_bring_more = Job.any_alive()  # asked first: a job may send and end during the flush
        self.flush()
        if may_bring_more:
            self._give_ticket()

    def _give_ticket(self, *_message: object) -> None:
        # Sent by hand, since a background thread may be holding back the traits' own updates.
        self._ticket = self._returned + 1
        self.send_state("_ticket")
