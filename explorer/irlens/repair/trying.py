"""The one test of a remedy: make it, compile the whole program, and look for the fault."""

from contextlib import suppress
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from irlens.checks import blame
from irlens.checks.run.non_finite import following
from irlens.checks.run.wording import number
from irlens.execute.reference import Reference
from irlens.execute.runnable import with_ad
from irlens.execute.samples import GIVEN, Sample
from irlens.ir import tensors
from irlens.ir.tensors import Array
from irlens.model.errors import EngineError, InputError, PipelineRefused, Refused
from irlens.model.finding import BadElement, Finding, Verdict, errors
from irlens.model.kinds import Kind
from irlens.model.table import NONE
from irlens.model.words import capitalised
from irlens.repair.attempt import Attempt
from irlens.repair.problem import Problem, results_on
from irlens.repair.remedies import catalogue
from irlens.repair.remedy import Remedy
from irlens.workers import limits

Shortfall = Literal["undone", "partial"]
"""Why a remedy that does its job fails even so: a pass takes it out, or there is a second cause."""
_LEADS: dict[Verdict | Shortfall, str] = {
    "holds": "Tested",
    "fails": "No help",
    "unknown": "Not tested",
    "undone": "Right, but the pipeline undoes it",
    "partial": "Not enough",
}


class Tried(NamedTuple):
    remedy: Remedy
    verdict: Verdict
    """It holds if the fault is gone."""
    outcome: str
    """What was seen, as a clause: "then it compiles"."""
    attempt: Attempt | None = None
    is_clean: bool = True
    """False if another fault now shows in the same place."""
    shortfall: Shortfall | None = None

    def __str__(self) -> str:
        line = f", as in `{self.remedy.line}`" if self.remedy.line else ""
        lead = _LEADS[self.shortfall or self.verdict]
        return f"{capitalised(self.remedy.what)}{line}. {lead}: {self.outcome}."


def tried(problem: Problem, remedy: Remedy) -> Tried:
    limits.report(f"Trying to {remedy.what}")
    try:
        attempt = problem.now.plus(remedy)
        return _judged(problem, remedy, attempt)._replace(attempt=attempt)
    except (Refused, PipelineRefused) as error:
        return Tried(remedy, "fails", str(error).rstrip("."))
    except (EngineError, InputError) as error:
        return Tried(remedy, "unknown", str(error).rstrip("."))


def with_remedies(now: Attempt, finding: Finding) -> Finding:
    """With each remedy that is quick to try, and what came of it."""
    problem, helped = Problem(now, finding, "finding"), set()

    for remedy in catalogue.remedies(problem) if now.run.stages[0].snapshot else ():
        if remedy.about is None or remedy.about not in helped:
            result = tried(problem, remedy)
            finding = finding.plus(remedy=str(result))
            if result.shortfall == "undone" and remedy.kept_by:
                kept = replace(remedy, changes=(*remedy.changes, *remedy.kept_by))
                finding = finding.plus(remedy=str(tried(problem, kept)))
            helped |= {remedy.about} if result.verdict == "holds" else set()
    return finding


def in_brief(fault: Finding) -> str:
    return f"{fault.kind} on {fault.op}" if fault.op else fault.kind


def _judged(problem: Problem, remedy: Remedy, attempt: Attempt) -> Tried:
    """A repair may go on to a later fault. Anyone else needs the whole program to compile."""
    now, fault, failures = problem.now, problem.fault, attempt.compile_errors
    if failures and (attempt.steps_left > now.steps_left or not now.compile_errors):
        return Tried(remedy, "fails", f"then it fails sooner, with {in_brief(failures[0])}")
    if attempt.calls_back and not now.calls_back:
        why = "the rule calls back into Python, which cannot be done from Enzyme's module"
        return Tried(remedy, "fails", why)
    if problem.use == "repair":
        return _is_a_step_on(problem, remedy, attempt)
    if any(failure.cause == "killed" for failure in failures) or not (
        failures or attempt.run.final
    ):
        return Tried(remedy, "unknown", "the compiler was stopped")
    if failures:
        return Tried(remedy, "fails", f"it still fails, with {in_brief(failures[0])}")
    if problem.use == "finding" and fault.element:
        return _on_the_element(problem, remedy, attempt, fault.element)
    if problem.use == "finding" and fault.inputs is None:
        return Tried(remedy, "holds", "then the pipeline compiles")
    return Tried(remedy, *_on_the_whole(problem, attempt))


