"""The explorer widget: it passes the views' questions to a Workbench, and its answers back."""

import json
import threading
from functools import partial
from typing import Any, TypedDict

import traitlets
from IPython.display import display

from irlens.api.trace import Trace
from irlens.model.errors import InputError
from irlens.session import tasks
from irlens.session.answers import Json, Position, Question, Summary, key_of
from irlens.session.front_end import Job, html, warm
from irlens.session.session import Session
from irlens.session.workbench.answers import Overview
from irlens.session.workbench.branches import OnShow, Workbench
from irlens_widgets.common import assets, interrupts
from irlens_widgets.common.replies import Later
from irlens_widgets.common.widget import Widget, is_unattended

_VIEWS = json.loads(assets.read("views.json"))
_PATIENCE_SECONDS = 1.0
_PRELOAD_OPS = 5000
"""A larger first screen is fetched instead, so that saved widget state stays small."""

_UNFINISHED = "The run had not ended when this was written. Run the cell again to see how it ends."

_answering = threading.Semaphore(4)


class ExplorerState(TypedDict):
    summary: Summary
    workbench: Overview


class Explorer(Widget):
    """Its traits can be linked to stock widgets, such as a slider or Play."""

    stage = traitlets.Int(0, help="The index of the stage on show.").tag(sync=True)
    op = traitlets.Int(None, allow_none=True, help="An index into that stage's ops.").tag(sync=True)
    view = traitlets.Enum(_VIEWS, "code").tag(sync=True)

    _preloaded = traitlets.Dict().tag(sync=True)
    _split = traitlets.Bool(False, help="Whether a diff is side by side sooner.").tag(sync=True)

    def __init__(self, trace: Trace, against: Trace | None = None) -> None:
        """With another trace to set it `against`, it opens on their comparison."""
        self._workbench = Workbench(trace, self._task_changed, against)
        self._shown = self._workbench.own
        self._changing = threading.Semaphore()
        self._is_changing = False
        self._settling = Job(self._open)
        self._checking = self._settling
        """Ends when the run on show has, and has been checked."""
        # If this fails, the view that needs the stage asks again and shows why.
        session = self._shown.session
        self._working_ahead = Job(partial(session.preparer.work_ahead, session.run))
        view = "code" if against is None else "compare"
        super().__init__("explorer", self._summarise(), self._handle, view=view)
        interrupts.on_interrupt(self._interrupt)
        self._workbench.watch(self._names_changed)
        session.run.watch(self._publish)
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

    def _summarise(self) -> ExplorerState:
        session = self._shown.session
        if session.is_settled:
            # A cell may have verified the trace since. Without its findings that reads as a pass.
            session.settle()
        summary = session.summary()
        if problem := self._checking.problem:
            summary["state"], summary["error"] = "broken", problem
        return ExplorerState(summary=summary, workbench=self._workbench.overview(self._shown))

    def _publish(self) -> None:
        with self._publishing:
            state = self._summarise()
            task = state["summary"]["task"]
            self.publish(state, state["summary"]["state"] == "running" or tasks.is_active(task))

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
        self.replies.cancel()

    def _publish_breakage(self) -> None:
        if self._checking.problem:
            self._publish()

    def _open(self) -> None:
        """Send the first screen with the widget: while a cell runs, the views' questions wait."""
        own = self._workbench.own
        if not own.session.run.wait(_PATIENCE_SECONDS / 2):
            self._preloaded = self._first_screen(own, Position(0, -1, "code"))
        own.session.settle()
        position = own.session.opening()
        answers = self._first_screen(own, position)
        with self._publishing, self.hold_sync():
            self._publish()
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

    def _change(self, branch: int, action: str, *arguments: Any) -> None:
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
                self._publish()
                self._go(to)
        finally:
            self._is_changing = False
        if is_other and not shown.session.is_settled:
            shown.session.run.watch(self._publish)
            self._checking.watch(self._publish_breakage)
            self._checking.start()

    def _check(self, session: Session) -> None:
        session.settle()
        self._publish()

    def _ask(self, branch: int, question: Question) -> Json:
        if question == ["editor"]:
            return {"script": assets.read("editor.js")}
        return self._workbench.ask(branch, *question)

    def _handle(self, question: Question) -> Later | None:
        """A request names the key of the run that it is about."""
        session, on_show = self._shown.session, self.state["workbench"]["key"]
        match question:
            case ["ask", branch, *asked]:
                return Later(partial(self._ask, branch, asked), _answering, is_repeatable=True)
            case ["change", branch, *change]:
                return Later(partial(self._change, branch, *change), self._changing)
            case [_, branch, *_] if branch != on_show:
                raise InputError("Another run is on show by now.")
            case ["start", _, *task]:
                session.start(*task)
            case ["cancel", _]:
                session.tasks.cancel()
            case ["stop", _]:
                session.run.cancel()
        self._publish()
        return None
