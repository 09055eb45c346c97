"""A widget that is drawn by our front end, and leaves a static copy of itself."""

import contextvars
import itertools
import threading
import uuid
from collections.abc import Callable
from typing import Any

import traitlets
from IPython.core.getipython import get_ipython
from IPython.display import display

from irlens.session.answers import Json
from irlens.session.front_end import Job
from irlens_widgets.common import assets
from irlens_widgets.common.outbox import WithOutbox
from irlens_widgets.common.replies import Handler, Replies


def is_unattended() -> bool:
    """Whether the cell is run by a program such as nbconvert, which keeps no later update."""
    shell = get_ipython()
    request = shell.get_parent() if shell and hasattr(shell, "get_parent") else {}
    return request.get("content", {}).get("allow_stdin") is False


class Widget(WithOutbox):
    _esm = assets.read("widget.js")
    _css = assets.styles("widget")

    _entry = traitlets.Unicode(help="Its name in src/entries/widget.tsx.").tag(sync=True)
    _fallback = traitlets.Unicode(help="The CSS class of its static copy.").tag(sync=True)
    _published = traitlets.Dict(help="What it draws; see `publish`.").tag(sync=True)

    def __init__(self, entry: str, state: Json, handle: Handler, **traits: object) -> None:
        self._versions = itertools.count(1)
        self._publishing = threading.RLock()
        self._updates: list[Callable[[], None]] = []
        self.replies = Replies(handle, self._reply)
        super().__init__(
            _entry=entry,
            _fallback=f"irlens-{uuid.uuid4().hex}",
            _published={"state": state, "version": 0, "isActive": True},
            **traits,
        )
        self.on_msg(self._receive)

    @property
    def state(self) -> Any:
        return self._published["state"]

    def publish(self, state: Json, is_active: bool) -> None:
        """While it `is_active`, more is to come, and the browser asks whether it has missed any."""
        with self._publishing:
            version = next(self._versions)
            self._published = {"state": state, "version": version, "isActive": is_active}

    def _reply(self, message: Json) -> None:
        self.send({**message, "version": self._published["version"]})

    def _receive(self, _widget: object, message: Json, _buffers: object) -> None:
        if message["type"] == "request":
            self.replies.receive(message["id"], message["question"])
            return
        if message["version"] != self._published["version"]:
            self.send_state("_published")
        self._reply({"type": "status", "unknown": self.replies.unknown(message["waiting"])})

    def update_fallback(self) -> None:
        for update in self._updates:
            self.deliver(update)

    def show_fallback(self, make: Callable[[], tuple[str, str]], job: Job | None) -> None:
        """Display HTML and text that need no kernel, and make them again when `job` has ended.

        A reopened notebook ignores any fallback in a widget's output, so this is an output of its
        own, which the live widget hides.
        """

        def output() -> dict[str, str]:
            markup, text = make()
            return {
                "text/html": f'<div class="{self._fallback}">{markup}</div>',
                "text/plain": text,
            }

        unfinished = job if job and not job.has_ended else None
        self.flush()
        handle = display(output(), raw=True, display_id=True)
        if handle is None:
            return

        def update_at_end() -> None:
            if unfinished and unfinished.wait():
                self.update_fallback()

        # ipykernel takes a message's parent from the context, and VS Code goes by that parent.
        of_cell = contextvars.copy_context()
        self._updates.append(lambda: of_cell.copy().run(handle.update, output(), raw=True))
        Job(update_at_end).start()
