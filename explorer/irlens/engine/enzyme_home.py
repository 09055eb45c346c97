"""Where the releases of Enzyme are: in this environment, or in folders of irlens's own."""

import importlib.util
import os
import re
import shutil
import sys
import tempfile
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from irlens.engine import protocol
from irlens.model.errors import EngineError, InputError
from irlens.workers import limits, subprocesses
from irlens.workers.pool import Python

OLDEST_DEFAULT = "0.0.16"
"""An older release runs only where it is named."""
MISSING = protocol.ENZYME_MISSING
RELEASE = re.compile(r"\d+(?:\.\d+)+")

_WHEELS = "Enzyme 0.0.16 has wheels for Python 3.11 to 3.14, on Linux and on Macs with Apple chips."
_INSTALL_SECONDS = 3600
_LOAD = (
    "import sys; sys.path[:0] = sys.argv[1:]; "
    "from irlens.engine.jobs import compiler; compiler.recipes()"
)


def folder() -> Path:
    data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share")
    return Path(os.environ.get("IRLENS_ENGINE_DIR") or data / "irlens" / "engine")


def releases() -> dict[str, Python]:
    """Each with the way to import it, oldest first."""
    sites = (site for site in _sites().glob("*") if RELEASE.fullmatch(site.name))
    found = {site.name: Python(site=str(site)) for site in sites}
    if importlib.util.find_spec("enzyme_ad"):
        with suppress(metadata.PackageNotFoundError):  # a build from source is no release
            found[metadata.version("enzyme-ad")] = Python()
    return dict(sorted(found.items(), key=lambda item: _order(item[0])))


def python(release: str | None = None) -> Python | None:
    """For no `release`, the one in use: this environment's, else the newest that was installed."""
    if release is None and importlib.util.find_spec("enzyme_ad"):
        return Python()
    found = releases()
    if release is not None:
        return found.get(release)
    if found and _order(newest := list(found)[-1]) >= _order(OLDEST_DEFAULT):
        return found[newest]
    earlier = folder() / "current" / "bin" / "python"  # irlens 0.1 made a whole environment
    return Python(str(earlier)) if earlier.exists() else None


def install(release: str | None = None) -> str:
    """Add a release, by default the newest, and give its number. It appears whole or not at all."""
    if release is not None and not RELEASE.fullmatch(release):
        raise InputError(f"A release is a number such as 0.0.15, not {release!r}.")
    if release in releases():
        return release
    wanted = f"enzyme-ad=={release}" if release else f"enzyme-ad>={OLDEST_DEFAULT}"
    _sites().mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=_sites()) as scratch:
        site = Path(scratch, "site")
        # The index says of every wheel that it is for Python 3.11. Their own tags are right.
        options = ["--ignore-requires-python", "--only-binary=:all:", "--no-deps", "--no-compile"]
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--target", str(site), *options]
        _step(f"Installing {wanted}", [*pip, wanted, "absl-py"])
        irlens = str(Path(__file__).parents[2])
        _step(f"Loading {wanted}", [sys.executable, "-P", "-c", _LOAD, str(site), irlens])
        (installed,) = metadata.distributions(name="enzyme-ad", path=[str(site)])
        if not (target := _sites() / installed.version).exists():
            shutil.move(site, target)
    return target.name


def _step(activity: str, command: list[str]) -> None:
    limits.report(activity)
    status, said = subprocesses.run(command, _INSTALL_SECONDS)
    if status != 0:
        last = "\n".join(said.strip().split("\n")[-3:])
        hint = f"\n{_WHEELS}" if "No matching distribution found for enzyme-ad" in said else ""
        raise EngineError(f"{activity} failed, so nothing was changed: {last[-1000:]}{hint}")


def _sites() -> Path:
    """A wheel is built for one version of Python."""
    return folder() / str(sys.implementation.cache_tag)


def _order(release: str) -> list[int]:
    return list(map(int, re.findall(r"\d+", release)))
