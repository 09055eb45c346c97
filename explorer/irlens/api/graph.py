"""A stage's dataflow as a picture."""

from irlens.record.lazy import lazy
from irlens.render.graph import Drawing


class Graph:
    """A stage's dataflow as a picture. With sweeps, a bold edge is a result that is kept."""

    def __init__(self, drawing: Drawing) -> None:
        self._drawing = drawing
        self.dot = drawing.dot
        """In Graphviz's language."""
        self.left_out = drawing.left_out
        """How many nodes of the function are not drawn, because it is large."""

    @lazy
    def svg(self) -> str:
        """As an SVG document."""
        return self._drawing.svg()

    def __str__(self) -> str:
        return self.dot

    __repr__ = __str__

    def _repr_svg_(self) -> str:
        return self.svg
