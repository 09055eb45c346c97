"""What `verify` returns."""

from collections.abc import Iterable
from typing import Any

from irlens.model.finding import Finding, fold_notes, inert


class Verified(list[Finding]):
    """The findings, with what was checked. An empty one prints that, and not `[]`."""

    def __init__(self, findings: Iterable[Finding], covered: Iterable[str]) -> None:
        super().__init__(findings)
        self.covered = list(covered)

    def __repr__(self) -> str:
        if self:
            return "\n".join(map(str, fold_notes(self)))
        return inert("\n  ".join(["No findings. It checked:", *self.covered]))

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(repr(self))
