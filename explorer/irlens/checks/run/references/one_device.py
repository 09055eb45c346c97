"""A sharded module on one device."""

from irlens.checks.run.trial import Trial
from irlens.execute.reference import Reference
from irlens.execute.samples import Sample
from irlens.model.errors import Refused
from irlens.record.stage import StageRecord


def reference(trial: Trial, stage: StageRecord, sample: Sample) -> Reference | None:
    done = trial.execute(stage, sample) if stage.is_sharded and sample is trial.samples[0] else None
    if done is None or done.on_interpreter:
        return None
    single, seconds = trial.runnable(stage).on_one_device, trial.seconds(sample)
    if single.is_sharded:
        raise Refused("It holds code that is written for each device.")
    results = single.execute(sample.arrays, seconds=seconds).results
    return trial.expecting(results, "on one device it is", stage, sample)
