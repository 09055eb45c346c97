"""Take a profile: compile once, run in rounds, and lay what XLA says to the stage's ops."""

import statistics
from collections import defaultdict
from collections.abc import Sequence
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np

from irlens.analyses.profile import lines
from irlens.analyses.profile.flow import HloFlow
from irlens.analyses.profile.memory import Buffers
from irlens.analyses.profile.results import Against, Cost, Profiled, Site
from irlens.analyses.profile.sites import Sites
from irlens.engine import runtimes
from irlens.engine.protocol import NotTimed, OpTimes, Planned, ProfileEvent, Warmed
from irlens.execute import arguments, timing
from irlens.execute.runnable import Runnable
from irlens.ir.tensors import Array
from irlens.model.errors import EngineError, Refused
from irlens.model.sizes import duration, size
from irlens.model.words import capitalised
from irlens.record.stage import StageRecord
from irlens.workers import limits

_SECONDS = 0.5
"""For timing each module."""
_LIMITS = 5
"""A profile calls a module many times, so it may take this many times a run's limit."""
_QUICK_OP = 5e-6
_NOTABLY = 0.8
_LARGE_CONSTANTS = 1_000_000

_Key = tuple[tuple[Site, ...], str]


class Other(NamedTuple):
    """What a stage is set against."""

    name: str
    stage: StageRecord


def profile(
    stage: StageRecord,
    args: Sequence[Any] = (),
    runs: bool = True,
    backend: str = "cpu",
    other: Other | None = None,
) -> Profiled:
    """If it compiles and then cannot be run, there is still the memory, and a note says why."""
    limits.report("Compiling for the profile")
    modules = [Runnable(one) for one in (stage, *(other[1:] if other else ()))]
    inputs: list[list[Array]] = []
    events: list[ProfileEvent] = []
    try:
        inputs = _inputs(modules, args) if runs else []
    except Refused as error:
        events.append(NotTimed(str(error)))

    def take(event: ProfileEvent) -> None:
        events.append(event)
        if inputs:
            limits.report("Timing each op")

    texts, limit = [module.lowered.text for module in modules], _LIMITS * stage.run.seconds
    try:
        runtimes.profile(texts, inputs, backend, _SECONDS, limit, take)
    except EngineError as error:
        if sum(isinstance(event, Planned) for event in events) < len(modules):
            raise
        events = [*(one for one in events if isinstance(one, Planned)), NotTimed(str(error))]
    return _profiled(modules, events, backend, other, is_given=bool(args))


def _inputs(modules: list[Runnable], args: Sequence[Any]) -> list[list[Array]]:
    """The same for both, if they take the same."""
    ours, *others = modules
    own = arguments.for_stage(ours.stage, args)[0].arrays
    return [own] + [
        own
        if other.parameters == ours.parameters
        else arguments.for_stage(other.stage, args)[0].arrays
        for other in others
    ]


def _profiled(
    modules: list[Runnable],
    events: list[ProfileEvent],
    backend: str,
    other: Other | None,
    is_given: bool,
) -> Profiled:
    plans = [event for event in events if isinstance(event, Planned)]
    rounds = [event for event in events if isinstance(event, list)]
    untimed = [event for event in events if isinstance(event, NotTimed)]
    times = list(takewhile(lambda own: any(one.seconds for one in own), zip(*rounds, strict=True)))
    if rounds and len(times) < len(rounds[0]):
        untimed.append(NotTimed("The profiler saw no op run.", len(times)))
    stage, plan = modules[0].stage, plans[0]
    timed, buffers = _costs(stage, plan, times[0] if times else ())
    costs, memory = [cost for cost, _ in timed.costs], buffers.memory()
    seconds = sum(cost.seconds or 0.0 for cost in costs) if times else None

    names = ["It", capitalised(other.name) if other else ""]
    notes = [f"{names[module]} was not timed. {why}" for why, module in untimed if memory.fits]
    if times and not is_given and _has_made_up_inputs(stage):
        notes.append("It ran on random arguments. If its time depends on them, give your own.")
    warm = next((event.seconds[0] for event in events if isinstance(event, Warmed)), 0.0)
    if seconds and seconds < _QUICK_OP * times[0][0].ops and warm < _NOTABLY * seconds:
        notes.append(
            "The profiler adds a little to each op, which shows in ops as quick as these. "
            f"Without it a call takes {duration(warm)}."
        )
    notes += _on_memory(plan)
    if modules[0].has_kernels:
        notes.append("Its kernels were raised to StableHLO for this.")

    against = None
    if other and len(times) > 1:
        theirs, _ = _costs(modules[1].stage, plans[1], times[1])
        whole = timing.ratio(timed.total, theirs.total)
        total = sum(cost.seconds or 0.0 for cost, _ in theirs.costs)
        compared = lines.compared(timed, theirs)
        against = Against(other.name, total, plans[1].bytes, whole.value, whole.verdict, compared)
    elif other and not times:
        notes.append(f"{names[1]} needs {size(plans[1].bytes)}.")
    return Profiled(backend, costs, memory, seconds, notes, against)


def _has_made_up_inputs(stage: StageRecord) -> bool:
    traced = stage.run.program.arguments
    return bool(arguments.parameters(stage)) and (not traced or any(a is None for a in traced))


def _on_memory(plan: Planned) -> list[str]:
    allocations, notes = plan.assignment.allocations, []
    if plan.bytes and not allocations:
        notes.append("This backend does not tell its buffers, only their sum.")
    if plan.devices > 1:
        notes.append(f"The memory is that of each of its {plan.devices} devices.")
    constants = sum(one.bytes for one in allocations if one.use == "constant")
    if constants > _LARGE_CONSTANTS:
        notes.append(f"Constants take {size(constants)} more, which XLA's figure leaves out.")
    return notes


def _costs(
    stage: StageRecord, plan: Planned, rounds: Sequence[OpTimes]
) -> tuple[lines.Timed, Buffers]:
    """Instructions that stand for the same ops are one cost."""
    flow = HloFlow(plan.instructions)
    sites = Sites(stage, flow)
    buffers = Buffers(stage, plan, flow, sites)
    none = np.zeros(len(rounds))
    times: dict[_Key, lines.Rounds] = defaultdict(none.copy)
    for name in dict.fromkeys(name for one in rounds for name in one.seconds):
        times[sites.of(flow.named[name])] += [one.seconds.get(name, 0.0) for one in rounds]
    sizes: dict[_Key, int] = defaultdict(int)
    for writer, stacked, count in buffers.owned():
        sizes[((stacked,), "stack") if stacked else sites.of(writer)] += count

    costs = []
    for key in dict.fromkeys([*sizes, *times]):
        spent = times.get(key, none)
        seconds = float(statistics.median(spent)) if rounds else None
        costs.append((Cost(*key, seconds, sizes.get(key, 0)), spent))
    costs.sort(key=lambda one: (-(one[0].seconds or 0), -one[0].bytes, one[0].site.op))
    return lines.Timed(stage, costs), buffers
