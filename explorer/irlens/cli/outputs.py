"""Check the file that `-o` names, before the work is done."""

import mimetypes
from argparse import Namespace
from pathlib import Path

from irlens.model.errors import InputError
from irlens.record import saving

_NO_FORMAT = (None, "text/plain", "application/octet-stream")


def target(name: str, options: Namespace, *suffixes: str) -> Path:
    """A name may have any ending, unless it promises a format other than those of `suffixes`."""
    path = Path(name)
    saving.check_target(path, [options.input, getattr(options, "args", None)])
    suffix = path.suffix.lower()
    is_a_format = (
        suffix in (".npy", ".xlsx") or mimetypes.guess_type(f"f{suffix}")[0] not in _NO_FORMAT
    )
    if is_a_format and suffix not in suffixes:
        raise InputError(
            f"{options.command} cannot write {suffix}; end the name with {' or '.join(suffixes)}."
        )
    return path
