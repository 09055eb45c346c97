"""From a function's own arguments to the module's, and from the module's results to pytrees."""

import functools
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp

from irlens.inputs.jax import pytrees
from irlens.inputs.jax.calling import Call, is_inexact
from irlens.model.errors import InputError
from irlens.model.program import Flattening


def of(traced: Call) -> Flattening:
    return Flattening(
        functools.partial(_arguments, traced),
        traced.flat,
        functools.partial(_results, traced),
        traced.active,
        traced.returned.aux,
    )


def _arguments(traced: Call, *args: Any) -> list[Any]:
    for one in traced.static:
        if one.position < len(args):
            one.check(args[one.position])
    leaves = pytrees.flatten(args, static=[one.position for one in traced.static])
    if leaves.positions != traced.leaves.positions:
        raise InputError(
            f"These arguments hold {len(leaves.arrays)} array(s), and are not laid out like those "
            f"that {traced.name} was traced with, which hold {len(traced.leaves.arrays)}."
        )
    return leaves.arrays


def _results(traced: Call, arrays: Sequence[Any]) -> Any:
    returned = traced.returned
    (own, aux), (types, aux_types) = returned.split(arrays), returned.split(returned.leaves.arrays)
    has_outputs = traced.mode in (None, "forward")
    outputs = list(map(_as_type, own, types)) if has_outputs else [None] * len(types)
    result, *rest = returned.leaves.rebuild([*outputs, *map(_as_type, aux, aux_types)])
    if traced.mode == "forward":
        inexact = (leaf for leaf, type_ in enumerate(types) if is_inexact(type_))
        tangents = dict(zip(inexact, own[len(types) :], strict=True))
        return result, returned.leaves.derivative(0, tangents), *rest
    if traced.mode:
        derivatives = dict(zip(traced.active, own, strict=True))
        result = jax.tree.map(lambda at: traced.leaves.derivative(at, derivatives), traced.argnums)
    return (result, *rest) if rest else result


def _as_type(array: Any, type_: Any) -> Any:
    """The module has a key's data in place of the key."""
    if jnp.issubdtype(type_.dtype, jax.dtypes.prng_key) and array.dtype != type_.dtype:
        return jax.random.wrap_key_data(array, dtype=type_.dtype)
    return array
