"""What is wrong, as a test that any module and pipeline can be put to."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from irlens.checks.compile import compile_time, not_compilable
from irlens.enzyme import diagnostics
from irlens.enzyme.diagnostics import gist
from irlens.execute.runnable import Runnable
from irlens.model.errors import Crashed, InputError, Refused
from irlens.model.finding import Finding
from irlens.model.kinds import Kind
from irlens.pipeline import steps
from irlens.record import scripts
from irlens.record.run import Run
from irlens.search.case import Case, Symptom
from irlens.search.regressions import TooLarge
from irlens.search.run_symptoms import (
    INTERPRETER,
    AbortsTheInterpreter,
    Differs,
    StopsAKernel,
    WrongBatch,
    WrongOnTheInterpreter,
    WrongOnXla,
    WrongRule,
)
from irlens.workers import folders, subprocesses


def of(finding: Finding, run: Run) -> Symptom | None:
    """None for a finding that is no fault of a module and its pipeline."""
    if finding.kind == Kind.CRASH and finding.pass_name == INTERPRETER:
        return AbortsTheInterpreter(finding.detail or "")
    if finding.kind == Kind.NOT_COMPILABLE and finding.signal:
        return AbortsXla(_failed_check(finding.detail or ""))
    if finding.kind == Kind.NOT_COMPILABLE:
        return RefusedByXla(gist(diagnostics.xla_reason(finding.detail or "")))
    if finding.kind == Kind.OUT_OF_MEMORY and finding.stage is not None:
        return TooLarge()
    if finding.kind == Kind.TIMEOUT:
        return Hang(finding.pass_name, run.seconds)
    if finding.kind.found_by == "compiling" and finding.kind.expected:
        return Reported.like(finding)
    if finding.pass_name and (finding.kind == Kind.OUT_OF_BOUNDS or finding.cause == "race"):
        return StopsAKernel(finding.cause or finding.kind)
    if finding.kind not in (Kind.WRONG_VALUE, Kind.WRONG_GRADIENT) or finding.inputs is None:
        return None
    if finding.pass_name == "xla":
        return WrongOnXla()
    if finding.pass_name == INTERPRETER:
        return WrongOnTheInterpreter()
    if finding.cause == "batching":
        return WrongBatch(finding.op)
    if finding.pass_name in steps.AD_PASSES:
        return WrongRule(finding.op, at_ties=finding.cause == "tie")
    if finding.pass_name is None:
        return None
    return Differs(
        gradient=finding.kind == Kind.WRONG_GRADIENT and finding.cause != "primal",
        lenient=finding.severity != "error",
        on_plain_xla=finding.cause == "also-in-xla",
    )


@dataclass(frozen=True)
class Reported(Symptom):
    """Compiling gives this very finding: the same kind, pass, op and words."""

    kind: str
    severity: str
    pass_name: str | None
    op: str | None
    target: str | None
    signal: str | None
    words: str

    @staticmethod
    def like(finding: Finding) -> "Reported":
        target = re.search(r"custom_call @([^\s(]+)", finding.excerpt or "")
        return Reported(
            finding.kind,
            finding.severity,
            finding.pass_name,
            finding.op,
            target[1] if target else None,
            finding.signal,
            gist(diagnostics.last_words(finding.detail or "")),
        )

    def seen_in(self, case: Case) -> Case | None:
        run = case.run()
        assert run.outcome is not None
        if not run.began and self.pass_name is not None:
            return None
        seen = list(map(Reported.like, compile_time.findings(run)))
        if self.signal is None:  # a trace that an earlier release saved does not say
            seen = [replace(other, signal=None) for other in seen]
        return case if self in seen else None


@dataclass(frozen=True)
class Fails(Symptom):
    """A pass fails or crashes, in whatever words."""

    def seen_in(self, case: Case) -> Case | None:
        run = case.run()
        assert run.outcome is not None
        is_stopped = run.outcome.status in ("timeout", "memory")
        return case if run.began and run.final is None and not is_stopped else None


@dataclass(frozen=True)
class RefusedByXla(Symptom):
    """XLA refuses the pipeline's result, in these words."""

    words: str

    def seen_in(self, case: Case) -> Case | None:
        final = case.run().final
        if final is None or not not_compilable.has_fixed_arguments(final):
            return None
        said = (found.detail or "" for found in not_compilable.findings(final))
        return case if self.words in (gist(diagnostics.xla_reason(s)) for s in said) else None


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
            is_alike = isinstance(error, Crashed) and _failed_check(error.log) == self.words
            return case if is_alike else None
        return None


def _failed_check(log: str) -> str:
    return gist(diagnostics.failed_check(log) or "")


@dataclass(frozen=True)
class Hang(Symptom):
    pass_name: str | None
    seconds: float

    def seen_in(self, case: Case) -> Case | None:
        run = replace(case, seconds=self.seconds).run()
        assert run.outcome is not None
        step = run.failed_step
        stopped = run.outcome.status in ("timeout", "memory")
        return case if stopped and (step and step.name) == self.pass_name else None


@dataclass(frozen=True)
class Endless(Symptom):
    """The one pattern step does not converge. Counting rewrites is quicker than a clock."""

    def seen_in(self, case: Case) -> Case | None:
        first = case.with_steps([]).run().stages[0]
        if first.snapshot is None or [step.name for step in case.steps] != ["patterns"]:
            return None
        patterns = steps.patterns(case.steps[0].first)
        script = scripts.Script(patterns, first.op_count + 200, 12, must_converge=True)
        seconds = min(case.seconds, 10 + first.op_count / 100)
        outcome = case.compiler.run(script.into(first), scripts.SCRIPTED, seconds=max(seconds, 5))
        outcome.raise_if_killed()
        gave_up = any(error.kind == "not-converged" for error in diagnostics.errors(outcome.log))
        return case if gave_up or outcome.status in ("timeout", "memory") else None


@dataclass(frozen=True)
class Predicate(Symptom):
    test: Callable[[Run], object]
    local = True

    def seen_in(self, case: Case) -> Case | None:
        run = case.run()
        return case if run.began and self.test(run) else None


@dataclass(frozen=True)
class Command(Symptom):
    """A shell command that exits with 0 on an interesting case, as for other reducers."""

    command: str
    local = True

    def seen_in(self, case: Case) -> Case | None:
        run = case.run()
        if not run.began:
            return None
        with folders.scratch() as folder:
            files = [Path(folder, "input.mlir"), Path(folder, "output.mlir")]
            for file, stage in zip(files, (run.stages[0], run.final), strict=True):
                file.write_text(stage.text if stage else "", encoding="utf-8")
            line = (
                self.command if re.search(r"\$[{]?[12@]", self.command) else self.command + ' "$1"'
            )
            command = ["sh", "-c", line, "sh", *map(str, files)]
            variables = {"IRLENS_PIPELINE": case.program.pipeline}
            status, _ = subprocesses.run(command, case.seconds, variables=variables)
        if status in (126, 127):
            raise InputError(
                f"The shell could not run {self.command!r}. A string here is a test command, "
                "and not a place to write to; for that, call save on the result."
            )
        return case if status == 0 else None
