"""Read the modules that a hunt is to stay near."""

import os
from contextlib import suppress
from functools import partial
from pathlib import Path

from irlens.execute.runnable import parsed
from irlens.inputs import contents, files
from irlens.inputs.text.reading import Source
from irlens.ir.draft import Op
from irlens.model.errors import InputError, Refused
from irlens.record.run import Run
from irlens.state.opening import Engine, Input
from irlens.surveys.hunt import excerpts
from irlens.workers import limits, parallel


def excerpts_of(source: Source, engine: Engine) -> list[Op]:
    """In a folder, a file that holds no usable module is passed over."""
    separate = []
    if isinstance(source, str | os.PathLike) and os.path.isdir(source):
        separate = contents.sort_folder(files.read_folder(Path(source))[0])[0]
    found = {} if separate else {"": _of_input(source, engine)}
    for file, own in parallel.as_done(partial(_if_readable, engine=engine), separate):
        found[file.name] = own
        limits.report(f"Read {len(found)} of {len(separate)} files")
    if not any(found.values()):
        raise InputError(
            "There is nothing to vary: a hunt needs valid StableHLO ops on tensors of fixed sizes."
        )
    return [function for name in sorted(found) for function in found[name]]


def _if_readable(file: files.File, engine: Engine) -> list[Op]:
    with suppress(InputError):
        return _of_input(file, engine)
    return []


def _of_input(source: Source, engine: Engine) -> list[Op]:
    opened = Input(source, engine=engine)
    return [one for n in range(len(opened)) for one in _of_run(opened.open(n, "inline").run)]


def _of_run(run: Run) -> list[Op]:
    """Inlining deletes a function that nothing calls."""
    with suppress(Refused):
        final = run.final
        return excerpts.of(parsed(final if final and final.op_count else run.stages[0]))
    return []
