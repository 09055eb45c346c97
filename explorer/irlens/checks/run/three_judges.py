"""Compare the stages on an XLA that the interpreter has vouched for.

XLA can misread every stage alike, or make the very mistake of a pass, and then the stages agree.
The interpreter can be wrong too. Where the two differ, XLA without its optimising passes decides.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from irlens.checks.run import stage_values, wording
from irlens.checks.run.references import interpreter, without_algsimp
from irlens.checks.run.trial import Trial
from irlens.engine import runtimes
from irlens.execute import closeness, xla_passes
from irlens.execute.closeness import Noise
from irlens.execute.reference import Reference
from irlens.execute.runnable import parsed
from irlens.execute.samples import Sample
from irlens.ir.tensors import Array
from irlens.model import halving
from irlens.model.errors import EngineError, Refused
from irlens.model.finding import Finding
from irlens.model.kinds import Kind
from irlens.model.words import listed
from irlens.record.stage import StageRecord
from irlens.workers import limits

_NAME = "StableHLO's interpreter"
_NUDGES = 32
"""Each goes on from the last, since one alone gives an element only two other values."""


class _Mistake(NamedTuple):
    """XLA's, on one stage and input."""

    stage: StageRecord
    sample: Sample
    wrong: list[Array]
    right: Reference
    passes: list[str]
    """Without these, XLA is right."""

    @property
    def who(self) -> str:
        return f"XLA's pass {listed(self.passes, 3)}"


def check(trial: Trial) -> None:
    first = next((s for s in trial.landmarks if trial.execute(s, trial.samples[0])), None)
    mistakes, words = _mistakes(trial, first) if first else ([], [])
    if mistakes:
        _compare_despite(trial, mistakes)
    else:
        stage_values.check(trial)
        trial.findings[:] = [_with_xlas_pass(found, trial) for found in trial.findings]
    for what in words:
        trial.cover(what)


