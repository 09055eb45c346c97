"""Find a fault, make the smallest change that removes it, verify, and go on to the next."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple

from irlens.model.errors import EngineError, InputError, PipelineRefused, Refused
from irlens.model.finding import Finding, Verdict, verdict
from irlens.record.run import Run
from irlens.record.stage import StageRecord
from irlens.repair import ideas
from irlens.repair.attempt import Attempt
from irlens.repair.remedy import Remedy
from irlens.repair.settings import Settings
from irlens.workers import limits, pool

if TYPE_CHECKING:
    from irlens.repair.jax.precautions import Precautions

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
    faults: list[Finding]
    """Those of `last` or, if the time ran out first, those that it is not known to be rid of."""
    made: list[Made] = field(default_factory=list)
    reasons: dict[object, str] = field(default_factory=dict)
    """Why a fault was given up on, by its identity."""
    precautions: "Precautions | None" = None
    doubts: list[Finding] = field(default_factory=list)
    """What verifying `last` left out."""
    is_complete: bool = False
    """False if the time ran out."""
    was_disturbed: bool = False
    """Whether something outside killed a worker meanwhile."""
    seconds: float = 0

    @property
    def remaining(self) -> list[Finding]:
        """Each with the reason at the end of its message."""
        untried = f"Repair stops after {_MOST_ROUNDS} faults."
        untried = untried if self.is_complete else f"Not repaired: {self._out_of_time}"
        return [
            replace(f, message=f"{f.message} {self.reasons.get(self._identity(f), untried)}")
            for f in self.faults
        ]

    @property
    def unchecked(self) -> list[Finding]:
        if not self.is_complete:
            return [Finding("not-checked", "note", f"It was not verified: {self._out_of_time}")]
        doubts = [*self.doubts, *(self.precautions.doubts if self.precautions else ())]
        if self.last.calls_back and self.last.original.program.traced:
            message = (
                "The function calls back into Python, which cannot be done from Enzyme's module."
            )
            doubts.insert(0, Finding("not-checked", "note", message))
        return doubts

    @property
    def verdict(self) -> Verdict:
        return "fails" if self.faults else verdict(self.unchecked)

    @property
    def _out_of_time(self) -> str:
        return f"the {self.seconds:g} s for the repair ran out; seconds= gives it more."

    def _identity(self, fault: Finding) -> object:
        return self.last.identity(fault) if self.reasons and self.is_complete else None


def repair(
    first: Attempt, settings: Settings, spent: float = 0, taken: "Precautions | None" = None
) -> Outcome:
    """Some of its seconds may be `spent` already. Unless the precautions were `taken` for the first
    attempt, which is quicker, they come last, so that each fault gets a change of its own."""
    max_steps, _, seconds = settings
    outcome = Outcome(first, first.compile_errors, seconds=seconds)
    with limits.deadline(max(seconds - spent, 0)):
        for _ in range(2):
            killed = pool.killed.total()
            if outcome.was_disturbed or any(f.cause == "killed" for f in first.findings):
                first = _anew(first)
            outcome = Outcome(first, first.compile_errors, precautions=taken, seconds=seconds)
            _remove_faults(outcome, max_steps)
            if not (taken or outcome.faults) and first.original.program.traced:
                _take_precautions(outcome, max_steps)
            outcome.doubts = outcome.last.unchecked
            outcome.is_complete, outcome.was_disturbed = True, pool.killed.total() > killed
            if outcome.verdict == "holds" or not outcome.was_disturbed:
                break
    return outcome


def _anew(first: Attempt) -> Attempt:
    old = first.original
    program = replace(old.program, text=old.stages[0].whole(old.program.text))
    return Attempt(Run(program, old.compiler, old.seconds).start(), first.remedies, first.demands)


def _take_precautions(outcome: Outcome, max_steps: int | None) -> None:
    """A fault that they bring and that stays is not the user's, so it only leaves a doubt."""
    from irlens.repair.jax import precautions

    outcome.precautions = wanted = precautions.of(outcome.last.original, outcome.last.grafts)
    if wanted.remedy is None:
        return
    limits.report(f"Taking the precaution to {wanted.remedy.what}")
    try:
        guarded = Outcome(outcome.last.plus(wanted.remedy), [], list(outcome.made))
        if guarded.last.ends_like(outcome.last):
            outcome.precautions = precautions.Precautions(doubts=wanted.doubts)
            return
        _remove_faults(guarded, max_steps)
        if not guarded.faults:
            outcome.last, outcome.made = guarded.last, guarded.made
            return
        why, source = f"Then it has {_in_brief(guarded.faults[0])}.", guarded.faults[0].source
    except (EngineError, InputError) as error:
        why, source = str(error), None
    message = f"Inputs that were not tried need the precaution to {wanted.remedy.what}. {why}"
    doubt = Finding("not-checked", "note", message, source=source)
    outcome.precautions = precautions.Precautions(doubts=(doubt, *wanted.doubts))


def _remove_faults(outcome: Outcome, max_steps: int | None) -> None:
    doubtful: list[Remedy] = []
    for _ in range(_MOST_ROUNDS):
        now, outcome.faults = outcome.last, outcome.last.faults
        fault = next((f for f in now.faults if now.identity(f) not in outcome.reasons), None)
        if fault is None:
            break
        failures: list[str] = []
        chosen = _choose(now, fault, ideas.for_fault(now, fault, max_steps), failures)
        if chosen is None:
            outcome.reasons[now.identity(fault)] = ideas.why_not(now, fault, failures, max_steps)
            continue
        remedy, outcome.last = chosen.remedies[-1], chosen
        outcome.faults = [other for other in now.faults if other is not fault]
        replaced = next((one for one in outcome.made if one.remedy not in chosen.remedies), None)
        if replaced:  # the fault lay in that remedy, so the user's own is still the earlier one
            outcome.made.remove(replaced)
            now, fault = replaced.before, replaced.fault
        made = Made(remedy, fault, now, chosen)
        doubtful += (earlier.remedy for earlier in outcome.made if _may_supersede(made, earlier))
        outcome.made.append(made)
    outcome.faults = outcome.last.faults
    if not outcome.faults:
        _drop_needless(outcome, doubtful)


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
    if attempt.calls_back and not now.calls_back:
        return "the rule calls back into Python, which cannot be done from Enzyme's module", False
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
    if remedy.grafts and any(f.kind == "wrong-gradient" and f.op is None for f in new):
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
            attempt = outcome.last.with_only(others)
            is_as_good = not attempt.faults and attempt.faults_on_inputs_of(one.fault) == []
        except (EngineError, PipelineRefused):  # then it stays, which does no harm
            continue
        if is_as_good:
            outcome.last = attempt
            outcome.made.remove(one)
