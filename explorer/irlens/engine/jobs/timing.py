"""Time several modules against each other, in one process and in turns."""

import random
import re
import time
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import jax

from irlens.engine.jobs import xla
from irlens.engine.protocol import Loaded
from irlens.ir.tensors import Array

_SAMPLE_SECONDS = 0.004
"""A sample repeats a quick call for this long, so that the clock and the scheduler matter less."""
_FEWEST_ROUNDS, _MOST_ROUNDS = 9, 200


@lru_cache(maxsize=24)
def _compiled(text: str, backend: str) -> tuple[Any, float]:
    """With the time that it took. Nothing is donated, because the same buffers serve every call."""
    start = time.perf_counter()
    kept = re.sub(r"tf\.aliasing_output|jax\.buffer_donor", "irlens.donated", text)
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
    """For each round, the seconds that a call of each module took. The order is shuffled."""
    with xla.explained():
        executables = [_compiled(text, backend)[0] for text in texts]
        buffers = [xla.buffers(one, arguments) for one in executables[:1]] * len(texts)
        if len(executables[0].local_devices()) > 1:  # each may lay its arguments out otherwise
            buffers = [xla.buffers(one, arguments) for one in executables]

        def sample(number: int, calls: int) -> float:
            start = time.perf_counter()
            for _ in range(calls):
                results = executables[number].execute_sharded(buffers[number])
                jax.block_until_ready(results.disassemble_into_single_device_arrays())
            return (time.perf_counter() - start) / calls

        order = list(range(len(texts)))
        warm = [min(sample(number, 1), sample(number, 1)) for number in order]
        calls = max(1, round(_SAMPLE_SECONDS / min(warm)))
        shuffler, deadline = random.Random(0), time.monotonic() + seconds * len(texts)
        for done in range(_MOST_ROUNDS):
            if done >= _FEWEST_ROUNDS and time.monotonic() > deadline:
                return
            shuffler.shuffle(order)
            timings = {
                n: sample(n, max(1, min(calls, round(10 * _SAMPLE_SECONDS / warm[n]))))
                for n in order
            }
            yield [timings[number] for number in sorted(timings)]


def platform(backend: str | None) -> str:
    return str(xla.backend_named(backend).platform)
