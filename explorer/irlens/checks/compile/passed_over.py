"""pass-failure: a pass reports an error, and yet lets the pipeline go on."""

from typing import NamedTuple

from irlens.checks import blame
from irlens.checks.compile import pass_failure
from irlens.enzyme import diagnostics
from irlens.enzyme.diagnostics import Diagnostic
from irlens.model.finding import Finding
from irlens.model.table import NONE
from irlens.pipeline.steps import Step
from irlens.record import history
from irlens.record.run import Run
from irlens.record.stage import StageRecord


class PassedOver(NamedTuple):
    stage: StageRecord
    """The input of the step."""
    step: Step
    error: Diagnostic

    def finding(self) -> Finding:
        return pass_failure.finding(self.stage, self.step, self.error, self.error.text)

    def explains(self, last: StageRecord, later: Diagnostic) -> bool:
        """Whether a later error is about the op that this pass refused, or one inside it."""
        refused, op = blame.culprit(self.stage, self.error), blame.culprit(last, later)
        if NONE in (refused, op):
            return False
        inside = range(refused, self.stage.table.ends[refused])
        earlier = history.ancestry(last, op)
        return any(stage.base is self.stage.base and was in inside for stage, was in earlier)


def among(run: Run, errors: list[Diagnostic]) -> list[PassedOver]:
    """The errors of steps that finished. An error's location is in its step's input."""
    said: dict[StageRecord, set[str]] = {}
    found = []
    for error in errors:
        stage = run.stage_marked(error.positions[0].file) if error.positions else None
        if stage is None or stage.run is not run or stage is run.stages[-1]:
            continue
        step = run.steps[stage.index]
        # A block's argument keeps an old location, so see that this step really says it.
        if stage not in said:
            said[stage] = _said_by(stage, step)
        if diagnostics.gist(error.message) in said[stage]:
            found.append(PassedOver(stage, step, error))
    return found


def _said_by(stage: StageRecord, step: Step) -> set[str]:
    run = stage.run
    outcome = run.compiler.run(stage.whole(stage.generic), step.pipeline, seconds=run.seconds)
    return {diagnostics.gist(error.message) for error in diagnostics.errors(outcome.log)}
