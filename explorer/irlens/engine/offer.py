"""Offer to install Enzyme when a call needs it, if a person is there to answer."""

import html
import os
import select
import sys
import threading
from typing import Any

from irlens.engine import enzyme_home
from irlens.model.errors import EngineError
from irlens.workers import limits

_ANSWER_SECONDS = 30
"""A shell script has a terminal too, and perhaps nobody at it."""
_SIZE = "a download of about 120 MB"

_is_command = False
_offered: set[str] = set()
"""The terminal, and the runs of cells, that have had the offer."""


def allow_question() -> None:
    """For the `irlens` command. A Python script is never asked, even on a terminal."""
    global _is_command
    _is_command = True


def install_if_wanted() -> None:
    """On a terminal, Enzyme may be there afterwards. In a notebook, a button is left."""
    if threading.current_thread() is not threading.main_thread() or enzyme_home.site() is not None:
        return
    shell: Any = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if hasattr(shell, "kernel"):
        request = shell.get_parent()
        if request.get("content", {}).get("allow_stdin") and _is_first(request["msg_id"]):
            _show_button()
    elif _has_someone_to_ask() and _is_first("terminal") and _agrees():
        with limits.watched(lambda activity: print(f"{activity}…", file=sys.stderr)):
            enzyme_home.install()


def _is_first(occasion: str) -> bool:
    is_new = occasion not in _offered
    _offered.add(occasion)
    return is_new


def _has_someone_to_ask() -> bool:
    if not (_is_command or hasattr(sys, "ps1")) or os.environ.get("CI"):
        return False
    try:  # a job in the background would be stopped as soon as it read
        return sys.stderr.isatty() and os.tcgetpgrp(sys.stdin.fileno()) == os.getpgrp()
    except (OSError, ValueError, AttributeError):
        return False


def _agrees() -> bool:
    question = f"This needs Enzyme, {_SIZE}. Install it in {enzyme_home.folder()}? [y/N] "
    print(question, end="", file=sys.stderr, flush=True)
    answer = sys.stdin.readline() if select.select([sys.stdin], [], [], _ANSWER_SECONDS)[0] else ""
    if not answer:
        print(file=sys.stderr)
    return answer.strip().lower() in ("y", "yes")


def _show_button() -> None:
    import ipywidgets
    from IPython.display import display

    button = ipywidgets.Button(description="Install Enzyme", button_style="primary")
    button.layout.flex = "none"
    status = ipywidgets.HTML(f"Running passes needs Enzyme, {_SIZE}.")

    def say(words: str) -> None:
        status.value = html.escape(words).replace("\n", "<br>")

    def install(_button: object) -> None:
        button.disabled = True
        try:
            with limits.watched(lambda activity: say(f"{activity}…")):
                say(f"Enzyme {enzyme_home.install()} is installed. Run the cell again.")
        except (EngineError, OSError, KeyboardInterrupt) as error:
            button.disabled = False
            say(str(error) or "It was interrupted, so nothing was changed.")

    button.on_click(install)
    display(ipywidgets.HBox([button, status]))
