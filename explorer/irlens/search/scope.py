"""The least of a pipeline around one step in which a symptom still shows."""

from collections.abc import Sequence
from typing import NamedTuple

from irlens.checks import blame
from irlens.ir.tensors import Array
from irlens.model.errors import EngineError
from irlens.model.finding import Finding
from irlens.model.kinds import Kind
from irlens.pipeline import steps
from irlens.pipeline.steps import Step
from irlens.record import history
from irlens.record.run import Run
from irlens.record.stage import StageRecord
from irlens.search import symptoms
from irlens.search.case import Case, Symptom
from irlens.search.run_symptoms import Differs, WrongRule


class Scope(NamedTuple):
    """A module and a pipeline in which one step is varied."""

    stage: StageRecord
    case: Case
    head: list[Step]
    step: Step
    tail: list[Step]

    def with_patterns(self, patterns: Sequence[str]) -> Case:
        step = steps.with_patterns(self.step, patterns)
        return self.case.with_steps([*self.head, step, *self.tail])


def given_arguments(run: Run) -> list[Array]:
    """Those of the trace, unless some are missing."""
    given = run.program.arguments
    return [] if any(array is None for array in given) else list(given)


def around(run: Run, index: int, symptom: Symptom, inputs: Sequence[Array], trust: bool) -> Scope:
    """For the step that makes stage `index`. With `trust`, the smallest is taken untested."""
    step, head, rest = run.steps[index - 1], run.steps[: index - 1], run.steps[index:]
    tails = [[], rest]
    if isinstance(symptom, Differs):
        tails = [[later for later in rest if later.is_wrap], rest]
    elif isinstance(symptom, WrongRule):
        tails = [rest] if step.is_wrap else tails
    elif isinstance(symptom, symptoms.Reported) and symptom.kind == Kind.UNRAISED_OP:
        tails = [rest]
    starts = [(run.stages[index - 1], head[:0]), (run.stages[0], head), (run.stages[0], head[:0])]
    for stage, before in starts:
        case = Case.at(stage, [], inputs or given_arguments(run))
        for tail in tails:
            if trust or symptom.roughly().seen_in(case.with_steps([*before, step, *tail])):
                return Scope(stage, case, before, step, tail)
    raise EngineError(f"The fault did not show again when pass {step.name} was run once more.")


def of_maker(run: Run, finding: Finding, symptom: Symptom) -> Scope | None:
    """The pattern step that made the op at fault, if all goes well without its patterns."""
    last = run.stages[-1]
    if run.failed_step is None or (op := blame.op_of(last, finding)) <= 0:
        return None
    maker = history.maker(last, op)
    if maker.step is None or maker.previous is None or not steps.patterns(maker.step.first):
        return None
    tail = [step for step in run.steps[maker.index : len(run.stages)] if step.name != "patterns"]
    scope = Scope(maker.previous, Case.at(maker.previous, []), [], maker.step, tail)
    all_patterns = scope.with_patterns(steps.patterns(maker.step.first))
    return scope if scope.with_patterns([]).run().final and symptom.seen_in(all_patterns) else None
