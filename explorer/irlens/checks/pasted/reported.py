"""The findings that an error message gives by itself, before anything is run."""

import re
from dataclasses import replace
from pathlib import PureWindowsPath
from typing import NamedTuple

from irlens.checks import blame
from irlens.checks.compile.crash import known_cure
from irlens.engine.compiler import Compiler
from irlens.enzyme import julia
from irlens.enzyme.diagnostics import NO_DERIVATIVE, Diagnostic, kind_of
from irlens.inputs.error_text import suspects
from irlens.inputs.error_text.complaints import Complaint
from irlens.inputs.error_text.crashes import Crash
from irlens.inputs.error_text.error_report import ErrorReport
from irlens.model.finding import Finding, not_checked
from irlens.model.frames import Owner, owner, user_frame
from irlens.model.kinds import Kind
from irlens.model.table import Frame

NOT_RUN = not_checked("Your program was not run: the input holds only its error message.")
_NO_MODULE = "The input holds an error message and no module."
_FROM_JULIA = (
    'run `write("module.mlir", String(@code_hlo optimize=false debug=true f(x)))`, with the call '
    "that failed for `f(x)`, and then `irlens check module.mlir`. Or set "
    '`Reactant.MLIR.IR.DUMP_MLIR_ALWAYS[] = true; Reactant.MLIR.IR.DUMP_MLIR_DIR[] = "dumps"`, '
    "compile again, and run `irlens check dumps`."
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
_LONGEST_DETAIL = 20_000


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
    if report.crash is None:
        return found
    # A pass that builds a bad op reports it and then aborts, which is one fault.
    last = found[-1] if found and found[-1].finding.kind != Kind.MISSING_DERIVATIVE else None
    crash = _crash(report, report.crash, last.complaint if last else None, compiler)
    return [*(fault for fault in found if fault is not last), Fault(crash, report.crash.line)]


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
        subject += f" ({_label(own)})"
    on = f" on {subject}" if complaint.op or own else ""
    a_pass = "A pass"
    if report.pipeline_key:
        a_pass += f' of Reactant\'s pipeline "{report.pipeline_key}"'
    pass_name = None
    if kind == Kind.MISSING_DERIVATIVE:
        pass_name, message = "enzyme", f"No derivative for {subject}: pass enzyme "
        no_rule = kind_of(complaint.message) == "no-rule"
        message += "had no rule for it." if no_rule else f"said{said}"
    elif kind == Kind.NOT_COMPILABLE:
        message = f"XLA refused {subject if on else 'the module'}{said}"
    elif kind == Kind.INVALID_IR:
        message = f"The IR was not valid{f' at {subject}' if on else ''}{said}"
    else:
        message = f"{a_pass} failed{on}{said}"
    found = Finding(kind, "error", message, complaint.op, pass_name, detail=complaint.text)
    if kind == Kind.NOT_COMPILABLE and complaint.op in _DYNAMIC_PADS:
        found = found.plus(advice=_RUN_TIME_LOOP)
    if not complaint.message:
        found = found.plus(
            advice="The paste lacks the reason: look above it for a line with `error:`."
        )
    return _placed(found, report, own, complaint.line)


def _kind(complaint: Complaint, in_ad: bool) -> Kind:
    diagnostic = Diagnostic(complaint.message, complaint.frames, 0, complaint.text)
    if complaint.by_xla:
        return Kind.NOT_COMPILABLE
    if NO_DERIVATIVE.search(complaint.message):
        return Kind.MISSING_DERIVATIVE
    about_ad = in_ad or re.search(r"(?i)autodiff|derivative|adjoint", complaint.message)
    if about_ad and diagnostic.lacks_derivative:
        return Kind.MISSING_DERIVATIVE
    return Kind.INVALID_IR if diagnostic.kind == "verifier" else Kind.PASS_FAILURE


def _crash(
    report: ErrorReport, crash: Crash, error: Complaint | None, compiler: Compiler
) -> Finding:
    names = None if compiler.is_missing or not crash.frames else compiler.names()
    at = suspects.of(crash.frames, names.passes if names else (), names.patterns if names else ())
    in_words = re.search(r'"(\w+\.[\w.]+)"\(', crash.words)
    op = (error and error.op) or (in_words[1] if in_words else at.op)
    own = user_frame(error.frames) if error else None

    message = (
        "The compiler was stopped from outside" if crash.was_stopped else "The compiler crashed"
    )
    if crash.signal:
        message += f" ({crash.signal})"
    if at.pass_class:
        message += f" in pass {at.pass_name or at.pass_class}"
    if at.pattern:
        message += f", in pattern {at.pattern} ({at.pattern_class})"
    elif at.pattern_class:
        message += f", in the pattern whose C++ class is {at.pattern_class}"
    if op:
        message += f", on {op} ({_label(own)})" if own else f", on {op}"
    message += blame.quoted("; ".join(filter(None, [error.message if error else "", crash.words])))
    lines = report.text.split("\n")
    shown = sorted({crash.line, *at.lines, *([error.line] if error else [])})
    detail = "\n".join(lines[number - 1].strip() for number in shown)
    kind = Kind.TIMEOUT if crash.was_stopped else Kind.CRASH
    found = Finding(kind, "error", message, op, at.pass_name, detail=detail)
    found = found.plus(advice=known_cure(report.text, report.host))
    if not (crash.signal or crash.words):
        found = found.plus(
            "That is judged by its native stack; the lines that say why are missing."
        )
    if not at.pass_class:
        found = found.plus("No frame in the paste names a pass.")
    elif at.pass_name == "transform-interpreter" and not at.pattern_class:
        found = found.plus("That pass applies patterns, and no frame in the paste names which.")
    # enzyme-hlo-opt has its own, fixed list.
    if at.pattern and report.host == "reactant" and at.pass_name != "enzyme-hlo-opt":
        option = julia.excluding([at.pattern])
        found = found.plus(advice=f"To leave the pattern out, try `@compile {option} ...`.")
    return _placed(found, report, own, crash.line)


def _placed(found: Finding, report: ErrorReport, own: Frame | None, line: int) -> Finding:
    """At the op's own line, else at the call that compiled it, else in the paste."""
    caller = user_frame(report.callers)
    if caller and owner(caller.file) == Owner.PROBABLY_USER:
        # With the folders cut off, Reactant's files look like the user's. The outermost is theirs.
        caller = user_frame(reversed(report.callers))
    if caller and not own:
        found = found.plus(
            f"{_label(caller)} is the call that compiled it; the op's line is not given."
        )
    place = own or caller or Frame(report.file, line)
    detail = (found.detail or "")[:_LONGEST_DETAIL]
    return replace(found, source=f"{place.file}:{place.line}", detail=detail)


def _label(frame: Frame) -> str:
    return f"{PureWindowsPath(frame.file).name}:{frame.line}"  # which splits at either slash
