"""Where a command's result goes: the terminal, JSON, or the file that `-o` names."""

import json
import mimetypes
from argparse import Namespace
from collections.abc import Mapping
from pathlib import Path

from irlens.model.document import Block, Document
from irlens.model.errors import InputError
from irlens.record import saving
from irlens.render.writers import text

_NO_FORMAT = (None, "text/plain", "application/octet-stream")


def show(*blocks: Block | None) -> None:
    print(text.for_terminal(Document("", blocks)))


def answer(options: Namespace, document: Document, as_json: Mapping[str, object]) -> None:
    print(json.dumps(as_json, indent=2) if options.json else text.for_terminal(document))


def target(name: str, options: Namespace, *suffixes: str) -> Path:
    """Checked before the work is done.

    A name may have any ending, unless it promises a format other than those of `suffixes`.
    """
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
