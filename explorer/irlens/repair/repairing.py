"""Find a fault, make the smallest change that removes it, verify, and go on to the next."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from irlens.model.errors import EngineError, InputError, PipelineRefused, Refused
from irlens.model.finding import Finding
from irlens.record.stage import StageRecord
from irlens.repair import ideas
from irlens.repair.attempt import Attempt
from irlens.repair.remedy import Remedy
from irlens.workers import limits

_MOST_ROUNDS = 40


class Made(NamedTuple):
    """A remedy that worked, and the program on either side of it."""

    remedy: Remedy
    fault: Finding
    before: Attempt
    after: Attempt


@dataclass
class Outcome:
    last: Attempt
    made: list[Made] = field(default_factory=list)
    reasons: dict[object, str] = field(default_factory=dict)
    """Why a fault was given up on, by its identity."""

    @property
    def remaining(self) -> list[Finding]:
        """Each with the reason at the end of its message."""
        too_many = f"Repair stops after {_MOST_ROUNDS} faults."
        return [
            replace(
                fault,
                message=f"{fault.message} {self.reasons.get(self.last.identity(fault), too_many)}",
            )
            for fault in self.last.faults
        ]


def repair(first: Attempt, max_steps: int | None) -> Outcome:
    outcome = Outcome(first)
    doubtful: list[Remedy] = []
    for _ in range(_MOST_ROUNDS):
        now = outcome.last
        fault = next((f for f in now.faults if now.identity(f) not in outcome.reasons), None)
        if fault is None:
            break
        failures: list[str] = []
        chosen = _choose(now, fault, ideas.for_fault(now, fault, max_steps), failures)
        if chosen is None:
            outcome.reasons[now.identity(fault)] = ideas.why_not(now, fault, failures, max_steps)
            continue
        remedy, outcome.last = chosen.remedies[-1], chosen
        replaced = next((one for one in outcome.made if one.remedy not in chosen.remedies), None)
        if replaced:  # the fault lay in that remedy, so the user's own is still the earlier one
            outcome.made.remove(replaced)
            now, fault = replaced.before, replaced.fault
        made = Made(remedy, fault, now, chosen)
        doubtful += (earlier.remedy for earlier in outcome.made if _may_supersede(made, earlier))
        outcome.made.append(made)
    if not outcome.last.faults:
        _drop_needless(outcome, doubtful)
    return outcome


def first_changed(made: Made) -> tuple[StageRecord, StageRecord]:
    """The first stages that differ without a remedy and with it; else the last ones."""
    before, after = made.before.run.stages, made.after.run.stages
    old, new = ([stage for stage in side if stage.base is stage] for side in (before, after))
    for a, b in zip(old, new, strict=False):
        if a.snapshot and b.snapshot and a.snapshot.fingerprint != b.snapshot.fingerprint:
            return a, b
    return old[-1], new[min(len(old), len(new) - 1)]


def _choose(
    now: Attempt, fault: Finding, remedies: Iterable[Remedy], failures: list[str]
) -> Attempt | None:
    """The first that removes the fault cleanly; else the first that leaves another in its place.

    That other one may have been hidden by this fault, or be the remedy's own.
    """
    second_best = None
    for remedy in remedies:
        if remedy.kind == "call" and second_best:
            break
        limits.report(f"Trying to {remedy.what}")
        try:
            attempt = now.plus(remedy)
            failure, is_clean = _judge(now, attempt, fault, remedy)
        except (Refused, PipelineRefused) as error:
            failure, is_clean = str(error).rstrip("."), False
        except (EngineError, InputError) as error:
            failure, is_clean = f"it could not be tested: {str(error).rstrip('.')}", False
        if failure:
            failures.append(f"{remedy.what} ({failure})")
        elif is_clean:
            return attempt
        else:
            second_best = second_best or attempt
    return second_best


def _judge(now: Attempt, attempt: Attempt, fault: Finding, remedy: Remedy) -> tuple[str, bool]:
    """Why the attempt is no good, or ""; and whether the fault's place has no new fault."""
    errors = attempt.compile_errors
    if errors and (attempt.steps_left > now.steps_left or not now.compile_errors):
        return f"then it fails sooner, with {_in_brief(errors[0])}", False
    if remedy.is_proven:
        return "", True
    shown = errors if now.compile_errors else attempt.faults_on_inputs_of(fault)
    if shown is None:
        return "then it does not run", False
    if any(attempt.identity(other)[:3] == now.identity(fault)[:3] for other in shown):
        return "the fault stays", False
    known = set(map(now.identity, now.faults))
    new = [
        f for f in shown if attempt.identity(f) not in known and f.source in (None, fault.source)
    ]
    if remedy.graft and any(f.kind == "wrong-gradient" and f.op is None for f in new):
        return "the gradient still differs from JAX's", False
    if new and remedy.kind in ("pipeline", "option") and not attempt.steps_left < now.steps_left:
        return f"then it has {_in_brief(new[0])}", False
    return "", not new


def _in_brief(fault: Finding) -> str:
    return f"{fault.kind} on {fault.op}" if fault.op else fault.kind


def _may_supersede(later: Made, earlier: Made) -> bool:
    """A pattern can move an op to another line, where a remedy then only moves it back."""
    is_alike = later.fault.op == earlier.fault.op or later.remedy.source == earlier.remedy.source
    return later.remedy.kind == "call" or (later.remedy.kind == "rule" and is_alike)


def _drop_needless(outcome: Outcome, doubtful: list[Remedy]) -> None:
    for one in [one for one in outcome.made if one.remedy in doubtful]:
        limits.report(f"Trying whether it still needs to {one.remedy.what}")
        others = [remedy for remedy in outcome.last.remedies if remedy is not one.remedy]
        try:
            attempt = Attempt(outcome.last.original, others)
            is_as_good = not attempt.faults and attempt.faults_on_inputs_of(one.fault) == []
        except (EngineError, PipelineRefused):  # then it stays, which does no harm
            continue
        if is_as_good:
            outcome.last = attempt
            outcome.made.remove(one)
