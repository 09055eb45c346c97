"""Trace a function's custom rules along with it.

JAX traces a rule only when it differentiates. By then a variable that both read may have changed.
"""

import contextlib
from dataclasses import replace
from typing import Any

import jax
from jax._src import ad_util
from jax._src import linear_util as lu
from jax.extend.core import jaxpr_as_fun

from irlens.inputs.jax import calling, equations
from irlens.inputs.jax.calling import Call

_ZEROS = (ad_util.SymbolicZero, ad_util.Zero)


def frozen(traced: Call, jaxpr: Any) -> Any:
    """The same jaxpr, whose rules no longer run the user's Python."""
    varied = [leaf in traced.active for leaf in range(len(traced.leaves.arrays))]
    has_rules = False

    def remembering(one: equations.Equation) -> Any:
        nonlocal has_rules
        equation = one.equation
        if equation.primitive.name not in equations.CUSTOM_RULES or equations.is_jaxs_own(equation):
            return None
        has_rules = True
        if "bwd" not in equation.params:  # JAX itself remembers a forward rule
            return equation
        return equation.replace(params={**equation.params, "bwd": _once(equation.params["bwd"])})

    jaxpr = equations.replaced(jaxpr, varied, remembering, obeys_stops=True)
    if has_rules:
        with contextlib.suppress(Exception):  # whoever needs JAX's derivative will meet this too
            added = calling.seeds(traced, jaxpr.out_avals)
            replayed = replace(traced, body=jaxpr_as_fun(jaxpr))
            with calling.as_now()():
                traced.staged(replayed.by_jax, [*traced.shapes(), *added])
    return jaxpr


def _once(backward: Any) -> Any:
    """A `custom_vjp`'s second function, which is traced once for each signature."""
    known: dict[object, tuple[Any, list[Any]]] = {}

    def replay(*args: Any) -> list[Any]:
        zeros, arrays = _apart(args)
        key = tuple(zero is None for zero in zeros), tuple(map(jax.typeof, arrays))
        if key not in known:
            zero_results: list[Any] = []

            def of_arrays(*tracers: Any) -> list[Any]:
                zero_results[:], results = _apart(backward.call_wrapped(*_joined(zeros, tracers)))
                return results

            known[key] = jax.make_jaxpr(of_arrays)(*arrays), zero_results
        jaxpr, zero_results = known[key]
        return _joined(zero_results, jaxpr_as_fun(jaxpr)(*arrays))

    return lu.wrap_init(replay, debug_info=backward.debug_info)


def _apart(values: Any) -> tuple[list[Any], list[Any]]:
    """JAX's symbolic zeros, with None in the place of each array, and the arrays."""
    zeros = [value if isinstance(value, _ZEROS) else None for value in values]
    return zeros, [value for value in values if not isinstance(value, _ZEROS)]


def _joined(zeros: list[Any], arrays: Any) -> list[Any]:
    remaining = iter(arrays)
    return [next(remaining) if zero is None else zero for zero in zeros]
