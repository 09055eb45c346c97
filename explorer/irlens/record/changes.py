"""The changes to a pipeline, to the options of AD and of a loop, and to the compiler."""

from dataclasses import dataclass, replace

from irlens.engine.compiler import Compiler
from irlens.enzyme import ad_ops, checkpoints, jax_lines, jax_pipelines
from irlens.enzyme.reactant_options import Options
from irlens.enzyme.reactant_pipelines import FIRST_LOWERING
from irlens.inputs import pipelines
from irlens.ir import syntax
from irlens.ir.draft import Draft
from irlens.model.errors import Refused
from irlens.model.program import Program
from irlens.model.words import listed
from irlens.pipeline import steps, tree
from irlens.pipeline.steps import Step
from irlens.pipeline.tree import Pass, Pipeline
from irlens.record.change import Change, ModuleEdit, in_python
from irlens.record.run import Run
from irlens.record.stage import StageRecord


@dataclass(frozen=True)
class LeaveOut(Change):
    """Passes and patterns. A pass also goes from inside another, such as AD's `postpasses`."""

    names: tuple[str, ...]

    @property
    def words(self) -> str:
        what = "pattern" if self._are_patterns else "pass"
        if len(self.names) > 1:
            what = "patterns" if self._are_patterns else "passes"
        return f"leave out the {what} {listed(self.names)}"

    @property
    def _are_patterns(self) -> bool:
        return all(map(steps.is_pattern_name, self.names))

    def to_steps(self, old: list[Step], run: Run) -> list[Step]:
        return [step for step in map(self.to_step, old) if step.pipeline]

    def to_step(self, step: Step) -> Step:
        """With no passes, if none is left of it."""
        if step.name in self.names:
            return Step(step.name, ())
        if not self.names:
            return step
        kept = tree.rewrite(step.pipeline, lambda one: () if one.name in self.names else (one,))
        return steps.without_patterns(self.names, Step(step.name, kept))

    def python(self, run: Run) -> str | None:
        if self.names and self._are_patterns:
            return jax_lines.without_patterns(self.names, _passes_in_python(run))
        return super().python(run)

    def to_reactant(self, options: Options) -> Options | None:
        return options.excluding(self.names) if self._are_patterns else None


@dataclass(frozen=True)
class Append(Change):
    passes: str

    @property
    def words(self) -> str:
        added = steps.split(tree.parse(self.passes))
        names = (steps.patterns(step.first) or [step.name] for step in added)
        return f"append {listed([steps.pattern_name(name) for own in names for name in own], 4)}"

    def to_steps(self, old: list[Step], run: Run) -> list[Step]:
        names = [step.name for step in old]
        is_reactants = run.program.host == "reactant" and FIRST_LOWERING in names
        at = names.index(FIRST_LOWERING) if is_reactants else len(old)
        return [*old[:at], *steps.split(tree.parse(self.passes)), *old[at:]]

    def python(self, run: Run) -> str | None:
        if not is_enzyme_jaxs_default(run):
            return super().python(run)
        return jax_lines.with_passes(f"{jax_lines.DEFAULT} + {',' + self.passes!r}")

    def to_reactant(self, options: Options) -> Options | None:
        """A string takes the place of the raising, so it suits only a compilation without any."""
        is_free = not (options.raise_ or options.raise_first)
        return replace(options, raise_=f"canonicalize,{self.passes}") if is_free else None


@dataclass(frozen=True)
class UseSteps(Change):
    """These in place of the whole pipeline."""

    chosen: tuple[Step, ...]
    about: str = "run other steps"
    named: str | None = None
    """The value of Reactant's `optimize=` that they stand for."""

    @property
    def words(self) -> str:
        return self.about

    def to_steps(self, old: list[Step], run: Run) -> list[Step]:
        return list(self.chosen)

    def to_reactant(self, options: Options) -> Options | None:
        return replace(options, optimization_passes=self.named) if self.named else None


@dataclass(frozen=True)
class AddPostpasses(Change):
    """To those that pass enzyme runs on each derivative that it makes."""

    passes: str

    @property
    def words(self) -> str:
        return f"add {self.passes} to the postpasses of pass enzyme"

    def to_pass(self, one: Pass) -> Pass:
        own = one.option("postpasses")
        return one.with_option("postpasses", f"{own},{self.passes}" if own else self.passes)

    def to_steps(self, old: list[Step], run: Run) -> list[Step]:
        def edit(one: Pass) -> Pipeline:
            return (self.to_pass(one) if one.name == "enzyme" else one,)

        return [Step(step.name, tree.rewrite(step.pipeline, edit)) for step in old]


class StrongZero(ModuleEdit):
    words = "set strong_zero, so that 0 * inf is 0 in the derivative"

    def to_module(self, stage: StageRecord, draft: Draft) -> None:
        for op in draft.module.walk():
            if op.name.startswith(tuple(ad_ops.MODES)):
                op.set(strong_zero="true")

    def to_steps(self, old: list[Step], run: Run) -> list[Step]:
        return [
            Step(step.name, (step.first.with_option("strongZero", "true"),))
            if step.is_wrap
            else step
            for step in old
        ]


@dataclass(frozen=True)
class Checkpoint(ModuleEdit):
    """On the input's loop, where the user would put it, and so before every pass."""

    loop: int
    setting: checkpoints.Setting

    @property
    def words(self) -> str:
        return f"checkpoint the loop with setting {self.setting.name}"

    def to_module(self, stage: StageRecord, draft: Draft) -> None:
        op = draft.ops[self.loop]
        op.attributes = syntax.dictionary(self.setting.applied_to(syntax.entries(op.attributes)))

    def to_steps(self, old: list[Step], run: Run) -> list[Step]:
        lowering = checkpoints.BINOMIAL_LOWERING
        if self.setting.kind != "binomial" or lowering in run.program.pipeline:
            return old
        return [*old, *steps.split(tree.parse(lowering))]


class EnableX64(Change):
    words = "enable x64"

    def to_program(self, program: Program, run: Run) -> Program:
        traced = run.program.traced
        if not (traced and traced.with_x64):
            raise Refused("There is no function to trace again.")
        try:
            return traced.with_x64()
        except (TypeError, ValueError) as error:
            raise Refused(f"The function does not trace with it: {error}") from None

    def python(self, run: Run) -> str | None:
        return jax_lines.with_x64(_passes_in_python(run))


@dataclass(frozen=True)
class UseRelease(Change):
    """A named pipeline is each release's own. Another loses what the release does not have.

    It gets the module as it was given, since an older release may not read the upgraded syntax.
    """

    release: str

    @property
    def words(self) -> str:
        return f"use Enzyme {self.release}"

    def to_compiler(self, compiler: Compiler) -> Compiler:
        return Compiler.at(self.release)

    def to_program(self, program: Program, run: Run) -> Program:
        texts = ((name, pipelines.resolve(name, run.compiler).text) for name in jax_pipelines.NAMES)
        name = next((name for name, text in texts if text == program.pipeline), None)
        compiler = self.to_compiler(run.compiler)
        resolved = pipelines.resolve(name or program.pipeline, compiler, from_file=name is None)
        text = run.text_as_given or program.text
        return replace(program, text=text, pipeline=resolved.text, notes=resolved.notes)

    def python(self, run: Run) -> str | None:
        return None


def is_enzyme_jaxs_default(run: Run) -> bool:
    return run.compiler.is_usual and run.compiler.recipes().optimise in run.program.pipeline


def _passes_in_python(run: Run) -> str:
    return jax_lines.DEFAULT if is_enzyme_jaxs_default(run) else in_python(run.steps)
