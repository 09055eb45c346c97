"""The line of Julia that has Reactant run a changed pipeline, or why there is none."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from irlens.enzyme import julia, reactant_matching
from irlens.enzyme.reactant_options import Options
from irlens.inputs import pipelines
from irlens.model.errors import Refused
from irlens.model.words import listed
from irlens.pipeline import steps, tree
from irlens.pipeline.steps import Step
from irlens.pipeline.tree import Pass, Pipeline
from irlens.record.change import Change
from irlens.record.run import Run

_LONGEST = 1000
NOT_AS_TRACED = "It begins at an edited or a later stage, and Reactant begins by tracing."
_OTHER_STEPS = "No option of Reactant's gives these steps, and they are too long to spell out."


class Line(NamedTuple):
    text: str
    caveat: str = ""
    """How what it does may differ from what irlens ran, in sentences."""


def of(run: Run, changes: Sequence[Change], is_workaround: bool = False) -> Line:
    """For the run's own pipeline with these changes. Raises Refused, with the reason.

    A workaround from a pipeline that is not Reactant's is said for Reactant's default.
    """
    if run.from_dumps:
        raise Refused("Of the passes of these dumps, only the names are known.")
    if run.first and run.program.text != run.first.program.text:
        raise Refused(NOT_AS_TRACED)
    wanted = run.steps
    for change in changes:
        wanted = change.to_steps(wanted, run)
    if is_workaround and wanted == run.steps:
        raise Refused("It changes no pass.")
    if options := _matching(run, wanted):
        line = Line(julia.compiling(_for_that_release(options, changes)))
    elif options := _changed(reactant_matching.of_a_dump(run.steps, _is_sharded(run)), changes):
        line = Line(julia.compiling(options), "Add any other options that you compiled with.")
    elif options := _changed(_as_default(run, is_workaround), changes):
        caveat = "They are another pipeline than Reactant's own."
        line = Line(julia.compiling(_for_that_release(options, changes)), caveat)
    else:
        line = _spelled_out(wanted)
    if len(line.text) > _LONGEST:
        raise Refused(_OTHER_STEPS)
    return line


def options_of(run: Run) -> Options | None:
    """Those of Reactant that the run stands for, as far as they show."""
    return _matching(run, run.steps) or reactant_matching.of_a_dump(run.steps, _is_sharded(run))


def _matching(run: Run, wanted: list[Step]) -> Options | None:
    return reactant_matching.exactly(wanted, run.compiler.reactant_patterns, _is_sharded(run))


def _is_sharded(run: Run) -> bool:
    return run.stages[0].is_sharded


def _as_default(run: Run, is_workaround: bool) -> Options | None:
    """Otherwise Reactant's default stands only for Enzyme-JAX's."""
    if is_workaround:
        return None if options_of(run) else Options()
    is_default = run.program.pipeline == pipelines.resolve("all", run.compiler).text
    return Options() if is_default else None


def _changed(options: Options | None, changes: Sequence[Change]) -> Options | None:
    for change in changes:
        options = options and change.to_reactant(options)
    return options


def _for_that_release(options: Options, changes: Sequence[Change]) -> Options:
    """A pattern that it lacks is left out already."""
    if isinstance(options.raise_, str):
        _require_known(tree.parse(options.raise_))
    asked = (_changed(Options(), changes) or Options()).excluded_passes
    if asked and julia.TOO_NEW.issuperset(asked):
        raise Refused(f"{julia.RELEASE} does not have {listed(asked, 3)} to leave out.")
    names = sorted(options.excluded_passes, key=lambda name: (*asked, name).index(name))
    return replace(options, excluded_passes=tuple(n for n in names if n not in julia.TOO_NEW))


def _spelled_out(wanted: list[Step]) -> Line:
    def for_real(one: Pass) -> Pipeline:
        """With jit=false, XLA would call a null pointer."""
        return (one.without_options("jit") if one.name == "lower-jit" else one,)

    if any(step.is_wrap for step in wanted):
        raise Refused(f"Pass {steps.WRAP} changes the function's arguments, and Reactant cannot.")
    passes = tree.rewrite(steps.join(wanted), for_real)
    if len(text := tree.unparse(passes)) > _LONGEST:
        raise Refused(_OTHER_STEPS)
    _require_known(passes)
    return Line(julia.compiling_with(text), "These passes also replace Reactant's lowering.")


def _require_known(passes: Pipeline) -> None:
    used = (
        [one.name, *map(steps.pattern_name, steps.patterns(one))] for one in tree.passes(passes)
    )
    if lacking := sorted(julia.TOO_NEW.intersection(name for names in used for name in names)):
        raise Refused(f"{julia.RELEASE} does not have {listed(lacking, 3)}.")
