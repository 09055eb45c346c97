"""out-of-bounds, and from which stage and on which inputs a module's kernels can be a reference."""

from dataclasses import replace

from irlens.checks import blame
from irlens.checks.run import wording
from irlens.checks.run.trial import Trial
from irlens.enzyme.lowerings import KERNEL_CALLS
from irlens.execute import samples
from irlens.execute.runnable import Runnable, parsed
from irlens.execute.samples import Sample
from irlens.ir import symbols, tensors
from irlens.model.errors import EngineError, KernelStopped, Refused, UnsafeKernel
from irlens.model.finding import Finding, not_checked
from irlens.model.kinds import Kind
from irlens.model.table import NONE
from irlens.record.stage import StageRecord


def check(trial: Trial) -> None:
    """It leaves the trial only those landmarks and inputs that are fit to be compared."""
    try:
        if not trial.runnable(trial.landmarks[0]).has_kernels:
            return
    except EngineError:  # the next check meets this too, and says so
        return
    stages = _with_the_entry(trial)
    start = next((stage for stage in stages if not _why_not(trial, stage)), None)
    first = trial.runnable(stages[0])
    if start is None or not (trial.runnable(start).has_kernels or first.has_ad):
        if first.is_scalar_code or not (first.has_ad or _runs_raised(first)):
            _note_refusal(trial, stages[0], "The input was not run.")
            _begin_at(trial, start)
        return  # else they are raised to run, and a note says so
    trial.runs_kernels_as_written = True
    if start is not stages[0] and not first.has_ad:
        _note_refusal(trial, stages[0], f"No stage before {start.index} ({start.name}) was run.")
    _begin_at(trial, start)
    if trial.runnable(start).has_kernels and not _keep_fit_inputs(trial, start):
        raised = (stage for stage in stages if not trial.runnable(stage).has_kernels)
        _begin_at(trial, None if trial.has_error else next(raised, None))


def note_those_outside(trial: Trial, functions: list[int], anchor: StageRecord) -> None:
    """Under AD the `anchor` is already raised, and only these functions of the input were run."""
    if not trial.runs_kernels_as_written or trial.runnable(anchor).has_kernels:
        return
    first = trial.run.stages[0]
    table = parsed(first).table
    others = set(symbols.run_by(table, [symbols.entry(table)])) - set(
        symbols.run_by(table, functions)
    )
    calls = sorted(op for op in others if table.ops[op].name in KERNEL_CALLS)
    if calls and trial.runnable(first).has_ad:
        message = "Raising was not checked for a kernel outside the differentiated function."
        trial.add(_placed(not_checked(message), first, calls[0]))


def _with_the_entry(trial: Trial) -> list[StageRecord]:
    """The stages that still hold the function to run. Raising makes a bare kernel private."""
    stages = [stage for stage in trial.run.stages if stage.base is stage]
    if trial.runnable(stages[0]).is_scalar_code and _entry(stages[-1]) != _entry(stages[0]):
        gone = next(stage for stage in stages if _entry(stage) != _entry(stages[0]))
        trial.note(f"Stages from {gone.index} ({gone.name}) on lack @{_entry(stages[0])}.")
        stages = stages[: stages.index(gone)]
        trial.landmarks = list(dict.fromkeys([stages[0], stages[-1]]))
    return stages


def _entry(stage: StageRecord) -> str:
    table = parsed(stage).table
    name = symbols.symbol(table.ops[entry]) if (entry := symbols.entry(table)) != NONE else None
    return (name or "").removesuffix(symbols.RAISED)


def _why_not(trial: Trial, stage: StageRecord) -> Refused | None:
    try:
        as_written = trial.runnable(stage).as_written
    except Refused as error:
        return error
    return as_written if isinstance(as_written, Refused) else None


def _runs_raised(module: Runnable) -> bool:
    try:
        return bool(module.prepared)
    except Refused:
        return False


def _note_refusal(trial: Trial, stage: StageRecord, message: str) -> None:
    why = _why_not(trial, stage)
    op = why.op if isinstance(why, UnsafeKernel) else NONE
    trial.add(_placed(not_checked(message, why), stage, op))


