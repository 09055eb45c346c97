"""The program with some remedies, compiled, and what is still wrong with it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from irlens.checks import blame
from irlens.checks.compile import compile_time
from irlens.checks.run import verify
from irlens.engine import runtimes
from irlens.execute.samples import Sample
from irlens.ir import symbols
from irlens.model.finding import Finding
from irlens.model.kinds import Kind
from irlens.record.lazy import lazy
from irlens.record.run import Run
from irlens.repair.remedy import Graft, Remedy, Site, Way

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
        others = (f for f in (*self.findings, *ran) if f.kind != Kind.NOT_CHECKED)
        return [f for f in others if f.severity == "warning" and f not in self.faults]

    def faults_on_inputs_of(self, fault: Finding) -> list[Finding] | None:
        """None if it does not run on them."""
        if fault.inputs is None:
            return self.faults
        run = self.run.focused_on(fault.function) if fault.function else self.run
        kind = (
            "given" if fault.kind == Kind.NON_FINITE else "other"
        )  # no others are searched for NaN
        sample = Sample("the inputs that showed the fault", list(fault.inputs), kind=kind)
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
    return [finding for finding in findings if finding.kind == Kind.NOT_CHECKED]


def _faults(findings: Sequence[Finding]) -> list[Finding]:
    return [f for f in findings if f.severity == "error" or _is_more_than_a_convention(f)]


def _is_more_than_a_convention(finding: Finding) -> bool:
    is_enzymes_own = finding.kind == Kind.GRADIENT_CONVENTION and finding.cause != "also-in-jax"
    return is_enzymes_own and bool(_SELECTING.search(finding.op or ""))


def _run_with(original: Run, remedies: Sequence[Remedy]) -> Run:
    ways, program = grafts_of(remedies), original.program
    others = [c for remedy in remedies for c in remedy.changes if not isinstance(c, Graft)]
    why = program.pipeline_choice
    if any(change.to_steps(original.steps, original) != original.steps for change in others):
        why = f"{why or 'the pipeline'}, changed by repair"
    changes = [Graft(ways), *others] if ways else others
    return original.with_(*changes, title=f"{program.title}, repaired", pipeline_choice=why)


def grafts_of(remedies: Sequence[Remedy]) -> dict[Site, Way]:
    return {site: way for remedy in remedies for site, way in remedy.grafts.items()}
