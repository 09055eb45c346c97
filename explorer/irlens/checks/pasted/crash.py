"""The finding for a pasted log of a process that died."""

import re
from dataclasses import replace

from irlens.checks import blame
from irlens.checks.compile.crash import known_cure
from irlens.checks.pasted.placing import label, placed
from irlens.engine.compiler import Compiler
from irlens.enzyme import julia
from irlens.enzyme.reactant_options import Options
from irlens.inputs.error_text import suspects, xla_stack
from irlens.inputs.error_text.complaints import Complaint
from irlens.inputs.error_text.crashes import Crash
from irlens.inputs.error_text.error_report import ErrorReport
from irlens.inputs.error_text.suspects import Suspects
from irlens.inputs.error_text.xla_stack import InXla
from irlens.model.finding import Finding
from irlens.model.frames import user_frame
from irlens.model.kinds import Kind
from irlens.model.program import Host

_ON_THE_CPU: dict[Host | None, str] = {
    "reactant": '`Reactant.set_default_backend("cpu")`',
    "jax": "JAX_PLATFORMS=cpu",
}
_NO_AUTOTUNING = (
    "compile_options=Reactant.CompileOptions(; xla_debug_options=(; xla_gpu_autotune_level=0))"
)


def finding(
    report: ErrorReport, crash: Crash, error: Complaint | None, compiler: Compiler
) -> Finding:
    """`error` is the one that the compiler reported just before it died."""
    names = None if compiler.is_missing or not crash.frames else compiler.names()
    at = suspects.of(crash.frames, names.passes if names else (), names.patterns if names else ())
    in_xla = None if at.pass_name else xla_stack.of(crash.frames, report.text)
    in_words = re.search(r'"(\w+\.[\w.]+)"\(', crash.words)
    op = (error and error.op) or (in_words[1] if in_words else at.op)
    own = user_frame(error.frames) if error else None

    is_unknown = not (crash.is_ours or error or in_xla)
    message = _what_died(crash, in_xla, is_unknown)
    message += _in_xla(in_xla) if in_xla else _in_pass(at)
    if op:
        message += f", on {op} ({label(own)})" if own else f", on {op}"
    message += blame.quoted("; ".join(filter(None, [error.message if error else "", crash.words])))
    lines = report.text.split("\n")
    shown = {crash.line, *at.lines, *(in_xla.lines if in_xla else ())}
    shown.update([error.line] if error else [])
    detail = "\n".join(lines[number - 1].strip() for number in sorted(shown))
    kind = Kind.TIMEOUT if crash.was_stopped else Kind.CRASH
    found = Finding(kind, "error", message, op, at.pass_name, detail=detail)
    found = found.plus(advice=known_cure(report.text, report.host))
    if not (crash.signal or crash.words):
        found = found.plus(
            "That is judged by its native stack; the lines that say why are missing.",
            advice="Paste the log from the signal on: its first frames name the pass and pattern.",
        )
    if crash.was_killed:
        found = replace(found, cause="killed").plus(
            "That leaves no stack. The system does it when the machine runs out of memory.",
            advice="Watch the memory of the process, or look for the kill in `dmesg`.",
        )
    elif in_xla:
        found = _about_xla(found, in_xla, report.host)
    else:
        found = _about_passes(found, at, crash, report.host, has_reason=bool(error))
    is_compiling = not is_unknown and (in_xla is None or in_xla.phase == "compiling")
    return placed(found, report, own, crash.line, "compiled it" if is_compiling else "was running")


def _what_died(crash: Crash, in_xla: InXla | None, is_unknown: bool) -> str:
    who = "The compiler"
    if is_unknown or crash.was_killed or (in_xla and in_xla.phase is None):
        who = "The process"
    elif in_xla:
        who = "The compiled program" if in_xla.phase == "running" else "XLA's compiler"
    what = "was stopped from outside" if crash.was_stopped or crash.was_killed else "crashed"
    return f"{who} {what} ({crash.signal})" if crash.signal else f"{who} {what}"


def _in_pass(at: Suspects) -> str:
    words = f" in pass {at.pass_name or at.pass_class}" if at.pass_class else ""
    if at.pattern:
        words += f", in pattern {at.pattern} ({at.pattern_class})"
    elif at.pattern_class:
        words += f", in the pattern whose C++ class is {at.pattern_class}"
    return words


def _in_xla(at: InXla) -> str:
    places = [at.library] if at.library else []
    if at.phase and (at.backend or at.part):
        places.append(" ".join(filter(None, ["XLA's", at.backend, at.part or "backend"])))
    return f" in {', under '.join(places)}" if places else ""


def _about_xla(found: Finding, at: InXla, host: Host | None) -> Finding:
    if at.phase is None:
        found = found.plus(advice=f"Paste the rest of the stack, to see what called {at.library}.")
    else:
        found = found.plus("It is in no pass of Enzyme: those had ended.")
    if at.phase == "compiling" and host == "reactant" and not at.library:
        found = found.plus(
            advice="Have Reactant write dumps, as below: the last is what XLA was given, and "
            "`irlens check` gives it to XLA again."
        )
    if at.is_autotuning:
        found = found.plus(advice=f"To do without the autotuner, try {_no_autotuning(host)}.")
    if at.library and at.backend == "GPU":
        found = found.plus(
            advice=f"Check that the process loads only one copy of {at.library}, in the version "
            "that XLA was built for: LD_LIBRARY_PATH or another package can bring a second."
        )
    if at.phase == "running":
        found = found.plus(
            advice="If the program has a kernel or a custom call of your own, check its bounds."
        )
    return found.plus(advice=on_the_cpu(host) if at.backend in ("GPU", "TPU") else "")


def _no_autotuning(host: Host | None) -> str:
    if host == "reactant":
        return f"`@compile {_NO_AUTOTUNING} f(args...)`"
    return "XLA_FLAGS=--xla_gpu_autotune_level=0"


def on_the_cpu(host: Host | None) -> str:
    """The step that tells a fault of one backend from a fault in the module."""
    how = f", with {_ON_THE_CPU[host]}" if host else ""
    return f"Run it on the CPU{how}: if that works, the fault is the backend's."


def _about_passes(
    found: Finding, at: Suspects, crash: Crash, host: Host | None, has_reason: bool
) -> Finding:
    if not at.pass_class and crash.is_cut and not (has_reason or crash.words):
        above = ", and the lines above it, where an abort says why" if crash.is_abort else ""
        found = found.plus(
            "The stack is cut off before any frame that tells where.",
            advice=f"Paste the rest of the stack{above}.",
        )
    elif not at.pass_class:
        found = found.plus("No frame in the paste names a pass.")
    elif at.pass_name == "transform-interpreter" and not at.pattern_class:
        found = found.plus("That pass applies patterns, and no frame in the paste names which.")
    # enzyme-hlo-opt has its own, fixed list.
    if at.pattern and host == "reactant" and at.pass_name != "enzyme-hlo-opt":
        line = julia.compiling(Options(excluded_passes=(at.pattern,)))
        found = found.plus(advice=f"To leave the pattern out, try `{line}`.")
    return found
