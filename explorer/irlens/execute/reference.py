"""Another way to compute the same results, and the one comparison that all such ways end in."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import Literal, NamedTuple

import numpy as np

from irlens.execute.closeness import Noise, Tolerance, distance, magnitudes
from irlens.execute.runnable import Runnable
from irlens.ir import tensors
from irlens.ir.tensors import Array
from irlens.model.finding import Verdict

_ROUNDINGS = 8
"""Results this many roundings apart are equal without a second look."""
_OWN_ROUNDING = 64
"""A kernel may round this many times worse than the code that was raised from it."""
Nature = Literal["differs", "non-finite", "rounding", "shape"]


class Difference(NamedTuple):
    """`non-finite`: a NaN or infinity appeared. `rounding`: far apart, yet equal in float64."""

    nature: Nature
    result: int
    at: tuple[int, ...]
    got: complex
    expected: complex
    says: str
    """As its Reference has it."""
    shapes: tuple[str, str] = ("", "")
    """For `shape`: the result's type, or "missing", and the type that was expected."""
    name: str = ""
    """Of the result, if it has a better one than its number."""


class Agreement(NamedTuple):
    verdict: Verdict
    """`unknown` if the reference has no finite element to compare with."""
    difference: Difference | None = None


class Reference:
    """The results for one input, as that other way gives them."""

    def __init__(
        self,
        results: Sequence[Array],
        says: str = "should be",
        tolerances: Sequence[Tolerance] = (),
        is_strict_on_nan: bool = False,
    ) -> None:
        """`says` fits into "result 0 is 1 but … 2", as "JAX gives" does.

        A difference has to be beyond a few roundings and beyond each of `tolerances`. They are
        measured in order, and only while one is left. An element that is not finite in the
        reference is passed over, unless it `is_strict_on_nan`.
        """
        self.results, self.says = list(results), says
        self._tolerances, self._is_strict_on_nan = tolerances, is_strict_on_nan

    @staticmethod
    def of(noise: Noise, says: str = "should be") -> "Reference":
        """What a module gave, allowing for the noise that is measured on it."""
        return Reference(noise.results, says, noise.of_two())

    def compare(self, results: Sequence[Array], finite_only: bool = False) -> Agreement:
        """With `finite_only`, an element that is not finite in `results` is passed over too."""
        for number, (got, want) in enumerate(zip_longest(results, self.results)):
            if got is None or want is None or got.shape != want.shape:
                ours, theirs = (
                    "missing" if a is None else f"a {tensors.type_of(a)}" for a in (got, want)
                )
                misfit = Difference("shape", number, (), 0, 0, self.says, (ours, theirs))
                return Agreement("fails", misfit)
        found = None
        for measure in (self._roundings, *self._tolerances):
            if (allowed := measure()) is None:
                continue
            if (found := self._beyond(results, allowed, finite_only)) is None:
                is_blind = any(r.size for r in results) and not any(
                    _finite(result).any() for result in self.results
                )
                return Agreement("unknown" if is_blind else "holds")
        return Agreement("fails", found)

    def undefined(self, results: Sequence[Array]) -> Difference | None:
        """Where the reference has a NaN or an infinity, and the other has something else."""
        for number, (got, want) in enumerate(zip(results, self.results, strict=False)):
            if got.shape == want.shape and not _finite(want).all():
                other = ~_finite(want) & (distance(got, want) > 0)
                if other.any():
                    return self._at("differs", number, other, got)
        return None

    def _roundings(self) -> Iterator[Array]:
        return (_ROUNDINGS * tensors.epsilon(r.dtype) * magnitudes(r) for r in self.results)

    def _beyond(
        self, results: Sequence[Array], allowed: Iterable[Array | float], finite_only: bool
    ) -> Difference | None:
        for number, (got, want, most) in enumerate(
            zip(results, self.results, allowed, strict=True)
        ):
            gap = distance(got, want)
            if not (beyond := gap > most).any():
                continue
            wrong = (_finite(want) | self._is_strict_on_nan) & beyond
            appeared = wrong & ~_finite(got)
            if appeared.any() and not finite_only:
                return self._at("non-finite", number, appeared, got)
            if (wrong := wrong & ~appeared).any():
                return self._at("differs", number, wrong & (gap == gap[wrong].max()), got)
        return None

    def _at(self, nature: Nature, number: int, mask: Array, got: Array) -> Difference:
        at = tuple(map(int, np.unravel_index(np.argmax(mask), got.shape)))
        sides = (np.asarray(side[at]) for side in (got, self.results[number]))
        ours, theirs = (tensors.widest(element).item() for element in sides)
        return Difference(nature, number, at, ours, theirs, self.says)


class EarlierStage(Reference):
    """A module that another was made from. They share most ops, so less noise is allowed."""

    def __init__(self, noise: Noise, says: str = "should be") -> None:
        of_kernels = [lambda: noise.of_kernels] if noise.module.has_kernels else []
        super().__init__(noise.results, says, [*noise.growing(), *of_kernels])
        self.noise = noise

    def confirmed(self, module: Runnable, results: list[Array]) -> Difference | None:
        """Reassociation vanishes in float64, and a wrong rewrite does not."""
        noise, found = self.noise, self.compare(results).difference
        if found and found.nature == "differs" and noise.module.has_kernels:
            return self._beyond_its_own_rounding(module, results, found)
        if found is None or found.nature != "differs" or noise.in_float64 is None:
            return found
        if (wide := noise.widened(module)) is None:
            return found
        exact = Reference(noise.in_float64, self.says, self._tolerances)
        if again := exact.compare(wide).difference:
            return found if again.result == found.result else again
        far = Reference(self.results, self.says, noise.growing(100)).compare(results).difference
        return far and far._replace(nature="rounding")

    def _beyond_its_own_rounding(
        self, module: Runnable, results: list[Array], found: Difference
    ) -> Difference | None:
        """Raised code can run in float64, which shows the elements that rounding decides."""
        wide = self.noise.widened(module)
        if wide is None:
            return found
        own = (np.nan_to_num(gap, posinf=0) for gap in map(distance, results, wide))
        pairs = zip(self.noise.of_kernels, own, strict=True)
        allowed = [np.maximum(usual, _OWN_ROUNDING * gap) for usual, gap in pairs]
        return Reference(self.results, self.says, [lambda: allowed]).compare(results).difference

    def is_at_a_kink(self, results: list[Array]) -> bool:
        """Whether moving the input off its zeros and ties moves the reference as far as this."""
        nearby = Reference(self.results, tolerances=[self.noise.across_kinks])
        return nearby.compare(results).verdict != "fails"


def _finite(values: Array) -> Array:
    return np.asarray(np.isfinite(values if values.dtype.kind in "fc" else tensors.widest(values)))
