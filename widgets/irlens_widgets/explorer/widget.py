"""The explorer widget: it passes the views' questions to a Session, and its answers back."""

import re
import threading

import traitlets
from IPython.display import display

from irlens.api.front_end import Job, html, warm
from irlens.api.session.answers import Json, Question, key_of
from irlens.api.session.session import Session
from irlens.api.trace import Trace
from irlens_widgets.common import assets, interrupts
from irlens_widgets.common.widget import Widget, is_unattended

_VIEWS = re.findall(r"^export \{ view as (\w+) \}", assets.read("explorer/views/index.js"), re.M)
_PATIENCE_SECONDS = 1.0
_PRELOAD_OPS = 5000
"""A larger first screen is fetched instead, so that saved widget state stays small."""

_UNFINISHED = "The run had not ended when this was written. Run the cell again to see how it ends."

_answering = threading.Semaphore(4)


class Explorer(Widget):
    """Its traits can be linked to stock widgets, such as a slider or Play."""

    stage = traitlets.Int(0, help="The index of the stage on show.").tag(sync=True)
    op = traitlets.Int(None, allow_none=True, help="An index into that stage's ops.").tag(sync=True)
    view = traitlets.Enum(_VIEWS, "code").tag(sync=True)

    _summary = traitlets.Dict().tag(sync=True)
    _preloaded = traitlets.Dict().tag(sync=True)
    _split = traitlets.Bool(False, help="Side by side, however narrow.").tag(sync=True)

    def __init__(self, trace: Trace) -> None:
        self._session = Session(trace, self._task_changed)
        self._questions: dict[str, Job] = {}
        self._publishing = threading.Lock()
        self._heard = ""
        """The id of the last Start, Cancel or Stop. The browser shows a later one as waiting."""
        self._settling = Job(self._settle)
        # If this fails, the view that needs the stage asks again and shows why.
        self._working_ahead = Job(self._session.work_ahead)
        super().__init__("explorer/host.js", _summary=self._summarise())
        interrupts.on_interrupt(self._interrupt)
        self.on_msg(self._receive)
        self._session.run.watch(self._publish)
        self._settling.watch(self._publish_breakage)
        self._settling.start().wait(_PATIENCE_SECONDS)
        warm("layout")
        self._working_ahead.start()

    def show(self) -> None:
        display(self)
        while is_unattended() and not self._settling.wait(_PATIENCE_SECONDS):
            pass
        self.show_fallback(self._static_copy, self._settling)

    def show_side_by_side(self) -> None:
        self.view, self._split = "diff", True

    def close(self) -> None:
        self._working_ahead.cancel()
        super().close()

    def _static_copy(self) -> tuple[str, str]:
        if problem := self._settling.problem:
            return html.status(problem, "error"), problem
        text = repr(self._session.trace) if self._session.is_settled else _UNFINISHED
        return html.summary(self._summary), text

    def _summarise(self) -> dict[str, object]:
        return {**self._session.summary(), "heard": self._heard}

    def _publish(self) -> None:
        with self._publishing:
            self._summary = self._summarise()
        self._publish_breakage()

    def _task_changed(self) -> None:
        self._publish()
        if (task := self._session.tasks.current) and task["activity"] is None:
            self.update_fallback()

    def _interrupt(self) -> None:
        self._session.run.cancel()
        self._session.tasks.cancel()
        for job in list(self._questions.values()):
            job.cancel()

    def _publish_breakage(self) -> None:
        if problem := self._settling.problem:
            self._summary = {**self._summary, "state": "broken", "error": problem}

    def _settle(self) -> None:
        """Send the first screen with the widget: while a cell runs, the views' questions wait."""
        session = self._session
        if not session.run.wait(_PATIENCE_SECONDS / 2):
            self._preload(0, "code")
        session.settle()
        stage, op, view = session.opening()
        self._preload(stage, view)
        with self._publishing, self.hold_sync():
            self._summary = self._summarise()
            if (self.stage, self.op, self.view) == (0, None, "code"):
                self.stage, self.op, self.view = stage, None if op <= 0 else op - 1, view

    def _preload(self, index: int, view: str) -> None:
        stage = self._session.run.stages[index]
        if stage.op_count <= _PRELOAD_OPS:
            questions = self._session.first_screen(stage, view)
            self._preloaded = {key_of(asked): self._session.ask(*asked) for asked in questions}

    def _receive(self, _widget: object, message: Json, _buffers: object) -> None:
        match message["type"]:
            case "stop":
                self._session.run.cancel()
            case "start":
                self._session.start(message["task"], *message["about"])
            case "cancel":
                self._session.tasks.cancel()
            case "withdraw":
                if job := self._questions.get(message["id"]):
                    job.cancel()
            case "ask":
                self._answer(message["id"], message["question"])
        if message["type"] in ("stop", "start", "cancel"):
            self._heard = message["id"]
            self._publish()

    def _answer(self, key: str, question: Question) -> None:
        def work() -> None:
            self.send({"type": "answer", "id": key, "answer": self._session.ask(*question)})

        def at_end() -> None:
            if job.has_ended:
                del self._questions[key]
                if job.state != "done":
                    error = job.problem or "It was interrupted."
                    self.send({"type": "error", "id": key, "error": error})

        job = self._questions[key] = Job(work)
        job.watch(at_end)
        self.send({"type": "heard", "id": key})
        job.start(_answering)
