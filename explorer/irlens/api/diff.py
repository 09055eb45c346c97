"""What differs between two stages."""

from irlens.model.finding import inert
from irlens.record.comparison import Comparison
from irlens.render import html


class Diff:
    """By op, so renumbered values are no change. Falsy if nothing differs."""

    def __init__(self, comparison: Comparison) -> None:
        self._comparison = comparison
        counts = comparison.counts()
        self.added, self.removed = counts["added"], counts["removed"]
        self.changed, self.moved = counts["changed"], counts["moved"]
        self._summary = ", ".join(f"{n} {what}" for what, n in counts.items() if n) or "no change"

    def __bool__(self) -> bool:
        return bool(self.added or self.removed or self.changed or self.moved)

    def _lines(self) -> list[tuple[str, str]]:
        return list(self._comparison.unified()) if self else []

    def _title(self) -> str:
        old, new = self._comparison.old, self._comparison.new
        return f"{old.index} {old.name} → {new.index} {new.name}: {self._summary}"

    def __str__(self) -> str:
        return inert("\n".join([self._title(), *map("".join, self._lines())]))

    __repr__ = __str__

    def _repr_html_(self) -> str:
        return html.code(self._title(), self._lines())
