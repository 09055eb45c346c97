"""Run a watched module again, for iterations of one value that the first run had no room for."""

from collections.abc import Callable
from typing import Any

import numpy as np

from irlens.engine.jobs import xla
from irlens.ir.tensors import Array

_KEPT_BYTES = 256 << 20
_BYTES_PER_ARRAY = 2048
"""Charged on top of an array's elements, so that not millions of scalars are kept."""


def around(
    text: str, arguments: list[Array], groups: list[list[int]], value: int, time: int
) -> dict[int, Array]:
    """`value` by time, for as many times around `time` as fit. `groups` is as for `xla.probe`."""
    kept: dict[int, Array] = {}
    count = 0

    def listener(group: list[int]) -> Callable[..., tuple[()]]:
        def take(*arrays: Any) -> tuple[()]:
            nonlocal count
            if value in group:
                array = np.asarray(arrays[group.index(value)])
                span = max(1, _KEPT_BYTES // (array.nbytes + _BYTES_PER_ARRAY))
                if count // span == time // span:
                    kept[count] = array.copy()
                count += 1
            return ()

        return take

    with xla.explained():
        xla.execute(xla.compiled(text, "cpu", None, list(map(listener, groups))), arguments)
    return kept
