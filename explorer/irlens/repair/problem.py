"""A fault that remedies are wanted for, with what is known about it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from irlens.execute.runnable import Runnable
from irlens.ir.tensors import Array
from irlens.model.errors import EngineError, InputError
from irlens.model.finding import Finding
from irlens.record.lazy import lazy
from irlens.record.run import Run
from irlens.repair.attempt import Attempt
from irlens.search import bisect, symptoms
from irlens.search.bisect import Bisection

Use = Literal["finding", "workaround", "repair"]
"""Who asks: a finding, to list them below it; `blame.fixes` and the report; or a repair."""


@dataclass
class Problem:
    now: Attempt
    """The program that has the fault."""
    fault: Finding
    use: Use
    max_steps: int | None = None
    bisection: Bisection | None = None
    """If it has been made already."""
    test: Callable[[Run], object] | None = None
    """The user's own test for the fault, where no finding shows it."""

    @property
    def run(self) -> Run:
        return self.now.run

    @lazy
    def cause(self) -> Bisection:
        """The guilty pass and patterns. Asking for it takes many runs of the compiler."""
        fault = self.fault
        try:
            return self.bisection or bisect.bisect(self.run, fault, symptoms.of(fault, self.run))
        except (EngineError, InputError):  # the finding itself still names a pass to try
            return Bisection("", pass_name=fault.pass_name)

    @lazy
    def results(self) -> list[Array]:
        """With the fault, on the inputs that show it."""
        return results_on(self.fault, self.run)


def results_on(fault: Finding, run: Run) -> list[Array]:
    focused = run.focused_on(fault.function) if fault.function else run
    return Runnable(focused.stages[-1]).results(fault.inputs or ())[0]
