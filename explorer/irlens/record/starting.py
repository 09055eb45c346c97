"""Start the run of a program, upgrading its syntax if the compiler cannot parse it."""

from dataclasses import replace

from irlens.engine import calls
from irlens.engine.compiler import Compiler
from irlens.inputs.upgrade import upgrading
from irlens.model.finding import Finding
from irlens.model.kinds import Kind
from irlens.model.program import Program
from irlens.pipeline import tree
from irlens.record import recent
from irlens.record.recording import NEEDS_DENSE_CONSTANTS, safe_on_stand_ins
from irlens.record.run import Run

_ELIDED = "dense_resource<__elided__>"


def start(program: Program, compiler: Compiler, timeout: float | None) -> Run:
    """Begin a run. Only if the compiler cannot take the text is anything done to it."""
    calls.warm("parser")
    run, given = recent.started(Run(program, compiler, timeout)), program.text
    if run.stages[0].snapshot is None:
        run.wait()
        if run.outcome and run.outcome.status == "bad-module" and not compiler.is_missing:
            better = upgrading.upgraded(program, compiler, timeout)
            if better != program:
                program, run = better, Run(better, compiler, timeout).start()
    if _ELIDED in program.text and NEEDS_DENSE_CONSTANTS in program.pipeline:
        run = _past_elided_constants(program, run)
    if program.text != given:
        run.text_as_given = given
    return run


def _past_elided_constants(program: Program, run: Run) -> Run:
    """The user's real constants were dense, so a crash on an elided one is not their crash."""
    run.wait()
    if run.outcome is None or run.outcome.status != "crashed":
        return run
    message = (
        f"Pattern {NEEDS_DENSE_CONSTANTS} was left out, because it crashes on an elided constant."
    )
    note = Finding(Kind.LEFT_OUT, "note", message, pass_name="patterns")
    passes = tree.unparse(tree.rewrite(tree.parse(program.pipeline), safe_on_stand_ins))
    fewer = replace(program, pipeline=passes, notes=(*program.notes, note))
    second = Run(fewer, run.compiler, run.seconds).start()
    second.wait()
    return second if len(second.stages) > len(run.stages) else run
