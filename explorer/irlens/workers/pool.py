"""Worker processes: start them, watch their time and memory, and replace those that die."""

import atexit
import contextlib
import gc
import os
import pickle
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from irlens.model.errors import Crashed, EngineError, Stopped
from irlens.model.snapshot import FROM_OUTSIDE
from irlens.workers import limits, subprocesses
from irlens.workers.exits import exit_cause

_POLL_SECONDS = 0.05
_LOADING_SECONDS = 120
"""For a new worker to import its libraries, which does not count towards a job's limit."""
_BOOT = (
    "import sys; sys.path[:0] = sys.argv[4:]; sys.path.append(sys.argv[3]); "
    "from irlens.workers.serve import main; main()"
)
"""The caller may have found irlens in a folder that a new Python does not search."""


class _Pool(NamedTuple):
    module: str
    site: str | None = None
    opens_accelerator: bool = False


killed: Counter[str] = Counter()
"""How many workers each signal from outside has ended in a job. What was found meanwhile may lack
a part that a second try would have."""


def _unpickled(data: bytes) -> Any:
    """The collector would walk the whole heap many times while a large table's tuples are made."""
    pause = len(data) > 1 << 16 and gc.isenabled()
    if pause:
        gc.disable()
    try:
        return pickle.loads(data)
    finally:
        if pause:
            gc.enable()


def _family(leader: psutil.Process) -> list[psutil.Process]:
    """It and its descendants. Linux lists them, where psutil reads of every process there is."""
    try:
        children = Path(f"/proc/{leader.pid}/task/{leader.pid}/children").read_text().split()
    except OSError:
        return [leader, *leader.children(recursive=True)]
    return [leader, *(one for child in children for one in _family(psutil.Process(int(child))))]


class _Worker:
    def __init__(self, pool: _Pool) -> None:
        limits.allow_many_files()
        ours, theirs = socket.socketpair()
        lifeline, self._lifeline = os.pipe()
        self._log = tempfile.TemporaryFile("a+b")  # noqa: SIM115 (closed with the worker)
        self.connection = Connection(ours.detach())
        with theirs:
            ends, home = (str(theirs.fileno()), str(lifeline)), str(Path(__file__).parents[2])
            # A group of its own keeps a notebook's interrupt from looking like a compiler crash.
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-c", _BOOT, *ends, home, *filter(None, [pool.site])],
                # JAX starts every backend that it may, and a GPU or TPU is the user's to hold.
                env=None if pool.opens_accelerator else os.environ | {"JAX_PLATFORMS": "cpu"},
                pass_fds=(theirs.fileno(), lifeline),
                stdin=subprocess.DEVNULL,
                stdout=self._log,
                stderr=self._log,
                start_new_session=True,
            )
        os.close(lifeline)

    def run(
        self,
        job: str,
        arguments: tuple[object, ...],
        seconds: float,
        on_event: Callable[[Any], None],
    ) -> tuple[str, Any]:
        memory = limits.memory_bytes()
        self._log.truncate(0)
        checked = time.monotonic()
        started = checked + _LOADING_SECONDS
        try:
            self.connection.send((job, arguments))
            while True:
                if self.connection.poll(_POLL_SECONDS):
                    kind, payload = _unpickled(self.connection.recv_bytes())
                    if kind == "started":
                        started = time.monotonic()
                    elif kind == "event":
                        on_event(payload)
                    else:
                        return kind, payload
                elif self.process.poll() is not None:
                    raise EOFError  # a child of the worker still holds the pipe open
                limits.raise_if_cancelled()
                if (now := time.monotonic()) - started > seconds:
                    raise Stopped("timeout", f"{seconds:g} s", subprocesses.end_of(self._log))
                if now - checked >= _POLL_SECONDS * 4:
                    checked = now
                    if self._resident() > memory:
                        raise Stopped(
                            "memory", f"{memory >> 20} MB", subprocesses.end_of(self._log)
                        )
        except (EOFError, OSError):
            with contextlib.suppress(subprocess.TimeoutExpired):
                self.process.wait(1)
            self._kill()
            cause = exit_cause(self.process.wait())
            error = Stopped if cause in FROM_OUTSIDE else Crashed
            killed[cause] += error is Stopped
            raise error("crashed", cause, subprocesses.end_of(self._log)) from None

    def _resident(self) -> int:
        with contextlib.suppress(psutil.Error):
            return max(p.memory_info().rss for p in _family(psutil.Process(self.process.pid)))
        return 0

    def _kill(self) -> None:
        subprocesses.kill_group(self.process.pid)

    def close(self) -> None:
        if self.process.returncode is None:
            self._kill()
        self.process.wait()
        self.let_go()

    def let_go(self) -> None:
        if not self.connection.closed:
            self.connection.close()
            self._log.close()
            os.close(self._lifeline)


_lock = threading.Lock()
_idle: dict[_Pool, list[_Worker]] = {}
_alive: set[_Worker] = set()


def call(
    job: str,
    *arguments: object,
    seconds: float,
    on_event: Callable[[Any], None] = lambda _: None,
    site: str | None = None,
    opens_accelerator: bool = False,
    fresh: bool = False,
) -> Any:
    """Run the function `package.module.function` in a worker that serves only that module.

    The packages in `site` come before all others. A `fresh` job ends its worker.
    """
    limits.raise_if_cancelled()
    pool = _Pool(job.rpartition(".")[0], site, opens_accelerator)
    worker = _take(pool)
    try:
        kind, payload = worker.run(job, arguments, seconds, on_event)
    except BaseException as error:
        _retire(worker)
        if isinstance(error, KeyboardInterrupt):
            stop_idle()
        raise
    if fresh or kind == "broken":  # something unforeseen, such as a full disk, may leave traces
        _retire(worker)
    else:
        _give_back(pool, worker)
    if kind != "result":
        raise payload
    return payload


def warm(module: str) -> None:
    """Have a worker load its libraries in the background, so that its first job is quick."""

    def load() -> None:
        with contextlib.suppress(EngineError):  # the real job will meet and report it
            call(f"{module}.warm", seconds=120)

    with _lock:
        if _Pool(module) in _idle:
            return
        _idle[_Pool(module)] = []
    threading.Thread(target=load, daemon=True).start()


def stop_idle() -> None:
    with _lock:
        workers = [worker for pool in _idle.values() for worker in pool]
        _idle.clear()
    for worker in workers:
        _retire(worker)


def _take(pool: _Pool) -> _Worker:
    while True:
        with _lock:
            if not (waiting := _idle.setdefault(pool, [])):
                break
            worker = waiting.pop()
        if worker.process.poll() is None:
            return worker
        _retire(worker)
    try:
        worker = _Worker(pool)
    except OSError as error:
        raise EngineError(f"Could not start a worker: {error}.") from error
    _alive.add(worker)
    return worker


def _give_back(pool: _Pool, worker: _Worker) -> None:
    with _lock:
        # The pool is gone if an interrupt came while this job ran.
        if pool in _idle and len(_idle[pool]) < (os.cpu_count() or 1):
            _idle[pool].append(worker)
            return
    _retire(worker)


def _retire(worker: _Worker) -> None:
    _alive.discard(worker)
    worker.close()


def _forget_in_child() -> None:
    """A forked copy of this process must neither talk to our workers nor keep them alive."""
    global _lock
    _lock = threading.Lock()
    _idle.clear()
    while _alive:
        _alive.pop().let_go()


atexit.register(stop_idle)
os.register_at_fork(after_in_child=_forget_in_child)
