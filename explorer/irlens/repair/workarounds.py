"""Remedies as text to paste. One is offered only after it was run and seen to work."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import NamedTuple

from irlens.execute.runnable import Runnable
from irlens.execute.samples import GIVEN, Sample
from irlens.model.document import Code, Document, Sentence
from irlens.model.errors import EngineError, Refused
from irlens.model.finding import Finding, inert
from irlens.model.kinds import Kind
from irlens.model.program import Host
from irlens.model.words import listed
from irlens.record import julia_line
from irlens.record.change import Change
from irlens.record.changes import EnableX64
from irlens.record.run import Run
from irlens.repair import paste_trial, repairing
from irlens.repair.attempt import Attempt, Demands
from irlens.repair.problem import Problem
from irlens.repair.remedies import catalogue
from irlens.repair.remedy import Remedy
from irlens.repair.settings import Settings
from irlens.repair.trying import Tried, in_brief, tried
from irlens.search.bisect import Bisection
from irlens.workers import limits

_LONGEST_SHOWN = 2000
_REPAIR_SECONDS = 30


@dataclass(frozen=True, repr=False)
class Fix:
    """A workaround, which was compiled and verified on the whole program."""

    title: str
    """What to do, and what was seen when it was tried."""
    pipeline: str
    """The passes with it."""
    python: str
    """For Enzyme-JAX: it rebinds a function `f`, and was run in a fresh process under `jit`,
    `grad`, `value_and_grad` and `jvp`. The title says under which it was right. For a module
    with kernels, which JAX does not make, it only sets `passes`."""
    julia: str | None
    """For Reactant, if one of its options does the same."""
    host: Host | None = None

    @property
    def is_for_jax(self) -> bool:
        return "with_workaround" in self.python

    def document(self, longest: int = _LONGEST_SHOWN, instead: str = "") -> Document:
        """With the text for whoever printed the module, or if that is long with `instead`."""
        in_julia = self.julia if self.host == "reactant" else None
        text = in_julia or self.python
        code = Code.of(text, "julia" if in_julia else "python")
        long = Sentence(instead) if instead else Document("Its code", [code], shown="folded")
        label = "Copy for JAX" if self.is_for_jax else "Copy as Python"
        copies = {label: self.python, "Copy for Reactant": self.julia}
        blocks = [Sentence(self.title), code if len(text) < longest else long]
        return Document("Workaround", blocks, copies={k: v for k, v in copies.items() if v})

    def __repr__(self) -> str:
        return inert(f"<Fix: {self.title}>")


class Workarounds(NamedTuple):
    fixes: list[Fix]
    why_none: str | None = None


def find(run: Run, finding: Finding | None, bisection: Bisection) -> Workarounds:
    """With no finding, the fault is what the bisection's symptom sees."""
    if bisection.symptom and not bisection.symptom.involves_enzyme:
        return Workarounds([], "No change of Enzyme's pipeline bears on this fault.")
    problem, fixes, failures = _problem(run, finding, bisection), [], []
    helped: set[Hashable] = set()
    for remedy in catalogue.remedies(problem):
        if remedy.about is not None and remedy.about in helped:
            continue
        if len(remedy.changes) > 1 or (python := remedy.changes[0].python(run)) is None:
            continue  # it has no text to paste, and is left to the repair
        if (result := _definite(problem, remedy)).verdict == "holds":
            fixes.append(_fix(problem, result, python))
            helped.add(remedy.about)
        else:
            failures.append(f"{remedy.what} ({result.outcome})")
    if fixes:
        return Workarounds(fixes)
    why = "irlens knows no change of pipeline for this fault, so it tried none."
    if failures:
        why = f"No change of pipeline that was tried worked: {'; '.join(failures)}."
    if finding and bisection.symptom and (repaired := _by_repair(problem)):
        return Workarounds([], f"{repaired} {why}")
    if bisection.op and not failures:
        why += f" Writing that line without {bisection.op} may avoid the fault."
    return Workarounds([], why)


