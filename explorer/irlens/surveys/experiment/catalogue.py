"""The passes and patterns that can be named in an experiment, and how each is spelled."""

import re
from functools import cache
from itertools import groupby

from rapidfuzz import process

from irlens.engine.compiler import Compiler
from irlens.inputs import pipelines, safety
from irlens.model import halving
from irlens.model.errors import InputError
from irlens.pipeline import steps, tree
from irlens.pipeline.steps import Step
from irlens.record.run import Run

_USUAL_PASSES = (
    "canonicalize",
    "cse",
    "inline",
    "symbol-dce",
    "enzyme-hlo-opt",
    "sccp",
    "enzyme-batch",
    "enzyme-simplify-math",
    "remove-unnecessary-enzyme-ops",
    "arith-raise{stablehlo=true}",
    "func.func(chlo-legalize-to-stablehlo)",
    "lower-enzymexla-math",
    "lower-enzymexla-blas",
    "lower-enzymexla-linalg",
    "tensor-empty-raise",
    "drop-unsupported-attributes",
)
_PATTERN = re.compile(r"\w+(?:<\d+>)?(?:\(\w+\))?")


def passes(run: Run) -> dict[str, Step]:
    """Those of the run and the usual others, each by a text that `read` takes for it.

    That is its name for the options that it has first, and its whole text for any others.
    """
    own = [step for step in _own_steps(run) if step.name != "patterns"]
    found: dict[str, Step] = {}
    for step in (*own, *_usual_passes(run.compiler)):
        found.setdefault(step.name, step)
    for step in run.steps:
        if step in own and step != found[step.name]:
            found.setdefault(str(step), step)
    return found


def patterns(run: Run) -> dict[str, str]:
    """Each with its benefit and parameter: the run's own, else Enzyme-JAX's, else none."""
    own = [one for step in _own_steps(run) for one in steps.patterns(step.first)]
    found: dict[str, str] = {}
    for one in (*own, *_known_patterns(run.compiler)):
        found.setdefault(steps.pattern_name(one), one)
    return found


def read(text: object, run: Run, trust: bool, exact: bool = False) -> list[Step]:
    """Passes and patterns in any mix. A bare name is spelled as `passes` and `patterns` have it.

    If `exact`, it is plain pipeline text: a pass has the options that are written, and no others.
    """
    if not isinstance(text, str):
        raise InputError(f"Give passes or patterns as one string, not {text!r}.")
    run.compiler.require()
    if not trust:
        safety.check_pipeline(text, "The pipeline")
    if exact:
        return _resolved(text, run.compiler)
    own = {step.name: step for step in _own_steps(run)[::-1]}
    if text.strip() in pipelines.NAMES and text.strip() not in own:  # canonicalize is both
        return _resolved(text, run.compiler)
    elements = tree.parse_for_module(text if "{" in text else text.replace(";", ","))
    found: list[Step] = []
    for are_patterns, group in groupby(map(str, elements), _is_pattern):
        if are_patterns:
            found += _resolved(steps.pattern_run(_spelled(one, run) for one in group), run.compiler)
        else:
            whole = (str(own.get(one, one)) for one in group)
            found += _resolved(",".join(whole), run.compiler)
    return found


def _own_steps(run: Run) -> list[Step]:
    """The run's, then those of the run around it, or of the one that it is an experiment on."""
    wider = run.outer.run if run.outer else run.first
    return [*(step for step in run.steps if step.pipeline), *(_own_steps(wider) if wider else ())]


def _is_pattern(text: str) -> bool:
    return (
        steps.is_pattern_name(text)
        and bool(_PATTERN.fullmatch(text))
        and text not in pipelines.NAMES
    )


def _spelled(pattern: str, run: Run) -> str:
    name, known = steps.pattern_name(pattern), patterns(run)
    if name == pattern and name not in known:
        every = run.compiler.names().patterns
        if name in every:
            raise InputError(f"Pattern {name} needs a parameter, as in {name}(1).")
        nearest = process.extractOne(name, every)
        hint = f"; the nearest name is {nearest[0]!r}" if nearest else ""
        raise InputError(f"This compiler has no pattern {name!r}{hint}.")
    return known[name] if name == pattern else pattern


def _resolved(text: str, compiler: Compiler) -> list[Step]:
    resolved = pipelines.resolve(text, compiler)
    if text.strip() not in pipelines.NAMES and resolved.lacking:
        raise InputError(resolved.lacking[0])
    return steps.split(tree.parse(resolved.text))


@cache
def _usual_passes(compiler: Compiler) -> list[Step]:
    text = ",".join(_USUAL_PASSES)
    fitted = text if compiler.is_usual else pipelines.resolve(text, compiler, from_file=True).text
    return steps.split(tree.parse(fitted))


@cache
def _known_patterns(compiler: Compiler) -> list[str]:
    every = compiler.names().patterns
    default = tree.passes(tree.parse(compiler.recipes().full))
    spelled = {steps.pattern_name(one): one for p in default for one in steps.patterns(p)}
    usual = [spelled[name] for name in every if name in spelled]
    others = [name for name in every if name not in spelled]

    def are_accepted(names: list[str]) -> bool:
        outcome = compiler.run("module {}", tree.parse(steps.pattern_run(names))[:1], seconds=60)
        outcome.raise_unless_definite()
        return outcome.status == "ok"

    need_a_parameter = halving.failing(others, are_accepted)
    return usual + [name for name in others if name not in need_a_parameter]
