"""The last few runs, so that a cell that is run again does not wait for the compiler."""

import threading
from collections.abc import Hashable
from functools import partial

from irlens.engine import enzyme_home
from irlens.inputs import safety
from irlens.model.program import Program
from irlens.record.run import Run
from irlens.workers import limits

_MOST_RUNS = 8
_MOST_OPS = 250_000
"""In the stages of all of them. A stage that has been read takes about a kilobyte an op."""
_MOST_CONSTANT_BYTES = 16 << 20

_lock = threading.Lock()
_runs: dict[Hashable, Run] = {}


def started(run: Run) -> Run:
    """Started, or ended at once if the same text, passes and compiler have run before."""
    program, compiler = run.program, run.compiler
    if compiler.program:  # it may be a wrapper, or load libraries, so a rebuild need not show
        return run.start()
    if not safety.is_harmless(program.pipeline, program.text):  # the user wants its side effects
        return run.start()
    engine = compiler, enzyme_home.site(compiler.release)
    key = engine, program.text, program.pipeline, run.seconds, limits.memory_bytes()
    with _lock:
        earlier = _runs.pop(key, None)
    outcome = earlier.outcome if earlier else None
    # A crash may come from memory that was never set, and need not come again.
    is_known = outcome is not None and outcome.status in ("ok", "failed")
    run = run.like(earlier) if earlier and is_known else run.start()
    if sum(map(len, run.literals.values())) <= _MOST_CONSTANT_BYTES:
        with _lock:
            _runs[key] = run
            while len(_runs) > _MOST_RUNS or (len(_runs) > 1 and _ops() > _MOST_OPS):
                del _runs[next(iter(_runs))]
        run.watch(partial(_strip, key, run))
        _strip(key, run)  # it may have ended already
    return run


def _strip(key: Hashable, run: Run) -> None:
    """Once it has ended, keep its stages alone. The rest holds the user's arrays and closures."""
    with _lock:
        if run.outcome and _runs.get(key) is run:
            bare = Program(run.program.text, run.program.pipeline, run.program.title)
            _runs[key] = Run(bare, run.compiler, run.seconds).like(run)


def forget() -> None:
    with _lock:
        _runs.clear()


def _ops() -> int:
    stages = (stage for run in _runs.values() for stage in list(run.stages))
    return sum(stage.op_count for stage in stages if stage.snapshot and stage.base is stage)
