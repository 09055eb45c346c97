"""A form that takes pasted or uploaded IR, with the explorer under it."""

import threading

import ipywidgets
import traitlets

from irlens.api.trace import Trace
from irlens.session.answers import Json
from irlens.session.front_end import PIPELINE_NAMES, Engine, File, Input, Job
from irlens_widgets.common import assets, interrupts
from irlens_widgets.common.widget import Widget


class Controls(Widget):
    """What is to be opened comes in pieces, since Jupyter drops a message of over 10 MB."""

    _css = assets.styles("tables/tables.css", "paste/form.css")

    pipelines = traitlets.List(list(PIPELINE_NAMES)).tag(sync=True)
    most_bytes = traitlets.Int(Input.most_bytes).tag(sync=True)
    draft = traitlets.Dict(help="What was typed, to outlive a reload of the page.").tag(sync=True)
    outcome = traitlets.Dict(help="Of the last request; see form.js.").tag(sync=True)


class PasteForm(ipywidgets.VBox):  # type: ignore[misc]
    def __init__(self, engine: Engine, timeout: float | None) -> None:
        self.trace: Trace | None = None
        """The trace that was opened last."""
        self._engine, self._timeout = engine, timeout
        self._name, self._pieces = "", list[bytes]()
        self._input: Input | None = None
        self._module = 0
        self._job: Job | None = None
        self._one_at_a_time = threading.Semaphore()
        self._controls, self._result = Controls("paste/form.js"), ipywidgets.VBox()
        super().__init__([self._controls, self._result])
        self.add_class("irl-paste-form")
        self._controls.on_msg(self._receive)
        interrupts.on_interrupt(self._cancel)

    def _receive(self, _widget: object, message: Json, buffers: list[memoryview]) -> None:
        match message["type"]:
            case "begin":
                self._cancel()
                self._clear()
                self._name, self._pieces = message["name"], []
            case "piece":
                self._pieces.append(bytes(buffers[0]))
            case "open":
                file, self._pieces = File(self._name, b"".join(self._pieces)), []
                self._start(message, file)
            case "choose":
                self._start(message, None)
            case "cancel":
                self._cancel()
        self._controls.send({"heard": message["id"]})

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
        def at_end() -> None:
            if job.has_ended and job is self._job:
                self._controls.outcome = {
                    "id": request["id"],
                    "state": job.state,
                    "error": job.problem,
                    "labels": self._input.labels if self._input else [],
                    "module": self._module,
                }

        self._cancel()
        job = self._job = Job(lambda: self._open(request, file))
        job.watch(at_end)
        job.start(self._one_at_a_time)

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
