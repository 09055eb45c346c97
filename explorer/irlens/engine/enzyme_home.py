"""Where the releases of Enzyme are: in this environment, or in folders of irlens's own."""

import fcntl
import importlib.util
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import metadata
from pathlib import Path

from irlens.engine import protocol
from irlens.model.errors import EngineError, InputError
from irlens.workers import exits, limits, pool, subprocesses

OLDEST_DEFAULT = "0.0.16"
"""An older release runs only where it is named."""
MISSING = protocol.ENZYME_MISSING
RELEASE = re.compile(r"\d+(?:\.\d+)+")
ENVIRONMENT = ""
"""The site of a release that this Python imports as it is."""

_WHEELS = "Enzyme 0.0.16 has wheels for Python 3.11 to 3.14, on Linux and on Macs with Apple chips."
_INSTALL_SECONDS = 3600


def folder() -> Path:
    data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share")
    return Path(os.environ.get("IRLENS_ENGINE_DIR") or data / "irlens" / "engine")


def releases() -> dict[str, str]:
    """Each with its site, the folder to import it from, oldest first."""
    found = {one.name: str(one) for one in _sites().glob("*") if RELEASE.fullmatch(one.name)}
    if importlib.util.find_spec("enzyme_ad"):
        with suppress(metadata.PackageNotFoundError):  # a build from source is no release
            found[metadata.version("enzyme-ad")] = ENVIRONMENT
    return dict(sorted(found.items(), key=lambda item: _order(item[0])))


def site(release: str | None = None) -> str | None:
    """For no `release`, the one in use: this environment's, else the newest that was installed."""
    if release is not None:
        return releases().get(release)
    if importlib.util.find_spec("enzyme_ad"):
        return ENVIRONMENT
    usable = [one for name, one in releases().items() if _order(name) >= _order(OLDEST_DEFAULT)]
    return usable[-1] if usable else None


def install(release: str | None = None) -> str:
    """Add a release, by default the newest, and give its number. It appears whole or not at all."""
    if release is not None and not RELEASE.fullmatch(release):
        raise InputError(f"A release is a number such as 0.0.15, not {release!r}.")
    if release in releases():
        return release
    wanted = f"enzyme-ad=={release}" if release else f"enzyme-ad>={OLDEST_DEFAULT}"
    with exits.unwinding(), _scratch() as scratch:
        fetched = str(Path(scratch, "site"))
        # The index says of every wheel that it is for Python 3.11. Their own tags are right.
        options = ["--ignore-requires-python", "--only-binary=:all:", "--no-deps", "--no-compile"]
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--target", fetched, *options]
        limits.report(activity := f"Installing {wanted}")
        # pip unpacks in its temporary folder, which it cannot remove when it is killed.
        status, said = subprocesses.run(
            [*pip, wanted, "absl-py"], _INSTALL_SECONDS, variables={"TMPDIR": scratch}
        )
        if status != 0:
            raise _failure(activity, said)
        limits.report(activity := f"Loading {wanted}")
        try:
            pool.call("irlens.engine.jobs.compiler.recipes", seconds=120, site=fetched, fresh=True)
        except EngineError as error:
            raise _failure(activity, str(error)) from None
        (installed,) = metadata.distributions(name="enzyme-ad", path=[fetched])
        if not (target := _sites() / installed.version).exists():
            shutil.move(fetched, target)
    return target.name


@contextmanager
def _scratch() -> Iterator[str]:
    """Installs take turns, so any other scratch folder is what a killed one left."""
    _sites().mkdir(parents=True, exist_ok=True)
    with (folder() / "install.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        for left in _sites().glob(".*"):
            shutil.rmtree(left, ignore_errors=True)
        with tempfile.TemporaryDirectory(prefix=".", dir=_sites()) as scratch:
            yield scratch


def _failure(activity: str, said: str) -> EngineError:
    last = "\n".join(said.strip().split("\n")[-3:])
    hint = f"\n{_WHEELS}" if "No matching distribution found for enzyme-ad" in said else ""
    return EngineError(f"{activity} failed, so nothing was changed: {last[-1000:]}{hint}")


def _sites() -> Path:
    """A wheel is built for one version of Python."""
    return folder() / str(sys.implementation.cache_tag)


def _order(release: str) -> list[int]:
    return list(map(int, re.findall(r"\d+", release)))
