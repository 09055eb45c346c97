"""How far a module's results may move by rounding alone, measured on the module itself."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

import numpy as np

from irlens.execute.runnable import Runnable
from irlens.ir import tensors
from irlens.ir.tensors import Array
from irlens.model.errors import Refused
from irlens.record.lazy import lazy

_MARGIN = 8
"""How much more than the measured noise a difference must be."""
OF_TWO = 4
"""How much more again, between two computations that share no ops."""
_NUDGES = 3
_NUDGES_OF_KERNELS = 12

Tolerance = Callable[[], Iterable[Array | float] | None]
"""Gives how far each result may be off, or None if that cannot be measured."""


def nudged(arrays: Sequence[Array], seed: int, size: float | None = None) -> list[Array]:
    """Each float moved by a few roundings, such that zeros and ties stay what they are.

    With `size`, moved by about that much instead, which breaks them.
    """
    random, moved = np.random.default_rng(seed), []
    for array in arrays:
        if tensors.kind(array.dtype) not in "fc":
            moved.append(array)
            continue
        wide, epsilon = tensors.widest(array), tensors.epsilon(array.dtype)
        if size is None:
            wobble = np.sin(np.log(np.abs(wide) + 1e-300) * 7919.0 * (seed + 1))
            wide = wide * (1 + 2 * epsilon * np.sign(np.nan_to_num(wobble)))
        else:
            scale = max(size, 4 * epsilon) * np.maximum(np.abs(wide), _typical(wide))
            step = scale * random.uniform(0.5, 1, wide.shape)
            wide = wide + step * random.choice([-1, 1], wide.shape)
        moved.append(np.asarray(wide).astype(array.dtype))
    return moved


def _typical(values: Array) -> float:
    sizes = np.abs(_finite_ones(values))
    return float(sizes.mean()) if sizes.any() else 1.0


def _finite_ones(values: Array) -> Array:
    is_finite = np.isfinite(values)
    return values if is_finite.all() else values[is_finite]


def magnitudes(array: Array) -> Array:
    """In float64, and 0 for an element that is not finite."""
    sizes = np.abs(tensors.widest(array, copy=False))
    return sizes if np.isfinite(sizes).all() else np.nan_to_num(sizes, posinf=0.0)


def distance(a: Array, b: Array) -> Array:
    """0 where they are equal or both NaN; infinite where only one is finite."""
    a, b = tensors.widest(a, copy=False), tensors.widest(b, copy=False)
    with np.errstate(all="ignore"):
        gap = np.asarray(np.abs(a - b) if a.dtype.kind in "fc" else a != b, float)
        if np.isfinite(gap).all():
            return gap
        equal = (a == b) | (np.isnan(a) & np.isnan(b))
    return np.where(equal, 0.0, np.nan_to_num(gap, nan=np.inf, posinf=np.inf))


def half_the_digits(module: Runnable, arguments: list[Array], results: list[Array]) -> list[float]:
    """For each result: half the digits of the coarsest float in the module may be lost.

    A result that should be zero holds only the rounding of numbers of the arguments' size.
    """
    types = filter(None, map(tensors.parse, {value.type for value in module.stage.table.values}))
    epsilon = max((tensors.epsilon(tensor.dtype) for tensor in types), default=0.0)
    given = max(
        (largest(array) for array in arguments if tensors.epsilon(array.dtype)), default=0.0
    )
    return [
        epsilon**0.5 * max(largest(result), min(given, 1.0))
        if tensors.epsilon(result.dtype)
        else 0.0
        for result in results
    ]


def largest(array: Array) -> float:
    """The size of its largest finite element."""
    return float(magnitudes(array).max(initial=0))


class Noise:
    """Of a module that gave `results` on `arguments`. Each part is measured when it is wanted.

    `results` must be its own: their distance from what it gives would pass for noise.
    """

    def __init__(
        self, module: Runnable, arguments: list[Array], results: list[Array], seconds: float = 0
    ) -> None:
        self.module, self.arguments, self.results = module, arguments, results
        self.seconds = seconds or module.seconds
        # A float32 result that went through bfloat16 is only as good as bfloat16.
        self._coarsest = max((tensors.epsilon(array.dtype) for array in arguments), default=0.0)

    def run(self, module: Runnable, *calls: list[Array]) -> list[list[Array]]:
        """No results if it cannot run: a type or a foreign call may not exist in float64."""
        try:
            return [r[: len(self.results)] for r in module.results(*calls, seconds=self.seconds)]
        except Refused:
            return []

    @lazy
    def in_float64(self) -> list[Array] | None:
        return self.widened(self.module)

    def widened(self, module: Runnable) -> list[Array] | None:
        """What any module gives on these arguments in float64, if it can run so."""
        try:
            return next(iter(self.run(module.wide.for_one_run, self.arguments)), None)
        except Refused:
            return None

    @lazy
    def _nudged_once(self) -> list[list[Array]]:
        return self.run(self.module, nudged(self.arguments, 0))

    @lazy
    def _nudged(self) -> list[list[Array]]:
        more = (nudged(self.arguments, seed) for seed in range(1, _NUDGES))
        return [*self._nudged_once, *self.run(self.module, *more)]

    @lazy
    def tolerances(self) -> list[Array]:
        """From how much the results move when the inputs are rounded otherwise, or nothing is."""
        return list(self._allowing([*self._nudged, *filter(None, [self.in_float64])]))

    def growing(self, times: float = 1) -> list[Tolerance]:
        """So many times `tolerances`, after parts of it that take less to measure.

        Most differences are within the first, which needs no run. Only the last needs a compile.
        """
        parts: list[Callable[[], Iterable[Array]]] = [
            lambda: self._allowing([]),
            lambda: self._allowing(self._nudged_once),
            lambda: self._allowing(self._nudged),
            lambda: self.tolerances,
        ]
        return [partial(lambda part: (times * most for most in part()), part) for part in parts]

    def of_two(self) -> list[Tolerance]:
        """For two computations that share no ops, and so round in their own ways."""
        return self.growing(OF_TWO)

    def _allowing(self, others: list[list[Array]]) -> Iterator[Array]:
        for number, result in enumerate(self.results):
            noise = np.zeros(result.shape)
            for other in others:
                noise = np.maximum(noise, distance(result, other[number]))
            if epsilon := tensors.epsilon(result.dtype):
                # One element's noise can be small by luck, so its neighbours' counts too.
                steady = _finite_ones(noise)
                pooled = float(np.median(steady)) if others and steady.size else 0.0
                sizes = magnitudes(result)
                noise = noise + pooled + max(epsilon, self._coarsest) * (sizes + _typical(sizes))
            yield _MARGIN * noise

    @lazy
    def of_kernels(self) -> list[Array]:
        """A kernel has no float64 to settle a doubt, and shares no maths function with XLA.

        So its noise is measured on more inputs, and half of an element's digits may be lost.
        """
        nudges = (nudged(self.arguments, seed) for seed in range(_NUDGES_OF_KERNELS))
        measured = self._allowing(self.run(self.module, *nudges))
        values = self.module.stage.table.values
        types = filter(None, map(tensors.standing_for, {value.type for value in values}))
        lost = max((tensors.epsilon(tensor.dtype) for tensor in types), default=0.0) ** 0.5
        allowed = []
        for result, noise in zip(self.results, measured, strict=True):
            sizes = magnitudes(result)
            floor = lost * (sizes + (np.median(sizes) if sizes.size else 0))
            allowed.append(np.maximum(4 * noise, floor) if tensors.epsilon(result.dtype) else noise)
        return allowed

    def across_kinks(self) -> Iterator[Array]:
        """From how far the results move when the input moves off its zeros and ties."""
        moved = (nudged(self.arguments, seed, 1e-5) for seed in range(12))
        return self._allowing(self.run(self.module, *moved))
