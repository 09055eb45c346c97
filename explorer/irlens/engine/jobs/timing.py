"""Time several modules against each other, in one process and in turns."""

import random
import re
import time
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any, TypeVar

import jax

from irlens.engine.jobs import xla
from irlens.engine.protocol import Loaded
from irlens.ir.tensors import Array

Measure = TypeVar("Measure")

FEWEST_ROUNDS = 9
"""Fewer leave the sign test without an interval."""
_MOST_ROUNDS = 200
_SAMPLE_SECONDS = 0.004
"""A sample repeats a quick call for this long, so that the clock and the scheduler matter less."""


@lru_cache(maxsize=24)
def _compiled(text: str, backend: str) -> tuple[Any, float]:
    """With the time that it took. Nothing is donated, because the same buffers serve every call."""
    start = time.perf_counter()
    kept = re.sub(xla.DONATION, "irlens.donated", text)
    return xla.compiled(kept, backend), time.perf_counter() - start


def load(text: str, arguments: list[Array], backend: str) -> Loaded:
    with xla.explained():
        executable, seconds = _compiled(text, backend)
        flops, _, memory = xla.estimates(executable)
        temporaries = executable.get_compiled_memory_stats().temp_size_in_bytes
        return Loaded(xla.execute(executable, arguments), seconds, flops, memory, temporaries)


def rounds(
    texts: list[str], arguments: list[Array], backend: str, seconds: float
) -> Iterator[list[float]]:
    """For each round, the seconds that a call of each module took."""
    with xla.explained():
        executables = [_compiled(text, backend)[0] for text in texts]
        buffers = [xla.buffers(one, arguments) for one in executables[:1]] * len(texts)
        if len(executables[0].local_devices()) > 1:  # each may lay its arguments out otherwise
            buffers = [xla.buffers(one, arguments) for one in executables]

        def sample(number: int, calls: int) -> float:
            return sum(call(executables[number], buffers[number]) for _ in range(calls)) / calls

        warm = [min(sample(number, 1), sample(number, 1)) for number in range(len(texts))]
        yield from in_turns(sample, warm, seconds, FEWEST_ROUNDS)


def call(executable: Any, buffers: list[Any]) -> float:
    """The seconds that it takes."""
    start = time.perf_counter()
    results = executable.execute_sharded(buffers)
    jax.block_until_ready(results.disassemble_into_single_device_arrays())
    return time.perf_counter() - start


def in_turns(
    sample: Callable[[int, int], Measure], warm: list[float], seconds: float, fewest: int
) -> Iterator[list[Measure]]:
    """Rounds of `sample(module, calls)` in shuffled order, for about `seconds` a module.

    `warm` is how long a call of each module takes.
    """
    order = list(range(len(warm)))
    most = round(_SAMPLE_SECONDS / min(warm))
    calls = [max(1, min(most, round(10 * _SAMPLE_SECONDS / one))) for one in warm]
    shuffler, deadline = random.Random(0), time.monotonic() + seconds * len(warm)
    for done in range(_MOST_ROUNDS):
        if done >= fewest and time.monotonic() > deadline:
            return
        shuffler.shuffle(order)
        samples = {number: sample(number, calls[number]) for number in order}
        yield [samples[number] for number in sorted(samples)]


def platform(backend: str | None) -> str:
    return str(xla.backend_named(backend).platform)
