"""A task says what it is doing, and that it was cancelled, whenever that happens."""

import queue
import threading

import pytest

import irlens
import support
from irlens.search.reduce import reducer
from irlens.session.session import Session
from irlens.session.tasks import Tasks
from irlens.workers import limits


def test_the_last_of_quick_reports_is_shown():
    shown = threading.Event()

    def work():
        for activity in ("first", "second", "last"):
            limits.report(activity)
        shown.wait(60)

    tasks = Tasks(lambda: tasks.current["activity"] == "last" and shown.set())
    tasks.start("verify", work)
    assert shown.wait(30)


@pytest.mark.parametrize("task", ["reduce", "report"])
def test_a_reduction_that_keeps_its_best_is_still_cancelled(task, monkeypatch):
    endings = queue.Queue()

    def changed():
        if session.tasks.current["activity"] is None:
            endings.put(session.tasks.current)

    def cancel_and_shrink(search):
        session.tasks.cancel()
        shrink(search)

    shrink = reducer._Search.shrink
    monkeypatch.setattr(reducer._Search, "shrink", cancel_and_shrink)
    session = Session(irlens.load(support.EXAMPLES / "reactant-paste.txt"), changed)
    session.settle()
    session.start(task, 0)
    assert endings.get(timeout=300)["state"] == "cancelled"
    assert "It was stopped early" in str(session.ask("case", 0, 0))
    assert session.summary()["filesMade"] == 0
