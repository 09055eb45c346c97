"""Enzyme's results against plain JAX's, on any input, and with some of JAX's rules dropped."""

from collections.abc import Callable, Sequence

import numpy as np

from irlens.checks.run import kinks
from irlens.checks.run.trial import Trial
from irlens.execute.closeness import Difference, Reference, nudged
from irlens.execute.runnable import Runnable, parsed
from irlens.execute.samples import Sample
from irlens.ir import tensors
from irlens.ir.tensors import Array
from irlens.model.errors import Refused
from irlens.model.program import Program, Rule
from irlens.record.lazy import lazy
from irlens.record.run import Run
from irlens.record.stage import StageRecord
from irlens.record.starting import start


def stage_of(text: str, run: Run) -> StageRecord:
    """A module from outside the run's pipeline, as the compiler reads it."""
    program = Program(text, "", run.program.title, sources=run.program.sources, host="jax")
    return parsed(start(program, run.compiler, run.seconds).stages[0])


class Contest:
    def __init__(
        self,
        trial: Trial,
        by_enzyme: Callable[[Sample], list[Array]],
        module: Callable[[], Runnable],
        by_jax: Callable[[frozenset[Rule]], str],
    ) -> None:
        """`module` computes what `by_enzyme` does, and shows how much rounding moves that."""
        self.trial, self._by_enzyme, self._module, self._by_jax = trial, by_enzyme, module, by_jax

    def on(self, sample: Sample) -> "Round":
        return Round(self, sample, self._by_enzyme(sample), self.by_jax(sample))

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


class Round:
    """The contest on one input."""

    def __init__(
        self, contest: Contest, sample: Sample, enzymes: list[Array], jaxs: list[Array]
    ) -> None:
        self.contest, self.sample, self.enzymes, self.jaxs = contest, sample, enzymes, jaxs

    @lazy
    def difference(self) -> Difference | None:
        return self.unlike_jax(self.enzymes)

    def unlike_jax(self, results: list[Array]) -> Difference | None:
        """Among elements that are finite on both sides, and beyond the rounding of either."""
        if [r.shape for r in results] == [r.shape for r in self.jaxs]:
            pairs = zip(results, self.jaxs, strict=True)
            results = [np.where(np.isfinite(tensors.widest(a)), a, b) for a, b in pairs]
            if all(map(_is_close, results, self.jaxs)):
                return None
        found = self.enzymes_noise.against(results, self.jaxs)
        if found and self._jaxs_noise and not self._jaxs_noise.against(results, self.jaxs):
            return None
        return found

    @lazy
    def nearby(self) -> Sequence["Round"]:
        """Off any kink that the sample sits on."""
        moved = (nudged(self.sample.arrays, seed, kinks.NEARBY) for seed in range(2))
        return [self.contest.on(self.sample._replace(arrays=arrays)) for arrays in moved]

    @lazy
    def enzymes_noise(self) -> Reference:
        module, seconds = self.contest.enzymes_module, self.contest.trial.seconds(self.sample)
        return Reference(module, self.sample.arrays, self.enzymes, seconds)

    @lazy
    def _jaxs_noise(self) -> Reference | None:
        module, seconds = self.contest.jaxs_module, self.contest.trial.seconds(self.sample)
        return Reference(module, self.sample.arrays, self.jaxs, seconds) if module else None


def _is_close(a: Array, b: Array) -> bool:
    """So close that no module need be read to measure its noise."""
    roundings = 8 * tensors.epsilon(b.dtype)
    return np.allclose(tensors.widest(a), tensors.widest(b), roundings, 0, equal_nan=True)
