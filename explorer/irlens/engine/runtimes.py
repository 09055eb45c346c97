"""XLA and the reference interpreter, as the rest of irlens sees them."""

import importlib.util
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, suppress
from contextvars import ContextVar
from functools import lru_cache
from itertools import islice

from irlens.engine import calls
from irlens.engine.protocol import (
    Compiled,
    KernelCall,
    KernelRun,
    Loaded,
    Pasting,
    ProfileEvent,
    RouteResult,
    ToCompile,
    WatchedValues,
)
from irlens.ir.tensors import Array
from irlens.model.errors import Crashed, EngineError, Refused
from irlens.workers import folders, limits, parallel

_BYTES_AT_ONCE = 100 << 20
_LEFT_OUT: ContextVar[tuple[str, ...]] = ContextVar("passes of XLA to leave out", default=())


def without_passes(*names: str) -> AbstractContextManager[None]:
    """Inside this, `run` and `probe` compile without these passes of XLA."""
    return limits.setting(_LEFT_OUT, names)


def run(
    text: str,
    inputs: list[list[Array]],
    backend: str,
    seconds: float,
    unoptimised: bool = False,
    kernels: tuple[KernelCall, ...] = (),
) -> list[list[Array]]:
    """The results of `@main` for each list of arguments.

    `unoptimised` compiles in a third of the time, to slower code whose last digit may differ.
    `kernels` are the module's callbacks.
    """
    results: list[list[Array]] = []
    try:
        for batch in list(in_batches(inputs)) or [[]]:  # with no inputs, it is only compiled
            job = "xla.run", text, batch, backend, _LEFT_OUT.get(), unoptimised, kernels
            results += calls.call(*job, seconds=seconds, backend=backend)
    except Crashed:
        if calls_back(text) and not kernels:
            raise Refused("It calls back into Python, which only its own process can do.") from None
        raise
    return results


def in_batches(inputs: Iterable[list[Array]]) -> Iterator[list[list[Array]]]:
    """Lists of arguments of one size, as many at a time as a worker should hold."""
    rest = iter(inputs)
    for first in rest:
        at_once = max(1, _BYTES_AT_ONCE // (sum(array.nbytes for array in first) + 1))
        yield [first, *islice(rest, at_once - 1)]


def compile_all(modules: list[ToCompile], seconds: float) -> None:
    """Side by side, so that running them is quick. If that fails, `run` meets the cause alone."""
    with suppress(EngineError):
        calls.call("xla.compile_all", modules, parallel.width(), seconds=seconds)


def run_kernel(call: KernelCall, arrays: list[Array], seconds: float) -> KernelRun:
    """On its own, and with the op that wrote each element."""
    done: KernelRun = calls.call("kernel.run", call, arrays, True, seconds=seconds)
    return done


def compile_kernel(call: KernelCall, seconds: float) -> None:
    """Raises Refused if the JIT cannot."""
    calls.call("kernel.prepare", [call.kernel], seconds=seconds)


def calls_back(text: str) -> bool:
    """Such a call has a number that means something only in the module that JAX made."""
    return bool(re.search(r"xla_(?:ffi_)?python_\w*callback", text))


def interpret(text: str, literals: list[str], seconds: float) -> list[Array]:
    results: list[Array] = calls.call("interpreter.run", text, literals, seconds=seconds)
    return results


def probe(
    text: str,
    kernels: tuple[KernelCall, ...],
    arguments: list[Array],
    groups: list[list[int]],
    seconds: float,
) -> WatchedValues:
    probed: WatchedValues = calls.call(
        "xla.probe", text, kernels, arguments, groups, _LEFT_OUT.get(), seconds=seconds
    )
    return probed


def replay(
    text: str,
    kernels: tuple[KernelCall, ...],
    arguments: list[Array],
    groups: list[list[int]],
    value: int,
    time: int,
    seconds: float,
) -> dict[int, Array]:
    """What `probe` had no room for: one value, at the times around `time`."""
    job = "xla.replay", text, kernels, arguments, groups, value, time
    return dict(calls.call(*job, seconds=seconds))


def xla_passes(text: str, backend: str, seconds: float) -> Compiled:
    with folders.scratch() as folder:
        compiled: Compiled = calls.call(
            "xla.passes", text, backend, folder, seconds=seconds, backend=backend
        )
    return compiled


def temporaries(text: str, seconds: float) -> int:
    return int(calls.call("xla.temporaries", text, seconds=seconds))


@lru_cache(maxsize=4096)
def parse_sharding(text: str) -> list[str] | str:
    """The sharding of each leaf in XLA's plainest spelling, or why XLA refuses the text."""
    try:
        parsed: list[str] | str = calls.call("shardings.parse", text, seconds=60)
    except Crashed as error:
        said = re.search(r"Check failed: (.*)", error.log)
        return f"XLA's parser aborts on it ({said[1].strip() if said else error.cause})"
    return parsed


def try_pasted(pasting: Pasting, seconds: float) -> tuple[list[RouteResult], str]:
    """What each route gave, and the signal that ended the process early, if one did."""
    if importlib.util.find_spec("enzyme_ad") is None:
        raise EngineError("Enzyme-JAX cannot be imported in this Python.")
    done: list[RouteResult] = []
    try:
        with folders.scratch() as folder:
            calls.call(
                "pasted.run", pasting, folder, seconds=seconds, on_event=done.append, fresh=True
            )
    except Crashed as crash:
        return done, crash.cause
    return done, ""


def platform(backend: str | None) -> str:
    """The name of a backend that exists; for None, of JAX's default."""
    return str(calls.call("timing.platform", backend, seconds=120, backend=backend))


def load(text: str, arguments: list[Array], backend: str, seconds: float) -> Loaded:
    loaded: Loaded = calls.call(
        "timing.load", text, arguments, backend, seconds=seconds, backend=backend
    )
    return loaded


def time(
    texts: list[str], arguments: list[Array], backend: str | None, each: float, limit: float
) -> list[list[float]]:
    """Rounds of interleaved calls, for about `each` seconds a module, all in one worker."""
    rounds: list[list[float]] = []
    job = "timing.rounds", texts, arguments, backend, each
    calls.call(*job, seconds=limit, on_event=rounds.append, backend=backend)
    return rounds


def profile(
    texts: list[str],
    arguments: list[list[Array]],
    backend: str,
    each: float,
    limit: float,
    on_event: Callable[[ProfileEvent], None],
) -> None:
    """Each module is compiled once, and timed for about `each` seconds if it has `arguments`."""
    with folders.scratch() as folder:
        job = "profiler.profile", texts, arguments, backend, each, folder
        calls.call(*job, seconds=limit, on_event=on_event, backend=backend)
