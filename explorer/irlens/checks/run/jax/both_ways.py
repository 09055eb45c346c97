"""Enzyme's results against plain JAX's, on any input, and with some of JAX's rules dropped."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from irlens.checks.run import kinks
from irlens.checks.run.trial import Trial
from irlens.execute.closeness import Noise, Tolerance, largest, nudged
from irlens.execute.reference import Difference, Reference
from irlens.execute.runnable import Runnable, stage_of
from irlens.execute.samples import Sample
from irlens.ir import tensors
from irlens.ir.tensors import Array
from irlens.model.errors import Refused
from irlens.model.program import Rule
from irlens.record.lazy import lazy

_CANCELLED = 1e-14


class BothWays:
    """Enzyme's way to a result, and JAX's."""

    def __init__(
        self,
        trial: Trial,
        by_enzyme: Callable[[Sample], list[Array]],
        module: Callable[[], Runnable],
        by_jax: Callable[[frozenset[Rule]], str],
    ) -> None:
        """`module` computes what `by_enzyme` does, and shows how much rounding moves that."""
        self.trial, self._by_enzyme, self._module, self._by_jax = trial, by_enzyme, module, by_jax

    def on(self, sample: Sample) -> "BothResults":
        return BothResults(self, sample, self._by_enzyme(sample), self.by_jax(sample))

    def by_jax(self, sample: Sample, dropped: frozenset[Rule] = frozenset()) -> list[Array]:
        return self.trial.run_jaxs(self._by_jax(dropped), sample)

    @lazy
    def enzymes_module(self) -> Runnable:
        return self._module()

    @lazy
    def jaxs_module(self) -> Runnable | None:
        try:
            return Runnable(stage_of(self._by_jax(frozenset()), self.trial.run), is_reference=True)
        except Refused:  # JAX's derivative may hold an op that Enzyme's MLIR does not read
            return None


class BothResults:
    """What each of the two gives on one input."""

    def __init__(
        self, ways: BothWays, sample: Sample, enzymes: list[Array], jaxs: list[Array]
    ) -> None:
        self.ways, self.sample, self.enzymes, self.jaxs = ways, sample, enzymes, jaxs

    @lazy
    def difference(self) -> Difference | None:
        return self.unlike_jax(self.enzymes)

    def unlike_jax(self, results: list[Array]) -> Difference | None:
        """Among elements that are finite on both sides."""
        return self.reference.compare(results, finite_only=True).difference

    @lazy
    def overflow(self) -> Difference | None:
        """Where only Enzyme's result is not finite."""
        found = self.reference.compare(self.enzymes).difference
        return found if found and found.nature == "non-finite" else None

    @lazy
    def nearby(self) -> Sequence["BothResults"]:
        """Off any kink that the sample sits on."""
        moved = (nudged(self.sample.arrays, seed, kinks.NEARBY) for seed in range(2))
        return [self.ways.on(self.sample._replace(arrays=arrays)) for arrays in moved]

    @lazy
    def reference(self) -> Reference:
        """A difference from JAX has to be beyond the rounding of either side."""
        ways, arrays = self.ways, self.sample.arrays
        ours = Noise(ways.enzymes_module, arrays, self.enzymes, ways.trial.seconds(self.sample))

        def of_jax(number: int) -> Iterable[Array | float] | None:
            return self._jaxs_noise.of_two()[number]() if self._jaxs_noise else None

        # Both sides' nudged runs come before either is compiled in float64.
        *narrow, wide = ours.of_two()
        in_order: list[Tolerance] = [*narrow, partial(of_jax, -2), wide, partial(of_jax, -1)]
        return Reference(self.jaxs, "JAX gives", [partial(self._at_least, one) for one in in_order])

    def _at_least(self, tolerance: Tolerance) -> Iterable[Array | float] | None:
        allowed = tolerance()
        return None if allowed is None else (most + self._cancelled for most in allowed)

    @lazy
    def _cancelled(self) -> float:
        """What is left of terms that cancel even in float64, as in a saturated softmax."""
        inexact = (result for result in self.jaxs if tensors.epsilon(result.dtype))
        return _CANCELLED * min(1.0, max(map(largest, inexact), default=0.0))

    @lazy
    def _jaxs_noise(self) -> Noise | None:
        return _JaxsNoise(self, module) if (module := self.ways.jaxs_module) else None


class _JaxsNoise(Noise):
    """Nudged inputs go to the very text that gave the results, which is already compiled."""

    def __init__(self, both: BothResults, module: Runnable) -> None:
        self._ways, self._sample = both.ways, both.sample
        super().__init__(
            module, both.sample.arrays, both.jaxs, both.ways.trial.seconds(both.sample)
        )

    def run(self, module: Runnable, *calls: list[Array]) -> list[list[Array]]:
        if module is not self.module:
            return super().run(module, *calls)
        return [self._ways.by_jax(self._sample._replace(arrays=arrays)) for arrays in calls]
