"""Workarounds for a fault. One is offered only after it was run and seen to work."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from irlens.checks.compile import compile_time
from irlens.checks.run import verify
from irlens.enzyme import jax_pipelines, julia, lowerings, reactant_pipelines
from irlens.model.errors import PipelineRefused, Refused
from irlens.model.finding import Finding, inert
from irlens.model.program import Host, Program
from irlens.pipeline import steps, tree
from irlens.record.run import Run
from irlens.search import paste_trial, pastes
from irlens.search.bisect import Verdict
from irlens.workers import limits

_FIRST_LOWERING = "lower-enzymexla-linalg"


@dataclass(frozen=True, repr=False)
class Fix:
    title: str
    """What to do, and what was seen when it was tried."""
    pipeline: str
    python: str
    """For JAX and Enzyme-JAX."""
    julia: str | None
    """For Reactant, if one of its options does the same."""
    host: Host | None = None

    @property
    def for_host(self) -> tuple[str, str]:
        """The language and the text for whoever printed the module."""
        is_julia = self.host == "reactant" and self.julia is not None
        return ("julia", self.julia or "") if is_julia else ("python", self.python)

    def __repr__(self) -> str:
        return inert(f"<Fix: {self.title}>")


class _Idea(NamedTuple):
    what: str
    program: Program
    python: str
    julia_options: str | None = None
    is_under_x64: bool = False


def tested(run: Run, finding: Finding | None, verdict: Verdict) -> list[Fix]:
    found = []
    for idea in _ideas(run, finding, verdict):
        limits.report(f"Trying a workaround: {idea.what}")
        changed = Run(idea.program, run.compiler, run.seconds)
        if outcome := _works(changed, finding, verdict):
            found.append(_fix(idea, outcome, run, changed))
    return found


def _fix(idea: _Idea, outcome: str, original: Run, changed: Run) -> Fix:
    host = original.program.host
    line = idea.julia_options and julia.compiling(idea.julia_options)
    said = [f"{idea.what[0].upper()}{idea.what[1:]}.", outcome]
    if host == "reactant":
        said.append("Reactant's passes were run with the installed Enzyme; Julia was not.")
    if host == "reactant" and line:
        trial = paste_trial.Verdict(False, "Not run, since this module is Reactant's.")
    else:
        limits.report(f"Running the Python of a workaround: {idea.what}")
        runs = (original, changed) if idea.is_under_x64 else (changed,)
        trial = paste_trial.tried(idea.python, *runs)
        said.append(trial.words)
    warning = "" if trial.is_right else f"# {' '.join(trial.words.split())}\n"
    return Fix(" ".join(said), idea.program.pipeline, warning + idea.python, line, host)


def why_none(run: Run, finding: Finding | None, verdict: Verdict) -> str:
    """What to say when `tested` gave nothing."""
    if ideas := [idea.what for idea in _ideas(run, finding, verdict)]:
        return f"No workaround that was tried worked: {'; '.join(ideas)}."
    advice = f" Writing that line without {verdict.op} may avoid the fault." if verdict.op else ""
    return f"irlens knows no change of pipeline for this fault, so it tried none.{advice}"


def _ideas(run: Run, finding: Finding | None, verdict: Verdict) -> Iterator[_Idea]:
    program = replace(
        run.program, text=run.stages[0].whole(run.program.text), notes=(), failed_before=None
    )
    if finding and finding.inputs and not finding.function:
        program = replace(program, arguments=finding.inputs)
    is_default = run.compiler.is_usual and run.compiler.recipes().optimise in program.pipeline

    as_is = pastes.DEFAULT if is_default else repr(_after_wrapping(run.steps))
    is_reactants = run.program.host == "reactant"

    def idea(
        what: str,
        chosen: list[steps.Step],
        from_default: str | None = None,
        julia_options: str | None = None,
    ) -> _Idea:
        passes = tree.unparse(steps.join(chosen))
        own = from_default if is_default and from_default else repr(_after_wrapping(chosen))
        python = pastes.with_passes(own)
        return _Idea(what, replace(program, pipeline=passes), python, julia_options)

    for name in verdict.patterns:
        fewer = steps.without_patterns([name], run.steps)
        without = idea(
            f"leave out the pattern {name}", fewer, julia_options=julia.excluding([name])
        )
        yield without._replace(python=pastes.without_pattern(name, as_is))
    if finding and finding.kind == "unraised-op":
        if passes := lowerings.needed({finding.op or ""}):
            # Reactant runs the passes of `raise=` just before it lowers library calls.
            names = [step.name for step in run.steps]
            at = len(names)
            if is_reactants and _FIRST_LOWERING in names:
                at = names.index(_FIRST_LOWERING)
            more = [*run.steps[:at], *steps.split(tree.parse(passes)), *run.steps[at:]]
            option = f"raise={julia.string('canonicalize,' + passes)}"
            yield idea(f"append {passes}", more, f"{pastes.DEFAULT} + {',' + passes!r}", option)
        return
    if verdict.patterns or verdict.pass_name in (None, "xla"):
        return
    if verdict.pass_name not in (*steps.AD_PASSES, "enzyme-batch"):
        others = [step for step in run.steps if step.name != verdict.pass_name]
        yield idea(f"leave out the pass {verdict.pass_name}", others)
    elif run.failed_step and program.traced and program.traced.with_x64:
        with contextlib.suppress(TypeError, ValueError):  # the function may not trace that way
            wide = program.traced.with_x64()
            yield _Idea("enable x64", wide, pastes.with_x64(as_is), is_under_x64=True)
    if run.failed_step and verdict.pass_name == "enzyme" and (is_default or is_reactants):
        if is_reactants:
            later = reactant_pipelines.build(
                "after_enzyme", reactant_pipelines.Options(), run.compiler.reactant_patterns
            )
        else:
            later = jax_pipelines.build("after_enzyme", run.compiler.recipes)
        what = "optimise only after AD (after_enzyme)"
        yield idea(what, steps.split(later), julia_options="optimize=:after_enzyme")


def _after_wrapping(chosen: list[steps.Step]) -> str:
    """Under `jax.grad`, Enzyme-JAX puts `enzyme-wrap` before the user's passes by itself."""
    return tree.unparse(steps.join([step for step in chosen if not step.is_wrap]))


def _is_in_the_program(shown: Finding, fault: Finding | None) -> bool:
    """Whether it is another fault, which no choice of passes could remove."""
    is_another = fault is None or fault.kind != shown.kind
    return is_another and (shown.cause == "also-in-jax" or shown.kind == "dropped-rule")


def _works(run: Run, finding: Finding | None, verdict: Verdict) -> str | None:
    """The whole program has to compile without an error, and none may show when it is run."""
    try:
        if any(f.severity == "error" for f in compile_time.findings(run.start())) or not run.final:
            return None
        case = replace(verdict.case, program=run.program) if verdict.case else None
        if finding is None and case and verdict.symptom and verdict.symptom.seen_in(case):
            return None
        found = verify.verify(run).findings
    except (Refused, PipelineRefused):
        return None
    shown = [f for f in found if not _is_in_the_program(f, finding)]
    if any(f.severity == "error" or (finding and f.kind == finding.kind) for f in shown):
        return None
    if left := [f.kind for f in found if f.severity == "error"]:
        return f"Then it compiles, and this fault is gone; the program's own {left[0]} remains."
    if any(f.kind == "not-checked" for f in shown):
        return "Then it compiles; not all of its values could be checked."
    return "Then it compiles, and verify finds no error."
