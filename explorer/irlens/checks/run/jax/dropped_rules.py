"""dropped-rule: which of JAX's rules matter, found by having JAX differentiate without them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from irlens.checks import blame
from irlens.checks.run import wording
from irlens.checks.run.jax.both_ways import BothResults, BothWays
from irlens.execute.reference import Difference
from irlens.execute.samples import Sample
from irlens.ir import tensors
from irlens.model import halving
from irlens.model.errors import EngineError, Refused, Stopped
from irlens.model.finding import Finding
from irlens.model.kinds import Kind
from irlens.model.program import Rule
from irlens.record import sources
from irlens.record.stage import StageRecord
from irlens.workers import limits


class Needed(NamedTuple):
    lost: list[Rule]
    """Those whose loss changes the derivative."""
    at_kinks: list[Rule]
    """A library's rules that only pick a side of a kink, as relu's does."""


def judge(both: BothResults) -> Needed:
    traced = both.ways.trial.run.program.traced
    if traced is None or both.difference is None:
        return Needed([], [])
    # Of two rules that do one job, the later is blamed, and that should be the user's.
    rules = sorted(traced.rules(), key=lambda rule: not rule.from_library)
    needed = _needed(both, rules)
    sides = [rule for rule in needed if rule.from_library and rule.kind == "custom_jvp"]
    if sides:
        calm = any(other.difference is None for other in both.nearby)
        nearby = [] if calm else _needed(both.nearby[0], rules)
        sides = [rule for rule in sides if rule not in nearby]
    return Needed([rule for rule in needed if rule not in sides], sides)


def _needed(both: BothResults, rules: list[Rule]) -> list[Rule]:
    """Drop as many as can go without a change to JAX's derivative. The rest are needed."""
    limits.report("Looking for a rule that lowering dropped")
    harmless: set[Rule] = set()
    untestable: list[Rule] = []

    def can_go(group: list[Rule]) -> bool:
        try:
            results = both.ways.by_jax(both.sample, frozenset({*harmless, *group}))
        except Refused:  # JAX cannot differentiate what is behind a rule, such as a while loop
            untestable.extend(group if len(group) == 1 else ())
            return False
        if both.unlike_jax(results):
            return False
        harmless.update(group)
        return True

    needed = [rule for rule in halving.failing(rules, can_go) if rule not in untestable]
    is_true_derivative = both.sample.label in both.ways.trial.confirmed
    return needed or (untestable if is_true_derivative else [])


def report(both: BothResults, lost: list[Rule], difference: Difference) -> list[Finding]:
    stage, sample = both.ways.trial.run.stages[0], both.sample
    on_sample = wording.differing(Kind.DROPPED_RULE, "", stage, difference, sample)
    return [finding(stage, rule, on_sample) for rule in lost]


def finding(stage: StageRecord, rule: Rule, seen: Finding) -> Finding:
    """`seen` has the evidence."""
    words, source = placed(stage, rule)
    message = f"Lowering drops {words}, so Enzyme never sees it."
    found = replace(seen, message=message, stage=0, source=source)
    return found.plus(blame.in_library(rule.library_frame))


def placed(stage: StageRecord, rule: Rule) -> tuple[str, str | None]:
    """A rule in words, such as "the stop_gradient (model.py:2)", and its `file:line`."""
    what = f"the {rule.kind} of {rule.function}" if rule.function else f"the {rule.kind}"
    source = sources.describe(stage, rule.frame) if rule.frame else None
    return (f"{what} ({source.label})", str(source)) if source else (what, None)


def hidden(ways: BothWays, samples: Sequence[Sample]) -> list[BothResults]:
    """On ordinary inputs, since the first may hide a rule: a clip that does not yet bite."""
    trial = ways.trial
    if not (trial.run.program.traced and trial.run.program.traced.rules()):
        return []
    ordinary = [s for s in samples if s.kind in ("random", "positive")]
    larger = [_enlarged(sample) for sample in ordinary[:1]]
    found = []
    for sample in [*(s for s in ordinary if s is not samples[0]), *larger]:
        try:
            found.append(ways.on(sample))
        except EngineError as error:
            if isinstance(error, Stopped) and error.status == "timeout" and sample is larger[0]:
                break  # the program need not end on those
            trial.note(f"Dropped rules were not looked for on {sample.label}.", error)
            break
    return found


def _enlarged(sample: Sample) -> Sample:
    arrays = [a * a.dtype.type(8) if tensors.kind(a.dtype) in "fc" else a for a in sample.arrays]
    return sample._replace(label="larger random inputs", arrays=arrays, special=True)
