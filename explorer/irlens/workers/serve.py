"""The worker's side: run each job that the parent names, and send back what it yields."""

import fcntl
import os
import resource
import signal
import sys
import traceback
from collections.abc import Generator
from importlib import import_module
from multiprocessing.connection import Connection

from irlens.model.errors import Bug, EngineError, InputError


def main() -> None:
    channel, lifeline = map(int, sys.argv[1:3])
    _die_with_parent(lifeline, channel)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    connection = Connection(channel)
    while True:
        try:
            job, arguments = connection.recv()
        except EOFError:
            return
        connection.send(_run(job, arguments, connection))
        del arguments


def _run(job: str, arguments: tuple[object, ...], connection: Connection) -> tuple[str, object]:
    try:
        module, _, function = job.rpartition(".")
        work = getattr(import_module(module), function)
        connection.send(("started", None))
        result = work(*arguments)
        if isinstance(result, Generator):
            for event in result:
                connection.send(("event", event))
            result = None
    except (EngineError, InputError) as error:
        return "error", error
    except Exception as error:  # noqa: BLE001 (the parent raises it, with this traceback)
        kind = EngineError if isinstance(error, OSError | MemoryError) else Bug
        failure = kind(f"{type(error).__name__}: {error}")
        failure.add_note(traceback.format_exc())
        return "broken", failure
    return "result", result


def _die_with_parent(lifeline: int, channel: int) -> None:
    """Kill this process group when the parent's end of a pipe closes, however the parent died."""
    if hasattr(fcntl, "F_SETSIG"):
        # The kernel sends the signal, so this works while native code holds the GIL.
        fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpgrp())
        fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
        return
    # macOS cannot. A thread would wait for the GIL, and make it unsafe to fork.
    os.posix_spawn(
        "/bin/sh",
        ["sh", "-c", "read line; kill -s KILL 0"],
        {},
        file_actions=[(os.POSIX_SPAWN_DUP2, lifeline, 0), (os.POSIX_SPAWN_CLOSE, channel)],
    )
