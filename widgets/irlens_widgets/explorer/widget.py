"""The explorer widget: it passes the views' questions to a Session, and its answers back."""

import re
import threading

import traitlets
from IPython.display import display

from irlens.api.front_end import Job, html, warm
from irlens.api.session.answers import Json, Question, key_of
from irlens.api.session.session import Session
from irlens.api.trace import Trace
from irlens_widgets.shared import assets
from irlens_widgets.shared.widget import Widget

_VIEWS = re.findall(r"^export \{ view as (\w+) \}", assets.read("explorer/views/index.js"), re.M)
_PATIENCE_SECONDS = 1.0
_PRELOAD_OPS = 5000
"""A larger first screen is fetched instead, so that saved widget state stays small."""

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
        self._session = Session(trace, self._publish)
        self._questions: dict[str, Job] = {}
        self._publishing = threading.Lock()
        self._settling = Job(self._settle)
        # If this fails, the view that needs the stage asks again and shows why.
        self._working_ahead = Job(self._session.work_ahead)
        super().__init__("explorer/host.js", _summary=self._session.summary())
        self.on_msg(self._receive)
        self._session.run.watch(self._publish)
        self._settling.watch(self._publish_breakage)
        self._settling.start().wait(_PATIENCE_SECONDS)
        warm("layout")
        self._working_ahead.start()

    def show(self) -> None:
        display(self)
        self.show_fallback(self._static_copy, self._settling)

    def show_side_by_side(self) -> None:
        self.view, self._split = "diff", True

    def close(self) -> None:
        self._working_ahead.cancel()
        super().close()

    def _static_copy(self) -> tuple[str, str]:
        if problem := self._settling.problem:
            return html.status(problem, "error"), problem
        text = repr(self._session.trace) if self._session.is_settled else "(still running)"
        return html.summary(self._summary), text

    def _publish(self) -> None:
        with self._publishing:
            self._summary = dict(self._session.summary())
        self._publish_breakage()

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
            self._summary = dict(session.summary())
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

    def _answer(self, key: str, question: Question) -> None:
        def work() -> None:
            self.send({"type": "answer", "id": key, "answer": self._session.ask(*question)})

        def at_end() -> None:
            if job.has_ended:
                del self._questions[key]
                if job.problem is not None:
                    self.send({"type": "error", "id": key, "error": job.problem})

        job = self._questions[key] = Job(work)
        job.watch(at_end)
        self.send({"type": "heard", "id": key})
        job.start(_answering)
