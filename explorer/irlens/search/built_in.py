"""The patterns that are built into enzyme-hlo-opt, and the few that its options switch.

The pass takes no names. Most of its patterns can also be run by name, in a pattern step.
"""

from dataclasses import replace

import numpy as np

from irlens.engine.compiler import Compiler
from irlens.execute.runnable import with_ad
from irlens.inputs import pipelines
from irlens.ir import tensors
from irlens.model import halving
from irlens.pipeline import steps, tree
from irlens.pipeline.steps import Step
from irlens.search import symptoms
from irlens.search.case import Case, Symptom
from irlens.search.run_symptoms import Differs
from irlens.workers import limits

PASS = "enzyme-hlo-opt"
SWITCHES = "passses"
"""An option, spelled so. Each of its bits adds a group of patterns."""
_USUAL_SWITCHES = 24575
_TELLING = (Differs, symptoms.RefusedByXla, symptoms.AbortsXla)


def stand_ins(compiler: Compiler) -> list[Step]:
    """The pattern steps of Enzyme-JAX's optimiser, to run in the place of the pass."""
    text = pipelines.resolve(compiler.recipes().optimise, compiler, from_file=True).text
    own = (step for step in steps.split(tree.parse(text)) if steps.patterns(step.first))
    return list(dict.fromkeys(own))


def by_name(symptom: Symptom) -> Symptom | None:
    """The symptom as a pattern step would show it. None if it cannot be told from another."""
    if isinstance(symptom, symptoms.Reported):
        is_its_own = symptom.pass_name == PASS
        return replace(symptom, pass_name="patterns") if is_its_own else symptom
    return symptom if isinstance(symptom, _TELLING) else None


def fail_alike(symptom: Symptom, real: Case, named: Case) -> bool:
    """Whether the pass gives the very value that the named patterns get wrong.

    Any other symptom has the compiler's words in it, and so is alike wherever it shows.
    """
    if not isinstance(symptom, Differs):
        return True
    witness, final = symptom.shown(named), real.run().final
    if witness is None or final is None or witness.difference.nature == "shape":
        return False
    _, result, at, got, expected, *_ = witness.difference
    with symptom.running():
        (results,) = with_ad(final).results(witness.inputs)
    gap = abs(got - expected)
    allowed = gap / 100 if np.isfinite(gap) else 0
    value = tensors.widest(results[result])[at]
    return bool(np.isclose(value, got, rtol=0, atol=allowed, equal_nan=True))


def switched(step: Step, off: int) -> Step:
    """With these bits cleared wherever it runs the pass."""

    def edit(one: tree.Pass) -> tree.Pipeline:
        is_it = one.name == PASS
        return (one.with_option(SWITCHES, str(_switches(one) & ~off)) if is_it else one,)

    return Step(step.name, tree.rewrite(step.pipeline, edit)) if off else step


def switches_in(case: Case) -> int:
    return next(_switches(step.first) for step in case.steps if step.name == PASS)


def _switches(one: tree.Pass) -> int:
    given = one.option(SWITCHES) or ""
    return int(given) if given.isdecimal() else _USUAL_SWITCHES


def curing_bits(symptom: Symptom, case: Case) -> int:
    """The fewest bits without which the case compiles and loses its symptom, or else 0."""
    on = switches_in(case)
    bits = [1 << place for place in range(on.bit_length()) if on >> place & 1]

    def cures(off: list[int]) -> bool:
        limits.report(f"Trying the switches of pass {PASS}")
        changed = case.with_steps(switched(step, sum(off)) for step in case.steps)
        return changed.run().final is not None and symptom.roughly().seen_in(changed) is None

    return sum(halving.needed(bits, cures)) if cures(bits) else 0
