"""Run a pass pipeline in a child process, and pass on its snapshots as they are written.

Snapshot files are FIFOs. Nothing reaches the disk, where 100 MB of constants would become
gigabytes, and each stage can be shown while the next is still being made.
"""

import contextlib
import fcntl
import mmap
import os
import pickle
import re
import select
import time
import traceback
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import NoReturn

from irlens.engine.jobs import opt, wheel
from irlens.engine.protocol import Event, Logged, Names, Request, SnapshotWritten, TextWritten
from irlens.enzyme import reactant_pipelines
from irlens.enzyme.jax_pipelines import Recipes
from irlens.ir import generic, literals
from irlens.model.snapshot import Outcome, Snapshot
from irlens.pipeline import tree
from irlens.workers.exits import exit_cause

_LOG, _RESULT = "log", "result"
_LOG_LIMIT = 1 << 20
_NAME_WINDOW = 12 << 20


def recipes(*switches: tuple[str, object]) -> Recipes:
    return Recipes(*(build(**dict(switches)) for build in wheel.pipeline_builders()))


def reactant_patterns(choice: reactant_pipelines.PatternChoice) -> reactant_pipelines.Patterns:
    """The function takes no keywords, so the names here only say what each argument is."""
    options, directions = choice.options, ("none", "up", "down")
    arguments = {
        "max_constant_threshold": 1024,
        "while_unroll_threshold": 4,
        "reshape_propagate": directions.index(options.reshape_propagate),
        "transpose_propagate": directions.index(options.transpose_propagate),
        "no_nan": options.no_nan,
        "all_finite": options.all_finite,
        "dus_to_concat": False,
        "dus_slice_simplify": True,
        "sum_to_reducewindow": False,
        "sum_to_conv": False,
        "aggressive_sum_to_conv": False,
        "while_concat": False,
        "aggressive_propagation": False,
        "is_sharded": choice.is_sharded,
        "raise_shlo_to_blas_lapack": choice.raise_to_blas,
        "recognize_comms": True,
        "lower_comms": not choice.is_sharded,
        "structured_tensors_detection": not options.disable_structured_tensors_detection_passes,
        "structured_tensors": True,
        "scatter_gather": not options.disable_scatter_gather_optimization_passes,
        "slice_to_batch": False,
        "reduce_slice_fusion": True,
        "concat_to_batch": True,
        "loop_raising": True,
        "licm": True,
        "loop_unswitch_threshold": 10,
        "pad": not options.disable_pad_optimization_passes,
        "self_to_convolution": False,
        "dot_formation": True,  # this and the next are newer than Reactant 0.2.280
        "max_reused_const_prop_size": 1024,
        "excluded_passes": [],
    }
    return reactant_pipelines.Patterns(
        *wheel.enzyme_call().get_transform_passes_list(*arguments.values())
    )


def _mapped(program: str | None) -> mmap.mmap:
    with open(program or wheel.library(), "rb") as file:
        return mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)


def dotted_names(program: str | None, dialects: tuple[str, ...]) -> list[str]:
    """The strings in the compiler that look like ops of these dialects. Some are attributes."""
    pattern = rf"\0((?:{'|'.join(dialects)})\.[\w.]+)(?=\0)".encode()
    with _mapped(program) as data:
        return sorted({name.decode() for name in re.findall(pattern, data)})


def identity(program: str | None) -> str:
    """Changes whenever the compiler does."""
    status = os.stat(path := program or wheel.library())
    return f"{path} {status.st_size} {status.st_mtime_ns}"


def names(program: str | None) -> Names:
    """No build lists its patterns, and the wheel not its passes. Look among its strings."""
    with _mapped(program) as data:
        middle = data.find(b"enzyme-hlo-generate-td\0")
        strings = data[max(0, middle - _NAME_WINDOW) : middle + _NAME_WINDOW].decode("latin-1")
    patterns = sorted(set(re.findall(r"apply_patterns\.enzyme_hlo\.(\w+)", strings)))
    if program:
        return Names(opt.pass_names(program), patterns)
    words = set(re.findall(r"\0([a-z][a-z0-9]++(?>-[a-z0-9]++)++)(?=\0)", strings))
    words |= {"sdy-propagation-pipeline", "sdy-import-pipeline", "sdy-export-pipeline"}
    words |= {p.name for p in tree.passes(tree.parse(recipes().full))}
    return Names(sorted(words), patterns)


def run(request: Request) -> Iterator[Event]:
    if not request.program:
        wheel.enzyme_call()
    yield from in_child(request, opt.run if request.program else _outcome)


def in_child(request: Request, work: Callable[[Request], Outcome]) -> Iterator[Event]:
    os.chdir(request.folder)
    for name in (*request.snapshots, *request.text_files):
        os.mkfifo(name)
    log, their_log = os.pipe()
    result, their_result = os.pipe()
    if (child := os.fork()) == 0:
        os.dup2(their_log, 1)
        os.dup2(their_log, 2)
        _compile(partial(_with_literals, work, request), their_result)
    os.close(their_log)
    os.close(their_result)

    listener = _Listener(request, log, result)
    yield from listener.events()
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    os.chdir("/")
    finished = code == 0 and bool(listener.result)
    yield pickle.loads(listener.result) if finished else Outcome("crashed", cause=exit_cause(code))


def _with_literals(work: Callable[[Request], Outcome], request: Request) -> Outcome:
    outcome = work(replace(request, text=literals.restore(request.text, request.literals)))
    return replace(outcome, text=_short(outcome.text.encode())) if request.short_text else outcome


