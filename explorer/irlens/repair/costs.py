"""What each change costs, measured on the repaired program: its time, and its rounding error."""

import contextlib

import numpy as np

from irlens.engine import runtimes
from irlens.execute import arguments, timing
from irlens.execute.runnable import Runnable
from irlens.ir import tensors
from irlens.ir.tensors import Array
from irlens.model.errors import EngineError, PipelineRefused, Refused
from irlens.record.lazy import lazy
from irlens.repair.attempt import Attempt
from irlens.repair.remedy import Remedy
from irlens.workers import limits

_SECONDS_EACH = 0.15


class Costs:
    def __init__(self, repaired: Attempt) -> None:
        self._repaired, self._seconds = repaired, repaired.run.seconds

    def of(self, remedy: Remedy) -> str:
        """As sentences."""
        limits.report(f"Measuring what it costs to {remedy.what}")
        if self._repaired.run.final is None:
            return f"{remedy.price} Nothing was measured, since the program does not compile yet."
        try:
            return f"{remedy.price} {self._time(remedy)} {self._accuracy}".strip()
        except EngineError as error:
            return f"{remedy.price} Time and accuracy could not be measured. {error}"

    @lazy
    def _final(self) -> Runnable:
        return Runnable(self._repaired.run.stages[-1])

    @lazy
    def _arguments(self) -> list[Array]:
        return arguments.for_stage(self._final.stage, ())[0].arrays

    @lazy
    def _by_jax(self) -> str | None:
        """The same derivative, if it has a function behind it and JAX can take it."""
        traced = self._repaired.original.program.traced
        with contextlib.suppress(Refused):
            return traced.by_jax() if traced and traced.by_jax else None
        return None

    def _time(self, remedy: Remedy) -> str:
        others = [one for one in self._repaired.remedies if one is not remedy]
        with contextlib.suppress(Refused, PipelineRefused):
            if final := self._repaired.with_only(others).run.final:
                return f"Time: {self._against(Runnable(final).lowered.text)} that without it."
        return f"Time: nothing runs without it; the whole takes {self._time_of_whole}."

    @lazy
    def _time_of_whole(self) -> str:
        if self._by_jax:
            return f"{self._against(self._by_jax)} JAX's own"
        return f"{np.median(self._rounds(self._final.lowered.text)) * 1e3:.2g} ms a call"

    def _rounds(self, *texts: str) -> list[list[float]]:
        return runtimes.time(list(texts), self._arguments, "cpu", _SECONDS_EACH, self._seconds)

    def _against(self, baseline: str) -> str:
        ratio = timing.ratio(*zip(*self._rounds(self._final.lowered.text, baseline), strict=True))
        return "the same as" if ratio.verdict == "same" else f"{ratio.value:.2f} times"

    @lazy
    def _accuracy(self) -> str:
        (ours,) = self._final.results(self._arguments)
        if not any(tensors.epsilon(result.dtype) > 1e-10 for result in ours):
            if self._by_jax is None:
                return "Rounding was not measured, for want of a wider type."
            return f"It differs from JAX's by {_error(ours, self._jaxs()):.0e}."
        try:
            (exact,) = self._final.wide.results(self._arguments)
        except Refused:
            return "Rounding was not measured, since it does not run in float64."
        jaxs = f" (JAX's: {_error(self._jaxs(), exact):.0e})" if self._by_jax else ""
        if self._repaired.faults:  # then JAX computes something else
            jaxs = ""
        return f"Rounding error of the whole: {_error(ours, exact):.0e}{jaxs}."

    def _jaxs(self) -> list[Array]:
        assert self._by_jax is not None
        return runtimes.run(self._by_jax, [self._arguments], "cpu", self._seconds)[0]


def _error(results: list[Array], exact: list[Array]) -> float:
    """The largest difference, over the largest finite element."""
    gap = size = 0.0
    for got, want in zip(results, exact, strict=False):
        if tensors.kind(want.dtype) in "fc":
            finite = np.isfinite(want := tensors.widest(want))
            gap = max(gap, np.abs(tensors.widest(got) - want)[finite].max(initial=0))
            size = max(size, np.abs(want[finite]).max(initial=0))
    return gap / size if size else gap
