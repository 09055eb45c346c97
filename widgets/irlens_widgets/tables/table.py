"""What the table widgets share: a view drawn from one trait, and an explorer under it."""

from collections.abc import Callable

import ipywidgets
from IPython.display import display

from irlens.session.answers import Json
from irlens.session.front_end import Job, explain, html
from irlens_widgets.common.replies import Handler
from irlens_widgets.common.widget import Widget


class TableView(ipywidgets.VBox):  # type: ignore[misc]
    children: tuple[ipywidgets.Widget, ...]

    def __init__(self, entry: str, state: Json, handle: Handler) -> None:
        self.table = Widget(entry, state, handle)
        super().__init__([self.table])
        self.add_class("irl-table-view")

    def show(self, text: Callable[[], str], job: Job | None = None) -> None:
        """`text` gives the copy for a notebook without a kernel."""
        display(self)
        self.table.show_fallback(lambda: (html.preformatted(text()), text()), job)

    def close_below(self) -> None:
        for old in self.children[1:]:
            old.close()
        self.children = (self.table,)

    def open_below(self, make: Callable[[], ipywidgets.Widget]) -> None:
        self.close_below()
        self.children = (self.table, ipywidgets.HTML(html.status("Opening…")))
        try:
            below = make()
        except Exception as error:  # noqa: BLE001 (Jupyter would hide it in its log)
            below = ipywidgets.HTML(html.status(explain(error), "error"))
        self.children[1].close()
        self.children = (self.table, below)
