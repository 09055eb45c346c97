"""Remedies that leave the function as it is: other passes, other patterns, or an option of AD."""

from collections.abc import Iterator
from dataclasses import dataclass

from irlens.checks import blame
from irlens.checks.compile import nested_ad
from irlens.enzyme import jax_pipelines, lowerings, reactant_pipelines
from irlens.model.finding import Finding
from irlens.model.kinds import Kind
from irlens.pipeline import steps
from irlens.pipeline.steps import Step
from irlens.record import changes, history
from irlens.record.change import Change
from irlens.record.run import Run
from irlens.repair.problem import Problem
from irlens.repair.remedy import Remedy

OPTIMISES_LESS = "It only leaves optimisations out."
_MAKE_THE_RESULT = (*steps.AD_PASSES, "enzyme-batch")
_NO_PASSES_FAULT = (Kind.NON_FINITE, Kind.DROPPED_RULE, Kind.GRADIENT_CONVENTION)
_WRONG_RESULTS = (Kind.WRONG_VALUE, Kind.WRONG_GRADIENT, Kind.TIMEOUT)
_SHORT_SECONDS = 10
"""Finding the patterns that never end means waiting for the time limit a dozen times."""


def lowering(problem: Problem) -> Iterator[Remedy]:
    fault = problem.fault
    is_left_over = fault.kind in (Kind.UNRAISED_OP, Kind.NOT_COMPILABLE)
    if is_left_over and (passes := lowerings.needed({fault.op or ""})):
        price, line = "It only lowers an op that was left.", passes if len(passes) < 80 else ""
        yield Remedy((changes.Append(passes),), price, fault.source, line=line)


def postpasses(problem: Problem) -> Iterator[Remedy]:
    run, fault = problem.run, problem.fault
    step = run.failed_step
    is_wanted = problem.use == "repair" or fault.cause == "nested"
    if is_wanted and step and step.is_ad and nested_ad.inner_calls(run.stages[-1]):
        for change in map(changes.AddPostpasses, lowerings.POSTPASSES_FOR_NESTING):
            price, line = "It only cleans up the inner derivative.", str(change.to_pass(step.first))
            yield Remedy((change,), price, fault.source, about="postpasses", line=line)


@dataclass(frozen=True)
class NoPatternsFrom(Change):
    first: int

    @property
    def words(self) -> str:
        return f"leave out the pattern steps from step {self.first + 1} on"

    def to_steps(self, old: list[Step], run: Run) -> list[Step]:
        return [step for at, step in enumerate(old) if at < self.first or step.name != "patterns"]


def no_later_patterns(problem: Problem) -> Iterator[Remedy]:
    run, fault = problem.run, problem.fault
    if (
        fault.kind == Kind.TIMEOUT
        and fault.pass_name == "patterns"
        and run.seconds > _SHORT_SECONDS
    ):
        yield Remedy((NoPatternsFrom(len(run.stages) - 1),), OPTIMISES_LESS)


def leaving_out(problem: Problem) -> Iterator[Remedy]:
    """The guilty patterns, or else the guilty pass."""
    fault = problem.fault
    if not (problem.bisection or _is_worth_bisecting(problem.run, fault)):
        return
    cause, is_proven = problem.cause, fault.kind in _WRONG_RESULTS
    source, guilty = cause.source or fault.source, cause.pass_name
    for name in cause.patterns:
        yield Remedy((changes.LeaveOut((name,)),), OPTIMISES_LESS, source, is_proven=is_proven)
    # A repair has finer ways to do without patterns than to drop every step of them.
    is_too_much = guilty == "patterns" and (cause.patterns or problem.use == "repair")
    if guilty and guilty not in (*_MAKE_THE_RESULT, "xla") and not is_too_much:
        yield Remedy((changes.LeaveOut((guilty,)),), OPTIMISES_LESS, source)


def _is_worth_bisecting(run: Run, fault: Finding) -> bool:
    """An op of the user's own that has no rule is no pass's fault."""
    if fault.kind != Kind.MISSING_DERIVATIVE or fault.stage is None:
        return fault.kind not in _NO_PASSES_FAULT
    stage = run.stages[fault.stage]
    op = blame.op_of(stage, fault)
    return op > 0 and history.maker(stage, op).name == "patterns"


def x64(problem: Problem) -> Iterator[Remedy]:
    traced = problem.run.program.traced
    if _fails_by_itself(problem, *_MAKE_THE_RESULT) and traced and traced.with_x64:
        yield Remedy((changes.EnableX64(),), "Loop counters and Python's numbers get 64 bits.")


def after_enzyme(problem: Problem) -> Iterator[Remedy]:
    run = problem.run
    if not _fails_by_itself(problem, "enzyme"):
        return
    if run.program.host == "reactant":
        options, patterns = reactant_pipelines.Options(), run.compiler.reactant_patterns
        later = reactant_pipelines.build("after_enzyme", options, patterns)
    elif changes.is_enzyme_jaxs_default(run):
        later = jax_pipelines.build("after_enzyme", run.compiler.recipes)
    else:
        return
    words, option = "optimise only after AD (after_enzyme)", "optimize=:after_enzyme"
    yield Remedy((changes.UseSteps(tuple(steps.split(later)), words, option),), OPTIMISES_LESS)


def _fails_by_itself(problem: Problem, *passes: str) -> bool:
    """Whether one of these passes fails, and no pattern is the reason."""
    cause = problem.cause
    return bool(problem.run.failed_step) and cause.pass_name in passes and not cause.patterns