def _begin_at(trial: Trial, start: StageRecord | None) -> None:
    later = (stage for stage in trial.landmarks if start and stage.index > start.index)
    trial.landmarks = [start, *later] if start else []


def _keep_fit_inputs(trial: Trial, stage: StageRecord) -> bool:
    """Whether there are any on which the kernels have one result."""

    def stop_on(sample: Sample) -> KernelStopped | None:
        return None if trial.execute(stage, sample) else trial.stop(stage, sample)

    tried = [(sample, stop_on(sample)) for sample in trial.samples]
    if all(stop and stop.why == "out-of-bounds" and not s.is_given for s, stop in tried):
        tried += ((s, stop_on(s)) for s in samples.with_small_integers(trial.samples[0]))
    stopped = [(sample, stop) for sample, stop in tried if stop]
    fit = [sample for sample, stop in tried if not stop]
    is_always_so = not fit and len({(stop.op, stop.what) for _, stop in stopped}) == 1
    for sample, stop in stopped:
        is_meant = sample.is_given or is_always_so or not _has_indices(stage, sample)
        if stop.why == "out-of-bounds" and is_meant:
            trial.add(out_of_bounds(stage, stop, sample))
            trial.marks[stage.index] = "differs"
            return False
    for sample, stop in stopped:
        is_unfit = stop.why != "race" or _has_indices(stage, sample)
        if fit and is_unfit and not sample.is_given:
            trial.cover(f"nothing on {sample.label}, on which a kernel {stop.what}")
        else:
            trial.add(_could_not_tell(stage, stop, sample))
            break
    if fit:
        trial.samples = [fit[0]._replace(special=False), *fit[1:]] if fit[0].special else fit
    return bool(fit)


def _has_indices(stage: StageRecord, sample: Sample) -> bool:
    """Whether its generated values may be indices, whose valid range only the user knows."""
    return any(tensors.kind(array.dtype) != "f" for array in sample.arrays) or any(
        name.endswith((".fptosi", ".fptoui", ".bitcast", ".convert")) for name in stage.counts
    )


def _could_not_tell(stage: StageRecord, stop: KernelStopped, sample: Sample) -> Finding:
    if stop.why == "race":
        message = "Raising was not checked: a kernel's result depends on the order of its threads."
    else:
        message = f"Raising was not checked on {sample.label}, for which a kernel has no result."
    found = not_checked(message, f"On {sample.label}, {_subject(stage, stop)} {stop.what}.")
    advice = "" if sample.is_given or stop.why == "race" else "Give arguments of your own."
    return _placed(found.plus(advice=advice), stage, stop.op)


def out_of_bounds(stage: StageRecord, stop: KernelStopped, sample: Sample) -> Finding:
    """Of a kernel as the user wrote it."""
    message = f"A kernel goes outside its buffer at {_subject(stage, stop)}."
    found = wording.seen_on(Kind.OUT_OF_BOUNDS, message, stage, sample, f"it {stop.what}")
    found = replace(found, pass_name=None).plus(
        checked="No later stage was compared: raised code clamps or drops such an access.",
        advice="Guard the access, or launch fewer threads.",
    )
    return _placed(found, stage, stop.op)


def made_by_a_pass(who: str, stage: StageRecord, stop: KernelStopped, sample: Sample) -> Finding:
    """For a stage that stops on an input that an earlier one ran on."""
    if stop.why == "out-of-bounds":
        kind, what = Kind.OUT_OF_BOUNDS, "makes a kernel go outside its buffer"
    else:
        kind, what = Kind.WRONG_VALUE, "makes a kernel's result depend on the order of its threads"
    message = f"{who} {what} at {_subject(stage, stop)}."
    found = wording.seen_on(kind, message, stage, sample, f"it {stop.what}")
    return _placed(replace(found, cause="race" if stop.why == "race" else None), stage, stop.op)


def _subject(stage: StageRecord, stop: KernelStopped) -> str:
    return "an op" if stop.op == NONE else blame.subject(parsed(stage), stop.op)


def _placed(finding: Finding, stage: StageRecord, op: int) -> Finding:
    return blame.at(finding, stage, op if parsed(stage) is stage else NONE)
