"""A function with a dial on each of some rules, to learn whether an input reaches that rule."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import jax
import jax.numpy as jnp
from jax.extend.core import jaxpr_as_fun

from irlens.inputs.jax import equations, rules
from irlens.inputs.jax.calling import Call, is_inexact
from irlens.model.program import DIAL, Rule


def lowered(traced: Call, jaxpr: Any, lower: Callable[[Call], str], chosen: Sequence[Rule]) -> str:
    def with_dial(one: equations.Equation) -> Any:
        if (rule := rules.rule_of(one.equation, one.frame)) not in chosen:
            return None
        read = jax.ffi.ffi_call(f"{DIAL}{chosen.index(rule)}", jax.ShapeDtypeStruct((), "float32"))
        return one.computed_by(lambda *operands: [_moved(y, read()) for y in one.run(*operands)])

    def body(*arrays: Any) -> list[Any]:
        changed = equations.replaced(jaxpr, traced.varied, with_dial, respects_stops=True)
        return list(jaxpr_as_fun(changed)(*arrays))

    return lower(replace(traced, body=body, mode=None))


def _moved(value: Any, dial: Any) -> Any:
    """Away from 0, so that it stays in most domains, and each element by another amount."""
    if not is_inexact(value):
        return value
    amounts = dial * (1 + jnp.sin(jnp.arange(value.size, dtype="float32")) / 2)
    step = amounts.reshape(value.shape).astype(value.dtype) * (
        value + jnp.sign(value) + (value == 0)
    )
    return jnp.where(dial == 0, value, value + step)
