"""The JAX function that computes what a StableHLO or CHLO op does.

It honours every attribute, operand and region of the op, or is refused with the reason. Only its
derivative is used, and finite differences of the real op then check that.
"""

import re
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from irlens.inputs.jax.equations import Function
from irlens.ir import tensors
from irlens.ir.attributes import Attribute
from irlens.ir.draft import Op, Value
from irlens.model.errors import Refused
from irlens.repair.jax import elementwise, indexing, linear_algebra, reductions
from irlens.repair.jax.regions import Definitions

_LAPACK = re.compile(r"lapack_[sdcz](\w+)_ffi")
_Maker = Callable[[Op, Definitions], Function]


def is_known(op: Op) -> bool:
    """Whether ops of its kind have one. This op's may still be refused."""
    return _maker(op) is not None


def of(op: Op, around: Definitions) -> Function:
    """From the op's operands to those of its results that have a derivative. Raises Refused."""
    if (maker := _maker(op)) is None:
        raise Refused("irlens knows no counterpart of this op in JAX.")
    _shapes([*op.operands, *op.results])
    return maker(op, around)


def lowered(rule: Function, operands: Sequence[Value], op: Op) -> Any:
    """JAX's lowering of a rule for the op, on operands of these types."""
    # The TPU's lowerings are plain StableHLO. A LAPACK call is answered in kind.
    platform = "cpu" if op.name == "stablehlo.custom_call" else "tpu"
    with jax.enable_x64(True):
        traced = jax.jit(rule, keep_unused=True).trace(*_shapes(operands))
        return traced.lower(lowering_platforms=(platform,))


def _shapes(values: Sequence[Value]) -> list[Any]:
    types = [tensors.parse(value.type) for value in values]
    if not all(tensor and None not in tensor.shape for tensor in types):
        raise Refused("JAX has no counterpart for an op of these types.")
    return [jax.ShapeDtypeStruct(tensor.shape, tensor.dtype) for tensor in types if tensor]


def _maker(op: Op) -> _Maker | None:
    name = elementwise.name_of(op)
    if function := elementwise.WITH_RULES.get(name):
        return lambda *_: lambda *operands: [function(*operands)]
    lapack = _LAPACK.fullmatch(_attribute(op, "call_target_name").string)
    if name == "custom_call" and lapack and lapack[1] in linear_algebra.ROUTINES:
        return lambda *_: linear_algebra.lapack(lapack[1], op)
    return _MAKERS.get(name)


def _attribute(op: Op, name: str) -> Attribute:
    return op.get(name) or Attribute("")


def _pad(op: Op, _: Definitions) -> Function:
    names = ("edge_padding_low", "edge_padding_high", "interior_padding")
    config = list(zip(*(_attribute(op, name).integers for name in names), strict=True))
    return lambda x, value: [lax.pad(x, value, config)]


def _reduce_precision(op: Op, _: Definitions) -> Function:
    exponent, mantissa = (_attribute(op, f"{n}_bits").integer for n in ("exponent", "mantissa"))
    return lambda x: [lax.reduce_precision(x, exponent or 0, mantissa or 0)]


def _top_k(op: Op, _: Definitions) -> Function:
    return lambda x: [lax.top_k(x, _attribute(op, "k").integer or 0)[0]]


def _batch_norm_training(op: Op, _: Definitions) -> Function:
    feature = _attribute(op, "feature_index").integer
    epsilon = float(np.float32(_attribute(op, "epsilon").number))

    def normalise(x: Any, scale: Any, offset: Any) -> list[Any]:
        axes = tuple(axis for axis in range(x.ndim) if axis != feature)
        mean, variance = x.mean(axes), x.var(axes)
        m, v, s, o = (jnp.expand_dims(a, axes) for a in (mean, variance, scale, offset))
        return [(x - m) * lax.rsqrt(v + epsilon) * s + o, mean, variance]

    return normalise


_MAKERS: dict[str, _Maker] = {
    "batch_norm_training": _batch_norm_training,
    "cholesky": linear_algebra.cholesky,
    "gather": indexing.gather,
    "pad": _pad,
    "reduce": reductions.reduce,
    "reduce_precision": _reduce_precision,
    "reduce_window": reductions.reduce_window,
    "scatter": indexing.scatter,
    "sort": indexing.sort,
    "top_k": _top_k,
    "triangular_solve": linear_algebra.triangular_solve,
}
