"""The results that the user expects, checked against what the entry function returns."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from irlens.execute import arguments
from irlens.execute.runnable import Runnable, parsed
from irlens.execute.samples import Sample
from irlens.ir import tensors
from irlens.ir.tensors import Array
from irlens.model.errors import InputError
from irlens.model.words import listed, plural
from irlens.record.run import Run


class Expected(NamedTuple):
    sample: Sample
    results: list[Array]


def of(run: Run, args: Sequence[Any], expect: Any) -> Expected:
    """On `args`, or else on those that came with the program."""
    sample = arguments.for_run(run, args)[0]
    last = parsed(run.after_ad or run.stages[0])
    if not args and sample.arrays and (not sample.is_given or arguments.made_up(last)):
        lacking = listed(arguments.made_up(last), 8)
        raise InputError(
            "Expected results need the arguments that give them, and "
            f"{f'argument {lacking} is not' if lacking else 'none are'} known. Give all of them."
        )
    types = [type_ for type_ in Runnable(last).result_types if tensors.parse(type_)]
    readings = _readings(expect)
    fitting = [given for given in readings if len(given) == len(types)]
    if not fitting:
        raise InputError(
            f"The entry function has {plural(len(types), 'result')} ({listed(types, 8)}), "
            f"but expect holds {len(readings[0])}."
        )
    for given in fitting[1:]:
        with suppress(InputError):
            return Expected(sample, _arrays(types, given))
    return Expected(sample, _arrays(types, fitting[0]))


def _readings(expect: Any) -> list[list[Any]]:
    """A list may hold the results, a pytree of them, or the numbers of the only one."""
    is_list = isinstance(expect, list | tuple)
    try:
        leaves = arguments.flatten([expect])
    except InputError:
        raise InputError("expect takes arrays or numbers, as a list or a pytree.") from None
    if is_list and leaves and all(np.ndim(leaf) == 0 for leaf in leaves):
        return [list(expect), [expect], leaves]
    return [leaves, list(expect)] if is_list and len(leaves) > len(expect) else [leaves]


def _arrays(types: Sequence[str], given: list[Any]) -> list[Array]:
    return list(map(_array, range(len(types)), types, given))


def _array(number: int, type_: str, value: Any) -> Array:
    """It keeps its own precision, which may be another than the result's."""
    tensor = tensors.parse(type_)
    assert tensor is not None
    try:
        array = np.array(value)
    except ValueError:
        raise InputError(f"The rows of expected result {number} differ in length.") from None
    if array.dtype.name.startswith("void") and array.itemsize == tensor.dtype.itemsize:
        array = array.view(tensor.dtype)  # what an .npz file makes of bfloat16 and the like
    sizes = zip(tensor.shape, array.shape, strict=False)
    fits = array.ndim == len(tensor.shape) and all(want in (None, size) for want, size in sizes)
    if not fits or array.dtype.kind in "OSUMm" or array.dtype.name.startswith("void"):
        is_reversed = array.ndim > 1 and array.shape[::-1] == tensor.shape
        raise InputError(
            f"Result {number} is a {type_}, but {array.dtype}{list(array.shape)} was expected."
            + (" Reactant reverses the axes of a module's arrays." if is_reversed else "")
        )
    is_exact = not tensors.epsilon(array.dtype)
    return array.astype(np.float64) if is_exact and tensors.epsilon(tensor.dtype) else array
