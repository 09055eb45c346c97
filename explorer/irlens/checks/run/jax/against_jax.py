"""Compare Enzyme's derivative of a traced function with JAX's own."""

from collections.abc import Callable, Sequence

import numpy as np

from irlens.checks.run import kinks, wording
from irlens.checks.run.jax import dropped_rules, unproven_rules
from irlens.checks.run.jax.both_ways import BothResults, BothWays
from irlens.checks.run.kinks import Kink
from irlens.checks.run.trial import Trial
from irlens.execute import naming
from irlens.execute.reference import Difference
from irlens.execute.runnable import parsed
from irlens.execute.samples import Sample
from irlens.ir import tensors
from irlens.ir.tensors import Array
from irlens.model.errors import NoDerivative, Refused
from irlens.model.finding import Finding
from irlens.model.words import listed
from irlens.record.stage import StageRecord
from irlens.workers import limits

_NAMED_RESULTS = 3


def check(trial: Trial) -> None:
    run, anchor, first = trial.run, trial.anchor, trial.samples[0]
    traced, final, after_ad = run.program.traced, run.final, run.after_ad
    if not (traced and traced.by_jax and after_ad and final and anchor):
        return
    if (trial.has_error and not traced.rules()) or trial.execute(final.base, first) is None:
        return
    limits.report("Comparing with JAX's own derivative")
    by_jax = traced.by_jax

    def by_enzyme(on: Sample) -> list[Array]:
        done = trial.execute(final.base, on) if any(on is own for own in trial.samples) else None
        module = trial.runnable(final.base)
        return (done or module.execute(on.arrays, seconds=trial.seconds(on))).results

    without = traced.without or (lambda _: by_jax())
    ways = BothWays(trial, by_enzyme, lambda: trial.runnable(anchor), without)
    try:
        both = ways.on(first)
    except Refused as error:
        trial.add(*unproven_rules.without_jax(trial, str(error)))
        if isinstance(error, NoDerivative) and trial.confirmed:
            trial.cover("nothing against JAX, which has no such derivative")
            return
        raise
    _judge(both, trial.samples, after_ad)
    others = [sample for sample in trial.samples[1:] if sample.is_given]
    for sample in others:
        if not trial.has_error:
            _judge(ways.on(sample), (), after_ad)
    trial.add(*unproven_rules.unreached(trial))
    labels = ", ".join(sample.label for sample in (first, *others))
    trial.cover(f"the derivative against JAX's, on {labels}{_results(trial)}")


def agrees_throughout(trial: Trial) -> bool:
    """Whether the last stage has JAX's results on each input, with no rule left to doubt."""
    traced, final = trial.run.program.traced, trial.run.stages[-1].base
    if not (traced and traced.without) or any(not rule.is_jaxs_own for rule in traced.rules()):
        return False
    module = trial.runnable(final)

    def by_enzyme(on: Sample) -> list[Array]:
        return module.results(on.arrays, seconds=trial.seconds(on))[0]

    ways = BothWays(trial, by_enzyme, lambda: module, traced.without)
    finite: list[list[bool]] = []
    for sample in trial.samples:
        limits.report(f"Comparing with JAX's own derivative on {sample.label}")
        both = ways.on(sample)
        ours, theirs = (
            [np.isfinite(tensors.widest(a)) for a in side] for side in (both.enzymes, both.jaxs)
        )
        if any((b & ~a).any() for a, b in zip(ours, theirs, strict=True)):
            return False
        if both.difference and not (sample.special and _is_only_a_kink(both)):
            return False
        finite.append([bool(mask.all()) for mask in theirs])
    trial.marks[final.index] = "same"
    labels = ", ".join(sample.label for sample in trial.samples)
    trial.cover(f"the last stage against JAX's derivative, on {labels}")
    return all(map(any, zip(*finite, strict=True))) and not module.caveats()


def _is_only_a_kink(both: BothResults) -> bool:
    return not any(other.difference for other in both.nearby)


def _judge(both: BothResults, samples: Sequence[Sample], after_ad: StageRecord) -> None:
    trial, sample = both.ways.trial, both.sample
    if not trial.has_error and sample.label in trial.confirmed and (gap := both.overflow):
        trial.add(wording.overflows(after_ad, trial.named(gap), sample))

    def find_kink(lines: Sequence[str]) -> Kink | None:
        return kinks.find(parsed(trial.run.stages[0]), sample.arrays, lines=lines)

    found, unexplained = explain(both, samples, trial.named, find_kink)
    trial.add(*found)
    if unexplained and not trial.has_error:
        trial.add(wording.unlike_jax(after_ad, unexplained, sample))


def _results(trial: Trial) -> str:
    """One result needs no name."""
    names = list(naming.results(parsed(trial.run.stages[0])).values())
    if len(names) < 2:
        return ""
    return f": {listed(names, _NAMED_RESULTS)}"


def explain(
    both: BothResults,
    samples: Sequence[Sample],
    named: Callable[[Difference], Difference],
    find_kink: Callable[[Sequence[str]], Kink | None],
) -> tuple[list[Finding], Difference | None]:
    """Dropped rules, else a kink; and the difference from JAX if neither explains it."""
    trial, needed = both.ways.trial, dropped_rules.judge(both)
    if both.difference and needed.lost:
        return dropped_rules.report(both, needed.lost, named(both.difference)), None
    found: list[Finding] = []
    for other in dropped_rules.hidden(both.ways, samples):
        if other.difference and (lost := dropped_rules.judge(other).lost):
            found = dropped_rules.report(other, lost, named(other.difference))
            break
    if both.difference is None:
        return found, None
    difference = named(both.difference)
    if trial.has_error or all(other.difference for other in both.nearby):
        return found, difference
    kink = find_kink([f"{r.frame.file}:{r.frame.line}" for r in needed.at_kinks if r.frame])
    if kink is None:
        return found, difference
    convention = wording.other_side_than_jax(kink, difference, both.sample)
    said = {(f.kind, f.source) for f in trial.findings}
    return found if (convention.kind, convention.source) in said else [*found, convention], None
