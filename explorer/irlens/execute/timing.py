"""Whether one module is slower than another, and by how much."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

Times = Sequence[float] | NDArray[np.float64]

CONFIDENCE = 0.99
NOISE = 1.05
"""Two builds of one module differ by up to about this, through where their buffers lie."""


class Ratio(NamedTuple):
    value: float
    low: float
    high: float
    seconds: float
    """The baseline's median time, times `value`. A module's own median would not agree with the
    ratio, since it may come from rounds in which the machine was busier."""

    @property
    def verdict(self) -> Literal["faster", "same", "slower"]:
        if self.low > NOISE:
            return "slower"
        return "faster" if self.high < 1 / NOISE else "same"


def ratio(times: Times, baseline: Times) -> Ratio:
    """The median of the ratios within rounds, with the interval that the sign test gives.

    It assumes nothing about the distribution, so a few disturbed rounds do not move it.
    """
    ratios = np.sort(np.divide(times, baseline))
    count, left_out, tail = len(ratios), 0, 0.0
    while (tail := tail + math.comb(count, left_out) / 2**count) <= (1 - CONFIDENCE) / 2:
        left_out += 1
    edge = max(left_out - 1, 0)
    value, low, high = float(np.median(ratios)), float(ratios[edge]), float(ratios[-1 - edge])
    return Ratio(value, low, high, seconds=float(np.median(baseline)) * value)
