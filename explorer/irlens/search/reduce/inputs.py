"""Put made-up values in the place of a case's inputs, which may be cut from the user's own."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from irlens.execute import samples
from irlens.ir import tensors
from irlens.ir.tensors import Array
from irlens.model import halving
from irlens.model.errors import Bug, EngineError, Refused
from irlens.search.case import Case, Symptom
from irlens.workers import limits

_LARGE = 1000
_MOST_ARGUMENTS = 16


def size(case: Case) -> int:
    return sum(array.size for array in case.inputs)


def made_up(symptom: Symptom, case: Case) -> Case | None:
    """With inputs that depend on nothing but their types, if any such show the symptom."""
    limits.report("Trying made-up inputs")
    return next(filter(None, (_with(symptom, case, one) for one in _made_up(case.inputs))), None)


def plainer(symptom: Symptom, case: Case) -> Case:
    """An argument stays negative, zero or tied only if the symptom needs that."""
    for at, array in enumerate(case.inputs[:_MOST_ARGUMENTS]):
        if not np.array_equal(array, plain := _counting(array)):
            case = _with(symptom, case, [*case.inputs[:at], plain, *case.inputs[at + 1 :]]) or case
    return case


def fewer_own(symptom: Symptom, case: Case, take: Callable[[Case, int], None]) -> None:
    """Makes up each element that the symptom does not need.

    `take` is given each better case, with how many elements of the first it still has.
    """
    fewest = total = size(case)
    ends = np.cumsum([array.size for array in case.inputs])

    def shows(kept: list[int]) -> bool:
        nonlocal fewest
        limits.report(f"Trying inputs with {len(kept)} of {total} values left")
        masks = np.split(np.isin(np.arange(total), kept), ends[:-1])
        mixed = [_counting(array) for array in case.inputs]
        for made, array, mask in zip(mixed, case.inputs, masks, strict=True):
            np.copyto(made, array, where=mask.reshape(array.shape))
        shown = _with(symptom, case, mixed)
        if shown and len(kept) < fewest:
            fewest = len(kept)
            take(shown, fewest)
        return shown is not None

    halving.needed(range(total), shows)


def rounded(symptom: Symptom, case: Case) -> Case:
    """With as few digits as show the symptom."""
    for digits in (0, 1, 2, None):
        plain = [_rounded(a, digits) if tensors.kind(a.dtype) in "fc" else a for a in case.inputs]
        if shown := _with(symptom, case, plain):
            return shown
    return case


def _with(symptom: Symptom, case: Case, arrays: Sequence[Array]) -> Case | None:
    """On made-up integers a loop may never end, which must not end the search."""
    try:
        return symptom.seen_in(replace(case, inputs=tuple(arrays)))
    except Bug:
        raise
    except EngineError:
        return None


def _made_up(like: Sequence[Array]) -> Iterator[list[Array]]:
    yield list(map(_counting, like))
    with suppress(Refused):
        generated = [sample.arrays for sample in samples.like(like)]
        yield from generated
        yield [_enlarged(array) for array in generated[0]]


def _counting(array: Array) -> Array:
    return np.arange(1, array.size + 1).reshape(array.shape).astype(array.dtype)


def _enlarged(array: Array) -> Array:
    is_inexact = tensors.kind(array.dtype) in "fc"
    return np.asarray(tensors.widest(array) * _LARGE).astype(array.dtype) if is_inexact else array


def _rounded(array: Array, digits: int | None) -> Array:
    """With no `digits` it counts from 1, for inputs so small that rounding leaves nothing."""
    if digits is None:
        return _counting(array)
    return np.asarray(np.round(tensors.widest(array), digits) + 0.0).astype(array.dtype)
