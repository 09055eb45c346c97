"""Run a program that is no worker, under the same limit of time and the same Cancel."""

import contextlib
import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import IO

from irlens.workers import limits


def run(
    command: Sequence[str],
    seconds: float,
    folder: str | None = None,
    variables: Mapping[str, str] | None = None,
) -> tuple[int | None, str]:
    """Its exit status, or None if it ran too long, and the end of what it wrote."""
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            cwd=folder,
            env={**os.environ, **(variables or {})},
            start_new_session=True,
        )
        deadline, status = time.monotonic() + seconds, None
        try:
            with _killed_if_we_die(process.pid):
                while status is None and time.monotonic() < deadline:
                    limits.raise_if_cancelled()
                    with contextlib.suppress(subprocess.TimeoutExpired):
                        status = process.wait(0.05)
        finally:
            kill_group(process.pid)
            process.wait()
        return status, end_of(log)


def kill_group(leader: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)


def end_of(log: IO[bytes]) -> str:
    log.seek(max(0, log.seek(0, os.SEEK_END) - (1 << 16)))
    return log.read().decode(errors="replace")


@contextlib.contextmanager
def _killed_if_we_die(group: int) -> Iterator[None]:
    """A signal may end us before any `finally`. Even then, this shell's input ends."""
    command = ["/bin/sh", "-c", f"read line; kill -s KILL -- -{group}"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True) as watcher:
        try:
            yield
        finally:
            watcher.kill()
