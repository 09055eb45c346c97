"""The explorer widget: it answers the views' questions, and tells them how the run is going."""

import contextlib
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import anywidget
import traitlets
from IPython.display import display

from irlens.api.trace import Trace
from irlens.engine import calls
from irlens.model.errors import Cancelled, EngineError, InputError
from irlens.report.privacy import Scrubber
from irlens.workers import limits
from irlens_widgets import assets, still
from irlens_widgets.answers import Answers
from irlens_widgets.page import page_html
from irlens_widgets.tasks import Tasks
from irlens_widgets.wire import Json, key_of

_PATIENCE_SECONDS = 1.0
_PRELOAD_OPS = 5000
"""A larger first screen is fetched instead, so that saved widget state stays small."""
_WORTH_PREPARING = range(1000, 50_000)
"""Smaller stages are read at once, and all of the larger ones would fill the memory."""

_threads = ThreadPoolExecutor(4, thread_name_prefix="irlens explorer")


class Explorer(anywidget.AnyWidget):
    """Its traits can be linked to stock widgets, such as a slider or Play."""

    _esm = assets.widget_module()
    _css = assets.styles()

    stage = traitlets.Int(0, help="The index of the stage on show.").tag(sync=True)
    op = traitlets.Int(None, allow_none=True, help="An index into that stage's ops.").tag(sync=True)
    view = traitlets.Enum(("code", "diff", "graph", "values", "cause"), "code").tag(sync=True)

    _summary = traitlets.Dict().tag(sync=True)
    _preloaded = traitlets.Dict().tag(sync=True)
    _split = traitlets.Bool(False, help="Side by side, however narrow.").tag(sync=True)
    _still = traitlets.Unicode().tag(sync=True)

    def __init__(self, trace: Trace) -> None:
        self._answers = Answers(trace)
        self._stops: dict[str, threading.Event] = {}
        self._publishing = threading.Lock()
        self._settled, self._closed = threading.Event(), threading.Event()
        self._tasks = Tasks(self._publish)
        super().__init__(_summary=self._current(), _still=f"irlens-{uuid.uuid4().hex}")
        self.on_msg(self._receive)
        trace._run.watch(self._publish)
        threading.Thread(target=self._settle, daemon=True).start()
        self._settled.wait(_PATIENCE_SECONDS)
        calls.warm("layout")
        threading.Thread(target=self._work_ahead, daemon=True).start()

    def close(self) -> None:
        self._closed.set()
        super().close()

    def _work_ahead(self) -> None:
        """A large stage takes seconds to read, so each is read as soon as it exists."""
        run, index = self._answers.run, 0
        # If this fails, the view that needs the stage asks again and shows why.
        with (
            contextlib.suppress(Cancelled, EngineError, InputError),
            limits.cancellable(self._closed),
        ):
            while index < len(run.stages) or not run.wait(0.05) or index < len(run.stages):
                for stage in run.stages[index:]:
                    index += 1
                    if stage.base is stage and stage.op_count in _WORTH_PREPARING:
                        self._answers.prepare(stage)

    def _current(self) -> Json:
        return {**self._answers.summary(), "task": self._tasks.state}

    def _publish(self) -> None:
        with self._publishing:
            self._summary = self._current()

    def _settle(self) -> None:
        """Send the first screen with the widget: while a cell runs, the views' questions wait."""
        answers = self._answers
        try:
            if not answers.run.wait(_PATIENCE_SECONDS / 2):
                self._preload(0, "code")
            answers.settle()
            stage, op, view = answers.opening()
            self._preload(stage, view)
            with self._publishing, self.hold_sync():
                self._summary = self._current()
                if (self.stage, self.op, self.view) == (0, None, "code"):
                    self.stage, self.op, self.view = stage, None if op <= 0 else op - 1, view
        except Exception as error:  # noqa: BLE001 (in a thread, the screen is the only place for it)
            self._summary = {**self._summary, "state": "broken", "error": str(error)}
        finally:
            self._settled.set()

    def _preload(self, index: int, view: str) -> None:
        answers = self._answers
        stage = answers.run.stages[index]
        if stage.op_count > _PRELOAD_OPS:
            return
        new = answers.id(stage.base)
        questions = [["code", new]]
        if view == "diff" and stage.previous:
            old = answers.id(stage.previous.base)
            questions += [["code", old], ["diff", old, new]]
        self._preloaded = {key_of(question): self._answers.ask(*question) for question in questions}

    def _make_page(self) -> None:
        trace, faults = self._answers.trace, self._answers.faults
        faults.offer(f"{faults.stem}.html", page_html(trace, Scrubber(trace._run, False)).encode())

    def _receive(self, _widget: object, message: Json, _buffers: object) -> None:
        if message["type"] == "stop":
            self._answers.run.cancel()
        elif message["type"] == "start" and message["task"] == "page":
            self._tasks.start("write the page", self._make_page)
        elif message["type"] == "start" and message["task"] in Answers.TASKS:
            work = partial(getattr(self._answers, message["task"]), *message["about"])
            self._tasks.start(message["task"], work)
        elif message["type"] == "cancel":
            self._tasks.cancel()
        elif message["type"] == "withdraw":
            if stop := self._stops.get(message["id"]):
                stop.set()
        else:
            self._stops[message["id"]] = threading.Event()
            self.send({"type": "heard", "id": message["id"]})
            _threads.submit(self._reply, message["id"], message["question"])

    def _reply(self, key: str, question: list[Any]) -> None:
        try:
            with limits.cancellable(self._stops[key]):
                limits.raise_if_cancelled()
                self.send({"type": "answer", "id": key, "answer": self._answers.ask(*question)})
        except Cancelled:
            pass
        except Exception as error:  # noqa: BLE001 (the view that asked shows it)
            self.send({"type": "error", "id": key, "error": str(error) or repr(error)})
        finally:
            del self._stops[key]


def show(trace: Trace) -> None:
    """Display the explorer and, as an output of its own, a summary that needs no kernel.

    A reopened notebook ignores any fallback in a widget's output. A live explorer hides this one.
    """
    explorer = Explorer(trace)
    display(explorer)

    def summary() -> dict[str, str]:
        done = explorer._summary["state"] == "done"
        html = still.summary_html(explorer._summary, explorer._still)
        return {"text/html": html, "text/plain": repr(trace) if done else "(still running)"}

    settled = explorer._settled.is_set()
    handle = display(summary(), raw=True, display_id=True)

    def update() -> None:
        explorer._settled.wait()
        handle.update(summary(), raw=True)

    if handle and not settled:
        threading.Thread(target=update, daemon=True).start()
