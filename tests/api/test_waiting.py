import io
import re
import sys
import time

from irlens.api import waiting
from irlens.workers import limits


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_a_budget_gets_a_bar_that_moves_during_one_long_step_and_leaves_nothing(monkeypatch):
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    monkeypatch.setattr(waiting, "_TICK_SECONDS", 0.01)
    with waiting.progress(0.2):
        limits.report("Compiling \x1b[31m")
        while "[################]" not in terminal.getvalue():
            time.sleep(0.01)
    *lines, last = terminal.getvalue().split("\r\x1b[K")[1:]
    assert last == ""
    assert all(
        re.fullmatch(r"\[#*\.*\] 0 s of at most 0.2: Compiling \\x1b\[31m", one) for one in lines
    )
