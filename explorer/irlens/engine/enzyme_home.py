"""Which Python runs Enzyme. Its wheel exists for 3.11 alone, so others get a private one."""

import importlib.util
import os
import shutil
import sys
import uuid
from pathlib import Path

from irlens.engine import protocol
from irlens.model.errors import EngineError
from irlens.workers import limits, subprocesses

REQUIREMENT = "enzyme-ad>=0.0.16"
MISSING = protocol.ENZYME_MISSING

_INSTALL_SECONDS = 3600


def folder() -> Path:
    data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share")
    return Path(os.environ.get("IRLENS_ENGINE_DIR") or data / "irlens" / "engine")


def python() -> str | None:
    """This one if it has Enzyme, else the private one if that has been made."""
    if importlib.util.find_spec("enzyme_ad"):
        return sys.executable
    private = folder() / "current" / "bin" / "python"
    return str(private) if private.exists() else None


def install(requirement: str = REQUIREMENT) -> None:
    """An earlier installation stays in use until the new one is whole."""
    uv, home = _uv(), folder()
    new = home / uuid.uuid4().hex[:8]
    link = home / f".{uuid.uuid4().hex}"
    current = home / "current"
    interpreter = str(new / "bin" / "python")
    steps = {
        "Finding Python 3.11": [uv, "venv", "--no-project", "--python", "3.11", str(new)],
        "Installing Enzyme": [uv, "pip", "install", "--python", interpreter, "--", requirement],
        # This also writes the bytecode of what is used, which is a small part of the whole.
        "Trying it": [interpreter, "-I", "-c", "import enzyme_ad.jax"],
    }
    try:
        home.mkdir(parents=True, exist_ok=True)
        for activity, command in steps.items():
            limits.report(activity)
            status, said = subprocesses.run(command, _INSTALL_SECONDS)
            if status != 0:
                raise EngineError(f"{activity} failed: {said.strip()[-1500:]}")
        old = current.resolve() if current.is_symlink() else None
        link.symlink_to(new.name)
        link.replace(current)
    except BaseException:
        shutil.rmtree(new, ignore_errors=True)
        raise
    if old and old.parent == home.resolve():
        shutil.rmtree(old, ignore_errors=True)


def _uv() -> str:
    beside = Path(sys.executable).with_name("uv")
    found = str(beside) if beside.exists() else shutil.which("uv")
    if found is None and importlib.util.find_spec("uv"):
        found = importlib.import_module("uv").find_uv_bin()
    if found is None:
        raise EngineError("Making Enzyme's environment needs uv: pip install uv.")
    return found
