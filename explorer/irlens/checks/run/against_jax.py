"""Compare Enzyme's derivative of a traced function with JAX's own."""

from irlens.checks.run import wording
from irlens.checks.run.trial import Trial
from irlens.engine import runtimes
from irlens.execute.closeness import Reference
from irlens.workers import limits


def check(trial: Trial) -> None:
    run, anchor, sample = trial.run, trial.anchor, trial.samples[0]
    by_jax = run.program.traced.by_jax if run.program.traced else None
    if not (by_jax and run.after_ad and run.final and anchor) or trial.has_error:
        return
    limits.report("Comparing with JAX's own derivative")
    ours, anchored = trial.execute(run.final.base, sample), trial.execute(anchor, sample)
    if ours is None or anchored is None:
        return
    (theirs,) = runtimes.run(by_jax(), [sample.arrays], "cpu", run.seconds)
    reference = trial.reference(anchor, sample, anchored)
    jaxs = Reference(reference.module, sample.arrays, theirs, run.seconds)
    if difference := reference.against(ours.results, theirs) or jaxs.undefined(ours.results):
        borne_out = sample.label in trial.borne_out
        trial.add(wording.unlike_jax(run.after_ad, trial.named(difference), sample, borne_out))
    trial.cover(f"the derivative against JAX's, on {sample.label}")
