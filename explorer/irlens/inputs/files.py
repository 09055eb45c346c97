"""From a path, text or bytes to documents: undo compression, archives and encodings."""

import bz2
import gzip
import io
import itertools
import json
import lzma
import os
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, NamedTuple

from irlens.ir import literals
from irlens.model.errors import InputError

MOST_BYTES = 500_000_000
"""For one input, and for all that it unpacks to."""
MOST_FILES = 10_000
MOST_WRAPPINGS = 4

BYTECODE = b"ML\xefR"
_ZIP = b"PK\x03\x04"
_COMPRESSED: dict[bytes, Callable[[IO[bytes]], io.BufferedIOBase]] = {
    rb"\x1f\x8b": lambda stream: gzip.GzipFile(fileobj=stream),
    rb"\xfd7zXZ\x00": lzma.LZMAFile,
    rb"BZh[1-9](?:1AY&SY|\x17rE8P)": bz2.BZ2File,
}
"""How each kind of compressed file starts, and what reads it."""
DAMAGE = (
    zipfile.BadZipFile,
    tarfile.TarError,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    OSError,
    RuntimeError,
    ValueError,
)
"""What the standard library raises for an archive that is cut short, corrupt or encrypted."""


class File(NamedTuple):
    name: str
    data: bytes


class Budget:
    """Counts what one input has unpacked to, and stops before it has all been read."""

    def __init__(self, name: str) -> None:
        self._name, self._bytes, self._files = name, 0, 0

    def read(self, stream: IO[bytes] | io.BufferedIOBase, declared: int = 0) -> bytes:
        return b"".join(self.pieces(stream, declared))

    def pieces(self, stream: IO[bytes] | io.BufferedIOBase, declared: int) -> Iterator[bytes]:
        self._files += 1
        if self._files > MOST_FILES:
            raise InputError(f"{self._name} holds more than the limit of {MOST_FILES:,} files.")
        self.check(declared)
        while chunk := stream.read(literals.PIECE):
            self.check(len(chunk))
            self._bytes += len(chunk)
            yield chunk

    def check(self, more: int) -> None:
        if self._bytes + more > MOST_BYTES:
            limit = f"{MOST_BYTES // 10**6} MB"
            raise InputError(f"{self._name} is or unpacks to more than the limit of {limit}.")


class Skipped(NamedTuple):
    name: str
    why: str
    is_unreadable: bool = False


def read(path: Path, constants: dict[str, bytes] | None = None) -> list[File]:
    """A file, or the files in a folder. Long constants of plain text go to `constants`."""
    budget = Budget(str(path))
    try:
        members = _files_in(path, []) if path.is_dir() else [path]
        return sorted(_read_file(member, budget, constants) for member in members)
    except OSError as error:
        raise InputError(f"Cannot read {error.filename or path}: {error.strerror}.") from None
    except ValueError as error:
        if isinstance(error, InputError):
            raise
        raise InputError(f"Cannot read {str(path)!r}: {error}.") from None


def read_folder(folder: Path) -> tuple[list[File], list[Skipped]]:
    """The files that can be read, and all else that is in the folder."""
    budget = Budget(str(folder))
    found: list[File] = []
    skipped: list[Skipped] = []
    for member in _files_in(folder, skipped):
        try:
            found.append(_read_file(member, budget, None))
        except OSError as error:
            skipped.append(_unreadable(member, error))
    return sorted(found), sorted(skipped)


def _files_in(folder: Path, skipped: list[Skipped]) -> Iterator[Path]:
    """Links are not followed, since a stranger's folder could point at any file of the user."""
    waiting = [folder]
    while waiting:
        current = waiting.pop()
        try:
            with os.scandir(current) as listing:
                entries = list(listing)
        except OSError as error:
            skipped.append(_unreadable(current, error))
            continue
        for entry in entries:
            path = current / entry.name
            if entry.is_symlink():
                skipped.append(Skipped(str(path), "it is a link"))
            elif entry.is_dir():
                waiting.append(path)
            elif entry.is_file():
                yield path
            else:
                skipped.append(Skipped(str(path), "it is not a regular file"))


def _unreadable(path: Path, error: OSError) -> Skipped:
    return Skipped(str(path), f"it cannot be read ({error.strerror})", is_unreadable=True)


def _read_file(path: Path, budget: Budget, constants: dict[str, bytes] | None) -> File:
    with path.open("rb") as stream:
        pieces = budget.pieces(stream, os.fstat(stream.fileno()).st_size)
        return File(str(path), joined(pieces, constants))


def joined(pieces: Iterator[bytes], constants: dict[str, bytes] | None) -> bytes:
    first = next(pieces, b"")
    whole = itertools.chain([first], pieces)
    is_binary = is_packed(first) or first.startswith(BYTECODE)
    if constants is None or len(first) < literals.PIECE or is_binary:
        return b"".join(whole)
    return literals.set_aside_in(whole, constants)


def is_zip(data: bytes) -> bool:
    return data.startswith(_ZIP)


def is_packed(data: bytes) -> bool:
    is_compressed = any(re.match(start, data) for start in _COMPRESSED)
    return is_compressed or is_zip(data) or data[257:262] == b"ustar"


def unpack(file: File, budget: Budget, depth: int = 0) -> Iterator[File]:
    """What is inside gzip, xz, bz2, zip and tar, judged by content. Nothing is written to disk."""
    name, data = file
    if not is_packed(data):
        yield file
        return
    if depth == MOST_WRAPPINGS:
        raise InputError(f"{name} is packed more than the limit of {MOST_WRAPPINGS} times over.")
    try:
        inside = sorted(members(file, budget))
    except InputError:
        raise
    except DAMAGE as error:
        raise InputError(f"{name} is a damaged archive: {error}.") from None
    for member in inside:
        yield from unpack(member, budget, depth + 1)


def members(file: File, budget: Budget) -> Iterator[File]:
    name, stream = file.name, io.BytesIO(file.data)
    readers = [reader for start, reader in _COMPRESSED.items() if re.match(start, file.data)]
    if readers:
        yield File(name, budget.read(readers[0](stream)))
    elif is_zip(file.data):
        with zipfile.ZipFile(stream) as archive:
            for entry in archive.infolist():
                if not entry.is_dir() and not entry.filename.startswith("__MACOSX/"):
                    yield File(
                        f"{name}/{entry.filename}",
                        budget.read(archive.open(entry), entry.file_size),
                    )
    else:
        with tarfile.open(fileobj=stream, mode="r:") as tar:
            for item in tar:
                if item.isfile() and (content := tar.extractfile(item)):
                    yield File(f"{name}/{item.name}", budget.read(content, item.size))


def decode(data: bytes) -> str:
    return data.decode(json.detect_encoding(data), "replace")
