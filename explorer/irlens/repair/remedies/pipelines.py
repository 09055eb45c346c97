"""Remedies that leave the function as it is: other passes, other patterns, or an option of AD."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from irlens.checks import blame
from irlens.checks.compile import nested_ad
from irlens.enzyme import jax_lines, jax_pipelines, lowerings, reactant_pipelines
from irlens.enzyme.reactant_options import Options
from irlens.model.errors import EngineError
from irlens.model.finding import Finding
from irlens.model.kinds import Kind
from irlens.pipeline import steps
from irlens.pipeline.steps import Step
from irlens.record import changes, history, julia_line
from irlens.record.change import Change, in_python
from irlens.record.run import Run
from irlens.repair.problem import Problem
from irlens.repair.remedy import Remedy
from irlens.search import built_in
from irlens.search.regressions import Regression

OPTIMISES_LESS = "It only leaves optimisations out."
_STAYS_A_KERNEL = "Kernels stay unraised, so they need Reactant to run, and XLA cannot fuse them."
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
    if cause.part == "checkpointing":
        return
    if guilty == built_in.PASS:
        about = guilty if problem.use == "workaround" else None  # a repair may need several
        for change in _without_built_in(problem):
            yield Remedy((change,), OPTIMISES_LESS, source, about=about, is_proven=is_proven)
        return
    about = "cost" if isinstance(cause.symptom, Regression) else None
    own = (one for step in problem.run.steps for one in steps.patterns(step.first))
    if about and set(map(steps.pattern_name, own)).isdisjoint(cause.patterns):
        return  # it lacks them, or none is guilty
    together = [cause.patterns] if about and len(cause.patterns) > 1 else []
    for names in [*((name,) for name in cause.patterns), *together]:
        change = changes.LeaveOut(names)
        yield Remedy((change,), OPTIMISES_LESS, source, about=about, is_proven=is_proven)
    # A repair has finer ways to do without patterns than to drop every step of them.
    is_too_much = guilty == "patterns" and (cause.patterns or problem.use == "repair")
    if guilty and guilty not in (*_MAKE_THE_RESULT, "xla") and not is_too_much:
        price = _STAYS_A_KERNEL if guilty == lowerings.RAISES_KERNELS else OPTIMISES_LESS
        yield Remedy((changes.LeaveOut((guilty,)),), price, source)


@dataclass(frozen=True)
class WithoutBuiltIn(Change):
    """Pass enzyme-hlo-opt with some bits of its switches cleared or, with none, left out."""

    bits: int
    setting: int
    """The switches that this leaves the guilty step with."""
    patterns: tuple[str, ...]
    """They also go from the pattern steps, where they would do the same."""
    are_named: bool
    """Whether the pipeline has them in such a step."""

    @property
    def words(self) -> str:
        words = f"leave out the pass {built_in.PASS}"
        if self.bits:
            words = f"run the pass as {built_in.PASS}{{{built_in.SWITCHES}={self.setting}}}"
        also = f", and {changes.LeaveOut(self.patterns).words}" if self.are_named else ""
        return words + also

    def to_steps(self, old: list[Step], run: Run) -> list[Step]:
        names = self.patterns if self.bits else (*self.patterns, built_in.PASS)
        kept = changes.LeaveOut(names).to_steps(old, run)
        return [built_in.switched(step, self.bits) for step in kept]

    def python(self, run: Run) -> str | None:
        if not self.patterns:
            return super().python(run)
        return jax_lines.without_patterns(self.patterns, in_python(self.to_steps(run.steps, run)))


def _without_built_in(problem: Problem) -> Iterator[Change]:
    cause = problem.cause
    named = {
        steps.pattern_name(p) for step in problem.run.steps for p in steps.patterns(step.first)
    }
    whole = WithoutBuiltIn(0, 0, cause.patterns, not named.isdisjoint(cause.patterns))
    symptom, case = cause.symptom, cause.case
    if symptom and case and problem.fault.kind != Kind.TIMEOUT:
        with suppress(EngineError):  # leaving the whole pass out is still to be tried
            if bits := built_in.curing_bits(symptom, case):
                yield replace(whole, bits=bits, setting=built_in.switches_in(case) & ~bits)
    yield whole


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
        own = julia_line.options_of(run) or Options()
        options = replace(own, optimization_passes="after_enzyme")
        patterns, is_sharded = run.compiler.reactant_patterns, run.stages[0].is_sharded
        later = reactant_pipelines.build(options, patterns, is_sharded)
    elif changes.is_enzyme_jaxs_default(run):
        later = jax_pipelines.build("after_enzyme", run.compiler.recipes)
    else:
        return
    words, chosen = "optimise only after AD (after_enzyme)", tuple(steps.split(later))
    yield Remedy((changes.UseSteps(chosen, words, "after_enzyme"),), OPTIMISES_LESS)


def _fails_by_itself(problem: Problem, *passes: str) -> bool:
    """Whether one of these passes fails, and no pattern is the reason."""
    cause = problem.cause
    return bool(problem.run.failed_step) and cause.pass_name in passes and not cause.patterns
