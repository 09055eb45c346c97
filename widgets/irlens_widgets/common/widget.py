"""A widget that is drawn by one of our JavaScript modules, and leaves a static copy of itself."""

import contextvars
import uuid
from collections.abc import Callable

import traitlets
from IPython.core.getipython import get_ipython
from IPython.display import display

from irlens.session.front_end import Job
from irlens_widgets.common import assets
from irlens_widgets.common.outbox import WithOutbox


def is_unattended() -> bool:
    """Whether the cell is run by a program such as nbconvert, which keeps no later update."""
    shell = get_ipython()
    request = shell.get_parent() if shell and hasattr(shell, "get_parent") else {}
    return request.get("content", {}).get("allow_stdin") is False


class Widget(WithOutbox):
    _esm = assets.script("export default widget")
    _css = assets.styles("tables/tables.css")

    _entry = traitlets.Unicode(help="The module that draws it.").tag(sync=True)
    _fallback = traitlets.Unicode(help="The CSS class of its static copy.").tag(sync=True)

    def __init__(self, entry: str, **traits: object) -> None:
        super().__init__(_entry=entry, _fallback=f"irlens-{uuid.uuid4().hex}", **traits)
        self._updates: list[Callable[[], None]] = []

    def update_fallback(self) -> None:
        for update in self._updates:
            self.deliver(update)

    def show_fallback(self, make: Callable[[], tuple[str, str]], job: Job | None) -> None:
        """Display HTML and text that need no kernel, and make them again when `job` has ended.

        A reopened notebook ignores any fallback in a widget's output, so this is an output of its
        own, which the live widget hides.
        """

        def output() -> dict[str, str]:
            markup, text = make()
            return {
                "text/html": f'<div class="{self._fallback}">{markup}</div>',
                "text/plain": text,
            }

        unfinished = job if job and not job.has_ended else None
        self.flush()
        handle = display(output(), raw=True, display_id=True)
        if handle is None:
            return

        def update_at_end() -> None:
            if unfinished and unfinished.wait():
                self.update_fallback()

        # ipykernel takes a message's parent from the context, and VS Code goes by that parent.
        of_cell = contextvars.copy_context()
        self._updates.append(lambda: of_cell.copy().run(handle.update, output(), raw=True))
        Job(update_at_end).start()
