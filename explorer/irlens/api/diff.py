"""What differs between two stages."""

from irlens.api.shown import Shown
from irlens.model.document import Code, Document
from irlens.record.comparison import Comparison


class Diff(Shown):
    """What differs between two stages, by op, so renumbered values are no change.

    It is falsy if nothing differs, and prints as a unified diff.
    """

    def __init__(self, comparison: Comparison) -> None:
        self._comparison = comparison
        counts = comparison.counts()
        self.added = counts["added"]
        """How many ops are new."""
        self.removed = counts["removed"]
        """How many are gone."""
        self.changed = counts["changed"]
        """How many have other operands, attributes or types."""
        self.moved = counts["moved"]
        """How many only stand elsewhere."""
        self.summary = ", ".join(f"{n} {what}" for what, n in counts.items() if n) or "no change"
        """Those counts in words."""

    def __bool__(self) -> bool:
        return bool(self.added or self.removed or self.changed or self.moved)

    def document(self) -> Document:
        old, new = self._comparison.old, self._comparison.new
        title = f"{old.index} {old.name} → {new.index} {new.name}: {self.summary}"
        return Document(title, [Code(list(self._comparison.unified()))] if self else [])
