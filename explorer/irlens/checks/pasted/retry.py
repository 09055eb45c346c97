"""Try an op from an error message on the installed compiler, in a module of its own."""

from dataclasses import replace
from pathlib import PurePath
from typing import NamedTuple

from irlens.checks import blame
from irlens.checks.compile import compile_time, unraised_op
from irlens.checks.pasted.reported import Fault
from irlens.engine import runtimes
from irlens.engine.compiler import Compiler
from irlens.enzyme import diagnostics, lowerings
from irlens.enzyme.diagnostics import gist
from irlens.inputs import pipelines, safety
from irlens.inputs.error_text import lone_op
from irlens.inputs.error_text.complaints import Complaint
from irlens.inputs.error_text.error_report import ErrorReport
from irlens.inputs.text import modules
from irlens.model.errors import EngineError, InputError, XlaRefused
from irlens.model.finding import Finding, errors
from irlens.model.frames import user_frame
from irlens.model.kinds import Kind
from irlens.model.program import Mode, Program
from irlens.model.table import Frame
from irlens.record.run import Run
from irlens.record.starting import start

_MOST_FRAMES = 50
_OF_THE_RETRY = ("kind", "pass_name", "stage", "line", "excerpt", "detail", "cause", "signal")
_AROUND = "a module made around this op"


class Retried(NamedTuple):
    finding: Finding
    """The reported one, with what was learnt. It has a stage if the run shows the same fault."""
    run: Run | None = None


def retry(
    report: ErrorReport, fault: Fault, pipeline: str, compiler: Compiler, timeout: float | None
) -> Retried:
    finding, complaint = fault.finding, fault.complaint
    if complaint is None or complaint.op is None:
        return Retried(finding)
    if compiler.is_missing:
        return not_tried(finding, "Enzyme is not installed")
    if (op := lone_op.parse(complaint.op_text)) is None:
        return not_tried(finding, "the paste does not hold the whole op with its types")
    modes = _modes(report, finding, op)
    if not modes:
        return not_tried(finding, "alone, the op has no floating-point input and result")
    stack = complaint.frames[:_MOST_FRAMES]
    if user_frame(stack) is None:
        file, _, line = (finding.source or "").rpartition(":")
        stack = (*stack, Frame(file, int(line)))
    try:
        passes, notes, _ = pipelines.resolve(pipeline, compiler)
        runs = []
        for mode in modes:
            text = op.module(mode, stack)
            modules.check_nesting(text, "the op")
            safety.check_module(text, "the op")
            title = f"{PurePath(report.file).name} (a module made around {complaint.op})"
            program = Program(text, passes, title, mode=mode, notes=notes)
            runs.append(start(program, compiler, timeout))
            if again := _same_fault(finding, complaint, runs[-1]):
                return Retried(again, runs[-1])
        return _not_seen(finding, runs)
    except (EngineError, InputError) as error:
        return not_tried(finding, str(error).rstrip("."))


def not_tried(finding: Finding, reason: str) -> Retried:
    if finding.kind == Kind.UNRAISED_OP and (passes := lowerings.needed({finding.op or ""})):
        how = f"Append {passes} to the pipeline" if len(passes) < 80 else "Try `irlens repair`"
        finding = finding.plus(advice=f"{how}; if the op stays, write it with other ops.")
    return Retried(finding.plus(checked=f"Whether it still fails is not known: {reason}."))


def _modes(report: ErrorReport, finding: Finding, op: lone_op.LoneOp) -> list[Mode | None]:
    """None stands for the op with no AD. A rule of AD can also fail like any other pass."""
    both: list[Mode | None] = [report.mode] if report.mode else ["reverse", "forward"]
    ad = both if op.is_differentiable else []
    if finding.kind == Kind.MISSING_DERIVATIVE:
        return ad
    return [None, *ad] if finding.kind == Kind.PASS_FAILURE else [None]


