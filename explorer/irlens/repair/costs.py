"""What a repair costs, measured on the repaired program: its time, and its rounding error."""

import contextlib
from typing import NamedTuple

import numpy as np

from irlens.engine import runtimes
from irlens.execute import arguments, timing
from irlens.execute.runnable import Runnable
from irlens.execute.timing import Ratio
from irlens.ir import tensors
from irlens.ir.tensors import Array
from irlens.model.errors import EngineError, PipelineRefused, Refused
from irlens.record.lazy import lazy
from irlens.repair.attempt import Attempt
from irlens.repair.remedy import Remedy
from irlens.workers import limits

_SECONDS_EACH = 0.15


class Cost(NamedTuple):
    """Of the whole. An error is the largest difference, over the largest finite element."""

    time: Ratio | float
    """Against JAX's own derivative, or with none the seconds of one call."""
    error: float | None = None
    """Against float64, if there is a wider type and it runs in that."""
    jaxs_error: float | None = None
    gap_to_jax: float | None = None

    def __str__(self) -> str:
        if isinstance(self.time, Ratio):
            time = f"The whole takes {_times(self.time)} JAX's own."
        else:
            time = f"The whole takes {self.time * 1e3:.2g} ms a call."
        if self.error is not None:
            jaxs = "" if self.jaxs_error is None else f" (JAX's: {self.jaxs_error:.0e})"
            return f"{time} Rounding error of the whole: {self.error:.0e}{jaxs}."
        if self.gap_to_jax is not None:
            return f"{time} It differs from JAX's by {self.gap_to_jax:.0e}."
        return f"{time} Rounding was not measured, for want of a wider type that it runs in."


class Costs:
    def __init__(self, repaired: Attempt) -> None:
        self._repaired, self._seconds = repaired, repaired.run.seconds

    @lazy
    def of_whole(self) -> str:
        """As sentences."""
        if self._repaired.run.final is None:
            return "Nothing was measured, since the program does not compile yet."
        limits.report("Measuring what the repair costs")
        try:
            return str(self._measured())
        except EngineError as error:
            return f"Time and accuracy could not be measured. {error}"

    def of(self, remedy: Remedy) -> str:
        """Its own share, as a sentence. Empty if nothing runs without it."""
        limits.report(f"Measuring what it costs to {remedy.what}")
        others = [one for one in self._repaired.remedies if one is not remedy]
        try:
            final = self._repaired.run.final and self._repaired.with_only(others).run.final
            ratio = self._against(Runnable(final).lowered.text) if final else None
        except (Refused, PipelineRefused):
            return ""
        except EngineError as error:
            return f"Time: it could not be measured. {error}"
        return f"Time: {_times(ratio)} without it." if ratio else ""

    @lazy
    def _final(self) -> Runnable:
        return Runnable(self._repaired.run.stages[-1])

    @lazy
    def _arguments(self) -> list[Array]:
        return arguments.for_stage(self._final.stage, ())[0].arrays

    def _measured(self) -> Cost:
        traced, by_jax, jaxs = self._repaired.original.program.traced, None, None
        with contextlib.suppress(Refused):  # JAX may have no such derivative
            by_jax = traced.by_jax() if traced and traced.by_jax else None
        if by_jax:
            cost = Cost(self._against(by_jax))
            jaxs = runtimes.run(by_jax, [self._arguments], "cpu", self._seconds)[0]
        else:
            cost = Cost(float(np.median(self._rounds(self._final.lowered.text))))
        (ours,) = self._final.results(self._arguments)
        if any(tensors.epsilon(result.dtype) > 1e-10 for result in ours):
            with contextlib.suppress(Refused):
                (exact,) = self._final.wide.results(self._arguments)
                # With a fault left, JAX computes something else.
                theirs = _error(jaxs, exact) if jaxs and not self._repaired.faults else None
                return cost._replace(error=_error(ours, exact), jaxs_error=theirs)
        return cost._replace(gap_to_jax=_error(ours, jaxs) if jaxs else None)

    def _rounds(self, *texts: str) -> list[list[float]]:
        return runtimes.time(list(texts), self._arguments, "cpu", _SECONDS_EACH, self._seconds)

    def _against(self, baseline: str) -> Ratio:
        return timing.ratio(*zip(*self._rounds(self._final.lowered.text, baseline), strict=True))


def _times(ratio: Ratio) -> str:
    return "as long as" if ratio.verdict == "same" else f"{ratio.value:.2f} times as long as"


def _error(results: list[Array], exact: list[Array]) -> float:
    gap = size = 0.0
    for got, want in zip(results, exact, strict=False):
        if tensors.kind(want.dtype) in "fc":
            finite = np.isfinite(want := tensors.widest(want))
            gap = max(gap, np.abs(tensors.widest(got) - want)[finite].max(initial=0))
            size = max(size, np.abs(want[finite]).max(initial=0))
    return gap / size if size else gap
