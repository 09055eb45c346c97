"""What keeps a traced call from Enzyme altogether, and the warning that JAX stands in."""

import inspect
import warnings
from collections.abc import Callable, Sequence
from pathlib import PurePath
from typing import Any

import jax

from irlens.inputs.jax import equations, static_arguments
from irlens.inputs.jax.calling import Call
from irlens.model import frames
from irlens.model.finding import Finding, inert
from irlens.model.table import Frame


def warn(call: Call, why: Finding) -> None:
    """At the user's own line."""
    stack = enumerate(inspect.stack(0), 1)
    level = next((n for n, frame in stack if not frames.is_library(frame.filename)), 1)
    what = f"the derivative of {call.name}" if call.mode else call.name
    warnings.warn(inert(f"JAX computes {what}, and not Enzyme. {why.message}"), stacklevel=level)


def around(jaxpr: Any) -> Finding | None:
    """A module of Enzyme's has nothing but its arguments and results."""
    mesh = jax.sharding.get_abstract_mesh()
    if mesh.manual_axes or mesh.explicit_axes:
        return _obstacle("It is called inside shard_map or pmap, or with explicit sharding", None)
    if not all(isinstance(size, int) for type_ in jaxpr.in_avals for size in type_.shape):
        return _obstacle("Its arguments have symbolic shapes", None)
    if jaxpr.effects:
        name, frame = _innermost(jaxpr, lambda equation: bool(equation.effects))
        return _obstacle(f"It holds {name}, which acts outside the function", frame)
    return None


def callback(call: Call, arrays: Sequence[Any]) -> Finding:
    """For a call whose derivative is known to hold one."""
    jaxpr = jax.make_jaxpr(
        lambda *given: (call.flat(*given[: len(call.leaves.arrays)]), call.by_jax(*given))
    )(*arrays)
    _, frame = _innermost(jaxpr, lambda equation: "callback" in equation.primitive.name)
    return _obstacle("It calls back into Python, which Enzyme's module cannot do", frame)


def untraceable(error: Exception) -> Finding:
    said = str(error).partition("\n")[0].rstrip(".")
    what = f"It cannot be traced as a program of its own: {type(error).__name__}: {said}"
    return _obstacle(what, static_arguments.raised_at(error))


def _innermost(jaxpr: Any, is_wanted: Callable[[Any], bool]) -> tuple[str, Frame | None]:
    every = (
        pair for one in jaxpr.eqns for pair in equations.inside(one, equations.line_of(one, None))
    )
    found = [(one.primitive.name, frame) for one, frame in every if is_wanted(one)]
    return found[-1] if found else ("an op", None)


def _obstacle(what: str, frame: Frame | None) -> Finding:
    if frame is None:
        return Finding("not-checked", "note", f"{what}.")
    message = f"{what} ({PurePath(frame.file).name}:{frame.line})."
    return Finding("not-checked", "note", message, source=f"{frame.file}:{frame.line}")
