"""One thing that is done to a program or to its pipeline, and the run that comes of some."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Any

from irlens.engine.compiler import Compiler
from irlens.enzyme import ad_request, jax_lines
from irlens.enzyme.reactant_options import Options
from irlens.ir.draft import Draft
from irlens.model.program import Program
from irlens.pipeline import steps, tree
from irlens.pipeline.steps import Step
from irlens.record import sources
from irlens.record.run import Run
from irlens.record.stage import StageRecord
from irlens.record.starting import start


class Change(ABC):
    """`run.with_(change)` makes it. A subclass overrides the `to_` methods of what it touches.

    `report.lit` writes the run that comes of it as a lit test.
    """

    @property
    @abstractmethod
    def words(self) -> str:
        """As an order, without the place: "leave out the pattern pad_pad"."""

    def to_compiler(self, compiler: Compiler) -> Compiler:
        return compiler

    def to_program(self, program: Program, run: Run) -> Program:
        """For a change that makes the module or the pipeline anew."""
        return program

    def to_steps(self, old: list[Step], run: Run) -> list[Step]:
        return old

    def python(self, run: Run) -> str | None:
        """For Enzyme-JAX: text that rebinds a function `f`. None if no text does the same."""
        return jax_lines.with_passes(in_python(self.to_steps(run.steps, run)))

    def to_reactant(self, options: Options) -> Options | None:
        """The same change to Reactant's options, if they can say it."""
        return None


class ModuleEdit(Change):
    """A change to the ops of the input."""

    @abstractmethod
    def to_module(self, stage: StageRecord, draft: Draft) -> None:
        """Edit a draft of the input stage. Raises Refused, with the reason, if it cannot."""

    def python(self, run: Run) -> str | None:
        return None


def in_python(chosen: list[Step]) -> str:
    """Under `jax.grad`, Enzyme-JAX puts `enzyme-wrap` before the user's passes by itself."""
    return repr(tree.unparse(steps.join([step for step in chosen if not step.is_wrap])))


def changed_run(
    run: Run, changes: Sequence[Change], near: Sequence[Run], facts: Mapping[str, Any]
) -> Run:
    """What `Run.with_` does."""
    program, compiler = _as_changed(run), run.compiler
    for change in changes:
        program, compiler = change.to_program(program, run), change.to_compiler(compiler)
    if edits := [change for change in changes if isinstance(change, ModuleEdit)]:
        program = replace(program, text=_edited(program, run, edits))
    chosen = usual = steps.split(tree.parse(program.pipeline))
    for change in changes:
        chosen = change.to_steps(chosen, run)
    if chosen != usual:
        program = replace(program, pipeline=tree.unparse(steps.join(chosen)))
    if program.traced and ad_request.in_steps(chosen):  # the entry function becomes another
        program = program.with_function(replace(program.traced, by_jax=None))
    program = replace(program, **facts)
    name = "edited" if program.is_edited else "input"
    if compiler != run.compiler or not (run.stages[0].snapshot or program.is_edited):
        return start(program, compiler, run.seconds)  # whose syntax may need upgrading
    common = (_last_in_common(other, chosen) for other in near if other.stages[0].snapshot)
    shared = max((stage for stage in common if stage.index), key=lambda s: s.index, default=None)
    return Run(program, compiler, run.seconds, input_name=name, shared=shared).start()


def _as_changed(run: Run) -> Program:
    """Without what is true of the run's own module and pipeline alone."""
    old = run.program
    program = replace(
        old.derived(old.text, old.pipeline), notes=() if run.from_dumps else old.notes
    )
    traced = old.traced and replace(old.traced, whole=None, with_x64=None, is_changed=True)
    return program.with_function(traced)


def _edited(program: Program, run: Run, edits: Sequence[ModuleEdit]) -> str:
    stage = run.stages[0]
    if program.text != run.program.text:
        stage = Run(program.derived(program.text, ""), run.compiler, run.seconds).start().stages[0]
    draft = stage.draft()
    for value, place in stage.table.argument_places.items():
        draft.values[value].label = place.label
    for edit in edits:
        edit.to_module(stage, draft)
    return stage.whole(draft.text(lambda op: sources.location(stage, op.origin)))


def _last_in_common(run: Run, chosen: Sequence[Step]) -> StageRecord:
    pairs = zip(list(run.stages)[1:], chosen, strict=False)
    same = [stage for stage, _ in takewhile(lambda pair: pair[0].step == pair[1], pairs)]
    return same[-1] if same else run.stages[0]