def _by_repair(problem: Problem) -> str:
    """What a whole repair does about the fault, in sentences. Empty if the fault stays."""
    limits.report("Trying a repair")
    outcome = repairing.repair(problem.now, Settings(None, [], _REPAIR_SECONDS))
    how = "trace.repair() or irlens repair"
    if not outcome.is_complete:
        return f"A repair had not ended after {_REPAIR_SECONDS} s; {how} gives it longer."
    now = problem.now
    others = set(map(now.identity, now.faults)) - {now.identity(problem.fault)}
    # A fault that is new may only have taken the place of this one.
    if not (outcome.made and others.issuperset(map(outcome.last.identity, outcome.faults))):
        return ""
    places = ((made.remedy.what, made.remedy.source) for made in outcome.made)
    done = [f"{what} ({PurePath(source).name})" if source else what for what, source in places]
    then = "then it compiles, and verify finds no error"
    if outcome.faults:
        then = f"then this fault is gone, but {in_brief(outcome.faults[0])} remains"
    elif outcome.verdict != "holds":
        then = "then it compiles; not all of its values could be checked"
    return f"A repair works around it, by {how}: {listed(done, 4)}. Tested: {then}."


def _problem(run: Run, finding: Finding | None, bisection: Bisection) -> Problem:
    def has_it(other: Run) -> object:
        case, symptom = bisection.case, bisection.symptom
        return case and symptom and symptom.seen_in(replace(case, program=other.program))

    if finding is None:
        fault = Finding(Kind.PASS_FAILURE, "error", "Your own test holds.", bisection.op)
        return Problem(Attempt(run), fault, "workaround", bisection=bisection, test=has_it)
    inputs = None if finding.function else finding.inputs
    demands = Demands(witnesses=[Sample(GIVEN, list(inputs), kind="given")] if inputs else [])
    return Problem(Attempt(run, (), demands), finding, "workaround", bisection=bisection)


def _definite(problem: Problem, remedy: Remedy) -> Tried:
    result = tried(problem, remedy)
    if result.verdict == "unknown":  # which must not be kept as "there is none"
        raise EngineError(str(result))
    return result


def _has_kernels(run: Run) -> bool:
    try:
        return Runnable(run.stages[0]).has_kernels
    except Refused:
        return False


def _in_julia(run: Run, change: Change) -> tuple[str | None, str]:
    """The line, and what to say about it or about its absence."""
    try:
        return julia_line.of(run, [change], is_workaround=True)
    except Refused as why:
        return None, f"There is no Julia line for it. {why}"


def _fix(problem: Problem, result: Tried, python: str) -> Fix:
    assert result.attempt is not None
    original, changed, (change,) = problem.run, result.attempt.run, result.remedy.changes
    host, said = original.program.host, [str(result)]
    line, remark = _in_julia(original, change)
    if host == "reactant":
        said.append("The passes were run with the installed Enzyme; Julia was not.")
        said += [remark] if remark else []
    is_for_julia = host == "reactant" and line
    if not is_for_julia and _has_kernels(original):  # JAX lowers to no such module
        passes = changed.program.pipeline
        return Fix(" ".join(said), passes, f"passes = {passes!r}", None, host)
    if is_for_julia:
        trial = paste_trial.Pasted(False, "Not run, since this module is Reactant's.")
    else:
        limits.report(f"Running the Python of a workaround: {change.words}")
        witnesses = problem.now.demands.witnesses
        inputs = witnesses[0].arrays if witnesses else original.program.arguments
        if isinstance(change, EnableX64):
            trial = paste_trial.tried(python, original, inputs, under_x64=changed)
        else:
            trial = paste_trial.tried(python, changed, inputs)
        said.append(trial.words)
    warning = "" if trial.is_right else f"# {' '.join(trial.words.split())}\n"
    return Fix(" ".join(said), changed.program.pipeline, warning + python, line, host)
