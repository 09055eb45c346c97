"""How far a module's results may move by rounding alone, measured on the module itself."""

from collections.abc import Sequence

import numpy as np

from irlens.execute.runnable import Runnable
from irlens.ir import tensors
from irlens.ir.tensors import Array
from irlens.model.errors import Refused
from irlens.record.lazy import lazy

_MARGIN = 8
"""How much more than the measured noise a difference must be."""
_NUDGES = 3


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
    sizes = np.abs(values[np.isfinite(values)])
    return float(sizes.mean()) if sizes.any() else 1.0


def distance(a: Array, b: Array) -> Array:
    """0 where they are equal or both NaN; infinite where only one is finite."""
    a, b = tensors.widest(a), tensors.widest(b)
    with np.errstate(all="ignore"):
        equal = (a == b) | (np.isnan(a) & np.isnan(b))
        gap = np.abs(a - b) if a.dtype.kind in "fc" else np.ones(a.shape)
    return np.where(equal, 0.0, np.nan_to_num(gap, nan=np.inf, posinf=np.inf))


def half_the_digits(module: Runnable, arguments: list[Array], results: list[Array]) -> list[float]:
    """For each result: half the digits of the coarsest float in the module may be lost.

    A result that should be zero holds only the rounding of numbers of the arguments' size.
    """
    types = filter(None, map(tensors.parse, {value.type for value in module.stage.table.values}))
    epsilon = max((tensors.epsilon(tensor.dtype) for tensor in types), default=0.0)
    given = max((_size(array) for array in arguments if tensors.epsilon(array.dtype)), default=0.0)
    return [
        epsilon**0.5 * max(_size(result), min(given, 1.0)) if tensors.epsilon(result.dtype) else 0.0
        for result in results
    ]


def _size(array: Array) -> float:
    sizes = np.abs(tensors.widest(array))
    return float(sizes[np.isfinite(sizes)].max(initial=0))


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
        return next(iter(self.run(self.module.wide, self.arguments)), None)

    @lazy
    def tolerances(self) -> list[Array]:
        """From how much the results move when the inputs are rounded otherwise, or nothing is."""
        others = self.run(self.module, *(nudged(self.arguments, seed) for seed in range(_NUDGES)))
        return self._allowing([*others, *filter(None, [self.in_float64])])

    def _allowing(self, others: list[list[Array]]) -> list[Array]:
        tolerances = []
        for number, result in enumerate(self.results):
            noise = np.zeros(result.shape)
            for other in others:
                noise = np.maximum(noise, distance(result, other[number]))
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

    def across_kinks(self) -> list[Array]:
        """From how far the results move when the input moves off its zeros and ties."""
        moved = (nudged(self.arguments, seed, 1e-5) for seed in range(12))
        return self._allowing(self.run(self.module, *moved))

    def of_two(self) -> list[Array]:
        """For two computations that share no ops, and so round in their own ways."""
        return [4 * tolerance for tolerance in self.tolerances]
