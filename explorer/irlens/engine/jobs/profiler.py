"""Compile modules once, for their buffer assignment, and run them under XLA's profiler."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from jax._src.lib import _profiler

from irlens.engine.jobs import op_times, timing, xla
from irlens.engine.protocol import NotTimed, OpTimes, Planned, ProfileEvent, Warmed
from irlens.ir import hlo, hlo_buffers
from irlens.ir.tensors import Array
from irlens.model.sizes import size
from irlens.workers import limits

_MOST_OPS = 1_000_000
"""In one call. The profiler holds about 1 kB for each."""
_FEWEST_ROUNDS = 3
_LONG_CALL = 2.0
"""Seconds, beyond which one profiled call will do."""


def profile(
    texts: list[str], arguments: list[list[Array]], backend: str, seconds: float, folder: str
) -> Iterator[ProfileEvent]:
    """Each module's plan; then, if there are `arguments` for each, their times in rounds."""
    executables, plans = [], []
    with xla.explained():
        for number, text in enumerate(texts):
            dumps = Path(folder, str(number))
            flags = {"xla_dump_to": str(dumps), "xla_dump_hlo_as_text": True}
            executables.append(xla.compiled(text, backend, flags))
            plans.append(_plan(executables[-1], dumps))
            yield plans[-1]
        if not arguments:
            return
        calls = []
        for number, plan in enumerate(plans):
            if why := _why_not(plan, backend):
                yield NotTimed(why, number)
                break
            calls.append(_calling(texts[number], executables[number], arguments[number]))
        if not calls:
            return
        warm = [min(call(), call()) for call in calls]
        yield Warmed(warm)
        opened = [{one.name: one.is_opened for one in plan.instructions} for plan in plans]

        def sample(number: int, count: int) -> OpTimes:
            return _sample(calls[number], count, opened[number])

        is_long = warm[0] > _LONG_CALL or _ops_in_a_call(plans[0].instructions) > _MOST_OPS / 10
        fewest = 1 if is_long else _FEWEST_ROUNDS
        yield from timing.in_turns(
            sample, warm, seconds, timing.FEWEST_ROUNDS if len(calls) > 1 else fewest
        )


def _plan(executable: Any, dumps: Path) -> Planned:
    def dumped(kind: str) -> str:
        return "".join(path.read_text() for path in sorted(dumps.glob(f"*-{kind}.txt"))[-1:])

    device = executable.local_devices()[0]
    return Planned(
        instructions=list(hlo.instructions(executable.hlo_modules()[0].to_string())),
        assignment=hlo_buffers.read(dumped("buffer-assignment"), dumped("live-range")),
        bytes=xla.estimates(executable)[2],
        devices=len(executable.local_devices()),
        room=(device.memory_stats() or {}).get("bytes_limit")
        or limits.machine_bytes() // len(executable.local_devices()),
    )


def _why_not(plan: Planned, backend: str) -> str:
    if plan.bytes > plan.room:
        return f"It needs {size(plan.bytes)}, and there is {size(plan.room)}."
    if backend == "cpu" and (needed := plan.bytes * plan.devices) > limits.memory_bytes():
        return (
            f"It needs {size(needed)}, and a worker may take {size(limits.memory_bytes())}; "
            f"{limits.MEMORY_VARIABLE} raises that."
        )
    if (count := _ops_in_a_call(plan.instructions)) > _MOST_OPS:
        return (
            f"A call runs {count:,} ops, and at most {_MOST_OPS:,} are recorded. "
            "Profile it with fewer steps."
        )
    return ""


def _ops_in_a_call(instructions: list[hlo.Instruction]) -> int:
    """A loop whose length XLA does not know counts as one step."""
    counts: Counter[str] = Counter()
    for one in instructions:
        inside = [counts[callee] for callee in one.calls] if one.is_opened else []
        within = sum(inside) * (one.trips or 1) if one.opcode == "while" else max(inside, default=0)
        counts[one.computation] += within + (one.opcode not in hlo.DO_NOTHING)
    return max(counts.values(), default=0)


def _calling(text: str, executable: Any, arguments: list[Array]) -> Callable[[], float]:
    """Donation changes the memory, so it is kept, and then each call needs buffers of its own."""
    if re.search(xla.DONATION, text):
        return lambda: timing.call(executable, xla.buffers(executable, arguments))
    buffers = xla.buffers(executable, arguments)
    return lambda: timing.call(executable, buffers)


def _sample(call: Callable[[], float], count: int, opened: dict[str, bool]) -> OpTimes:
    options = _profiler.ProfileOptions()
    options.python_tracer_level, options.host_tracer_level = 0, 1
    options.enable_hlo_proto = False
    session = _profiler.ProfilerSession(options)
    try:
        for _ in range(count):
            call()
    finally:
        recorded = session.stop_and_get_profile_data()
    spans = op_times.spans(recorded, opened)
    spent = op_times.shared_out(spans, opened)
    return OpTimes({op: seconds / count for op, seconds in spent.items()}, len(spans) // count)
