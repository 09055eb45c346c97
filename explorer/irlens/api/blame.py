"""What bisecting found."""

from irlens.api import waiting
from irlens.api.diff import Diff
from irlens.api.shown import Shown
from irlens.model.document import Document
from irlens.repair.investigation import Investigation
from irlens.repair.workarounds import Fix


class Blame(Shown):
    """What bisecting found. An attribute is None where nothing of its sort is guilty."""

    def __init__(self, investigation: Investigation) -> None:
        self._investigation = investigation
        self._found = found = investigation.known or investigation.bisection
        self.summary = found.words
        """The cause in sentences, with how it was shown."""
        self.pass_name = found.pass_name
        """The guilty pass."""
        self.pattern = ",".join(found.patterns) or None
        """Several, joined by commas, if they undo each other or are guilty only together."""
        self.part = found.part
        """Of the pass: `pattern`, `derivative rule`, `batching rule` or `checkpointing`."""
        self.op = found.op
        """The name of the op."""
        self.source = found.source
        """Its `file:line`."""
        self.rewrite = Diff(found.rewrite) if found.rewrite else None
        """The single rewrite at which the symptom appears, as a Diff."""

    @property
    def fixes(self) -> list[Fix]:
        """Workarounds. Each is compiled and verified on the whole program, which takes a while."""
        with waiting.progress():
            return list(self._investigation.workarounds.fixes)

    @property
    def why_no_fix(self) -> str | None:
        """If there is no workaround to paste: what a repair does, and what else was tried."""
        with waiting.progress():
            return self._investigation.workarounds.why_none

    def document(self) -> Document:
        return self._found.document(self._investigation.run)
