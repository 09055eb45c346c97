"""Answers about large stages, made in the background before they are asked for."""

import gc
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from irlens.record.run import Run
from irlens.record.stage import StageRecord
from irlens.session.answers import Json, Question, key_of
from irlens.session.stages import id_of
from irlens.workers import parallel

_WORTH_PREPARING = range(1000, 50_000)
"""Smaller stages are read at once, and all of the larger ones would fill the memory."""
_NEVER = 1 << 30

_postponing = threading.Lock()


class Preparer:
    """An answer is kept until it is asked for, and none is made that has been asked for."""

    QUESTIONS = ("code", "diff")

    def __init__(self, compute: Callable[..., Json]) -> None:
        self._compute = compute
        self._turns: dict[str, threading.Lock] = {}
        self._ready: dict[str, Json] = {}
        self._given: set[str] = set()

    def answer(self, asked: Question) -> Json:
        """If it is being prepared, this waits for that."""
        with self._turns.setdefault(key := key_of(asked), threading.Lock()):
            self._given.add(key)
            return self._ready.pop(key, None) or self._compute(*asked)

    def prepare(self, asked: Question) -> None:
        with self._turns.setdefault(key := key_of(asked), threading.Lock()):
            if key not in self._given and key not in self._ready:
                self._ready[key] = self._compute(*asked)

    def work_ahead(self, run: Run) -> None:
        """Read each large stage as soon as it exists.

        The compiler has one core while it runs. After that, both read.
        """
        done = 0
        while not run.wait(0.02):
            while done < len(run.stages) and run.outcome is None:
                with _full_collections_postponed():
                    self._prepare_stage(run.stages[done])
                done += 1
        with _full_collections_postponed():
            parallel.each(self._prepare_stage, run.stages[done:], local=True)

    def _prepare_stage(self, stage: StageRecord) -> None:
        if stage.base is stage and stage.op_count in _WORTH_PREPARING:
            self.prepare(["code", id_of(stage)])
            self.prepare(["diff", id_of((stage.previous or stage).base), id_of(stage)])


@contextmanager
def _full_collections_postponed() -> Iterator[None]:
    """Each stage adds enough objects to set one off. It finds no garbage, and stops all threads."""
    if not _postponing.acquire(blocking=False):  # another explorer sees to it
        yield
        return
    usual = gc.get_threshold()
    gc.set_threshold(*usual[:2], _NEVER)
    try:
        yield
    finally:
        gc.set_threshold(*gc.get_threshold()[:2], usual[2])
        _postponing.release()
