"""The JAX functions for StableHLO's and CHLO's ops on each element."""

from collections.abc import Callable
from typing import Any

import jax.numpy as jnp
from jax import lax

from irlens.ir import dense, symbols, tensors
from irlens.ir.draft import Op
from irlens.model.errors import Refused

OfElements = Callable[..., Any]


def _clamp(low: Any, x: Any, high: Any) -> Any:
    """JAX's rule for its own clamp is wrong if the bounds cross."""
    raised = jnp.where(x <= low, low, x)
    return jnp.where(raised >= high, high, raised)


_SAME_NAME = """
    abs acos acosh asin asinh atan atan2 atanh bessel_i1e cbrt cosh digamma erf erf_inv erfc
    lgamma log logistic polygamma rsqrt sinh sqrt square tan tanh zeta
"""
WITH_RULES: dict[str, OfElements] = {
    **{name: getattr(lax, name) for name in _SAME_NAME.split()},
    "clamp": _clamp,
    "cosine": lax.cos,
    "divide": lax.div,
    "exponential": lax.exp,
    "exponential_minus_one": lax.expm1,
    "log_plus_one": lax.log1p,
    "maximum": lax.max,
    "minimum": lax.min,
    "power": lax.pow,
    "remainder": lax.rem,
    "sine": lax.sin,
}
"""Those whose derivative is worth giving to Enzyme. Their one attribute only sets the accuracy."""
_OTHERS: dict[str, OfElements] = {
    **{name: getattr(lax, name) for name in ("add", "ceil", "floor", "imag", "real", "sign")},
    "is_finite": lax.is_finite,
    **{name: getattr(lax, f"bitwise_{name}") for name in ("and", "not", "or", "xor")},
    "multiply": lax.mul,
    "negate": lax.neg,
    "select": jnp.where,
    "subtract": lax.sub,
}
_DIRECTIONS = {
    "EQ": "equal",
    "NE": "not_equal",
    "LT": "less",
    "LE": "less_equal",
    "GT": "greater",
    "GE": "greater_equal",
}


def name_of(op: Op) -> str:
    """Without its dialect; empty if that is neither StableHLO nor CHLO."""
    dialect, _, name = op.name.partition(".")
    return name if dialect in ("stablehlo", "chlo") else ""


def in_region(op: Op) -> OfElements:
    """Raises Refused if there is none."""
    name, tensor = name_of(op), tensors.parse(op.results[0].type)
    if function := WITH_RULES.get(name) or _OTHERS.get(name):
        return function
    if name == "compare":
        return _compare(op)
    if tensor and name == "convert":
        return lambda x: lax.convert_element_type(x, tensor.dtype)
    if tensor and name == "bitcast_convert":
        return lambda x: lax.bitcast_convert_type(x, tensor.dtype)
    if (
        tensor
        and symbols.is_constant(op)
        and (literal := op.get("value") or "").startswith("dense<")
    ):
        return lambda: dense.array(literal)
    raise Refused(f"Its region holds {op.name}, for which irlens knows no counterpart in JAX.")


def _compare(op: Op) -> OfElements:
    direction, order = op.get("comparison_direction"), op.get("compare_type")
    assert direction is not None
    compare: OfElements = getattr(jnp, _DIRECTIONS[direction.case])
    if order and order.case == "TOTALORDER":
        return lambda a, b: compare(_in_total_order(a), _in_total_order(b))
    return compare


def _in_total_order(x: Any) -> Any:
    """An integer that rises from -NaN through -0 and 0 to NaN."""
    bits = lax.bitcast_convert_type(x, f"int{tensors.bits(x.dtype)}")
    return jnp.where(bits < 0, bits ^ jnp.iinfo(bits.dtype).max, bits)
