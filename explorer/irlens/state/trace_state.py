"""One run, and all that has been found out about it."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from irlens.checks.compile import compile_time
from irlens.checks.pasted import reported
from irlens.execute import arguments, expected
from irlens.execute.runnable import parsed
from irlens.model.errors import InputError, Refused
from irlens.model.finding import Finding, errors, errors_first, not_checked, without_needless_notes
from irlens.model.kinds import Kind
from irlens.model.words import plural
from irlens.record.lazy import lazy
from irlens.record.run import Run
from irlens.repair.evidence import Evidence
from irlens.state.family import Family
from irlens.surveys.experiment.plan import Plan

if TYPE_CHECKING:
    from irlens.checks.run.verify import Verification
    from irlens.repair.investigation import Investigation
    from irlens.report.bundle import Bundle
    from irlens.report.privacy import Scrubber
    from irlens.search.case import Symptom
    from irlens.state.profiling import Profiling


def less_unexpected(done: "Verification") -> "Verification":
    """The user may correct what they expect, so such an error is no lasting evidence."""
    return replace(done, findings=[one for one in done.findings if not one.is_unexpected])


class TraceState:
    def __init__(self, run: Run, findings: list[Finding] | None = None) -> None:
        """`findings` are given where compiling here would not show them, as for a saved trace."""
        self.run, self._given_findings = run, findings
        self.verification: Verification | None = None
        """The latest."""
        self.evidence = Evidence()
        self.expected: expected.Expected | None = None
        """The latest results that the user said are right."""
        self.investigations: dict[Finding, Investigation] = {}
        self.profiling: Profiling | None = None
        self.profiles = 0
        """How many profiles have been taken, so that a front end can tell a new one."""
        self.has_saved_results = False
        """Whether it was opened from a file with results of verify, bisect or profile."""
        self.plan = Plan.of(run)
        self.family = Family(self, TraceState)
        self.face: object = None
        """The one public Trace that stands for it."""

    @lazy
    def findings(self) -> list[Finding]:
        """What compiling showed."""
        if self._given_findings is not None:
            return self._given_findings
        return self._with_remedies(compile_time.findings(self.run))

    @property
    def known(self) -> list[Finding]:
        found = [*self.findings, *(self.verification.findings if self.verification else ())]
        too_large = self.profiling.finding if self.profiling else None
        return [*found, too_large] if too_large and too_large not in found else found

    @property
    def no_module_note(self) -> Finding | None:
        """How to get the module, if the input held only an error message."""
        return next((one for one in self._given_findings or () if one.cause == "no-module"), None)

    def require_module(self, refusal: str) -> None:
        if note := self.no_module_note:
            raise InputError(f"{refusal} {note.in_full}")

    @property
    def headline(self) -> str:
        return self.headline_as(self.run.program.title)

    def headline_as(self, title: str) -> str:
        run = self.run
        if self.no_module_note and run.from_dumps:
            return f"{title}: an error message, with no module"
        run.wait()
        changed = sum(stage.changed for stage in run.stages)
        mode = f", {run.program.mode} mode" if run.program.mode else ""
        ran = "" if run.final else f"{len(run.stages) - 1} of "
        return f"{title}{mode}: {ran}{plural(len(run.steps), 'step')}, {changed} changed"

    def use_arguments(self, args: Sequence[Any]) -> None:
        """In place of those that came with the program, for all that is run from now on."""
        self.require_module("An error message alone takes no arguments.")
        run = self.run
        if any(step.is_wrap for step in run.steps):  # it changes the signature
            sample = arguments.for_run(run, args)[0]
        else:
            sample = arguments.for_stage(parsed(run.stages[0]), args)[0]
        run.program = replace(run.program, arguments=tuple(sample.arrays))

    def verify(
        self, args: Sequence[Any] = (), inputs: Sequence[Any] = (), expect: Any = None
    ) -> "Verification":
        from irlens.checks.run import verify

        if self.no_module_note:
            self.verification = verify.Verification([reported.NOT_RUN])
            return self.verification
        wanted = None
        if expect is not None:
            with suppress(Refused):  # a module that cannot run, which verify then says
                wanted = self.expected = expected.of(self.run, args, expect)
        others = arguments.for_inputs(self.run, inputs)
        done = verify.verify(self.run, args, (), others, expected=wanted)
        done = replace(done, findings=self._with_remedies(done.findings))
        return self.take_in(done, is_usual=not (args or inputs or wanted))

    def take_in(self, done: "Verification", is_usual: bool) -> "Verification":
        kept = self.evidence.with_verification(less_unexpected(done), is_usual)
        findings = errors_first([*kept.findings, *done.findings])
        self.verification = replace(kept, findings=without_needless_notes(findings, self.findings))
        return self.verification

    def with_compile_faults(self, done: "Verification") -> list[Finding]:
        """What does not compile is not well either, and a pass that did not run is not checked."""
        warnings = [finding for finding in self.findings if finding.severity == "warning"]
        doubts = [one for one in warnings if one.kind in (Kind.NOT_CHECKED, Kind.ZERO_GRADIENT)]
        found = [*errors(self.findings), *doubts, *done.findings]
        left_out = " ".join(one.message for one in warnings if one.kind == Kind.LEFT_OUT)
        if left_out and not errors(found):
            found.append(
                not_checked("What was left out of the pipeline was not checked.", left_out)
            )
        return errors_first(found)

    def first_error(self) -> Finding | None:
        """Running is only tried if compiling shows none."""
        shown = errors(self.findings) or errors((self.verification or self.verify()).findings)
        return next(iter(shown), None)

    def investigation(self, fault: "Finding | Symptom | None") -> "Investigation":
        """The default is the first error."""
        from irlens.repair.investigation import Investigation
        from irlens.search import symptoms

        if fault is None and (fault := self.first_error()) is None:
            kinds = ", ".join(dict.fromkeys(finding.kind for finding in self.known))
            only = f", only {kinds}" if kinds else ""
            raise InputError(
                f"Neither compiling nor running shows an error{only}; name a finding or a test."
            )
        if not isinstance(fault, Finding):
            return Investigation(self.run, None, fault)
        if fault.cause == "unexpected":
            raise InputError(
                "Only your expected results show this, and a pass may or may not be the cause. "
                "Name another finding, or a function that tests a trace for them."
            )
        if fault.inputs is None and fault.severity == "error" and fault not in self.known:
            raise InputError("This is not a finding of this trace.")
        if fault.stage is None or self.run.from_dumps:
            self.require_module("No stage of this trace shows that fault.")
        if fault not in self.investigations:
            self.investigations[fault] = Investigation(
                self.run, fault, symptoms.of(fault, self.run)
            )
        return self.investigations[fault]

    def report(
        self, fault: "Finding | Symptom | None", page: Callable[["Scrubber"], str], keep_paths: bool
    ) -> "Bundle":
        from irlens.report import bundle

        fault = fault or self.first_error()
        investigation = self.investigation(fault) if fault else None
        return bundle.build(self.run, investigation, page, keep_paths, self.known)

    def _with_remedies(self, findings: list[Finding]) -> list[Finding]:
        if not errors(findings) or self.run.from_dumps:
            return findings
        from irlens.repair.attempt import Attempt
        from irlens.repair.trying import with_remedies

        now = Attempt(self.run)
        return [
            with_remedies(now, f) if f.severity == "error" and not f.is_unexpected else f
            for f in findings
        ]
