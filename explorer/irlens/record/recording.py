"""Have the compiler write a snapshot after every step of a pipeline."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from irlens.engine.compiler import Compiler, OnEvent, snapshot_pass
from irlens.model.snapshot import Outcome
from irlens.pipeline import steps, tree
from irlens.pipeline.steps import Step

NEEDS_DENSE_CONSTANTS = "recognize_from_constant"
"""This one pattern crashes on some constants that are not dense."""


def raising_first(step: Step) -> tree.Pipeline:
    """The `arith-raise` that opens an AD step's inner passes, if one does.

    A snapshot must not come before it. Every pass is followed by the verifier, and the derivative
    of complex code is not valid until it has been raised.
    """
    return tuple(p for p in step.inner[:1] if isinstance(p, tree.Pass) and p.name == "arith-raise")


def raw_mark(mark: str) -> str:
    """The file of the derivative functions in the AD step that makes this stage."""
    return f"{mark}.raw"


@dataclass(frozen=True)
class Recording:
    compiler: Compiler
    text: str
    literals: Mapping[str, bytes]
    steps: Sequence[Step]
    mark: Callable[[int], str]
    seconds: float

    def make(
        self, on_event: OnEvent, constants: Mapping[str, bytes], has_stand_ins: bool = False
    ) -> Outcome:
        """With `has_stand_ins`, only `constants` are real, and the outcome has the final text."""
        pipeline, text_files = self._instrumented()
        return self.compiler.run(
            self.text,
            tree.rewrite(pipeline, safe_on_stand_ins) if has_stand_ins else pipeline,
            seconds=self.seconds,
            snapshots=tuple(map(self.mark, range(len(self.steps) + 1))),
            text_files=text_files,
            want_text=has_stand_ins,
            short_text=has_stand_ins,
            on_event=on_event,
            constants=constants,
        )

    def _instrumented(self) -> tuple[tree.Pipeline, tuple[str, ...]]:
        """The pipeline with snapshots between its steps, and the files of those inside AD."""
        pipeline: list[tree.Pass | tree.Nest] = [snapshot_pass(self.mark(0))]
        text_files = []
        for index, step in enumerate(self.steps, 1):
            if step.inner and step.pipeline == (step.first,):
                text_files.append(raw_mark(self.mark(index)))
                lead = raising_first(step)
                inner = (*lead, snapshot_pass(text_files[-1], tag="raw"), *step.inner[len(lead) :])
                pipeline.append(step.first.with_option("postpasses", tree.unparse(inner)))
            else:
                pipeline += step.pipeline
            pipeline.append(snapshot_pass(self.mark(index)))
        return tuple(pipeline), tuple(text_files)


def safe_on_stand_ins(p: tree.Pass) -> tree.Pipeline:
    kept = (one for one in steps.patterns(p) if steps.pattern_name(one) != NEEDS_DENSE_CONSTANTS)
    return steps.with_patterns(Step(p.name, (p,)), kept).pipeline
