"""Check each derivative of a stage on each input, and tell a wrong rule from a kink."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from irlens.checks.run import directions, gradients, kinks, wording
from irlens.checks.run.finite_differences import Claim, Slope
from irlens.checks.run.gradients import RunnableRequest
from irlens.engine import runtimes
from irlens.execute import xla_passes
from irlens.execute.closeness import Noise, nudged
from irlens.execute.reference import Reference
from irlens.execute.runnable import Runnable, wraps_ahead
from irlens.execute.samples import Sample
from irlens.ir import tensors
from irlens.ir.tensors import Array
from irlens.model.errors import EngineError, Refused
from irlens.model.finding import Finding, not_checked
from irlens.model.table import NONE
from irlens.record.run import Run
from irlens.record.stage import StageRecord
from irlens.workers import limits


class GradientCheck:
    def __init__(
        self,
        stage: StageRecord,
        run: Run,
        samples: Sequence[Sample],
        seconds: Callable[[Sample], float],
        ran: Callable[[Sample], Noise | None] = lambda _: None,
    ) -> None:
        """`ran` has what the stage gave on an input, which may save running its derivative."""
        self._stage, self._run, self._seconds, self._ran = stage, run, seconds, ran
        self._disputed: set[str] = set()
        self._agreed: set[str] = set()
        self._rule_is_excused = False
        self.findings: list[Finding] = []
        self.has_excused_rule = False
        """Whether some rule is wrong, though only for indices that are out of range."""
        requests = gradients.requests(stage)
        for request in requests:
            known = {(finding.op, finding.source) for finding in self.findings if finding.op}
            count, self._rule_is_excused = len(self.findings), False
            self._check(request, samples)
            self.has_excused_rule |= self._rule_is_excused
            # A wrong rule shows again in each derivative that is taken of this one.
            self.findings[count:] = [
                f for f in self.findings[count:] if (f.op, f.source) not in known
            ]
        wraps = sum(step.is_wrap for step in run.steps)
        other_ops = any(
            name.endswith("diff_region") or name == "enzyme.jacobian" for name in stage.counts
        )
        if other_ops or wraps > len(wraps_ahead(stage)) or (run.after_ad and not requests):
            self._note("a derivative that the entry function does not ask for in the usual way")

    @property
    def fault(self) -> bool:
        return any(finding.severity == "error" for finding in self.findings)

    @property
    def confirmed(self) -> set[str]:
        """The labels of the inputs on which finite differences agreed with Enzyme."""
        return self._agreed - self._disputed

    def _note(self, what: str, error: EngineError | None = None) -> None:
        message = f"Finite differences did not check {what}."
        self.findings.append(not_checked(message, error or "", cause=error and "did-not-run"))

    def _check(self, request: RunnableRequest, samples: Sequence[Sample]) -> None:
        if request.derivative is None:
            self._note("a derivative that goes through memory")
            return
        agreed, failure = False, None
        why = "a derivative whose function never ran, or is not smooth and finite on any input"
        is_heavy = not directions.affordable(request.derivative.work)
        for sample in samples:
            if is_heavy and agreed and not sample.is_given:
                self._disputed.add(sample.label)
                continue
            limits.report(f"Checking the derivative on {sample.label}")
            try:
                given = gradients.operands(self._stage, request, sample.arrays)
                slope = Slope("unknown")
                if given:
                    slope = self._slope(request, given, sample)
                if given and slope.status in ("differs", "non-finite"):
                    self.findings += filter(None, [self._explain(request, given, slope, sample)])
            except EngineError as error:
                slope, why, failure = Slope("unknown"), "a derivative", error
                if sample is samples[0]:
                    self._disputed.add(sample.label)
                    break
            agreed |= slope.status == "agrees"
            (self._agreed if slope.status == "agrees" else self._disputed).add(sample.label)
            if self.fault or self._rule_is_excused:
                return
        if not agreed:
            self._note(why, failure)

    def _slope(self, request: RunnableRequest, given: list[Array], sample: Sample) -> Slope:
        """A right derivative differs from the differences of a primal that XLA has miscompiled."""
        assert request.derivative is not None
        check = partial(
            request.derivative.check, given, self._seconds(sample), is_thorough=not sample.special
        )
        slope = check(known=self._known(request, sample))
        if slope.status == "differs":
            with suppress(Refused):
                again = check(xla_passes.OPTIMISING)
                return again if again.status == "agrees" else slope
        return slope

    def _known(self, request: RunnableRequest, sample: Sample) -> Iterator[Claim]:
        """As the stage computes it, and then in float64."""
        if request.returned_at is None or (noise := self._ran(sample)) is None:
            return
        yield {n: noise.results[at] for n, at in request.returned_at.items()}
        if noise.in_float64:
            yield {n: noise.in_float64[at] for n, at in request.returned_at.items()}

    def _like_jax(self, sample: Sample) -> bool | None:
        traced = self._run.program.traced
        if traced is None or traced.by_jax is None:
            return None
        (ours,) = Runnable(self._stage).results(sample.arrays)
        (theirs,) = runtimes.run(traced.by_jax(), [sample.arrays], "cpu", self._run.seconds)
        allowed = [1e-4 + 1e-2 * np.nan_to_num(np.abs(tensors.widest(b))) for b in theirs]
        by_jax = Reference(theirs, tolerances=[lambda: allowed], is_strict_on_nan=True)
        return by_jax.compare(ours).verdict != "fails"

    def _explain(
        self, request: RunnableRequest, given: list[Array], slope: Slope, sample: Sample
    ) -> Finding | None:
        assert request.derivative is not None
        culprit = gradients.wrong_rule(self._stage, request, given, slope.is_at_ties)
        if culprit:
            # JAX's own gather clamps an index, and its gradient drops it, unless told to clip.
            like_jax = self._like_jax(sample) if culprit.only_out_of_range else False
            if like_jax and sample.special:
                return None
            self._rule_is_excused = excused = like_jax is not False
            found = wording.wrong_rule(
                self._stage, self._run, culprit.op, slope, sample, excused, culprit.is_second
            )
            if gradients.grafts_in(self._stage.table, culprit.op):
                found = found.plus(
                    "It holds a rule that irlens grafted in, which may be the cause."
                )
            return replace(found, cause="also-in-jax") if like_jax else found
        if slope.is_at_ties:  # ops that each take a side of a kink need not agree on it
            return None
        # A smooth function can be built from ops that each have a kink at this very point.
        nearby = [request.derivative.check(nudged(given, seed, kinks.NEARBY)) for seed in range(2)]
        if slope.status == "differs" and all(other.status == "differs" for other in nearby):
            if grafts := gradients.grafts_in(self._stage.table, request.function):
                return wording.wrong_graft(self._stage, self._run, grafts, slope, sample)
            # The function may make a tie of its own, as by a broadcast, that no input undoes.
            tied = gradients.wrong_rule(self._stage, request, given, at_ties=True)
            op, slope = (tied.op, slope._replace(is_at_ties=True)) if tied else (NONE, slope)
            return wording.wrong_rule(self._stage, self._run, op, slope, sample)
        if sample.special:
            return None
        point = [given[position] for position in request.derivative.layout.primals]
        kink = (
            kinks.find(self._stage, point, request.function) if slope.status == "differs" else None
        )
        return wording.unlike_differences(self._run, slope, sample, kink)
