"""Whether two modules compute the same, given their element types and their conditioning."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import Literal, NamedTuple

import numpy as np

from irlens.execute.runnable import Runnable
from irlens.ir import tensors
from irlens.ir.tensors import Array
from irlens.model.errors import Refused
from irlens.record.lazy import lazy

_ROUNDINGS = 8
"""Results this many roundings apart are equal without a second look."""
_MARGIN = 8
"""How much more than the measured noise a difference must be."""
_NUDGES = 3

Nature = Literal["differs", "non-finite", "rounding", "shape"]


class Difference(NamedTuple):
    """`non-finite`: a NaN or infinity appeared. `rounding`: far apart, yet equal in float64."""

    nature: Nature
    result: int
    at: tuple[int, ...]
    got: complex
    expected: complex
    shapes: tuple[str, str] = ("", "")
    """For `shape`: the result's type, or "missing", and the type that was expected."""
    name: str = ""
    """Of the result, if it has a better one than its number."""


def nudged(arrays: Sequence[Array], seed: int, size: float | None = None) -> list[Array]:
    """Each float moved by a few roundings, such that zeros and ties stay what they are.

    With `size`, moved by about that much instead, which breaks them.
    """
    random, moved = np.random.default_rng(seed), []
    for array in arrays:
        if tensors.kind(array.dtype) not in "fc":
            moved.append(array)
            continue
        wide = tensors.widest(array)
        if size is None:
            wobble = np.sin(np.log(np.abs(wide) + 1e-300) * 7919.0 * (seed + 1))
            wide = wide * (1 + 2 * tensors.epsilon(array.dtype) * np.sign(np.nan_to_num(wobble)))
        else:
            scale = max(size, 4 * tensors.epsilon(array.dtype)) * np.maximum(
                np.abs(wide), _typical(wide)
            )
            wide = wide + scale * random.uniform(0.5, 1, wide.shape) * random.choice(
                [-1, 1], wide.shape
            )
        moved.append(np.asarray(wide).astype(array.dtype))
    return moved


def _typical(values: Array) -> float:
    sizes = np.abs(values[np.isfinite(values)])
    return float(sizes.mean()) if sizes.any() else 1.0


def _distance(a: Array, b: Array) -> Array:
    """0 where they are equal or both NaN; infinite where only one is finite."""
    a, b = tensors.widest(a), tensors.widest(b)
    with np.errstate(all="ignore"):
        equal = (a == b) | (np.isnan(a) & np.isnan(b))
        gap = np.abs(a - b) if a.dtype.kind in "fc" else np.ones(a.shape)
    return np.where(equal, 0.0, np.nan_to_num(gap, nan=np.inf, posinf=np.inf))


def _finite(values: Array) -> Array:
    return np.array(np.isfinite(tensors.widest(values)))


