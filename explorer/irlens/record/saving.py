"""Write a file for the user without losing anything of theirs."""

import contextlib
import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from irlens.model.errors import InputError


def check_target(path: Path, read: Iterable[str | None] = ()) -> None:
    """Refuse what cannot be written, and the files that were `read` to make the output."""
    if not path.name or os.path.isdir(path):
        raise InputError(f"Cannot save to {str(path)!r}: it is a folder; give a file's name.")
    for name in filter(None, read):
        with contextlib.suppress(OSError, ValueError):  # not every input is a file
            if path.is_file() and path.samefile(name):
                break
    else:
        return
    raise InputError(f"Cannot save to {path}: that would replace the input; choose another name.")


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """The file is either whole and new, or as it was. It keeps its mode, and a link stays one."""
    check_target(path)
    target = Path(os.path.realpath(path))
    partial = target.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        if path.exists() and not path.is_file():  # such as /dev/stdout
            with path.open("wb") as stream:
                yield stream
            return
        if target.exists() and not os.access(target, os.W_OK):
            raise InputError(f"Cannot save to {path}: it is read-only.")
        with partial.open("xb") as stream:
            if target.exists():
                shutil.copymode(target, partial)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        partial.replace(target)
    except OSError as error:
        raise InputError(f"Cannot save to {path}: {error.strerror}.") from error
    finally:
        if os.path.lexists(partial):
            partial.unlink()


def write(path: Path, content: str | bytes) -> None:
    with replacing(path) as stream:
        stream.write(content.encode() if isinstance(content, str) else content)
