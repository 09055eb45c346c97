"""A form that takes pasted or uploaded IR, with the explorer under it."""

import base64
import threading
from typing import TypedDict

import ipywidgets
import traitlets

from irlens.api.trace import Trace
from irlens.session.answers import Json, Question
from irlens.session.front_end import PIPELINE_NAMES, Engine, File, Input, Job
from irlens_widgets.common import interrupts
from irlens_widgets.common.widget import Widget


class Outcome(TypedDict):
    """Of the last input that was opened."""

    isOpening: bool
    error: str | None
    isCancelled: bool
    labels: list[str]  # of its modules
    module: int


class Controls(Widget):
    pipelines = traitlets.List(list(PIPELINE_NAMES)).tag(sync=True)
    most_bytes = traitlets.Int(Input.most_bytes).tag(sync=True)


class PasteForm(ipywidgets.VBox):  # type: ignore[misc]
    def __init__(self, engine: Engine, timeout: float | None) -> None:
        self.trace: Trace | None = None
        """The trace that was opened last."""
        self._engine, self._timeout = engine, timeout
        self._name, self._pieces = "", list[bytes]()
        self._input: Input | None = None
        self._module = 0
        self._job: Job | None = None
        self._one_at_a_time, self._publishing = threading.Semaphore(), threading.Lock()
        self._controls = Controls("paste", self._outcome(), self._handle)
        self._result = ipywidgets.VBox()
        super().__init__([self._controls, self._result])
        self.add_class("irl-paste-form")
        self._publish()
        interrupts.on_interrupt(self._cancel)

    def _handle(self, question: Question) -> None:
        """A file comes in pieces, so that the browser never holds all of it."""
        match question:
            case ["begin", name]:
                self._cancel()
                self._clear()
                self._name, self._pieces = name, []
            case ["piece", encoded]:
                self._pieces.append(base64.b64decode(encoded))
            case ["open", request]:
                file, self._pieces = File(self._name, b"".join(self._pieces)), []
                self._start(request, file)
            case ["choose", request]:
                self._start(request, None)
            case ["cancel"]:
                self._cancel()

    def _outcome(self) -> Outcome:
        job = self._job
        return Outcome(
            isOpening=job is not None and not job.has_ended,
            error=job.problem if job else None,
            isCancelled=job is not None and job.state == "cancelled",
            labels=self._input.labels if self._input else [],
            module=self._module,
        )

    def _publish(self) -> None:
        with self._publishing:
            outcome = self._outcome()
            self._controls.publish(outcome, outcome["isOpening"])

    def _cancel(self) -> None:
        if self._job:
            self._job.cancel()

    def _clear(self) -> None:
        self.trace = None
        self._controls.deliver(lambda: self._show(None))

    def _show(self, trace: Trace | None) -> None:
        for old in self._result.children:
            old.close()
        self._result.children = () if trace is None else (trace.widget(),)

    def _start(self, request: Json, file: File | None) -> None:
        self._cancel()
        self._job = Job(lambda: self._open(request, file))
        self._job.watch(self._publish)
        self._publish()
        self._job.start(self._one_at_a_time)

    def _open(self, request: Json, file: File | None) -> None:
        self._clear()
        chosen = request["module"]
        if file is not None:
            self._input = None
            self._input = Input(file, self._timeout, request["trust"], self._engine)
            if len(self._input) != request["among"]:
                chosen = None
        assert self._input is not None
        self._module = self._input.default if chosen is None else chosen
        trace = self.trace = Trace.of(
            self._input.open(self._module, request["pipeline"].strip() or None)
        )
        self._controls.deliver(lambda: self._show(trace))