class Reference:
    """What a module computes from one input, and how far that can be trusted."""

    def __init__(
        self, module: Runnable, arguments: list[Array], results: list[Array], seconds: float
    ) -> None:
        self.module, self.arguments, self.results = module, arguments, results
        self._seconds = seconds
        # A float32 result that went through bfloat16 is only as good as bfloat16.
        self._coarsest = max((tensors.epsilon(array.dtype) for array in arguments), default=0.0)

    def _run(self, module: Runnable, *calls: list[Array]) -> list[list[Array]]:
        """No results if it cannot run: a type or a foreign call may not exist in float64."""
        try:
            return [r[: len(self.results)] for r in module.results(*calls, seconds=self._seconds)]
        except Refused:
            return []

    @lazy
    def _in_float64(self) -> list[Array] | None:
        return next(iter(self._run(self.module.wide, self.arguments)), None)

    @lazy
    def _tolerances(self) -> list[Array]:
        """From how much the results move when the inputs are rounded otherwise, or nothing is."""
        others = self._run(self.module, *(nudged(self.arguments, seed) for seed in range(_NUDGES)))
        return self._allowing([*others, *filter(None, [self._in_float64])])

    def _allowing(self, others: list[list[Array]]) -> list[Array]:
        tolerances = []
        for number, result in enumerate(self.results):
            noise = np.zeros(result.shape)
            for other in others:
                noise = np.maximum(noise, _distance(result, other[number]))
            epsilon = tensors.epsilon(result.dtype)
            if epsilon:
                # One element's noise can be small by luck, so its neighbours' counts too.
                steady = noise[np.isfinite(noise)]
                pooled = float(np.median(steady)) if steady.size else 0.0
                sizes = np.nan_to_num(np.abs(tensors.widest(result)), posinf=0.0)
                floor = max(epsilon, self._coarsest) * (sizes + _typical(sizes))
                noise = noise + pooled + floor
            tolerances.append(_MARGIN * noise)
        return tolerances

    def compare(
        self, module: Runnable, results: list[Array], confirm: bool = True
    ) -> Difference | None:
        """Elements that are not finite in the reference are passed over; see `undefined`."""
        if misfit := _other_shape(results, self.results):
            return misfit
        tight = [
            _ROUNDINGS * tensors.epsilon(r.dtype) * np.abs(tensors.widest(r)) for r in self.results
        ]
        if not _beyond(results, self.results, tight):
            return None
        found = _beyond(results, self.results, self._tolerances)
        if found is None or found.nature == "non-finite" or not confirm or self._in_float64 is None:
            return found
        # Reassociation vanishes in float64, and a wrong rewrite does not.
        for wide in self._run(module.wide, self.arguments):
            if confirmed := _beyond(wide, self._in_float64, self._tolerances):
                return found if confirmed.result == found.result else confirmed
            far = _beyond(results, self.results, [100 * t for t in self._tolerances])
            return far._replace(nature="rounding") if far else None
        return found

    def against(self, results: list[Array], expected: list[Array]) -> Difference | None:
        """Compare two other results, allowing each of them the reference's noise."""
        if misfit := _other_shape(results, expected):
            return misfit
        tight = [
            _ROUNDINGS * tensors.epsilon(r.dtype) * np.abs(tensors.widest(r)) for r in expected
        ]
        if not _beyond(results, expected, tight):
            return None
        return _beyond(results, expected, [4 * t for t in self._tolerances])

    def undefined(self, results: list[Array]) -> Difference | None:
        """Where the reference has a NaN or an infinity, and the other has something else."""
        for number, (got, want) in enumerate(zip(results, self.results, strict=False)):
            if (
                got.shape == want.shape
                and (other := ~_finite(want) & (_distance(got, want) > 0)).any()
            ):
                return _at("differs", number, other, got, want)
        return None

    def at_a_kink(self, results: list[Array]) -> bool:
        """Whether moving the input off its zeros and ties moves the reference as far as this."""
        others = self._run(self.module, *(nudged(self.arguments, seed, 1e-5) for seed in range(12)))
        return _beyond(results, self.results, self._allowing(others)) is None


def _other_shape(results: list[Array], expected: list[Array]) -> Difference | None:
    for number, (got, want) in enumerate(zip_longest(results, expected)):
        if got is None or want is None or got.shape != want.shape:
            ours, theirs = (
                "missing" if a is None else f"a {tensors.type_of(a)}" for a in (got, want)
            )
            return Difference("shape", number, (), 0, 0, (ours, theirs))
    return None


def _beyond(
    results: list[Array], expected: list[Array], tolerances: list[Array]
) -> Difference | None:
    found: list[Difference] = []
    for number, (got, want, tolerance) in enumerate(
        zip(results, expected, tolerances, strict=True)
    ):
        distance = _distance(got, want)
        wrong = _finite(want) & (distance > tolerance)
        if (appeared := wrong & ~_finite(got)).any():
            found.append(_at("non-finite", number, appeared, got, want))
        elif wrong.any():
            found.append(
                _at("differs", number, wrong & (distance == distance[wrong].max()), got, want)
            )
    return next(iter(found), None)


def _at(nature: Nature, number: int, mask: Array, got: Array, want: Array) -> Difference:
    at = tuple(np.argwhere(mask)[0].tolist())
    return Difference(
        nature, number, at, tensors.widest(got)[at].item(), tensors.widest(want)[at].item()
    )
