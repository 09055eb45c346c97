"""The memory that XLA sets aside for a derivative, beyond its arguments and results."""

from irlens.engine import runtimes
from irlens.execute.runnable import Runnable
from irlens.model.errors import Refused
from irlens.record.run import Run


def with_enzyme(run: Run) -> int:
    """In bytes, on the CPU. It compiles the final stage, and runs nothing."""
    run.wait()
    if run.final is None:
        raise Refused("The run has no final stage to give to XLA.")
    return runtimes.temporaries(Runnable(run.final).lowered.text, run.seconds)


def with_jax(run: Run) -> int:
    """The same for the derivative that JAX takes of a traced function."""
    traced = run.program.traced
    if traced is None or traced.by_jax is None:
        raise Refused("Only a function that was traced in this process has a derivative by JAX.")
    return runtimes.temporaries(traced.by_jax(), run.seconds)
