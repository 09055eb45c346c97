"""A traced call as a program of its own, which holds no tracer and reads no variable."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import jax
from jax._src import core
from jax.extend.core import jaxpr_as_fun

from irlens.inputs.jax import fingerprint, pytrees
from irlens.inputs.jax.calling import Call


class Closed(NamedTuple):
    call: Call
    """Of flat arguments, which are only shapes: the function's own, then what it closed over."""
    jaxpr: Any


def closed(call: Call, jaxpr: Any, origin: object) -> tuple[Closed, list[Any]]:
    """With the arrays to call it on. `origin` is the same for each call of one piece of code."""
    opened, constants = _opened(jaxpr)
    moved = _changing(origin, opened, constants)
    arrays = [*call.leaves.arrays, *(constants[at] for at in moved)]
    count, shapes = len(call.leaves.arrays), list(map(fingerprint.shape_of, arrays))

    def body(*given: Any) -> list[Any]:
        known = dict(zip(moved, given[count:], strict=True))
        values = (known.get(at, constant) for at, constant in enumerate(constants))
        return list(core.eval_jaxpr(opened, [], *given[:count], *values))

    if moved:
        jaxpr = jax.make_jaxpr(body)(*shapes)
    names = [*call.leaves.names, *(f"closed-over value {n}" for n in range(len(moved)))]
    function = jaxpr_as_fun(jaxpr)
    named = lambda: None  # noqa: E731 (the user's function may hold a tracer or a whole model)
    named.__name__ = call.name
    cotangents = call.cotangents and list(map(fingerprint.shape_of, call.cotangents))
    leaves = pytrees.flatten(shapes, names)
    flat = replace(call, function=named, leaves=leaves, body=function, cotangents=cotangents)
    return Closed(flat, jaxpr), arrays


def _opened(closed: Any) -> tuple[Any, list[Any]]:
    """The jaxpr with a further argument for each constant at its top level, and those constants."""
    jaxpr = closed.jaxpr
    variables, constants = list(jaxpr.constvars), list(closed.consts)

    def variable(atom: Any) -> Any:
        if not isinstance(atom, core.Literal):
            return atom
        variables.append(core.Var(atom.aval))
        constants.append(atom.val)
        return variables[-1]

    equations = [one.replace(invars=list(map(variable, one.invars))) for one in jaxpr.eqns]
    about = core.DebugInfo("repair", "closed", None, None)
    arguments = [*jaxpr.invars, *variables]
    return core.Jaxpr([], arguments, jaxpr.outvars, equations, jaxpr.effects, about), constants


def _changing(origin: object, opened: Any, constants: Sequence[Any]) -> list[int]:
    """The tracers, and the constants that have had other values in a call of the same code.

    A loop that closes over its batch or its step would else make a new program in each round.
    """
    types = tuple(variable.aval for variable in opened.invars)
    seen = _values_seen(origin, types, tuple(one.primitive for one in opened.eqns))
    found = []
    for at, constant in enumerate(constants):
        if isinstance(constant, jax.core.Tracer):
            found.append(at)
            continue
        if (old := seen.get(at, b"")) is not None:
            new = hashlib.sha256(fingerprint.bytes_of(constant)).digest()
            seen[at] = new if old in (b"", new) else None
        if seen[at] is None:
            found.append(at)
    return found


@lru_cache(maxsize=256)
def _values_seen(*outline: object) -> dict[int, bytes | None]:
    """By constant, the digest of its only value so far, or None once it has had two."""
    return {}
