"""Start the run of a program, upgrading its syntax if the compiler cannot parse it."""

from irlens.engine import workers
from irlens.engine.compiler import Compiler
from irlens.inputs.upgrade import steer
from irlens.model.program import Program
from irlens.record.run import Run


def start(program: Program, compiler: Compiler, timeout: float | None) -> Run:
    """Begin a run. Only if the compiler cannot parse the text is anything done to it."""
    workers.warm("parser")
    run = Run(program, compiler, timeout).start()
    if run.stages[0].snapshot:
        return run
    run.wait()
    if run.outcome is None or run.outcome.status != "bad-module" or compiler.is_missing:
        return run
    better = steer.upgraded(program, compiler, timeout)
    return run if better == program else Run(better, compiler, timeout).start()
