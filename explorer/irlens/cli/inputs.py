"""Open what a command's arguments name."""

import os
import re
import sys
from argparse import Namespace
from pathlib import Path

import numpy as np

from irlens.api.stage import Stage
from irlens.api.trace import Trace
from irlens.inputs.files import DAMAGE, Budget, File
from irlens.ir import tensors
from irlens.model.errors import InputError
from irlens.model.finding import inert
from irlens.model.words import listed
from irlens.report import lit
from irlens.state.opening import Input


def read_stdin() -> File:
    if sys.stdin is None:
        raise InputError("Cannot read -: standard input is closed.")
    return File("<stdin>", Budget("<stdin>").read(sys.stdin.buffer))


def read_input(name: str, options: Namespace) -> Input:
    source = read_stdin() if name == "-" else Path(name)
    return Input(source, options.timeout, options.trust, options.engine)


def open_trace(name: str, options: Namespace, with_args: bool = False) -> Trace:
    """`with_args`: those of `--args` become the program's own."""
    arrays = read_arrays(options.args) if with_args else []
    opened = read_input(name, options)
    if len(opened) > 1 and options.module is None:
        which = f"This is module {opened.default}; --module goes up to {len(opened) - 1}."
        print(inert(which + opened.listing), file=sys.stderr)
    trace = Trace.of(opened.open(options.module, options.pipeline))
    run = trace.state.run
    if run.compiler.is_missing:
        for note in run.program.notes:
            print(note.in_full, file=sys.stderr)
    if arrays:
        trace.state.use_arguments(arrays)
    return less(trace, options)


def in_python(trace: Trace, options: Namespace) -> str:
    """The call that opens what `open_trace` did, before `--without`, from any folder."""
    path = Path(options.input)
    given = {name: getattr(options, name) for name in ("timeout", "trust", "engine")}
    if options.engine and os.path.exists(options.engine):
        given["engine"] = os.path.abspath(options.engine)
    if options.input != "-" and (path.is_file() or path.is_dir()):
        source = str(path.resolve())
        given |= {"pipeline": options.pipeline, "module": options.module}
    else:  # a pipe cannot be read twice
        source = lit.with_header(trace.state.family.first.run, ())
    named = (f", {k}={v!r}" for k, v in given.items() if v is not None and v is not False)
    return f"irlens.load({source!r}{''.join(named)})"


def less(trace: Trace, options: Namespace) -> Trace:
    """Without the passes and patterns of `--without`."""
    names = [name.strip() for listed in options.without or () for name in listed.split(",")]
    return trace.without(*names) if names else trace


def other_run(trace: Trace, pipeline: str, options: Namespace) -> Trace:
    """The same input and arguments with another pipeline, which `--without` does not touch."""
    first = Trace.of(trace.state.family.first)
    other = first[0].apply(pipeline, trust=options.trust, exact=True)
    if other.final is None:
        raise InputError(f"The other pipeline fails. {other.findings[0].in_full}")
    return other


def stage_of(trace: Trace, key: str) -> Stage:
    if key == "final" and trace.state.run.compiler.is_missing:
        return trace[-1]
    return trace[int(key) if re.fullmatch(r"-?\d+", key) else key]


def read_arrays(path: str | None) -> list[tensors.Array]:
    """The arrays of an .npz file or of a folder of .npy files, or that of one .npy."""
    if path is None:
        return []
    try:
        if os.path.isdir(path):
            files = sorted(Path(path).glob("*.npy"))
            named = {file.stem: np.load(file, allow_pickle=False) for file in files}
        elif isinstance(saved := np.load(path, allow_pickle=False), np.ndarray):
            return [saved]
        else:
            with saved:
                named = {name: saved[name] for name in saved.files}
    except DAMAGE as error:
        raise InputError(
            f"Cannot read arrays from {path}, which should be an .npz or .npy: {error}"
        ) from None
    if not named or not all(isinstance(array, np.ndarray) for array in named.values()):
        holds = "files that are not arrays" if named else "no arrays"
        raise InputError(f"{path} holds {holds}; write it with numpy.savez(path, x, y, ...).")
    return [named[name] for name in _in_order(list(named), path)]


def _in_order(names: list[str], path: str) -> list[str]:
    """Julia saves a Dict in any order, so `arr_N` counts by its number."""
    others = [name for name in names if not re.fullmatch(r"arr_[0-9]+", name)]
    if len(others) == len(names) and not os.path.isdir(path):
        return names
    if others:
        numbered = "both numbered arrays and " if len(others) < len(names) else ""
        raise InputError(
            f"{path} has {numbered}{listed(others, 3)}, whose place is not known; "
            "name them all arr_0, arr_1, ..."
        )
    wanted = [f"arr_{number}" for number in range(len(names))]
    if missing := set(wanted).difference(names):
        raise InputError(
            f"{path} has {listed(names, 8)}, but no {min(missing, key=wanted.index)}; "
            "number them from arr_0, without a gap."
        )
    return wanted
