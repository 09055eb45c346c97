"""The symptoms of faults in which XLA has a part."""

from dataclasses import dataclass

from irlens.engine import runtimes
from irlens.enzyme import diagnostics
from irlens.execute import xla_passes
from irlens.execute.runnable import Runnable
from irlens.model.errors import Crashed, Refused
from irlens.model.finding import Finding
from irlens.model.kinds import Kind
from irlens.record.run import Run
from irlens.search import symptoms
from irlens.search.case import Case, Symptom
from irlens.search.run_symptoms import Differs, Witness


def of(finding: Finding, run: Run) -> Symptom | None:
    if finding.kind == Kind.NOT_COMPILABLE and finding.signal:
        return AbortsXla(_words(finding.detail or ""))
    usual = symptoms.of(finding, run)
    if finding.cause == "also-in-xla" and isinstance(usual, Differs):
        return DiffersOnPlainXla(usual.gradient, usual.lenient)
    return usual


@dataclass(frozen=True)
class DiffersOnPlainXla(Differs):
    """For a fault that XLA's own optimising passes would hide, by making it too."""

    def shown(self, case: Case) -> Witness | None:
        with runtimes.without_passes(*xla_passes.OPTIMISING):
            return super().shown(case)


@dataclass(frozen=True)
class AbortsXla(Symptom):
    """XLA dies as it compiles the pipeline's result, with these words."""

    words: str

    def seen_in(self, case: Case) -> Case | None:
        if (final := case.run().final) is None:
            return None
        try:
            Runnable(final).results()
        except Refused as error:
            return case if isinstance(error, Crashed) and _words(error.log) == self.words else None
        return None


def _words(log: str) -> str:
    return diagnostics.gist(diagnostics.failed_check(log) or "")
