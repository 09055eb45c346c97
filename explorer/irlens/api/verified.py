"""What `verify` returns."""

from collections.abc import Iterable
from typing import Any

from irlens.model.finding import Finding, Verdict, fold_notes, inert


class Verified(list[Finding]):
    """The findings, with what was checked. An empty one prints that, and not `[]`."""

    def __init__(
        self, findings: Iterable[Finding], covered: Iterable[str], verdict: Verdict, has_run: bool
    ) -> None:
        super().__init__(findings)
        self.covered, self._has_run = list(covered), has_run
        self.verdict = verdict
        """With any error it fails. With none it holds, or is unknown if a check was left out."""

    def __repr__(self) -> str:
        if self:
            return "\n".join(map(str, fold_notes(self)))
        return inert("\n  ".join(["No findings. It checked:", *self.covered]))

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(repr(self))
