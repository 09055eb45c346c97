"""Where irlens keeps what it can make again."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from irlens.model.errors import EngineError


def cache() -> Path:
    usual = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "irlens"
    return Path(os.environ.get("IRLENS_CACHE") or usual)


@contextmanager
def scratch() -> Iterator[str]:
    try:
        with tempfile.TemporaryDirectory(prefix="irlens-") as folder:
            yield folder
    except OSError as error:
        raise EngineError(f"Could not write to a temporary folder: {error}.") from error
