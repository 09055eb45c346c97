"""Find a fault, make the smallest change that removes it, verify, and go on to the next."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple

from irlens.model.errors import EngineError, InputError, PipelineRefused
from irlens.model.finding import Finding, Verdict, not_checked, verdict
from irlens.record.run import Run
from irlens.record.stage import StageRecord
from irlens.record.starting import start
from irlens.repair.attempt import Attempt
from irlens.repair.problem import Problem
from irlens.repair.remedies import catalogue, loops
from irlens.repair.remedy import Remedy
from irlens.repair.settings import Settings
from irlens.repair.trying import Tried, in_brief, tried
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
class RepairOutcome:
    last: Attempt
    faults: list[Finding]
    """Those of `last` or, if the time ran out first, those that it is not known to be rid of."""
    made: list[Made] = field(default_factory=list)
    given_up: dict[object, Finding] = field(default_factory=dict)
    """By its identity, each fault that no remedy removed, with what was tried."""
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
        """Each with the reason."""
        if not self.is_complete:
            return [f.plus(checked=f"Not repaired: {self._out_of_time}") for f in self.faults]
        untried = f"Repair stops after {_MOST_ROUNDS} faults."
        reasons = ((f, self.given_up.get(self.last.identity(f))) for f in self.faults)
        return [
            replace(f, checked=why.checked, advice=why.advice) if why else f.plus(checked=untried)
            for f, why in reasons
        ]

    @property
    def unchecked(self) -> list[Finding]:
        if not self.is_complete:
            return [not_checked(f"It was not verified: {self._out_of_time}")]
        doubts = [*self.doubts, *(self.precautions.doubts if self.precautions else ())]
        if self.last.calls_back and self.last.original.program.traced:
            message = (
                "The function calls back into Python, which cannot be done from Enzyme's module."
            )
            doubts.insert(0, not_checked(message))
        return doubts

    @property
    def verdict(self) -> Verdict:
        return "fails" if self.faults else verdict(self.unchecked)

    @property
    def _out_of_time(self) -> str:
        return f"the {self.seconds:g} s for the repair ran out; seconds= gives it more."


def repair(
    first: Attempt, settings: Settings, spent: float = 0, taken: "Precautions | None" = None
) -> RepairOutcome:
    """Some of its seconds may be `spent` already. Unless the precautions were `taken` for the first
    attempt, which is quicker, they come last, so that each fault gets a change of its own."""
    max_steps, _, seconds = settings
    outcome = RepairOutcome(first, first.compile_errors, seconds=seconds)
    with limits.deadline(max(seconds - spent, 0)):
        for _ in range(2):
            killed = pool.killed.total()
            if outcome.was_disturbed or any(f.cause == "killed" for f in first.findings):
                first = _anew(first)
            outcome = RepairOutcome(first, first.compile_errors, precautions=taken, seconds=seconds)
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


def _take_precautions(outcome: RepairOutcome, max_steps: int | None) -> None:
    """A fault that they bring and that stays is not the user's, so it only leaves a doubt."""
    from irlens.repair.jax import precautions

    outcome.precautions = wanted = precautions.of(outcome.last.original, outcome.last.grafts)
    if wanted.remedy is None:
        return
    limits.report(f"Taking the precaution to {wanted.remedy.what}")
    try:
        guarded = RepairOutcome(outcome.last.plus(wanted.remedy), [], list(outcome.made))
        if guarded.last.ends_like(outcome.last):
            outcome.precautions = precautions.Precautions(doubts=wanted.doubts)
            return
        _remove_faults(guarded, max_steps)
        if not guarded.faults:
            outcome.last, outcome.made = guarded.last, guarded.made
            return
        why, source = f"Then it has {in_brief(guarded.faults[0])}.", guarded.faults[0].source
    except (EngineError, InputError) as error:
        why, source = str(error), None
    message = f"Inputs that were not tried need the precaution to {wanted.remedy.what}."
    doubt = not_checked(message, why, source=source)
    outcome.precautions = precautions.Precautions(doubts=(doubt, *wanted.doubts))


def _remove_faults(outcome: RepairOutcome, max_steps: int | None) -> None:
    doubtful: list[Remedy] = []
    for _ in range(_MOST_ROUNDS):
        now, outcome.faults = outcome.last, outcome.last.faults
        fault = next((f for f in now.faults if now.identity(f) not in outcome.given_up), None)
        if fault is None:
            break
        problem = Problem(now, fault, "repair", max_steps)
        chosen, failures = _choose(problem)
        if chosen is None:
            outcome.given_up[now.identity(fault)] = _with_reasons(problem, failures)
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


def _choose(problem: Problem) -> tuple[Attempt | None, list[Tried]]:
    """The first that removes the fault cleanly; else the first that leaves another in its place.

    That other one may have been hidden by this fault, or be the remedy's own.
    """
    second_best, failures = None, []
    for remedy in catalogue.remedies(problem):
        if remedy.reach == "call" and second_best:
            break
        result = tried(problem, remedy)
        if result.verdict != "holds":
            failures.append(result._replace(attempt=None))
        elif result.is_clean:
            return result.attempt, failures
        else:
            second_best = second_best or result.attempt
    return second_best, failures


def _with_reasons(problem: Problem, failures: list[Tried]) -> Finding:
    """They are few if they are for the warning of `irlens.grad`."""
    now, fault, is_brief = problem.now, problem.fault, problem.now.demands.is_jax_enough
    if failures:
        why = "no change that was tried helped"
    elif not now.run.began:
        why = "the compiler cannot read the input"
    elif fault.cause == "also-in-jax":
        why = "the fault is the program's own"
    else:
        why = "irlens knows no change for this fault"
    lines = [f"Not repaired: {why}.", *map(str, failures[:1] if is_brief else failures)]
    if not is_brief and _works_in_forward_mode(now):
        lines.append('Forward mode works: with ad="forward", verify finds no error.')
    if problem.max_steps is None and loops.may_need_a_bound(now.run, fault):
        bound = "If you know the most iterations that this loop can take, give that as max_steps"
        fault = fault.plus(advice=f"{bound} (--max-steps).")
    return replace(fault, checked=(*fault.checked, *lines))


def _works_in_forward_mode(now: Attempt) -> bool:
    old, traced = now.original, now.original.program.traced
    if not (now.compile_errors and old.program.mode == "reverse" and traced and traced.replay):
        return False
    try:
        other = Attempt(start(traced.replay.in_forward_mode(), old.compiler, old.seconds))
        return not other.faults and other.run.stages[-1].base.index in other.verification.marks
    except (EngineError, InputError):  # nothing is claimed then
        return False


def _may_supersede(later: Made, earlier: Made) -> bool:
    """A pattern can move an op to another line, where a remedy then only moves it back."""
    is_alike = later.fault.op == earlier.fault.op or later.remedy.source == earlier.remedy.source
    return later.remedy.reach == "call" or (later.remedy.reach == "rule" and is_alike)


def _drop_needless(outcome: RepairOutcome, doubtful: list[Remedy]) -> None:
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
