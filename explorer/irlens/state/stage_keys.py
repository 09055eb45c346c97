"""Which stage of a run an index, a step's name or a landmark stands for."""

from typing import SupportsIndex

from irlens.model.errors import InputError
from irlens.record.run import Run
from irlens.record.stage import StageRecord


class NoSuchStage(InputError, IndexError):
    """Also an IndexError, which is what `trace[99]` is expected to raise."""


def find(run: Run, key: object) -> StageRecord:
    """It waits for the run's end, unless the key is that of the input."""
    if not isinstance(key, str | SupportsIndex):
        raise InputError(f"A stage has an index or a name, not {key!r:.60}; see trace.stages.")
    if key in (0, "input"):
        return run.stages[0]
    run.wait()
    if isinstance(key, str):
        return _named(run, key)
    if not -len(run.stages) <= key.__index__() < len(run.stages):
        raise NoSuchStage(f"There is no stage {key}: they run from 0 to {len(run.stages) - 1}.")
    return run.stages[key]


def _named(run: Run, name: str) -> StageRecord:
    landmarks = {"before_ad": run.before_ad, "after_ad": run.after_ad, "final": run.final}
    landmark = name.replace("-", "_")
    first_use = next((stage for stage in run.stages if stage.name == name), None)
    if found := landmarks.get(landmark, first_use):
        return found
    if run.final is None and (landmark in landmarks or name in (step.name for step in run.steps)):
        step = run.failed_step
        why = f"the run ended in pass {step.name}" if step else "the input could not be read"
    elif landmark in landmarks:
        why = "nothing was differentiated"
    else:
        why = "the names are " + ", ".join(dict.fromkeys(stage.name for stage in run.stages))
    raise NoSuchStage(f"There is no stage {name!r}: {why}.")