def _short(text: bytes) -> str:
    return literals.set_aside(text, _Forgotten()).decode(errors="replace")


class _Forgotten(dict[str, bytes]):
    """A store for literals that only their keys are wanted of."""

    def __contains__(self, key: object) -> bool:
        return True


def _compile(work: Callable[[], Outcome], result: int) -> NoReturn:
    """The child's whole life. Enzyme aborts on ordinary programs, and this one may go with it."""
    try:
        with open(result, "wb") as pipe:
            pickle.dump(work(), pipe)
        os._exit(0)
    except BaseException:  # noqa: BLE001 (a forked child must never return into the server loop)
        traceback.print_exc()
        os._exit(1)


def _outcome(request: Request) -> Outcome:
    run_pipeline = wheel.enzyme_call().run_pass_pipeline
    try:
        entry, text = run_pipeline(list(request.reserved), request.text, request.pipeline)
    except (RuntimeError, ValueError, IndexError, OverflowError) as error:  # from C++
        return failure(error)
    return Outcome("ok", text=text if request.want_text else "", entry=entry)


def failure(error: Exception) -> Outcome:
    """What an exception of the wheel means. Its diagnostics went to standard error."""
    if "Pipeline failed:" in str(error):  # which it also prefixes with "Failed to parse pipeline"
        return Outcome("failed")
    if "Failed to parse module" in str(error):
        return Outcome("bad-module")
    if "Failed to parse pipeline" in str(error):
        return Outcome("bad-pipeline", str(error))
    return Outcome("crashed", f"\nerror: {error}\n", f"uncaught {type(error).__name__}")


def _retire(fifo: str) -> None:
    """An opt tool opens the file that an error's location names. Do not let it wait there."""
    writer = os.open(fifo, os.O_WRONLY | os.O_NONBLOCK)
    os.unlink(fifo)
    os.close(writer)


class _Listener:
    def __init__(self, request: Request, log: int, result: int) -> None:
        self._waiting = list(request.snapshots)
        self._text_files = request.text_files
        self._open = {_LOG: log, _RESULT: result}
        self._chunks: defaultdict[str, list[bytes]] = defaultdict(list)
        self._literals = dict.fromkeys(request.literals, b"")
        self._logged = 0
        self._counts: dict[str, int] = {}
        self._fingerprint, self._handover = request.fingerprint, request.handover
        self._clock = time.monotonic()
        self.result = b""
        for name in request.text_files:  # as a writer too, so that it never ends
            self._open[name] = os.open(name, os.O_RDWR | os.O_NONBLOCK)
        self._await_snapshot()

    def _await_snapshot(self) -> None:
        if self._waiting:
            name = self._waiting.pop(0)
            self._open[name] = os.open(name, os.O_RDONLY | os.O_NONBLOCK)
            with contextlib.suppress(OSError, AttributeError):  # so that the compiler seldom waits
                fcntl.fcntl(self._open[name], fcntl.F_SETPIPE_SZ, 1 << 20)

    def events(self) -> Iterator[SnapshotWritten | TextWritten | Logged]:
        # The log ends when the child does. After that, only drain what is there.
        while ready := self._ready(wait=_LOG in self._open):
            for name in ready:
                if not (chunk := os.read(self._open[name], 1 << 20)):
                    yield from self._ended(name)
                elif name != _LOG:
                    self._chunks[name].append(chunk)
                elif self._logged < _LOG_LIMIT:
                    self._logged += len(chunk)
                    yield Logged(chunk.decode(errors="replace"))
        yield from self._texts_written()
        for descriptor in self._open.values():
            os.close(descriptor)

    def _ready(self, wait: bool) -> list[str]:
        ready = select.select(list(self._open.values()), [], [], None if wait else 0)[0]
        return [name for name, descriptor in self._open.items() if descriptor in ready]

    def _ended(self, name: str) -> Iterator[SnapshotWritten | TextWritten]:
        if name not in (_LOG, _RESULT):
            _retire(name)
        os.close(self._open.pop(name))
        data = b"".join(self._chunks.pop(name, ()))
        if name == _RESULT:
            self.result = data
        elif name != _LOG:
            yield from self._texts_written()
            self._await_snapshot()
            if generic.is_whole(data):  # it is not if the child was killed while it wrote
                yield self._snapshot(data, always=name == self._handover)

    def _texts_written(self) -> Iterator[TextWritten]:
        """What the text files have brought since the last call, which may end in mid-line."""
        for name in self._text_files:
            if data := b"".join(self._chunks.pop(name, ())):
                yield TextWritten(name, _short(data))

    def _snapshot(self, data: bytes, always: bool) -> SnapshotWritten:
        seconds, self._clock = time.monotonic() - self._clock, time.monotonic()
        known = len(self._literals)
        text = literals.set_aside(data, self._literals).decode(errors="replace")
        module = generic.parts(text)
        fingerprint = generic.fingerprint(module)
        repeats = fingerprint == self._fingerprint and not always
        packed = b"" if repeats else zlib.compress(text.encode(), 1)
        self._fingerprint = fingerprint
        if not repeats or not self._counts:
            self._counts = dict(generic.op_counts(module.body))
        fresh = dict(list(self._literals.items())[known:])
        self._literals = dict.fromkeys(self._literals, b"")
        return SnapshotWritten(
            Snapshot(packed, fingerprint, self._counts, module.first_row, seconds), fresh
        )
