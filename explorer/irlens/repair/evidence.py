"""The errors that running has shown of one trace, which no later, luckier run makes untrue."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from irlens.execute.samples import Sample
from irlens.model.finding import Finding, errors_first
from irlens.model.kinds import Kind

if TYPE_CHECKING:
    from irlens.checks.run.verify import Verification


class Evidence:
    def __init__(self) -> None:
        self.saved: list[Finding] = []
        """From a saved trace. Without the function, some of these cannot be found again."""
        self._usual: Verification | None = None
        """Of the traced and the generated inputs, if it left nothing out."""
        self._errors: list[Finding] = []
        self._witnesses: list[Sample] = []
        self._latest: list[Sample] = []

    def restore(self, saved: "Verification | None") -> None:
        self.saved = _faults(saved.findings) if saved else []

    def note_witnesses(self, findings: list[Finding], given: Sequence[Sample]) -> None:
        errors = _faults(findings)
        self._witnesses += (s for s in given if any(_is_on(s, error) for error in errors))

    def with_verification(self, done: "Verification", is_usual: bool) -> "Verification":
        """The same with the saved errors that it lacks."""
        self._errors += _faults(done.findings)
        self.note_witnesses(done.findings, done.given)
        self._latest = [s for s in done.given if any(_is_on(s, one) for one in done.findings)]
        if is_usual and not any(finding.kind == Kind.NOT_CHECKED for finding in done.findings):
            self._usual = done
        return _with(done, self.saved)

    def usual_if_enough(self) -> "Verification | None":
        """The verification with no arguments, if it tried each of the witnesses."""
        tried = self._usual.given if self._usual else []
        return self._usual if all(any(map(w.is_like, tried)) for w in self.witnesses) else None

    def to_save(self, latest: "Verification | None") -> "Verification | None":
        return latest and _with(latest, self._errors)

    @property
    def witnesses(self) -> list[Sample]:
        """The inputs on which a repair has to hold too."""
        inputs = [error.inputs for error in self.saved if error.inputs and not error.function]
        every = [*(Sample("", list(arrays)) for arrays in inputs), *self._witnesses, *self._latest]
        distinct = [one for n, one in enumerate(every) if not any(map(one.is_like, every[:n]))]
        label = "the inputs that showed a fault before"
        return [one._replace(label=label) for one in distinct]


def lacking(errors: list[Finding], among: list[Finding]) -> list[Finding]:
    known = {(other.kind, other.op, other.source) for other in among}
    return [e for e in dict.fromkeys(errors) if (e.kind, e.op, e.source) not in known]


def _with(done: "Verification", errors: list[Finding]) -> "Verification":
    return replace(done, findings=errors_first([*done.findings, *lacking(errors, done.findings)]))


def _faults(findings: list[Finding]) -> list[Finding]:
    """A NaN that JAX has too says something of one input, and nothing of the compiler."""
    return [one for one in findings if one.severity == "error" and one.cause != "also-in-jax"]


def _is_on(sample: Sample, finding: Finding) -> bool:
    return finding.inputs is not None and sample.is_like(Sample("", list(finding.inputs)))
