"""What bisecting and reducing vary, and the question that they ask about it."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import ClassVar

from irlens.engine.compiler import Compiler
from irlens.execute.runnable import parsed
from irlens.ir import syntax
from irlens.ir.draft import Op
from irlens.ir.tensors import Array
from irlens.model.program import Program
from irlens.model.table import NONE
from irlens.pipeline import steps, tree
from irlens.pipeline.steps import Step
from irlens.record import sources
from irlens.record.run import Run
from irlens.record.stage import StageRecord


@dataclass(frozen=True)
class Case:
    program: Program
    compiler: Compiler
    seconds: float
    inputs: tuple[Array, ...] = field(default=(), compare=False)
    baseline: str | None = None
    """The module whose values are the right ones, if that is not this one."""

    @staticmethod
    def at(stage: StageRecord, later: Iterable[Step], inputs: Iterable[Array] = ()) -> "Case":
        run = stage.run
        if stage.snapshot or run.from_dumps:
            stage = parsed(stage)
            text = stage.whole(stage.draft().text(lambda op: source_location(stage, op)))
        else:
            text = stage.whole(run.program.text)
        program = replace(run.program.derived(text, ""), literals={}, arguments=())
        return Case(program, run.compiler, run.seconds, tuple(inputs)).with_steps(later)

    @property
    def steps(self) -> list[Step]:
        return steps.split(tree.parse(self.program.pipeline))

    def with_steps(self, chosen: Iterable[Step]) -> "Case":
        pipeline = tree.unparse(steps.join(list(chosen)))
        return replace(self, program=replace(self.program, pipeline=pipeline, pipeline_choice=""))

    def with_text(self, text: str) -> "Case":
        return replace(self, program=replace(self.program, text=text))

    def run(self) -> Run:
        """Raises EngineError if the compiler was killed, which says nothing about the case."""
        run = Run(replace(self.program, arguments=self.inputs), self.compiler, self.seconds)
        run.start().wait()
        if run.outcome and run.outcome.was_killed:
            run.outcome.raise_unless_definite()
        return run


def source_location(stage: StageRecord, op: Op) -> str:
    """For an op of a draft of the stage, a location that needs no earlier stage to be read."""
    source = None if op.origin == NONE else sources.source(stage, op.origin)
    return f"{syntax.quote(source.file)}:{source.line}:0" if source else "unknown"


class Symptom(ABC):
    local: ClassVar[bool] = False
    """Whether it runs the user's own code, and so cannot be sent to another machine."""
    needs_inputs: ClassVar[bool] = False
    involves_enzyme: ClassVar[bool] = True
    """Whether another pipeline, or another release, may bear on it."""

    @abstractmethod
    def seen_in(self, case: Case) -> Case | None:
        """The case, with the inputs that show it, if it has this symptom and not just any.

        None is a definite no. If that could not be told, it raises EngineError.
        """

    def exploring(self, start: Case) -> "Symptom":
        """The same for cases made from `start`, free to find other inputs than a case's own."""
        return self

    def roughly(self) -> "Symptom":
        """A cheaper test for a search, whose answer is then put to the full one."""
        return self
