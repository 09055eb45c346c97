"""Lists of findings."""

from collections.abc import Iterable

from irlens.api.shown import Shown
from irlens.model.document import Document, Items, Sentence
from irlens.model.finding import Finding, Verdict, fold_notes


class Findings(Shown, list[Finding]):
    """A list of findings, errors first. When it is printed, many notes of one sort are one."""

    def document(self) -> Document:
        return Document("", fold_notes(self) or [Sentence("No findings.")])


class Verified(Findings):
    """What `verify` found, as a list of findings. An empty one prints what was checked."""

    def __init__(self, findings: Iterable[Finding], covered: Iterable[str], verdict: Verdict):
        super().__init__(findings)
        self.covered = list(covered)
        """What was compared, in words."""
        self.verdict = verdict
        """`fails` with an error, else `unknown` if something was not checked, else `holds`."""

    def document(self) -> Document:
        if self:
            return super().document()
        return Document("No findings. It checked:", [Items(self.covered)], tone="good")
