"""Where irlens keeps what it can make again."""

import atexit
import os
import shutil
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from irlens.model.errors import Cancelled, EngineError

_lock = threading.Lock()
_in_use: set[str] = set()
_is_exiting = False


def cache() -> Path:
    usual = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "irlens"
    return Path(os.environ.get("IRLENS_CACHE") or usual)


@contextmanager
def scratch() -> Iterator[str]:
    try:
        with _lock:
            if _is_exiting and threading.current_thread().daemon:
                raise Cancelled
            made = tempfile.TemporaryDirectory(prefix="irlens-")
            _in_use.add(made.name)
        try:
            with made as folder:
                yield folder
        finally:
            _in_use.discard(made.name)
    except OSError as error:
        raise EngineError(f"Could not write to a temporary folder: {error}.") from error


def _remove_all() -> None:
    """Background jobs run on while Python exits, and are then stopped wherever they are."""
    global _is_exiting
    with _lock:
        _is_exiting = True
    for folder in _in_use.copy():
        shutil.rmtree(folder, ignore_errors=True)


def _forget_in_child() -> None:
    global _lock
    _lock = threading.Lock()
    _in_use.clear()


atexit.register(_remove_all)
os.register_at_fork(after_in_child=_forget_in_child)
