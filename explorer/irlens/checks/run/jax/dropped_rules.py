"""dropped-rule: which of JAX's rules matter, found by having JAX differentiate without them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from irlens.checks import blame
from irlens.checks.run import wording
from irlens.checks.run.jax.contest import Contest, Round
from irlens.execute.closeness import Difference
from irlens.execute.samples import Sample
from irlens.ir import tensors
from irlens.model import halving
from irlens.model.errors import EngineError, Refused, Stopped
from irlens.model.finding import Finding
from irlens.model.program import Rule
from irlens.record import sources
from irlens.record.stage import StageRecord
from irlens.workers import limits

_LARGER = "larger random inputs"


class Verdict(NamedTuple):
    lost: list[Rule]
    """Those whose loss changes the derivative."""
    at_kinks: list[Rule]
    """A library's rules that only pick a side of a kink, as relu's does."""


def judge(played: Round) -> Verdict:
    traced = played.contest.trial.run.program.traced
    if traced is None or played.difference is None:
        return Verdict([], [])
    # Of two rules that do one job, the later is blamed, and that should be the user's.
    rules = sorted(traced.rules(), key=lambda rule: not rule.from_library)
    needed = _needed(played, rules)
    sides = [rule for rule in needed if rule.from_library and rule.kind == "custom_jvp"]
    if sides:
        calm = any(other.difference is None for other in played.nearby)
        nearby = [] if calm else _needed(played.nearby[0], rules)
        sides = [rule for rule in sides if rule not in nearby]
    return Verdict([rule for rule in needed if rule not in sides], sides)


def _needed(played: Round, rules: list[Rule]) -> list[Rule]:
    """Drop as many as can go without a change to JAX's derivative. The rest are needed."""
    limits.report("Looking for a rule that lowering dropped")
    harmless: set[Rule] = set()
    untestable: list[Rule] = []

    def can_go(group: list[Rule]) -> bool:
        try:
            results = played.contest.by_jax(played.sample, frozenset({*harmless, *group}))
        except Refused:  # JAX cannot differentiate what is behind a rule, such as a while loop
            untestable.extend(group if len(group) == 1 else ())
            return False
        if played.unlike_jax(results):
            return False
        harmless.update(group)
        return True

    needed = [rule for rule in halving.failing(rules, can_go) if rule not in untestable]
    is_true_derivative = played.sample.label in played.contest.trial.borne_out
    return needed or (untestable if is_true_derivative else [])


def report(played: Round, lost: list[Rule], difference: Difference) -> list[Finding]:
    stage, sample = played.contest.trial.run.stages[0], played.sample
    gap = wording.gap_in_words(difference, sample, "JAX gives")
    findings = []
    for rule in lost:
        found = finding(stage, rule, f": {gap}.")
        on_sample = wording.finding_on(found.kind, "error", found.message, stage, sample)
        findings.append(replace(on_sample, source=found.source))
    return findings


def finding(stage: StageRecord, rule: Rule, ending: str) -> Finding:
    words, source = placed(stage, rule)
    message = f"Lowering drops {words}, so Enzyme never sees it{ending}"
    message += blame.in_library(rule.library_frame)
    return Finding("dropped-rule", "error", message, stage=0, source=source)


def placed(stage: StageRecord, rule: Rule) -> tuple[str, str | None]:
    """A rule in words, such as "the stop_gradient (model.py:2)", and its `file:line`."""
    what = f"the {rule.kind} of {rule.function}" if rule.function else f"the {rule.kind}"
    source = sources.describe(stage, rule.frame) if rule.frame else None
    return (f"{what} ({source.label})", str(source)) if source else (what, None)


def hidden(contest: Contest, samples: Sequence[Sample]) -> list[Round]:
    """Rounds on ordinary inputs, since the first may hide a rule: a clip that does not yet bite."""
    trial = contest.trial
    if not (trial.run.program.traced and trial.run.program.traced.rules()):
        return []
    ordinary = [s for s in samples if s.label in ("random inputs", "positive inputs")]
    larger = [_enlarged(sample) for sample in ordinary[:1]]
    rounds = []
    for sample in [*(s for s in ordinary if s is not samples[0]), *larger]:
        try:
            rounds.append(contest.on(sample))
        except EngineError as error:
            if isinstance(error, Stopped) and error.status == "timeout" and sample.label == _LARGER:
                break  # the program need not end on those
            trial.note(f"Dropped rules were not looked for on {sample.label}. {error}")
            break
    return rounds


def _enlarged(sample: Sample) -> Sample:
    arrays = [a * a.dtype.type(8) if tensors.kind(a.dtype) in "fc" else a for a in sample.arrays]
    return sample._replace(label=_LARGER, arrays=arrays, special=True)
