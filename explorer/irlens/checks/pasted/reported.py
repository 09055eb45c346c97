"""The findings that an error message gives by itself, before anything is run."""

import re
from typing import NamedTuple

from irlens.checks import blame
from irlens.checks.compile import unraised_op
from irlens.checks.pasted import crash, linking, memory
from irlens.checks.pasted.placing import label, placed
from irlens.engine.compiler import Compiler
from irlens.enzyme.diagnostics import NO_DERIVATIVE, Diagnostic, kind_of
from irlens.inputs.error_text.complaints import Complaint
from irlens.inputs.error_text.error_report import ErrorReport
from irlens.model.finding import Finding, not_checked
from irlens.model.frames import user_frame
from irlens.model.kinds import Kind

NOT_RUN = not_checked("Your program was not run: the input holds only its error message.")
_NO_MODULE = "The input holds an error message and no module."
_FROM_JULIA = (
    'run `write("module.mlir", String(@code_hlo optimize=false debug=true f(x)))`, with the call '
    "that failed for `f(x)`, and then `irlens check module.mlir`. Or set "
    '`Reactant.MLIR.IR.DUMP_MLIR_ALWAYS[] = true; Reactant.MLIR.IR.DUMP_MLIR_DIR[] = "dumps"`, '
    "compile again, and run `irlens check dumps`. With the package in the folder that "
    "`irlens julia` prints, `@irlens_check f(x)` is enough."
)
_FROM_PYTHON = (
    'run `irlens.trace(f, *args, ad="{mode}")` on the function that you gave to Enzyme, '
    "with its arguments."
)
_DYNAMIC_PADS = ("stablehlo.dynamic_pad", "mhlo.dynamic_pad")
_RUN_TIME_LOOP = (
    "Reverse-mode AD makes such an op for the tape of a loop whose trip count is known only at "
    "run time. If you differentiate such a loop, give it a constant trip count."
)
_ON_A_DEVICE = re.compile(r"CUDA|CUDNN|CUBLAS|cuDNN|ptxas|ROCM|HIP_|NCCL|\b[GT]PU\b|/gpu/")
_BAD_ADDRESS = re.compile("ILLEGAL_ADDRESS|MISALIGNED_ADDRESS|illegal memory access")


class Fault(NamedTuple):
    finding: Finding
    line: int
    """In the paste."""
    complaint: Complaint | None = None


def how_to_get_the_module(report: ErrorReport) -> Finding:
    python = _FROM_PYTHON.format(mode=report.mode or "reverse")
    ways = {"reactant": f"in Julia {_FROM_JULIA}", "jax": f"in Python {python}"}
    way = ways[report.host] if report.host else f"{ways['reactant']} In Python, {python}"
    if report.dump is None:
        advice = f"To get it, {way}"
    else:
        advice = (
            f"The log says that it was written to {report.dump}: run `irlens check` on that "
            f"file. If it is gone, {way}"
        )
    return not_checked(_NO_MODULE, cause="no-module", advice=(advice,))


def faults(report: ErrorReport, compiler: Compiler) -> list[Fault]:
    """One for each cause, in the order of the paste."""
    said = _distinct(report.complaints)
    in_ad = any(kind_of(complaint.message) == "failed-callee" for complaint in said)
    causes = [complaint for complaint in said if kind_of(complaint.message) != "failed-callee"]
    found = [Fault(_finding(report, c, in_ad), c.line, c) for c in causes or said]
    if link := report.link_error:
        found.append(Fault(linking.finding(report, link), link.line))
    if full := report.out_of_memory:
        found.append(Fault(memory.finding(report, full), full.line))
    # After either of those, a process that dies in no pass dies of it.
    if report.crash is None or ((link or full) and report.crash.is_cut):
        return sorted(found, key=lambda fault: fault.line)
    # A pass that builds a bad op reports it and then aborts, which is one fault.
    last = next((fault for fault in reversed(found) if fault.complaint), None)
    if last and last.finding.kind == Kind.MISSING_DERIVATIVE:
        last = None
    died = crash.finding(report, report.crash, last.complaint if last else None, compiler)
    return [*(fault for fault in found if fault is not last), Fault(died, report.crash.line)]


def _distinct(complaints: tuple[Complaint, ...]) -> list[Complaint]:
    """An exception repeats the log's error, without its location."""
    located = {(c.message, c.op) for c in complaints if c.frames}
    first: dict[object, Complaint] = {}
    for complaint in complaints:
        if complaint.frames or (complaint.message, complaint.op) not in located:
            key = complaint.message, complaint.op, user_frame(complaint.frames)
            first.setdefault(key, complaint)
    return list(first.values())


def _finding(report: ErrorReport, complaint: Complaint, in_ad: bool) -> Finding:
    kind, said = _kind(complaint, in_ad), blame.quoted(complaint.message)
    own = user_frame(complaint.frames)
    subject = complaint.op or "an op"
    if own:
        subject += f" ({label(own)})"
    on = f" on {subject}" if complaint.op or own else ""
    a_pass = "A pass"
    if report.pipeline_key:
        a_pass += f' of Reactant\'s pipeline "{report.pipeline_key}"'
    pass_name = None
    if kind == Kind.MISSING_DERIVATIVE:
        pass_name, message = "enzyme", f"No derivative for {subject}: pass enzyme "
        no_rule = kind_of(complaint.message) == "no-rule"
        message += "had no rule for it." if no_rule else f"said{said}"
    elif kind == Kind.UNRAISED_OP:
        message = f"{subject} was not raised to StableHLO, so XLA refused it."
    elif kind == Kind.CRASH:
        message = f"XLA failed outside Enzyme's passes{said}"
    elif kind == Kind.NOT_COMPILABLE:
        message = f"XLA refused {subject if on else 'the module'}{said}"
    elif kind == Kind.INVALID_IR:
        message = f"The IR was not valid{f' at {subject}' if on else ''}{said}"
    else:
        message = f"{a_pass} failed{on}{said}"
    found = Finding(kind, "error", message, complaint.op, pass_name, detail=complaint.text)
    if kind == Kind.NOT_COMPILABLE and complaint.op in _DYNAMIC_PADS:
        found = found.plus(advice=_RUN_TIME_LOOP)
    if complaint.by_xla and _BAD_ADDRESS.search(complaint.message):
        found = found.plus(
            "A GPU reports that late, so an earlier call may have caused it.",
            advice="If the program has a kernel of your own, check its bounds.",
        )
    if complaint.by_xla and not complaint.op and _ON_A_DEVICE.search(complaint.message):
        found = found.plus(advice=crash.on_the_cpu(report.host))
    if not complaint.message:
        found = found.plus(
            advice="The paste lacks the reason: look above it for a line with `error:`."
        )
    did = "compiled it" if complaint.while_compiling else "failed"
    return placed(found, report, own, complaint.line, did)


def _kind(complaint: Complaint, in_ad: bool) -> Kind:
    diagnostic = Diagnostic(complaint.message, complaint.frames, 0, complaint.text)
    if complaint.by_xla:
        if complaint.op and not unraised_op.is_for_xla(complaint.op):
            return Kind.UNRAISED_OP
        return Kind.NOT_COMPILABLE if complaint.while_compiling else Kind.CRASH
    if NO_DERIVATIVE.search(complaint.message):
        return Kind.MISSING_DERIVATIVE
    about_ad = in_ad or re.search(r"(?i)autodiff|derivative|adjoint", complaint.message)
    if about_ad and diagnostic.lacks_derivative:
        return Kind.MISSING_DERIVATIVE
    return Kind.INVALID_IR if diagnostic.kind == "verifier" else Kind.PASS_FAILURE
