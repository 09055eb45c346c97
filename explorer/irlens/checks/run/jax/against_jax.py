"""Compare Enzyme's derivative of a traced function with JAX's own."""

from collections.abc import Callable, Sequence

from irlens.checks.run import kinks, wording
from irlens.checks.run.jax import dropped_rules
from irlens.checks.run.jax.contest import Contest, Round
from irlens.checks.run.kinks import Kink
from irlens.checks.run.trial import Trial
from irlens.execute import naming
from irlens.execute.closeness import Difference
from irlens.execute.runnable import parsed
from irlens.execute.samples import Sample
from irlens.ir.tensors import Array
from irlens.model.finding import Finding
from irlens.workers import limits

_NAMED_RESULTS = 3


def check(trial: Trial) -> None:
    run, anchor, sample = trial.run, trial.anchor, trial.samples[0]
    traced, final, after_ad = run.program.traced, run.final, run.after_ad
    if not (traced and traced.by_jax and after_ad and final and anchor):
        return
    if (trial.has_error and not traced.rules()) or trial.execute(final.base, sample) is None:
        return
    limits.report("Comparing with JAX's own derivative")
    by_jax = traced.by_jax

    def by_enzyme(on: Sample) -> list[Array]:
        return trial.runnable(final.base).execute(on.arrays, seconds=trial.seconds(on)).results

    without = traced.without or (lambda _: by_jax())
    contest = Contest(trial, by_enzyme, lambda: trial.runnable(anchor), without)
    played = contest.on(sample)
    if not trial.has_error and sample.label in trial.borne_out:
        gap = played.enzymes_noise.against(played.enzymes, played.jaxs)
        if gap and gap.nature == "non-finite":
            trial.add(wording.overflows(after_ad, trial.named(gap), sample))

    def find_kink(lines: Sequence[str]) -> Kink | None:
        return kinks.find(parsed(run.stages[0]), sample.arrays, lines=lines)

    found, unexplained = explain(played, trial.samples, trial.named, find_kink)
    trial.add(*found)
    if unexplained and not trial.has_error:
        trial.add(wording.unlike_jax(after_ad, unexplained, sample))
    trial.cover(f"the derivative against JAX's, on {sample.label}{_results(trial)}")


def _results(trial: Trial) -> str:
    """One result needs no name."""
    names = list(naming.results(parsed(trial.run.stages[0])).values())
    if len(names) < 2:
        return ""
    more = f" and {len(names) - _NAMED_RESULTS} more" if len(names) > _NAMED_RESULTS else ""
    return f": {', '.join(names[:_NAMED_RESULTS])}{more}"


def explain(
    played: Round,
    samples: Sequence[Sample],
    named: Callable[[Difference], Difference],
    find_kink: Callable[[Sequence[str]], Kink | None],
) -> tuple[list[Finding], Difference | None]:
    """Dropped rules, else a kink; and the difference from JAX if neither explains it."""
    trial, verdict = played.contest.trial, dropped_rules.judge(played)
    if played.difference and verdict.lost:
        return dropped_rules.report(played, verdict.lost, named(played.difference)), None
    found: list[Finding] = []
    for other in dropped_rules.hidden(played.contest, samples):
        if other.difference and (lost := dropped_rules.judge(other).lost):
            found = dropped_rules.report(other, lost, named(other.difference))
            break
    if played.difference is None:
        return found, None
    difference = named(played.difference)
    if trial.has_error or all(other.difference for other in played.nearby):
        return found, difference
    kink = find_kink([f"{r.frame.file}:{r.frame.line}" for r in verdict.at_kinks if r.frame])
    if kink is None:
        return found, difference
    convention = wording.other_side_than_jax(kink, difference, played.sample)
    said = {(f.kind, f.source) for f in trial.findings}
    return found if (convention.kind, convention.source) in said else [*found, convention], None
