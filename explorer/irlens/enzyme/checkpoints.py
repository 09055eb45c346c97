"""Enzyme's settings for what a loop keeps for the reverse sweep. They are its attributes."""

import math
from collections.abc import Mapping
from typing import Literal, NamedTuple

ENABLE = "enzyme.enable_checkpointing"
PERIOD = "enzyme.checkpoint_period"
BINOMIAL = "enzyme.binomial_checkpointing"
NO_MINCUT = "enzyme.disable_mincut"
SEGMENT = "enzymexla.checkpoint_segment"
"""AD puts it on the loops that go from one checkpoint to another, and keep no tape."""

BINOMIAL_LOWERING = "lower-enzymexla-math"
"""A binomial schedule leaves an op that needs this pass. Enzyme-JAX's pipeline lacks it."""

_ASSUMED_TRIPS = 256


class Setting(NamedTuple):
    kind: Literal["none", "square root", "period", "binomial"] = "none"
    number: int | None = None
    """How many states are kept. Enzyme calls it the period, but a stretch has n / period steps."""
    mincut: bool = True
    """Whether Enzyme may recompute values to keep fewer. Reactant's `@trace` turns it off."""

    @property
    def name(self) -> str:
        name = f"{self.kind} {self.number}" if self.number else self.kind
        return name if self.mincut else f"{name}, no min-cut"

    @property
    def attributes(self) -> dict[str, str]:
        """A unit attribute has no text."""
        found = {} if self.mincut else {NO_MINCUT: ""}
        if self.kind != "none":
            found[ENABLE] = "true"
        if self.kind == "binomial":
            found[BINOMIAL] = ""
        if self.number:
            found[PERIOD] = f"{self.number} : i64"
        return found

    def applied_to(self, attributes: Mapping[str, str]) -> dict[str, str]:
        ours = (ENABLE, PERIOD, BINOMIAL, NO_MINCUT)
        return {k: v for k, v in attributes.items() if k not in ours} | self.attributes


def setting_of(attributes: Mapping[str, str]) -> Setting:
    mincut = NO_MINCUT not in attributes
    if attributes.get(ENABLE) != "true":
        return Setting(mincut=mincut)
    digits = attributes.get(PERIOD, "").partition(":")[0].strip()
    number = int(digits) if digits.isdecimal() else None
    if BINOMIAL in attributes:
        return Setting("binomial", number, mincut)
    return Setting("period" if number else "square root", number, mincut)


def worth_trying(current: Setting, trips: int | None, explicit_root: bool) -> list[Setting]:
    """The current one first. With `explicit_root`, the square root is given as a period."""
    count = trips or _ASSUMED_TRIPS
    root, depth = math.isqrt(count), (count - 1).bit_length()
    periods = [root // 4, *([root] if explicit_root else []), root * 4]
    settings = [
        current,
        Setting(),
        *([] if explicit_root else [Setting("square root")]),
        *(Setting("period", period) for period in periods if 1 < period < count),
        *(Setting("binomial", states) for states in (depth, 3 * depth) if 1 < states < count),
    ]
    return list(dict.fromkeys(settings))
