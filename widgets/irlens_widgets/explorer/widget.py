"""The explorer widget: it passes the views' questions to a Workbench, and its answers back."""

import re
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import traitlets
from IPython.display import display

from irlens.api.trace import Trace
from irlens.session.answers import Json, Position, Question, key_of
from irlens.session.front_end import Job, html, warm
from irlens.session.session import Session
from irlens.session.workbench.branches import OnShow, Workbench
from irlens_widgets.common import assets, interrupts
from irlens_widgets.common.widget import Widget, is_unattended

_VIEWS = re.findall(r"^export \{ view as (\w+) \}", assets.read("explorer/views/index.js"), re.M)
_PATIENCE_SECONDS = 1.0
_QUIET_SECONDS = 0.3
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

    def __init__(self, trace: Trace, against: Trace | None = None) -> None:
        """With another trace to set it `against`, it opens on their comparison."""
        self._workbench = Workbench(trace, self._task_changed, against)
        self._shown = self._workbench.own
        self._questions: dict[str, Job] = {}
        self._publishing, self._changing = threading.Lock(), threading.Semaphore()
        self._is_changing = False
        self._heard = ""
        """The id of the last Start, Cancel or Stop. The browser shows a later one as waiting."""
        self._settling = Job(self._open)
        self._checking = self._settling
        """Ends when the run on show has, and has been checked."""
        # If this fails, the view that needs the stage asks again and shows why.
        self._working_ahead = Job(self._shown.session.work_ahead)
        view = "code" if against is None else "compare"
        super().__init__("explorer/host.js", _summary=self._summarise(), view=view)
        interrupts.on_interrupt(self._interrupt)
        self.on_msg(self._receive)
        self._workbench.watch(self._names_changed)
        self._shown.session.run.watch(self._publish)
        self._settling.watch(self._publish_breakage)
        self._settling.start().wait(_PATIENCE_SECONDS)
        warm("layout")
        self._working_ahead.start()

    def show(self, instead: str | None = None) -> None:
        """Without a kernel a notebook shows the trace's summary or, `instead`, that text."""
        display(self)
        while is_unattended() and not self._settling.wait(_PATIENCE_SECONDS):
            pass
        self.show_fallback(partial(self._static_copy, instead), self._settling)

    def show_side_by_side(self) -> None:
        self.view, self._split = "diff", True

    def close(self) -> None:
        self._working_ahead.cancel()
        super().close()

    def _static_copy(self, instead: str | None) -> tuple[str, str]:
        """Of the cell's own trace, whichever experiment is on show."""
        if instead is not None:
            return html.preformatted(instead), instead
        if problem := self._settling.problem:
            return html.status(problem, "error"), problem
        session = self._workbench.own.session
        text = repr(session.trace) if session.is_settled else _UNFINISHED
        return html.summary(session.summary()), text

    def _summarise(self) -> dict[str, object]:
        if self._shown.session.is_settled:
            # A cell may have verified the trace since. Without its findings that reads as a pass.
            self._shown.session.settle()
        overview = self._workbench.overview(self._shown)
        return {**self._shown.session.summary(), "workbench": overview, "heard": self._heard}

    def _publish(self) -> None:
        with self._publishing:
            self._summary = self._summarise()
        self._publish_breakage()

    def _names_changed(self) -> None:
        if not self._is_changing:
            self._publish()

    def _task_changed(self) -> None:
        self._publish()
        if (task := self._workbench.own.session.tasks.current) and task["activity"] is None:
            self.update_fallback()

    def _interrupt(self) -> None:
        for session in self._workbench.sessions():
            session.run.cancel()
            session.tasks.cancel()
        for job in list(self._questions.values()):
            job.cancel()

    def _publish_breakage(self) -> None:
        if problem := self._checking.problem:
            self._summary = {**self._summary, "state": "broken", "error": problem}

    def _open(self) -> None:
        """Send the first screen with the widget: while a cell runs, the views' questions wait."""
        own = self._workbench.own
        if not own.session.run.wait(_PATIENCE_SECONDS / 2):
            self._preloaded = self._first_screen(own, Position(0, -1, "code"))
        own.session.settle()
        position = own.session.opening()
        answers = self._first_screen(own, position)
        with self._publishing, self.hold_sync():
            self._summary = self._summarise()
            if self._shown is own:
                self._preloaded = answers
                if (self.stage, self.op, self.view) == (0, None, "code"):
                    self._go(position)

    def _go(self, to: Position) -> None:
        self.stage, self.op, self.view = to.stage, None if to.op <= 0 else to.op - 1, to.view

    def _first_screen(self, shown: OnShow, at: Position) -> dict[str, Json]:
        """Each key is a question, after the key of the branch that it is about."""
        stage = shown.session.run.stages[at.stage]
        if stage.op_count > _PRELOAD_OPS:
            return {}
        branch = self._workbench.overview(shown)["key"]
        questions = shown.session.first_screen(stage, at.view)
        return {key_of([branch, *asked]): self._ask(branch, asked) for asked in questions}

    def _change(self, branch: int, action: str, *arguments: Any) -> Json:
        """The new run, its first screen and the place in it all go in one message."""
        before = self._shown
        at = Position(self.stage, -1 if self.op is None else self.op + 1, self.view)
        self._is_changing = True
        try:
            shown, to = self._workbench.change(before, branch, at, action, *arguments)
            is_other = shown.session is not before.session
            answers = self._preloaded
            if is_other:  # A job of its own, since it is too late to cancel the change.
                answers = {}
                Job(lambda: answers.update(self._first_screen(shown, to))).start().wait()
                self._checking = Job(partial(self._check, shown.session))
            with self._publishing, self.hold_sync():
                self._shown, self._preloaded = shown, answers
                self._summary = self._summarise()
                self._go(to)
        finally:
            self._is_changing = False
        if is_other and not shown.session.is_settled:
            shown.session.run.watch(self._publish)
            self._checking.watch(self._publish_breakage)
            self._checking.start()
        return {}

    def _check(self, session: Session) -> None:
        session.settle()
        self._publish()

    def _ask(self, branch: int, question: Question) -> Json:
        if question == ["editor"]:
            return {"script": assets.read("vendor/codemirror.mjs")}
        return self._workbench.ask(branch, *question)

    def _receive(self, _widget: object, message: Json, _buffers: object) -> None:
        session, key = self._shown.session, message["id"]
        is_about_it = message.get("branch") == self._summary["workbench"]["key"]
        match message["type"]:
            case "stop" if is_about_it:
                session.run.cancel()
            case "start" if is_about_it:
                session.start(message["task"], *message["about"])
            case "cancel" if is_about_it:
                session.tasks.cancel()
            case "withdraw":
                if job := self._questions.get(key):
                    job.cancel()
            case "ask":
                work = partial(self._ask, message["branch"], message["question"])
                self._answer(key, work, _answering)
            case "change":
                work = partial(self._change, message["branch"], *message["question"])
                self._answer(key, work, self._changing)
        if message["type"] in ("stop", "start", "cancel"):
            self._heard = key
            self._publish()

    def _answer(self, key: str, work: Callable[[], Json], turns: threading.Semaphore) -> None:
        told = time.monotonic()

        def tell() -> None:
            nonlocal told
            if job.has_ended:
                del self._questions[key]
                if job.state != "done":
                    error = job.problem or "It was interrupted."
                    self.send({"type": "error", "id": key, "error": error})
            elif time.monotonic() - told > _QUIET_SECONDS:
                told = time.monotonic()
                self.send({"type": "progress", "id": key, "activity": job.activity})

        job = Job(lambda: self.send({"type": "answer", "id": key, "answer": work()}))
        self._questions[key] = job
        job.watch(tell)
        self.send({"type": "heard", "id": key})
        job.start(turns)
