"""The kernel's half of a request: whatever the browser repeats is done once."""

import json
import queue
import threading

from irlens.model.errors import InputError
from irlens.workers import limits
from irlens_widgets.common.replies import Later, Replies


def connected(handle):
    endings = queue.Queue()
    replies = Replies(
        handle, lambda sent: sent["type"] in ("answer", "error") and endings.put(sent)
    )
    return replies, lambda: endings.get(timeout=30)


def test_a_change_that_comes_three_times_is_made_once():
    made, may_end = [], threading.Event()

    def change():
        may_end.wait(30)
        made.append("it")
        return len(made)

    replies, ending = connected(lambda _: Later(change, threading.Semaphore()))
    replies.receive("a", ["change"])
    replies.receive("a", ["change"])
    assert replies.unknown(["a", "lost"]) == ["lost"]
    may_end.set()
    assert ending()["answer"] == 1
    while not replies.unknown(["a"]):
        pass
    replies.receive("a", ["change"])
    assert (ending()["answer"], made) == (1, ["it"])


def test_a_withdrawal_stops_its_request_even_if_it_overtakes_it():
    def endless():
        while True:
            limits.raise_if_cancelled()

    replies, ending = connected(lambda _: Later(endless, threading.Semaphore()))
    replies.receive("early", ["work"])
    for key in ("early", "late"):
        replies.receive(f"stop {key}", ["withdraw", key])
    replies.receive("late", ["work"])
    errors = {one["id"] for one in [ending() for _ in range(4)] if one["type"] == "error"}
    assert errors == {"early", "late"}


def test_parts_are_joined_in_their_order_and_an_error_is_an_ending():
    def refuse(question):
        raise InputError(question[0])

    replies, ending = connected(refuse)
    text = json.dumps(["whole again"])
    for index, part in ((1, text[5:]), (0, text[:5])):
        replies.receive(f"part {index}", ["part", "whole", index, part])
        ending()
    replies.receive("all", ["join", "whole"])
    assert ending()["error"] == "whole again"
