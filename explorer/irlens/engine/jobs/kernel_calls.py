"""In XLA's worker: hand each call of a kernel on to a worker that has Enzyme's JIT."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

from irlens.engine import calls
from irlens.engine.protocol import KernelCall
from irlens.ir.tensors import Array
from irlens.model.errors import Crashed, EngineError, Refused

_failures: list[EngineError] = []
"""XLA would turn an exception of a callback into its own, so the first is kept here."""


def callbacks(kernels: Sequence[KernelCall]) -> list[Callable[..., tuple[Array, ...]]]:
    return [partial(_run, call) for call in kernels]


@contextmanager
def running(kernels: Sequence[KernelCall]) -> Iterator[None]:
    """Around a run of a module with these callbacks. It raises what stopped a kernel."""
    _failures.clear()
    if kernels:  # also so that this thread starts the worker, whose memory is then watched
        _call("kernel.prepare", [call.kernel for call in kernels])
    try:
        yield
    finally:
        if _failures:
            raise _failures[0]


def _run(call: KernelCall, *handed: Any) -> tuple[Array, ...]:
    try:
        return tuple(_call("kernel.run", call, list(map(np.array, handed))).results)
    except EngineError as error:
        _failures.append(error)
        raise


def _call(job: str, *arguments: object) -> Any:
    """It has no limit of its own: that of this worker's job ends both."""
    try:
        return calls.call(job, *arguments, seconds=math.inf)
    except Crashed as crash:
        raise Refused(f"Enzyme's JIT died of a kernel ({crash.cause}).") from None
