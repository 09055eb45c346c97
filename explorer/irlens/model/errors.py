"""The exceptions that irlens raises. A compiler's own failures are Findings instead.

Every question that is put to a worker has three answers: a result, `Refused` (a definite no), and
any other `EngineError` (could not tell). Code that takes an error for a no catches `Refused` alone.
"""

from typing import Literal


class InputError(ValueError):
    """The call or its input cannot be used; the message names the cause in one sentence."""


class PipelineRefused(InputError):
    """The compiler does not accept the text of the pipeline."""


class EngineError(RuntimeError):
    """A worker could not do what was asked of it, such as running a stage."""


class Refused(EngineError):
    """The module cannot be read, lowered or run, and would not be on another try."""


class NoDerivative(Refused):
    """JAX cannot differentiate the function in this mode, as with a `while_loop` in reverse."""


class XlaRefused(Refused):
    def __init__(self, said: str) -> None:
        super().__init__(said)
        self.said = said

    def __str__(self) -> str:
        return f"XLA cannot run it: {self.said[:400]}"


class UnsafeKernel(Refused):
    """It holds something that is not known to be harmless, and the user does not trust it."""

    def __init__(self, what: str, op: int) -> None:
        super().__init__(what, op)
        self.what, self.op = what, op

    def __str__(self) -> str:
        return (
            f"A kernel holds {self.what}, which is not known to be safe to run as native code; "
            "if you trust it, pass trust=True or --trust."
        )


class KernelStopped(Refused):
    """On these inputs the kernel has no one result. `op` is an index of the stage, or NONE."""

    def __init__(self, why: Literal["out-of-bounds", "race", "undefined"], op: int, what: str):
        super().__init__(why, op, what)
        self.why, self.op, self.what = why, op, what

    def __str__(self) -> str:
        return f"A kernel {self.what}."


class Stopped(EngineError):
    """The worker did not live to finish its job: it was killed, or passed a limit."""

    def __init__(self, status: Literal["crashed", "timeout", "memory"], cause: str, log: str):
        super().__init__(status, cause, log)
        self.status, self.cause, self.log = status, cause, log

    def __str__(self) -> str:
        what = {
            "crashed": "died ({})",
            "timeout": "was stopped at its limit of {}",
            "memory": "was stopped at its limit of {} (IRLENS_MEMORY_MB sets it)",
        }[self.status]
        return f"The worker {what.format(self.cause)}. {self.log.strip()[-600:]}".strip()


class Crashed(Stopped, Refused):
    """The native code in the worker died of this very module."""


class Bug(EngineError):
    """An exception in a worker that nobody foresaw. Its traceback is attached as a note."""

    def __str__(self) -> str:
        return f"This is a bug in irlens: {super().__str__()}"


class Cancelled(Exception):
    """The user stopped the work."""
