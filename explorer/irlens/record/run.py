"""One run of a Program through its pipeline, with a snapshot after every step."""

import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from irlens.engine.compiler import Compiler
from irlens.engine.protocol import SnapshotWritten, TextWritten
from irlens.ir import literals
from irlens.model.errors import Cancelled, InputError, PipelineRefused
from irlens.model.program import FromDumps, Program, Written
from irlens.model.snapshot import MARK_PREFIX, Outcome, Snapshot
from irlens.model.table import INPUT_FILE
from irlens.pipeline import steps, tree
from irlens.pipeline.steps import Step
from irlens.record import large_constants
from irlens.record.recording import Recording, raw_mark
from irlens.record.stage import StageRecord
from irlens.workers import limits, pool
from irlens.workers.job import Job

if TYPE_CHECKING:
    from irlens.record.change import Change


class Run:
    """`start` records it in the background. `stages` grows until `outcome` is set."""

    def __init__(
        self,
        program: Program,
        compiler: Compiler,
        seconds: float | None = None,
        *,
        outer: StageRecord | None = None,
        input_name: str = "input",
        replayed: bool = False,
        shared: StageRecord | None = None,
    ) -> None:
        """`outer` is the stage that the program was derived from, for a run inside a step.

        If `replayed`, each stage was made from `outer` anew, and has locations that point there.
        `shared` is a stage of another run of the same input. Up to there, no pass is run again.
        """
        self.compiler, self.outer, self.input_name = compiler, outer, input_name
        self.seconds = seconds or limits.default_seconds(program.text)
        self.literals: dict[str, bytes] = outer.run.literals if outer else dict(program.literals)
        short = literals.set_aside(program.text.encode(), self.literals).decode()
        self.program = replace(program, text=short, literals=self.literals)
        self.steps = steps.split(tree.parse(program.pipeline))
        self.stages: list[StageRecord] = []
        self.outcome: Outcome | None = None
        self.raw_derivatives: dict[int, str] = {}
        """By stage index: the functions that an AD step made, before any clean-up."""
        self.inner: dict[int, Run] = {}
        """By stage index: the runs inside steps, once they have been asked for."""
        self.rewrites: dict[int, Run] = {}
        """By stage index: the single rewrites of pattern steps, once all have been replayed."""
        self.replayed = replayed
        self.first: Run | None = None
        """For an experiment: the run that it is a change to."""
        self.text_as_given: str | None = None
        """The module before its syntax was upgraded, if it was."""
        self.mark_prefix: str = f"{outer.run.mark_prefix}i" if outer else f"{MARK_PREFIX}s"
        self._marks: dict[str, StageRecord] = {}
        self._job = Job(self._record)
        self._began = threading.Event()
        self._received = 0
        self._shared = shared

    @staticmethod
    def finished(
        program: Program,
        compiler: Compiler,
        done: Sequence[Step],
        modules: Iterable[Snapshot | Written],
        outcome: Outcome | None = None,
        *,
        seconds: float | None = None,
        outer: StageRecord | None = None,
        input_name: str = "input",
        replayed: bool = False,
    ) -> "Run":
        """A run whose stages were made elsewhere: the input, then one for each step that ended."""
        run = Run(program, compiler, seconds, outer=outer, input_name=input_name, replayed=replayed)
        run.steps = list(done)
        for module in modules:
            run._add(module)
        run.outcome = outcome or Outcome("ok")
        return run

    def like(self, earlier: "Run") -> "Run":
        """End at once, with the stages of a run of the same text, and all that was read of them."""
        self.literals.update(earlier.literals)
        self.raw_derivatives |= earlier.raw_derivatives
        self._add_from(earlier.stages)
        self.outcome = earlier.outcome
        return self

    def focused_on(self, function: str, up_to: int | None = None) -> "Run":
        """The same stages, or those `up_to` an index, with another function as the one to run."""
        program = replace(self.program.with_function(None), entry=function, arguments=())
        stages = self.stages if up_to is None else self.stages[: up_to + 1]
        run = Run.finished(
            program,
            self.compiler,
            self.steps[:up_to],
            [stage.snapshot or stage.written for stage in stages],
            self.outcome if up_to is None else None,
            seconds=self.seconds,
            input_name=self.input_name,
        )
        run.raw_derivatives |= self.raw_derivatives
        return run

    def with_(self, *changes: "Change", near: Sequence["Run"] = (), **facts: Any) -> "Run":
        """A started run of the changed program. Raises Refused if a change cannot be made.

        The steps that it has in common with one of `near`, which are runs of the same module, are
        not run again. `facts` replace fields of its Program, such as the title.
        """
        from irlens.record.change import changed_run

        return changed_run(self, changes, near, facts)

    def start(self) -> "Run":
        """Begin, and return once the input stage exists."""
        self._job.start()
        self._wait_for(self._began.wait)
        if self.stages[0].snapshot is None:
            self.wait()
        return self

    def wait(self, seconds: float | None = None) -> bool:
        """Whether it has ended. An error that is no fault of the compiler's is raised here."""
        if self._job.state == "waiting" and self.outcome:  # it was made elsewhere
            return True
        if self._job.is_orphaned:
            self._resume_after_fork()
        return self._wait_for(self._job.wait, seconds)

    def cancel(self) -> None:
        self._job.cancel()

    def watch(self, listener: Callable[[], None]) -> None:
        """Call `listener`, from another thread, after each new stage and at the end."""
        self._job.watch(listener)

    def mark(self, index: int) -> str:
        return f"{self.mark_prefix}.{index}"

    def raw_mark(self, index: int) -> str:
        return raw_mark(self.mark(index))

    def stage_marked(self, mark: str) -> StageRecord | None:
        stage = self._marks.get(mark)
        return self.outer.run.stage_marked(mark) if stage is None and self.outer else stage

    @property
    def began(self) -> bool:
        """Whether the compiler, ours or the one that wrote the dumps, got past the input."""
        return self.stages[0].snapshot is not None or self.from_dumps

    @property
    def from_dumps(self) -> bool:
        return isinstance(self.program.origin, FromDumps)

    def require_passes(self) -> None:
        """For work that runs the pipeline again."""
        self.compiler.require()
        if self.from_dumps:
            raise InputError(
                "These stages were read from dumps; give a pipeline, so that it can be run."
            )

    @property
    def failed_step(self) -> Step | None:
        """The step that was running when the compiler failed, died or was stopped."""
        if self.outcome is None or self.outcome.status == "ok" or not self.began:
            return None
        return next(iter(self.steps[len(self.stages) - 1 :]), None)

    @property
    def final(self) -> StageRecord | None:
        return self.stages[-1] if self.outcome and self.outcome.status == "ok" else None

    @property
    def before_ad(self) -> StageRecord | None:
        if differentiated := self._differentiated():
            return differentiated[0].previous
        return self.stages[-1] if self.failed_step and self.failed_step.is_ad else None

    @property
    def after_ad(self) -> StageRecord | None:
        return next(reversed(self._differentiated()), None)

    def _differentiated(self) -> list[StageRecord]:
        return [stage for stage in self.stages if stage.step and stage.step.is_ad and stage.changed]

    def _resume_after_fork(self) -> None:
        """A child has no copy of the recording thread. It records again, and keeps what is new."""
        self._received, self._began = 0, threading.Event()
        self.raw_derivatives.clear()
        self._job = Job(self._record).start()

    def _wait_for(self, wait: Callable[[float], bool], seconds: float | None = None) -> bool:
        try:
            while not (done := wait(seconds or 0.1)) and not seconds:
                limits.raise_if_cancelled()
        except (KeyboardInterrupt, Cancelled) as interruption:
            self.cancel()
            self._job.wait(5)
            if isinstance(interruption, KeyboardInterrupt):
                pool.stop_idle()
            raise
        if self._job.error:
            raise self._job.error
        return done

    def _record(self) -> None:
        outcome = Outcome("cancelled")
        try:
            text, first = self._take_over() if self._shared else (self.program.text, 0)
            known, left = dict(self.literals), self.steps[first:]
            recording = Recording(
                self.compiler, text, known, left, lambda at: self.mark(first + at), self.seconds
            )
            outcome = large_constants.record(recording, self._receive)
            if outcome.status == "bad-pipeline":
                said = " ".join(outcome.log.split())[:300]
                raise PipelineRefused(f"The compiler does not accept this pipeline: {said}")
        finally:
            if not self.stages:
                self._add(Written(self.program.text, INPUT_FILE))
            self.outcome = outcome
            self._began.set()

    def _take_over(self) -> tuple[str, int]:
        """The text of the shared stage, which is recorded anew, and its index."""
        assert self._shared is not None
        other, first = self._shared.run, self._shared.index
        self.literals.update(other.literals)
        self.raw_derivatives |= {i: text for i, text in other.raw_derivatives.items() if i <= first}
        self._add_from(other.stages[len(self.stages) : first])
        self._received = first
        return self._shared.generic, first

    def _receive(self, event: SnapshotWritten | TextWritten) -> None:
        if isinstance(event, SnapshotWritten):
            self.literals.update(event.literals)
            self._received += 1
            shared, snapshot = self._shared, event.snapshot
            if shared and shared.snapshot and shared.index == len(self.stages):
                packed = snapshot.packed if shared.base is shared else b""
                snapshot = replace(snapshot, packed=packed, seconds=shared.snapshot.seconds)
            if self._received > len(self.stages):
                self._add(snapshot)
        else:
            index = int(event.name.split(".")[-2])
            self.raw_derivatives[index] = self.raw_derivatives.get(index, "") + event.text

    def _add_from(self, others: Sequence[StageRecord]) -> None:
        for other in others:
            self._add(other.snapshot or other.written)
            self.stages[-1].text_facts = other.text_facts

    def _add(self, module: Snapshot | Written) -> None:
        index = len(self.stages)
        step = self.steps[index - 1] if index else None
        stage = StageRecord(self, index, step, module, self.stages[-1] if index else self.outer)
        self._marks[stage.mark] = stage
        self.stages.append(stage)
        if stage.snapshot:
            self._began.set()
        self._job.announce()
