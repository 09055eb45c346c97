"""How a result shows itself, in a terminal and in a notebook."""

from abc import ABC, abstractmethod
from typing import Any

from irlens.model.document import Document
from irlens.render.writers import html, text


class Shown(ABC):
    @abstractmethod
    def document(self) -> Document: ...

    def __repr__(self) -> str:
        return text.plain(self.document())

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(repr(self))

    def _repr_html_(self) -> str:
        return html.html(self.document())
