"""What bisecting found."""

from irlens.api import waiting
from irlens.api.diff import Diff
from irlens.model.finding import inert
from irlens.record import sources
from irlens.render import html
from irlens.search.investigation import Investigation
from irlens.search.workarounds import Fix


class Blame:
    """`pass_name`, `pattern` and `op` are each None where none is guilty."""

    def __init__(self, investigation: Investigation) -> None:
        self._investigation, verdict = investigation, investigation.conclusion
        self.pass_name, self.op, self.source = verdict.pass_name, verdict.op, verdict.source
        self.pattern = ",".join(verdict.patterns) or None
        """Several, joined by commas, if they undo each other or are guilty only together."""
        self.rewrite = Diff(verdict.rewrite) if verdict.rewrite else None
        """The single rewrite at which the symptom appears."""

    @property
    def fixes(self) -> list[Fix]:
        """Workarounds. Each is compiled and verified on the whole program, which takes a while."""
        with waiting.progress():
            return list(self._investigation.fixes)

    def _lines(self) -> list[tuple[str, str]]:
        return self.rewrite._lines() if self.rewrite else []

    def __repr__(self) -> str:
        where = [f"  --> {self.source}"] if self.source else []
        return inert(
            "\n".join([self._investigation.conclusion.words, *where, *map("".join, self._lines())])
        )

    def _repr_html_(self) -> str:
        where = (
            f" ({sources.labelled(self._investigation.run, self.source)})" if self.source else ""
        )
        return html.code(self._investigation.conclusion.words + where, self._lines())
