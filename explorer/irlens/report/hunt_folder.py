"""The folder of a hunt: one folder for each cause, which is all that the next hunt remembers."""

import json
from pathlib import Path

from irlens.model.errors import InputError
from irlens.record import saving
from irlens.surveys.hunt.causes import FILE, Cause

_RECORD = "cause.json"


def opened(folder: Path) -> dict[Path, Cause]:
    """Makes the folder if there is none. Each cause in it, by its own folder."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {folder}: {error.strerror}.") from error
    return {path.parent: _read(path) for path in sorted(folder.glob(f"*/{_RECORD}"))}


def _read(path: Path) -> Cause:
    try:
        fields = json.loads(path.read_bytes())
        return Cause(*(fields[name] for name in Cause._fields))
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"{path} is not as a hunt wrote it ({error!r}); delete its folder to go on."
        ) from error


def is_reported(own: Path) -> bool:
    return (own / "issue.md").exists() or not (own / FILE).exists()


def keep(folder: Path, cause: Cause, program: str) -> Path:
    """As soon as it is found, and long before its report. Gives the cause's own folder."""
    own = folder / cause.name
    try:
        own.mkdir(exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {own}: {error.strerror}.") from error
    saving.write(own / FILE, program)
    saving.write(own / _RECORD, json.dumps(cause._asdict(), indent=1) + "\n")
    return own