def _is_a_step_on(problem: Problem, remedy: Remedy, attempt: Attempt) -> Tried:
    now, fault = problem.now, problem.fault
    if remedy.is_proven:
        return Tried(remedy, "holds", "bisecting has shown that it removes the fault")
    shown = attempt.compile_errors if now.compile_errors else attempt.faults_on_inputs_of(fault)
    if shown is None:
        return Tried(remedy, "fails", "then it does not run")
    if any(attempt.identity(other)[:3] == now.identity(fault)[:3] for other in shown):
        return Tried(remedy, "fails", "the fault stays")
    known = set(map(now.identity, now.faults))
    new = [
        f for f in shown if attempt.identity(f) not in known and f.source in (None, fault.source)
    ]
    if remedy.grafts and any(f.kind == Kind.WRONG_GRADIENT and f.op is None for f in new):
        return Tried(remedy, "fails", "the gradient still differs from JAX's")
    if new and remedy.reach == "pipeline" and attempt.steps_left >= now.steps_left:
        return Tried(remedy, "fails", f"then it has {in_brief(new[0])}")
    return Tried(remedy, "holds", "the fault is gone", is_clean=not new)


def _on_the_whole(problem: Problem, attempt: Attempt) -> tuple[Verdict, str]:
    """No error may show when it is run, but for one that no choice of passes could remove."""
    if problem.test and problem.test(attempt.run):
        return "fails", "the fault stays"
    found, kind = attempt.verification.findings, None if problem.test else problem.fault.kind

    def is_the_programs_own(other: Finding) -> bool:
        return other.kind != kind and (
            other.cause == "also-in-jax" or other.kind == Kind.DROPPED_RULE
        )

    shown = [other for other in found if not is_the_programs_own(other)]
    if left := [other for other in shown if other.severity == "error" or other.kind == kind]:
        if problem.fault.cause == "also-in-xla" and all(f.pass_name == "xla" for f in left):
            said = " ".join([left[0].message, *left[0].advice]).rstrip(".")
            return "fails", f"then Enzyme's passes are right, but {said}"
        return "fails", f"then it has {in_brief(left[0])}"
    if left := errors(found):
        return "holds", f"then this fault is gone; the program's own {left[0].kind} remains"
    if any(other.kind == Kind.NOT_CHECKED for other in shown):
        return "holds", "then it compiles; not all of its values could be checked"
    return "holds", "then it compiles, and verify finds no error"


def _on_the_element(problem: Problem, remedy: Remedy, attempt: Attempt, bad: BadElement) -> Tried:
    """It has to become finite, and those that were finite have to stay as they are."""
    old, new = problem.results, results_on(problem.fault, attempt.run)
    if not np.isfinite(value := _element(new, bad)):
        return _why_it_stays(problem, remedy, attempt, bad, number(value))
    reference = Reference(old, tolerances=[lambda: list(map(_half_the_digits, old))])
    if reference.compare(new).difference:
        return Tried(remedy, "fails", "it changes other elements")
    is_whole = all(np.isfinite(tensors.widest(array)).all() for array in new)
    others = "" if is_whole else ", though others stay non-finite"
    return Tried(remedy, "holds", f"then it is {number(value)}{others}")


def _why_it_stays(
    problem: Problem, remedy: Remedy, attempt: Attempt, bad: BadElement, value: str
) -> Tried:
    """The remedy is judged where no pass has optimised it, since a pass may be what is wrong."""
    fault, sample = problem.fault, Sample(GIVEN, list(problem.fault.inputs or ()), kind="given")
    run = attempt.run.focused_on(fault.function) if fault.function else attempt.run
    with suppress(Refused):  # Enzyme differentiates some modules only once they are optimised
        (plain,) = with_ad(run.stages[0]).results(sample.arrays)
        if np.isfinite(right := _element(plain, bad)):
            outcome = f"it is {number(right)} without optimisation, and {value} with it"
            return Tried(remedy, "fails", outcome, shortfall="undone")
    origin = following.first_origin(run, sample, (bad.result, bad.at))
    if origin and origin.op != NONE:
        other = blame.at(fault, origin.stage, origin.op)
        if other.source and (other.op, other.source) != (fault.op, fault.source):
            outcome = f"then {blame.subject(origin.stage, origin.op)} makes it {value}"
            return Tried(remedy, "fails", outcome, shortfall="partial")
    return Tried(remedy, "fails", f"it is still {value}")


def _element(results: list[Array], bad: BadElement) -> complex:
    value: complex = tensors.widest(results[bad.result])[bad.at].item()
    return value


def _half_the_digits(array: Array) -> float:
    sizes = np.abs(tensors.widest(array))
    return 2 * float(tensors.epsilon(array.dtype) ** 0.5 * sizes[np.isfinite(sizes)].max(initial=0))
