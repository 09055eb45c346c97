"""Trace a function's custom rules along with it.

JAX traces a rule only when it differentiates. By then a variable that both read may have changed.
"""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import jax
from jax._src import ad_util
from jax._src import linear_util as lu
from jax.extend.core import jaxpr_as_fun

from irlens.inputs.jax import calling, equations
from irlens.inputs.jax.calling import Call

_Rebuild = Callable[[Sequence[Any]], Any]


def frozen(traced: Call, jaxpr: Any) -> Any:
    """The same jaxpr, whose rules no longer run the user's Python."""
    has_rules = False

    def remembering(one: equations.Equation) -> Any:
        nonlocal has_rules
        equation = one.equation
        if equation.primitive.name not in equations.CUSTOM_RULES or equations.is_jaxs_own(equation):
            return None
        has_rules = True
        # JAX itself remembers a forward rule. One that writes to references cannot be replayed.
        if (backward := equation.params.get("bwd")) is None or hasattr(
            backward.f, "call_with_accums"
        ):
            return equation
        return equation.replace(params={**equation.params, "bwd": _once(backward)})

    jaxpr = equations.replaced(jaxpr, traced.varied, remembering, respects_stops=True)
    if has_rules:
        with contextlib.suppress(Exception):  # whoever needs JAX's derivative will meet this too
            added = calling.seeds(traced, jaxpr.out_avals)
            replayed = replace(traced, body=jaxpr_as_fun(jaxpr))
            with calling.as_now()():
                traced.staged(replayed.by_jax, [*traced.shapes(), *added])
    return jaxpr


def _once(backward: Any) -> Any:
    """A `custom_vjp`'s second function, which is traced once for each signature."""
    known: dict[object, tuple[Any, _Rebuild]] = {}

    def replay(*args: Any) -> Any:
        arrays, rebuild = _apart(args)
        key = tuple(map(_is_zero, args)), tuple(map(jax.typeof, arrays))
        if key not in known:
            rebuilds = []

            def of_arrays(*tracers: Any) -> list[Any]:
                results, rebuild_results = _apart(backward.call_wrapped(*rebuild(tracers)))
                rebuilds.append(rebuild_results)
                return results

            known[key] = jax.make_jaxpr(of_arrays)(*arrays), rebuilds[0]
        jaxpr, rebuild_results = known[key]
        return rebuild_results(jaxpr_as_fun(jaxpr)(*arrays))

    return lu.wrap_init(replay, debug_info=backward.debug_info)


def _apart(tree: Any) -> tuple[list[Any], _Rebuild]:
    """The arrays among JAX's symbolic zeros, and how to put others in their places."""
    leaves, structure = jax.tree.flatten(tree, is_leaf=_is_zero)
    zeros = [leaf if _is_zero(leaf) else None for leaf in leaves]

    def rebuild(arrays: Sequence[Any]) -> Any:
        remaining = iter(arrays)
        return jax.tree.unflatten(structure, [next(remaining) if z is None else z for z in zeros])

    return [leaf for leaf in leaves if not _is_zero(leaf)], rebuild


def _is_zero(value: object) -> bool:
    return isinstance(value, ad_util.SymbolicZero | ad_util.Zero)
