"""The program with some remedies, compiled, and what is still wrong with it."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from irlens.checks import blame
from irlens.checks.compile import compile_time
from irlens.checks.run import verify
from irlens.engine import runtimes
from irlens.execute.runnable import parsed
from irlens.execute.samples import Sample
from irlens.ir import symbols
from irlens.model.finding import Finding
from irlens.model.program import Program, Rule, TracedFunction
from irlens.pipeline import steps, tree
from irlens.record import sources
from irlens.record.lazy import lazy
from irlens.record.run import Run
from irlens.repair.remedy import Remedy, Site, Way

_SELECTING = re.compile("reduce|gather|scatter|dynamic")
"""At a kink of these ops Enzyme does more than pick a side, as it does for `relu` at 0: it counts
a maximum once for each tie, or an index that is out of range as if it were not."""


class Demands(NamedTuple):
    """What each attempt of one repair is held to."""

    inputs: Sequence[Sample] = ()
    """In place of the generated ones."""
    witnesses: Sequence[Sample] = ()
    """Those on which a fault has shown before."""
    is_jax_enough: bool = False
    """Whether all is well if it gives what JAX gives, a NaN included."""


class Attempt:
    def __init__(
        self, original: Run, remedies: Sequence[Remedy] = (), demands: Demands | None = None
    ) -> None:
        """Raises Refused if one of the remedies cannot be made."""
        self.original, self.remedies, self.demands = original, tuple(remedies), demands or Demands()
        self.run = _run_with(original, remedies) if remedies else original
        self.run.wait()

    def plus(self, remedy: Remedy) -> "Attempt":
        kept = (old for old in self.remedies if old.about is None or old.about != remedy.about)
        return self.with_only([*kept, remedy])

    def with_only(self, remedies: Sequence[Remedy]) -> "Attempt":
        return Attempt(self.original, remedies, self.demands)

    def ends_like(self, other: "Attempt") -> bool:
        ours, theirs = (run.final and run.final.base.snapshot for run in (self.run, other.run))
        return bool(ours and theirs and ours.fingerprint == theirs.fingerprint)

    @property
    def grafts(self) -> dict[Site, Way]:
        return grafts_of(self.remedies)

    @property
    def calls_back(self) -> bool:
        return runtimes.calls_back(self.run.program.text)

    @lazy
    def findings(self) -> list[Finding]:
        """What compiling shows."""
        return compile_time.findings(self.run)

    @lazy
    def _like_jax(self) -> verify.Verification | None:
        """If the last stage gives JAX's results on each input, whatever the stages before it do."""
        return verify.against_jax_alone(self.run, self.demands.inputs, self.demands.witnesses)

    @lazy
    def verification(self) -> verify.Verification:
        if self.demands.is_jax_enough and self._like_jax:
            return self._like_jax
        return verify.verify(self.run, inputs=self.demands.inputs, also=self.demands.witnesses)

    @property
    def compile_errors(self) -> list[Finding]:
        return _faults(self.findings)

    @property
    def faults(self) -> list[Finding]:
        """It is run only once it compiles."""
        return self.compile_errors or self._faults_among(self.verification.findings)

    def _faults_among(self, findings: Sequence[Finding]) -> list[Finding]:
        excused = "also-in-jax" if self.demands.is_jax_enough else ""
        return [fault for fault in _faults(findings) if fault.cause != excused]

    @property
    def unchecked(self) -> list[Finding]:
        ran = [] if self.compile_errors else _doubts(self.verification.findings)
        return [*_doubts(self.findings), *([] if ran and self._like_jax else ran)]

    @property
    def covered(self) -> list[str]:
        more = self._like_jax if _doubts(self.verification.findings) else None
        return [*self.verification.covered, *(more.covered if more else ())]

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
        is_own = fault.kind == "non-finite"  # only the user's inputs are searched for those
        sample = Sample("the inputs that showed the fault", list(fault.inputs), is_listed=is_own)
        done = verify.verify(run, samples=[sample])
        has_run = run.stages[-1].base.index in done.marks
        return self._faults_among(done.findings) if has_run else None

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


def _doubts(findings: Sequence[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.kind == "not-checked"]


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
    if traced:
        traced = replace(traced, whole=None, is_repaired=True)
    ways = grafts_of(remedies)
    if ways and traced and traced.replay:
        from irlens.repair.jax import sites

        text = traced.replay.lower(sites.with_grafts(traced.replay, ways))
        traced = _with_only_rules(traced, sites.rules_left(traced.replay, ways))
    title = f"{program.title.removesuffix(', repaired')}, repaired"
    return replace(program, text=text, title=title, failed_before=None, traced=traced)


def grafts_of(remedies: Sequence[Remedy]) -> dict[Site, Way]:
    return {site: way for remedy in remedies for site, way in remedy.grafts}


def _with_only_rules(traced: TracedFunction, left: set[Rule]) -> TracedFunction:
    rules = [rule for rule in traced.rules() if rule in left]
    return replace(traced, rules=lambda: rules)
