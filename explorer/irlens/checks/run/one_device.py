"""wrong-value: a sharded module computes something else than it does on one device."""

from irlens.checks.run import wording
from irlens.checks.run.trial import Trial
from irlens.execute.closeness import Reference


def check(trial: Trial) -> None:
    stage, sample = trial.landmarks[-1], trial.samples[0]
    done = trial.execute(stage, sample) if stage.is_sharded else None
    if done is None or done.on_interpreter:
        return
    single, seconds = trial.runnable(stage).on_one_device, trial.seconds(sample)
    if single.is_sharded:
        trial.note(
            "The sharded module was not compared with a run on one device. "
            "It holds code that is written for each device."
        )
        return
    expected = single.execute(sample.arrays, seconds=seconds).results
    reference = Reference(single, sample.arrays, expected, seconds)
    if difference := reference.against(done.results, expected):
        trial.add(wording.wrong_partitioning(stage, trial.named(difference), sample))
    trial.cover("the sharded module against one device")
