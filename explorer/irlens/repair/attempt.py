"""The program with some remedies, compiled, and what is still wrong with it."""

import re
from collections.abc import Sequence
from dataclasses import replace

from irlens.checks import blame
from irlens.checks.compile import compile_time
from irlens.checks.run import verify
from irlens.execute.runnable import parsed
from irlens.execute.samples import Sample
from irlens.ir import symbols
from irlens.model.finding import Finding
from irlens.model.program import Program, TracedFunction
from irlens.pipeline import steps, tree
from irlens.record import sources
from irlens.record.lazy import lazy
from irlens.record.run import Run
from irlens.repair.remedy import Remedy

_SELECTING = re.compile("reduce|gather|scatter|dynamic")
"""At a kink of these ops Enzyme does more than pick a side, as it does for `relu` at 0: it counts
a maximum once for each tie, or an index that is out of range as if it were not."""


class Attempt:
    def __init__(self, original: Run, remedies: Sequence[Remedy] = ()) -> None:
        """Raises Refused if one of the remedies cannot be made."""
        self.original, self.remedies = original, tuple(remedies)
        self.run = _run_with(original, remedies) if remedies else original
        self.run.wait()

    def plus(self, remedy: Remedy) -> "Attempt":
        kept = (old for old in self.remedies if old.about is None or old.about != remedy.about)
        return Attempt(self.original, [*kept, remedy])

    @lazy
    def findings(self) -> list[Finding]:
        """What compiling shows."""
        return compile_time.findings(self.run)

    @lazy
    def verification(self) -> verify.Verification:
        return verify.verify(self.run)

    @property
    def compile_errors(self) -> list[Finding]:
        return _faults(self.findings)

    @property
    def faults(self) -> list[Finding]:
        """It is run only once it compiles."""
        return self.compile_errors or _faults(self.verification.findings)

    @property
    def unchecked(self) -> list[Finding]:
        ran = [] if self.compile_errors else self.verification.findings
        return [finding for finding in (*self.findings, *ran) if finding.kind == "not-checked"]

    @property
    def warnings(self) -> list[Finding]:
        """Those that are no faults to repair."""
        ran = [] if self.compile_errors else self.verification.findings
        others = (f for f in (*self.findings, *ran) if f.kind != "not-checked")
        return [f for f in others if f.severity == "warning" and f not in self.faults]

    def faults_on_inputs_of(self, fault: Finding) -> list[Finding] | None:
        """None if it does not run on them."""
        if fault.inputs is None:
            return self.faults
        run = self.run.focused_on(fault.function) if fault.function else self.run
        sample = Sample("the inputs that showed the fault", list(fault.inputs))
        done = verify.verify(run, samples=[sample])
        return _faults(done.findings) if run.stages[-1].base.index in done.marks else None

    def identity(self, fault: Finding) -> tuple[str | None, ...]:
        """What stays the same of one of its faults when the program changes elsewhere."""
        op = fault.op
        if op == "stablehlo.custom_call" and fault.stage is not None:  # one line may make several
            stage = self.run.stages[fault.stage]
            op = symbols.describe(stage.table.ops[max(blame.op_of(stage, fault), 0)])
        return fault.kind, op, fault.source, fault.pass_name, fault.function

    @property
    def steps_left(self) -> int:
        return len(self.run.steps) + 1 - len(self.run.stages)


def _faults(findings: Sequence[Finding]) -> list[Finding]:
    return [f for f in findings if f.severity == "error" or _is_more_than_a_convention(f)]


def _is_more_than_a_convention(finding: Finding) -> bool:
    is_enzymes_own = finding.kind == "gradient-convention" and finding.cause != "also-in-jax"
    return is_enzymes_own and bool(_SELECTING.search(finding.op or ""))


def _run_with(original: Run, remedies: Sequence[Remedy]) -> Run:
    compiler, seconds = original.compiler, original.seconds
    program = _grafted(original, remedies)
    if edits := [remedy.edit_module for remedy in remedies if remedy.edit_module]:
        stage = parsed(Run(replace(program, pipeline=""), compiler, seconds).start().stages[0])
        draft = stage.draft()
        for value, place in stage.table.argument_places.items():
            draft.values[value].label = place.label
        for edit in edits:
            edit(stage, draft)
        text = stage.whole(draft.text(lambda op: sources.location(stage, op.origin)))
        program = replace(program, text=text)
    chosen = list(original.steps)
    for remedy in remedies:
        chosen = remedy.edit_steps(chosen) if remedy.edit_steps else chosen
    if chosen != original.steps:
        why = f"{program.pipeline_choice or 'the pipeline'}, changed by repair"
        program = replace(program, pipeline=tree.unparse(steps.join(chosen)), pipeline_choice=why)
    return Run(program, compiler, seconds).start()


def _grafted(original: Run, remedies: Sequence[Remedy]) -> Program:
    program = original.program
    text, traced = original.stages[0].whole(program.text), program.traced
    if traced:  # these two would speak of the function as it was
        traced = replace(traced, primal=None, whole=None)
    ways = dict(remedy.graft for remedy in remedies if remedy.graft)
    if ways and traced and traced.replay:
        from irlens.repair.jax import sites

        text = traced.replay.lower(sites.with_grafts(traced.replay, ways))
        traced = _without_rules_at(traced, sites.rules_given(traced.replay, ways))
    title = f"{program.title.removesuffix(', repaired')}, repaired"
    return replace(program, text=text, title=title, failed_before=None, traced=traced)


def _without_rules_at(traced: TracedFunction, given: set[object]) -> TracedFunction:
    left = [rule for rule in traced.rules() if (rule.frame, rule.kind) not in given]
    return replace(traced, rules=lambda: left)
