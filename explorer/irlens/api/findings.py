"""Lists of findings."""

from typing import TYPE_CHECKING

from irlens.api.shown import Shown
from irlens.model.document import Document, Items, Sentence
from irlens.model.finding import Finding, Verdict, fold_notes, verdict
from irlens.state.trace_state import TraceState

if TYPE_CHECKING:
    from irlens.checks.run.verify import Verification


class Findings(Shown, list[Finding]):
    """A list of findings, errors first. When it is printed, many notes of one sort are one."""

    def document(self) -> Document:
        return Document("", fold_notes(self) or [Sentence("No findings.")])


class Verified(Findings):
    """What `verify` found, as a list of findings. An empty one prints what was checked."""

    def __init__(self, state: TraceState, done: "Verification") -> None:
        every = state.with_compile_faults(done)
        # A pasted error was not compiled here, so it is no finding of `verify`.
        super().__init__(done.findings if state.no_module_note else every)
        self.covered = list(done.covered)
        """What was compared, in words."""
        self.verdict: Verdict = verdict(every)
        """`fails` with an error, else `unknown` if something was not checked, else `holds`."""

    def document(self) -> Document:
        if self:
            return super().document()
        return Document("No findings. It checked:", [Items(self.covered)], tone="good")
