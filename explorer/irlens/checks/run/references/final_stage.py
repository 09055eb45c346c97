"""wrong-value and wrong-gradient: the final stage differs from another way to compute it."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from irlens.checks.run import wording
from irlens.checks.run.guilty_op import WrongOp
from irlens.checks.run.references import one_device, without_algsimp
from irlens.checks.run.trial import Trial
from irlens.execute.reference import Reference
from irlens.execute.samples import Sample
from irlens.model.errors import EngineError
from irlens.model.finding import Severity
from irlens.model.kinds import Kind
from irlens.record.stage import StageRecord


class OtherWay(NamedTuple):
    name: str
    """Ends the sentence "The final stage differs from …"."""
    reference: Callable[[Trial, StageRecord, Sample], Reference | None]
    """None where it does not apply. It raises EngineError where it could not be computed."""
    severity: Severity = "error"
    pass_name: str | None = None
    """Who is at fault, if a difference shows that."""
    wrong_op: Callable[[StageRecord, Sample], WrongOp] | None = None


OTHER_WAYS = (
    OtherWay("a run on one device", one_device.reference, pass_name="xla"),
    OtherWay(
        f"a run without XLA's pass {without_algsimp.PASS}",
        without_algsimp.reference,
        "warning",
        "xla",
        without_algsimp.wrong_op,
    ),
)


def check(trial: Trial) -> None:
    stage = trial.landmarks[-1]
    if trial.run.final is None or trial.execute(stage, trial.samples[0]) is None:
        return
    for way in OTHER_WAYS:
        try:
            _compare(trial, stage, way)
        except EngineError as error:
            trial.note(f"The final stage was not compared with {way.name}.", error)


def _compare(trial: Trial, stage: StageRecord, way: OtherWay) -> None:
    agreed, is_tried = [], False
    for sample in trial.samples:
        reference = way.reference(trial, stage, sample)
        if reference is None or (done := trial.execute(stage, sample)) is None:
            continue
        is_tried, (verdict, difference) = True, reference.compare(done.results)
        if difference:
            op = way.wrong_op(stage, sample) if way.wrong_op else WrongOp(stage, stage)
            message = f"The final stage differs from {way.name}{op.at}."
            is_gradient = trial.run.after_ad is not None and way.pass_name != "xla"
            kind = Kind.WRONG_GRADIENT if is_gradient else Kind.WRONG_VALUE
            found = wording.differing(kind, message, stage, trial.named(difference), sample)
            trial.add(op.placed(replace(found, severity=way.severity, pass_name=way.pass_name)))
            return
        agreed += [sample.label] if verdict == "holds" else []
    if agreed:
        trial.cover(f"the final stage against {way.name}, on {', '.join(agreed)}")
    elif is_tried:
        trial.note(f"The final stage was not compared with {way.name}, which is never finite.")
