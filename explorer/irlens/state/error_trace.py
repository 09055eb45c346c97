"""The trace of a paste that holds only an error message."""

from dataclasses import replace
from pathlib import PurePath

from irlens.checks.pasted import reported, retry
from irlens.checks.pasted.reported import Fault
from irlens.engine.compiler import Compiler
from irlens.inputs.error_text.error_report import ErrorReport
from irlens.model.finding import Finding
from irlens.model.kinds import Kind
from irlens.model.program import FromDumps, Program, Written
from irlens.model.snapshot import Outcome
from irlens.pipeline.steps import Step
from irlens.record.run import Run
from irlens.state.trace_state import TraceState

_MOST_RETRIES = 5
_IN_XLA = (Kind.NOT_COMPILABLE, Kind.UNRAISED_OP, Kind.OUT_OF_MEMORY)


def of_report(
    report: ErrorReport, compiler: Compiler, timeout: float | None, pipeline: str | None = None
) -> TraceState:
    """It opens on a module made around a failing op if there is one, and else on the paste."""
    faults = reported.faults(report, compiler)
    if pipeline is None:
        pipeline = "reactant:all" if report.host == "reactant" else "all"
    tried = [
        retry.retry(report, fault, pipeline, compiler, timeout) for fault in faults[:_MOST_RETRIES]
    ]
    reason = f"only the first {_MOST_RETRIES} errors were tried"
    tried += [retry.not_tried(fault.finding, reason) for fault in faults[_MOST_RETRIES:]]
    failing = (one.run for one in tried if one.finding.stage is not None)
    run = next(failing, None) or next((one.run for one in tried if one.run), None)
    if run is None:
        run = _paste_as_run(report, faults[0].finding, compiler, timeout)
        pairs = zip(tried, faults, strict=True)
        findings = [_in_paste(one.finding, fault, report) for one, fault in pairs]
    else:
        findings = [one.finding if one.run is run else _unplaced(one.finding) for one in tried]
    return TraceState(run, [*findings, reported.how_to_get_the_module(report), *run.program.notes])


def _paste_as_run(
    report: ErrorReport, first: Finding, compiler: Compiler, timeout: float | None
) -> Run:
    program = Program(report.text, "", PurePath(report.file).name, FromDumps(report.file))
    unnamed = "xla" if first.kind in _IN_XLA else "unknown"
    return Run.finished(
        program,
        compiler,
        [Step(first.pass_name or unnamed, ())],
        [Written(report.text, report.file)],
        Outcome("crashed" if report.crash else "failed", first.detail or ""),
        seconds=timeout,
        input_name="message",
    )


def _in_paste(finding: Finding, fault: Fault, report: ErrorReport) -> Finding:
    """A stage's lines are counted from its first that is not blank."""
    blank = report.text.count("\n", 0, len(report.text) - len(report.text.lstrip()))
    return replace(finding, stage=0, line=fault.line - blank)


def _unplaced(finding: Finding) -> Finding:
    return replace(finding, stage=None, line=None, excerpt=None)
