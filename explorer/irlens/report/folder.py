"""Write a report into a folder or a zip file, and touch nothing else there."""

import io
import os
import re
import zipfile
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

from irlens.model.errors import InputError
from irlens.record import saving
from irlens.report.issue import CONTENTS, CONTENTS_TITLE

_IN_EVERY_REPORT = ("issue.md", "original.mlir", "explorer.html")


def zipped(files: Mapping[str, str | bytes]) -> bytes:
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return stream.getvalue()


def check_target(path: Path, overwrite: bool) -> None:
    """Before the long work, so that none of it is lost."""
    is_empty_folder = path.is_dir() and not any(path.iterdir())
    if os.path.lexists(path) and not is_empty_folder and not overwrite:
        raise InputError(
            f"{path} exists; choose another name, or pass overwrite=True or --overwrite."
        )
    if path.exists() and path.is_dir() == _is_zip(path):
        raise InputError(
            f"{path} is {'a folder' if path.is_dir() else 'a file'}, and cannot become the report."
        )
    above = next((folder for folder in path.absolute().parents if folder.exists()), path)
    if not above.is_dir():
        raise InputError(f"Cannot write {path}: a part of that path is a file.")


def write(files: Mapping[str, str | bytes], path: Path, overwrite: bool) -> None:
    """Only the files of an earlier report are replaced or removed."""
    check_target(path, overwrite)
    try:
        if _is_zip(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            saving.write(path, zipped(files))
        else:
            path.mkdir(parents=True, exist_ok=True)
            _write_folder(files, path)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error


def _is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip"


def _write_folder(files: Mapping[str, str | bytes], folder: Path) -> None:
    earlier = _earlier_report(folder)
    theirs = [name for name in files if name not in earlier and os.path.lexists(folder / name)]
    if theirs:
        raise InputError(
            f"The report would replace {', '.join(theirs)} in {folder}, "
            "which no earlier report wrote; choose another folder."
        )
    with ExitStack() as all_or_none:
        for name, content in files.items():
            stream = all_or_none.enter_context(saving.replacing(folder / name))
            stream.write(content.encode() if isinstance(content, str) else content)
            stream.flush()
    for name in earlier - set(files):
        (folder / name).unlink(missing_ok=True)


def _earlier_report(folder: Path) -> set[str]:
    """The files that its issue.md lists. If the user has cut that list, only the sure ones."""
    if not (folder / "issue.md").is_file():
        return set()
    text = (folder / "issue.md").read_text(encoding="utf-8", errors="replace")
    _, heading, listing = text.rpartition(f"## {CONTENTS_TITLE}")
    if heading:
        return set(re.findall(r"^- `([\w.-]+)`: ", listing, re.MULTILINE)) & set(CONTENTS)
    if all((folder / name).is_file() for name in _IN_EVERY_REPORT):
        return {name for name in CONTENTS if not name.endswith(".npz")}
    return set()
