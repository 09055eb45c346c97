"""The gradient that each checkpointing setting has to give."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from irlens.checks.run.gradient_check import GradientCheck
from irlens.execute.closeness import Noise
from irlens.execute.reference import Reference
from irlens.execute.runnable import Runnable, stage_of, with_ad
from irlens.execute.samples import Sample
from irlens.ir import tensors
from irlens.model.errors import EngineError, Refused
from irlens.record.run import Run

_MOST_TRIED = 2


class Standard(NamedTuple):
    reference: Reference | None
    """None if no gradient can be called right."""
    words: str
    """What the gradients were checked against, or why they were not."""


def find(run: Run, candidates: Sequence[tuple[str, Run]], sample: Sample) -> Standard:
    """JAX's gradient, else that of the first setting that finite differences bear out."""
    why = "no setting gave one"
    if candidates and (reference := _by_jax(run, sample)):
        return _unless_blind(reference, "JAX's own", sample)
    for name, candidate in candidates[:_MOST_TRIED]:
        first = candidate.stages[0]
        try:
            check = GradientCheck(first, candidate, [sample], lambda _: run.seconds)
            if sample.label in check.confirmed and not check.findings:
                module = with_ad(first)
                against = f"that of setting '{name}', which finite differences bear out"
                return _unless_blind(_reference(module, sample), against, sample)
        except EngineError as error:
            why = str(error).rstrip(".")
            continue
        why = f"finite differences do not bear out that of setting '{name}'"
        if check.findings:
            why += f". {check.findings[0].in_full.rstrip('.')}"
    return Standard(None, f"No gradient was checked: {why}.")


def _by_jax(run: Run, sample: Sample) -> Reference | None:
    traced = run.program.traced
    if traced is None or traced.by_jax is None:
        return None
    try:
        return _reference(Runnable(stage_of(traced.by_jax(), run)), sample)
    except Refused:  # JAX has no reverse rule for a while_loop
        return None


def _reference(module: Runnable, sample: Sample) -> Reference:
    return Reference.of(Noise(module, sample.arrays, module.results(sample.arrays)[0]))


def _unless_blind(reference: Reference, against: str, sample: Sample) -> Standard:
    """Over many steps a gradient may vanish, overflow or drown in rounding, and then any agrees."""
    results = reference.results
    floats = [n for n, result in enumerate(results) if tensors.kind(result.dtype) in "fc"]
    # Only a result that is shaped like an argument can be its gradient.
    shapes = {array.shape for array in sample.arrays if array.size > 1}
    likely = [n for n in floats if results[n].shape in shapes] or floats

    def notices_doubling(number: int) -> bool:
        doubled = [result + result if n == number else result for n, result in enumerate(results)]
        return reference.compare(doubled).verdict == "fails"

    if not all(np.isfinite(tensors.widest(results[n])).all() for n in floats):
        why = "not finite"
    elif not any(map(notices_doubling, likely)):
        why = "zero, or lost in rounding"
    else:
        return Standard(reference, f"Gradients were checked on {sample.label}, against {against}.")
    return Standard(
        None, f"No gradient was checked: on {sample.label} the right one is {why}. Give others."
    )
