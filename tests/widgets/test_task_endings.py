"""A task that is cancelled says so, whenever that happens."""

import queue

import pytest

import irlens
import support
from irlens.api.session.session import Session
from irlens.search.reduce import reducer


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
    assert session.ask("case", 0, 0)["reduced"]["finished"] is False
    assert session.summary()["filesMade"] == 0
