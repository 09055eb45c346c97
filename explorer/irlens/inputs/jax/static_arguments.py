"""Say which argument has to be static, when a function cannot be traced."""

import re
import traceback
from collections.abc import Collection, Iterable
from pathlib import PurePath
from typing import get_args

import jax
import numpy as np

from irlens.inputs.jax import pytrees
from irlens.inputs.jax.calling import Call
from irlens.model import frames, halving
from irlens.model.errors import InputError
from irlens.model.program import Ad
from irlens.model.table import Frame

_NEEDS_A_VALUE = (
    jax.errors.ConcretizationTypeError,
    jax.errors.TracerArrayConversionError,
    jax.errors.TracerIntegerConversionError,
)


def refuse_strangers(leaves: pytrees.Leaves, static: Collection[int]) -> None:
    if not leaves.strangers:
        return
    name, _, value = leaves.strangers[0]
    if isinstance(value, str) and value in get_args(Ad):
        remedy = f"for AD write ad={value!r}."
    else:
        remedy = _remedy(leaves, {one.position for one in leaves.strangers}, static)
    raise InputError(f"Argument {name} is a {type(value).__name__}, not an array; {remedy}")


def explain(traced: Call, error: Exception) -> InputError | None:
    """None if the error is not about a value that tracing hides."""
    leaves, frame = traced.leaves, raised_at(error)
    where = f" ({PurePath(frame.file).name}:{frame.line})" if frame else ""
    if needed := _needed(traced):
        positions = {leaves.positions[leaf] for leaf in needed}
        remedy = _remedy(leaves, positions, [one.position for one in traced.static])
        if not set(needed).isdisjoint(traced.active):
            remedy = "it is differentiated, so use jnp.where or lax.cond, or other argnums."
        return InputError(
            f"{traced.name} needs the value of {_listed(leaves, needed)} while it is traced"
            f"{where}, as for a shape or an `if`; {remedy}"
        )
    # JAX names them as `Call.staged` does.
    blamed = [int(number) for number in re.findall(r"\bleaves\[(\d+)\]", str(error))]
    if blamed and (isinstance(error, _NEEDS_A_VALUE) or "concrete value" in str(error)):
        return InputError(
            f"{traced.name} needs the value of {_listed(leaves, dict.fromkeys(blamed))} while it "
            f"is traced{where}, and an array has none then. Use jnp.where or lax.cond for an `if` "
            "and jax.numpy for numpy; for a shape, pass a Python number and list it in "
            "static_argnums."
        )
    return None


def _needed(traced: Call) -> list[int]:
    """The fewest numbers among the leaves with whose values the function can be traced."""
    arrays = traced.leaves.arrays
    numbers = [
        leaf
        for leaf, value in enumerate(arrays)
        if pytrees.is_number(value) or isinstance(value, np.generic)
    ]

    def traces_with(known: set[int]) -> bool:
        def partly_known(*tracers: object) -> object:
            return traced.flat(*(arrays[n] if n in known else t for n, t in enumerate(tracers)))

        try:
            jax.eval_shape(partly_known, *arrays)
        except InputError:  # about what it returned
            return True
        except Exception:  # noqa: BLE001 - the user's code may raise anything
            return False
        return True

    needed = set(numbers)
    if not numbers or not traces_with(needed):
        return []

    def can_go(group: list[int]) -> bool:
        if traces := traces_with(needed.difference(group)):
            needed.difference_update(group)
        return traces

    return sorted(halving.failing(numbers, can_go))


def _remedy(leaves: pytrees.Leaves, positions: set[int], static: Collection[int]) -> str:
    pairs = zip(leaves.positions, leaves.arrays, strict=True)
    if any(at in positions and getattr(array, "shape", ()) for at, array in pairs):
        return "move it from among the arrays to an argument that is listed in static_argnums."
    numbers = tuple(sorted({*positions, *static}))
    return f"pass static_argnums={numbers if len(numbers) > 1 else numbers[0]}."


def _listed(leaves: pytrees.Leaves, which: Iterable[int]) -> str:
    names = [leaves.names[leaf] for leaf in which if leaf < len(leaves.names)]
    noun = "arguments" if len(names) > 1 else "argument"
    more = " and more" if len(names) > 4 else ""
    return f"{noun} {', '.join(names[:4])}{more}"


def raised_at(error: Exception) -> Frame | None:
    """The innermost line of the user's in an error's traceback."""
    stack = traceback.extract_tb(error.__traceback__)[::-1]
    return frames.user_frame(Frame(entry.filename, entry.lineno or 0) for entry in stack)
