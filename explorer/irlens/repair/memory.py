"""Verified modules, kept on disk for the next process. The folder may be deleted at any time."""

import contextlib
import gzip
import hashlib
import os
import zlib
from functools import cache
from importlib import metadata, util
from pathlib import Path

from irlens.engine import enzyme_home
from irlens.engine.compiler import Compiler
from irlens.model.errors import InputError
from irlens.record import saving
from irlens.workers import folders

MOST_BYTES = 256 << 20
MOST_FILES = 1000


def folder() -> Path:
    return folders.cache() / "gradients"


def key(compiler: Compiler, *question: object) -> str:
    """Of a question, and of the software that answers it."""
    software = _own_versions(), compiler, enzyme_home.site(compiler.release)
    return hashlib.sha256(repr((software, question)).encode()).hexdigest()


def recall(key: str) -> str | None:
    """A file that is damaged counts as none."""
    path = folder() / f"{key}.mlir.gz"
    try:
        first, _, text = gzip.decompress(path.read_bytes()).decode().partition("\n")
    except (OSError, EOFError, ValueError, zlib.error):
        return None
    with contextlib.suppress(OSError):
        path.touch()
    return text if first == f"// {key}" else None


def remember(key: str, text: str) -> None:
    """Those that were used longest ago make room. Without a folder to write to, nothing is kept."""
    with contextlib.suppress(OSError, InputError):
        folder().mkdir(mode=0o700, parents=True, exist_ok=True)  # a module holds its constants
        saving.write(folder() / f"{key}.mlir.gz", gzip.compress(f"// {key}\n{text}".encode(), 1))
        files = [(path.stat(), path) for path in folder().glob("*.mlir.gz")]
        size = 0
        for count, (status, path) in enumerate(sorted(files, key=lambda f: -f[0].st_mtime_ns), 1):
            if size + status.st_size > MOST_BYTES or count > MOST_FILES:
                path.unlink(missing_ok=True)
            else:
                size += status.st_size


@cache
def _own_versions() -> list[object]:
    """A checkout or a build from source changes under one number, so the files' times count too."""
    versions: list[object] = []
    for name in ("irlens", "jax", "jaxlib", "enzyme-ad"):
        with contextlib.suppress(metadata.PackageNotFoundError):
            versions.append((name, metadata.version(name)))
    files = list(Path(__file__).parents[1].rglob("*.py"))
    if enzyme := util.find_spec("enzyme_ad"):
        homes = map(Path, enzyme.submodule_search_locations or ())
        files += (library for home in homes for library in home.glob("jax/*.so"))
    return [*versions, max(map(os.path.getmtime, files))]
