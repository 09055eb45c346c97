"""Many independent jobs at once, on one executor: this machine's, or a cluster's."""

import contextvars
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import islice
from typing import NamedTuple, TypeVar

from irlens.model.errors import EngineError, InputError
from irlens.workers import limits

Item = TypeVar("Item")
Result = TypeVar("Result")


class _Cluster(NamedTuple):
    executor: Executor
    width: int


_cluster: contextvars.ContextVar[_Cluster | None] = contextvars.ContextVar("cluster", default=None)


@contextmanager
def cluster(scheduler: str | Executor | None) -> Iterator[None]:
    """Run sweeps on a Dask scheduler's address, or on any executor. None means this machine.

    Its workers need the same irlens and Enzyme. Timed runs never leave this machine.
    """
    with ExitStack() as stack:
        chosen = None
        if isinstance(scheduler, str):
            chosen = _connect(scheduler, stack)
        elif scheduler is not None:
            chosen = _Cluster(scheduler, getattr(scheduler, "_max_workers", None) or width())
        stack.callback(_cluster.reset, _cluster.set(chosen))
        yield


def _connect(address: str, stack: ExitStack) -> _Cluster:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("A scheduler needs Dask: pip install 'irlens[dask]'.") from None
    try:
        client = stack.enter_context(Client(address, timeout=15, set_as_default=False))
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}.") from None
    return _Cluster(client.get_executor(pure=False), sum(client.nthreads().values()) or 1)


def width() -> int:
    if chosen := _cluster.get():
        return chosen.width
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def as_done(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[tuple[Item, Result]]:
    """Each result comes here as soon as it is made, so a worker that dies takes none with it.

    On this machine a thread only leads a job, whose compilers run in processes of their own.
    """
    stop, chosen = threading.Event(), _cluster.get()
    asked: dict[Future[Result], Item] = {}

    def here(item: Item) -> Result:
        with limits.cancellable(stop, lambda _: None):
            limits.raise_if_cancelled()
            return work(item)

    with ThreadPoolExecutor(width()) as threads:
        try:
            for item in items:
                if chosen:
                    asked[chosen.executor.submit(work, item)] = item
                else:
                    asked[threads.submit(contextvars.copy_context().run, here, item)] = item
            while asked:
                limits.raise_if_cancelled()
                for future in wait(asked, 0.1, FIRST_COMPLETED).done:
                    yield asked.pop(future), _result(future)
        finally:
            stop.set()  # an interrupt reaches this thread alone
            for future in asked:
                future.cancel()


def _result(future: Future[Result]) -> Result:
    error = future.exception()
    if error and type(error).__name__ in ("KilledWorker", "BrokenProcessPool"):
        raise EngineError(f"The cluster gave up on a job: {error}")
    return future.result()


def each(
    work: Callable[[Item], Result], items: Iterable[Item], local: bool = False
) -> list[Result]:
    """The results in the order of the items. `local` is for work that cannot be pickled."""
    with cluster(None) if local else ExitStack():
        done = list(as_done(partial(_numbered, work), enumerate(items)))
    return [result for _, result in sorted(done, key=lambda pair: pair[0][0])]


def _numbered(work: Callable[[Item], Result], pair: tuple[int, Item]) -> Result:
    return work(pair[1])


def batches(items: Iterable[Item]) -> Iterable[list[Item]]:
    """As many at a time as can be worked on at once."""
    rest = iter(items)
    return iter(lambda: list(islice(rest, width())), [])
