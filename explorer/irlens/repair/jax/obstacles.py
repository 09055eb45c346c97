"""What keeps a traced call from Enzyme altogether, and the warning that JAX stands in."""

import inspect
import warnings
from typing import Any

import jax

from irlens.inputs.jax import equations, source_lines, static_arguments
from irlens.inputs.jax.calling import Call
from irlens.model import frames
from irlens.model.finding import Finding, inert, not_checked
from irlens.model.table import Frame


def warn(call: Call, why: Finding) -> None:
    """At the user's own line."""
    stack = enumerate(inspect.stack(0), 1)
    level = next((n for n, frame in stack if not frames.is_library(frame.filename)), 1)
    what = f"the derivative of {call.name}" if call.mode else call.name
    warnings.warn(inert(f"JAX computes {what}, and not Enzyme. {why.in_full}"), stacklevel=level)


def around(jaxpr: Any) -> Finding | None:
    """A module of Enzyme's has nothing but its arguments and results."""
    mesh = jax.sharding.get_abstract_mesh()
    if mesh.manual_axes or mesh.explicit_axes:
        return _obstacle("It is called inside shard_map or pmap, or with explicit sharding", None)
    if not all(isinstance(size, int) for type_ in jaxpr.in_avals for size in type_.shape):
        return _obstacle("Its arguments have symbolic shapes", None)
    for outer in (equation for equation in jaxpr.eqns if equation.effects):
        inside = equations.inside(outer, equations.line_of(outer, None))
        *_, (inner, frame) = (pair for pair in inside if pair[0].effects)
        return _obstacle(f"It holds {inner.primitive.name}, which acts outside the function", frame)
    return None


def callback(line: Frame | None) -> Finding:
    return _obstacle("It calls back into Python, which Enzyme's module cannot do", line)


def untraceable(error: Exception) -> Finding:
    said = str(error).partition("\n")[0].rstrip(".")
    what = f"It cannot be traced as a program of its own: {type(error).__name__}: {said}"
    return _obstacle(what, static_arguments.raised_at(error))


def _obstacle(what: str, frame: Frame | None) -> Finding:
    if frame is None:
        return not_checked(f"{what}.")
    message = f"{what} ({source_lines.label(frame.file)}:{frame.line})."
    return not_checked(message, source=f"{frame.file}:{frame.line}")
