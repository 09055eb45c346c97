"""From a function's own arguments to the module's, and from the module's results to pytrees."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import jax
import jax.numpy as jnp

from irlens.inputs.jax import calling, fingerprint, pytrees
from irlens.inputs.jax.calling import Call, is_inexact
from irlens.model.errors import InputError


def of(traced: Call, jaxpr: Any) -> Callable[..., list[Any]]:
    as_now = calling.as_now()

    @functools.cache
    def own_digest() -> str | None:
        return fingerprint.of(traced, jaxpr).digest

    def is_the_same_program(leaves: pytrees.Leaves) -> bool:
        """Only tracing can tell: an object may equal its old self after it was changed."""
        other, shapes = replace(traced, leaves=leaves, _seen=[]), jaxpr.in_avals
        with as_now():
            try:
                again = other.staged(other.flat, list(map(fingerprint.shape_of, shapes))).jaxpr
            except Exception as error:  # the user's code may raise anything
                raise InputError(f"{traced.name} fails on these arguments: {error!r}.") from error
            digest = fingerprint.of(other, again).digest
            return digest == own_digest() and (digest is not None or str(again) == str(jaxpr))

    def arguments(*args: Any) -> list[Any]:
        leaves, rest = _laid_out_alike(traced, args)
        if not (leaves.is_plainly_like(traced.leaves) or is_the_same_program(leaves)):
            raise InputError(
                f"With these arguments {traced.name} is another program than the one that was "
                "traced: something that is no array has changed, such as a model's mode, a "
                "function, or a variable that it reads. Trace it again."
            )
        return [*leaves.arrays, *pytrees.flatten(rest).arrays]

    return arguments


def _laid_out_alike(traced: Call, args: Sequence[Any]) -> tuple[pytrees.Leaves, list[Any]]:
    """The function's own arguments, and those after them. One with no array may be left out."""
    static, rest = [one.position for one in traced.static], list(args)
    own = list(traced.leaves.rebuild(traced.leaves.arrays))
    for position in (at for at in range(len(own)) if at not in static):
        has_arrays = position in traced.leaves.positions
        if has_arrays or (rest and not pytrees.flatten(rest[:1]).arrays):
            own[position] = rest.pop(0) if rest else None
    leaves = pytrees.flatten(own, static=static)
    if leaves.positions != traced.leaves.positions:
        raise InputError(
            f"These arguments hold {len(leaves.arrays)} array(s), and are not laid out like those "
            f"that {traced.name} was traced with, which hold {len(traced.leaves.arrays)}."
        )
    return leaves, rest


def results(traced: Call, arrays: Sequence[Any]) -> Any:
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