def _mistakes(trial: Trial, stage: StageRecord) -> tuple[list[_Mistake], list[str]]:
    """Those of XLA on the first stage that runs, and what was covered."""
    if trial.runnable(stage).has_kernels:
        return [], []
    work = interpreter.work(parsed(stage))
    if work > interpreter.MOST_WORK:
        return [], [f"nothing against {_NAME}, for which the module is too large"]
    mistakes: list[_Mistake] = []
    agreed: list[str] = []
    outvoted: list[str] = []
    # If not all can be afforded, the user's come first, and then the last: those at the edges.
    in_order = [trial.samples[0], *sorted(trial.samples[:0:-1], key=lambda s: not s.is_given)]
    for sample in in_order[: int(interpreter.MOST_WORK // work)]:
        if (done := trial.execute(stage, sample)) is None or done.on_interpreter:
            continue
        limits.report(f"Running stage {stage.index} on the interpreter, on {sample.label}")
        noise = trial.noise(stage, sample, done)
        try:
            reference = interpreter.reference(noise)
        except EngineError as error:
            if not (agreed or outvoted or mistakes):
                why = "cannot run it" if isinstance(error, Refused) else "did not end in time"
                return [], [f"nothing against {_NAME}, which {why}"]
            break
        verdict, difference = reference.compare(done.results, finite_only=True)
        if difference is None:
            agreed += [sample.label] if verdict == "holds" else []
            continue
        try:
            plain = _without(xla_passes.OPTIMISING, noise)
            is_backed = reference.compare(plain, finite_only=True).difference is None
            if (mistake := _by_xlas_passes(trial, stage, sample)) is None:
                (agreed if is_backed else outvoted).append(sample.label)
            elif is_backed:
                mistakes.append(mistake)
            else:
                raise Refused("XLA without its optimising passes agrees with neither.")
        except EngineError as error:
            trial.add(wording.undecided(stage, trial.named(difference), sample, error))
    words = []
    if labels := [sample.label for sample in trial.samples if sample.label in agreed]:
        on = "each of those inputs" if len(labels) == len(trial.samples) > 1 else ", ".join(labels)
        words.append(f"stage {stage.index} against {_NAME}, on {on}")
    if outvoted:
        words.append(
            f"stage {stage.index} against XLA without its optimising passes, which overrules "
            f"{_NAME} on {', '.join(outvoted)}"
        )
    return mistakes, words


def _by_xlas_passes(trial: Trial, stage: StageRecord, sample: Sample) -> _Mistake | None:
    """None if they change no more than a rounding, or what happens to a NaN."""
    if (done := trial.execute(stage, sample)) is None or done.on_interpreter:
        return None
    usual = trial.noise(stage, sample, done)
    results = _without(xla_passes.OPTIMISING, usual)
    plain = Noise(usual.module, sample.arrays, results, usual.seconds)
    with runtimes.without_passes(*xla_passes.OPTIMISING):
        allowed = [closeness.OF_TWO * most for most in plain.tolerances]
    lasting = cache(lambda: _where_it_lasts(usual, plain, allowed))
    right = Reference(
        plain.results, "the interpreter gives", [lambda: allowed, *usual.of_two(), lasting]
    )
    if right.compare(usual.results, finite_only=True).difference is None:
        return None

    def is_right_without(passes: list[str]) -> bool:
        try:
            return right.compare(_without(passes, usual), finite_only=True).difference is None
        except Refused:
            return False

    passes = halving.needed(xla_passes.OPTIMISING, is_right_without)
    return _Mistake(stage, sample, usual.results, right, passes)


def _without(passes: Sequence[str], usual: Noise) -> list[Array]:
    with runtimes.without_passes(*passes):
        (results,) = usual.module.results(usual.arguments, seconds=usual.seconds)
    return results[: len(usual.results)]


def _where_it_lasts(usual: Noise, plain: Noise, allowed: list[Array]) -> list[Array]:
    """A tolerance that passes each element on which the two agree in float64 or on a nudged input.

    Whether `x / 7 * 7 == x` depends on the last digit, and a wrong index does not.
    """
    nudged = list(accumulate(range(_NUDGES), closeness.nudged, initial=usual.arguments))[1:]
    ours, ours_wide = usual.run(usual.module, *nudged), usual.in_float64
    with runtimes.without_passes(*xla_passes.OPTIMISING):
        pairs = list(zip(ours, plain.run(plain.module, *nudged), strict=False))
        pairs += [(ours_wide, plain.in_float64)] if ours_wide and plain.in_float64 else []
    tolerances = []
    for number, most in enumerate(allowed):
        agree = [closeness.distance(a[number], b[number]) <= most for a, b in pairs]
        tolerances.append(np.where(np.any(agree, axis=0), np.inf, most))
    return tolerances


def _compare_despite(trial: Trial, mistakes: list[_Mistake]) -> None:
    """Enzyme's passes are judged where XLA is right. XLA is blamed for what they leave wrong."""
    plain = Trial(trial.run, trial.samples)
    plain.least_seconds, plain.landmarks = trial.least_seconds, trial.landmarks
    plain.runs_kernels_as_written = trial.runs_kernels_as_written
    try:
        with runtimes.without_passes(*xla_passes.OPTIMISING):
            stage_values.check(plain)
    finally:
        trial.anchor, trial.confirmed = plain.anchor, plain.confirmed
        trial.marks |= plain.marks
        trial.add(*(_with_xlas_part(found, trial, mistakes) for found in plain.findings))
    for what in plain.covered:
        trial.cover(f"{what}, without XLA's optimising passes")
    if not plain.has_error and trial.run.final:
        _check_final(trial, mistakes[0])


def _with_xlas_part(found: Finding, trial: Trial, mistakes: list[_Mistake]) -> Finding:
    if found.inputs is None or found.stage is None or found.cause:
        return found
    shown = Sample("", list(found.inputs))
    if (mistake := next((m for m in mistakes if m.sample.is_like(shown)), None)) is None:
        return found
    done = trial.execute(trial.run.stages[found.stage], mistake.sample)
    is_same = done and Reference(mistake.wrong).compare(done.results).verdict == "holds"
    does = "makes the same mistake" if is_same else "is wrong too"
    words = (
        f"{mistake.who} {does} on stage {mistake.stage.index}. "
        f"{_NAME} and XLA without that pass agree on the right result."
    )
    return replace(found.plus(checked=words), cause="also-in-xla")


def _check_final(trial: Trial, known: _Mistake) -> None:
    """On XLA as the user runs it. A pass may have removed what XLA gets wrong."""
    final = trial.landmarks[-1]
    for sample in sorted(trial.samples, key=lambda other: other is not known.sample):
        if found := _blaming_xla(trial, final, sample):
            trial.add(found)
            trial.marks[final.index] = "differs"
            return
    trial.cover(
        f"the final stage with those passes too: {known.who} is wrong on stage "
        f"{known.stage.index} only"
    )


def _with_xlas_pass(found: Finding, trial: Trial) -> Finding:
    """Where the stages part because XLA is wrong on a later one, say which of its passes is."""
    if found.pass_name != "xla" or found.stage is None or found.inputs is None:
        return found
    shown = Sample("", list(found.inputs))
    with suppress(EngineError):  # the finding is right without it
        for sample in filter(shown.is_like, trial.samples):
            return _blaming_xla(trial, trial.run.stages[found.stage], sample) or found
    return found


def _blaming_xla(trial: Trial, stage: StageRecord, sample: Sample) -> Finding | None:
    if (mistake := _by_xlas_passes(trial, stage, sample)) is None:
        return None
    gap = mistake.right.compare(mistake.wrong, finite_only=True).difference
    assert gap is not None
    op = without_algsimp.wrong_op(stage, sample, mistake.passes)
    message = f"{mistake.who} changes the result{op.at}."
    found = wording.differing(Kind.WRONG_VALUE, message, stage, trial.named(gap), sample)
    return op.placed(replace(found, pass_name="xla")).plus(
        checked="XLA is right without that pass, so none of Enzyme's is guilty.",
        advice=f"Set XLA_FLAGS=--xla_disable_hlo_passes={','.join(mistake.passes)}.",
    )