def _same_fault(finding: Finding, complaint: Complaint, run: Run) -> Finding | None:
    if finding.kind == Kind.NOT_COMPILABLE:
        return _refused(finding, run)
    if finding.kind == Kind.UNRAISED_OP:
        return _left_over(finding, run)
    for found in errors(compile_time.findings(run)):
        words = diagnostics.last_words(found.detail or "")
        no_rule = found.kind == finding.kind == Kind.MISSING_DERIVATIVE
        if no_rule or gist(words) == gist(complaint.message):
            sentence = f"The installed Enzyme still fails on {_AROUND}"
            if not run.began:
                sentence = "The installed verifier rejects this op too; what made it is not known"
            elif run.program.mode:
                sentence += f", in {run.program.mode} mode"
            placed = {name: getattr(found, name) for name in _OF_THE_RETRY}
            return replace(finding.plus(checked=f"{sentence}."), **placed)
    return None


def _refused(finding: Finding, run: Run) -> Finding | None:
    run.wait()
    if run.final is None:
        return None
    try:
        runtimes.xla_passes(run.final.text, "cpu", run.seconds)
    except XlaRefused as error:
        names = [op.name for op in run.final.table.ops]
        if finding.op not in names:
            raise
        op = names.index(finding.op)
        sentence = f"The installed XLA still fails on {_AROUND}, on the CPU."
        placed = blame.at(finding.plus(checked=sentence), run.final, op)
        return replace(placed, source=finding.source, detail=f"{finding.detail}\n{error}")
    return None


def _left_over(finding: Finding, run: Run) -> Finding | None:
    """With what came of the passes that lower such an op, if there are any."""
    run.wait()
    final, name = run.final, finding.op or ""
    if final is None or name not in final.counts:
        return None
    found = finding.plus(checked=f"The installed pipeline also leaves it, in {_AROUND}.")
    passes = lowerings.needed({name})
    if passes and (left := unraised_op.left_by(passes, final)) is not None:
        if name in left:
            found = unraised_op.with_no_rule(found, passes)
        elif all(map(unraised_op.is_raised, left)):
            found = found.plus(
                remedy=f"Append {passes} to the pipeline: that raises the op in this module.",
                advice="If your pipeline has that already, a newer release may be all you need.",
            )
    op = [op.name for op in final.table.ops].index(name)
    return replace(blame.at(found, final, op), source=finding.source)


def _not_seen(finding: Finding, runs: list[Run]) -> Retried:
    for run in runs:
        failures = errors(compile_time.findings(run))
        if not run.began:
            said = diagnostics.last_words(run.outcome.log if run.outcome else "").rstrip(".")
            return not_tried(finding, f"the installed compiler cannot read the op alone ({said})")
        if run.final and run.program.mode and not any(step.is_ad for step in run.steps):
            return not_tried(finding, "this pipeline does not differentiate")
        if run.final is None and (run.program.mode is None or finding.kind != Kind.PASS_FAILURE):
            why = failures[0].in_full if failures else "The run was stopped."
            sentence = f"On {_AROUND}, the installed Enzyme fails in another way. {why}"
            return Retried(finding.plus(checked=sentence), run)
    if finding.kind == Kind.MISSING_DERIVATIVE:
        modes = " and ".join(str(run.program.mode) for run in runs)
        sentence = (
            f"The installed Enzyme no longer fails on {_AROUND}, in {modes} mode, so a newer "
            "release may be all that you need."
        )
    elif finding.kind == Kind.UNRAISED_OP:
        sentence = (
            f"The installed pipeline lowers it in {_AROUND}: either a newer release is all that "
            "you need, or a later pass of yours made it."
        )
    elif finding.kind == Kind.NOT_COMPILABLE:
        sentence = f"After the installed pipeline, XLA no longer fails on {_AROUND}, on the CPU."
    else:
        sentence = (
            f"The installed Enzyme does not fail on {_AROUND}: either the fault is gone, or it "
            "needs the rest of your module."
        )
    return Retried(finding.plus(checked=sentence), runs[0])
