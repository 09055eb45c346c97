"""The JAX function that computes what a StableHLO or CHLO op does.

Only its derivative is used, and finite differences of the real op then check that.
"""

import re
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax

from irlens.inputs.jax.equations import Function
from irlens.ir import dense, tensors
from irlens.ir.attributes import Attribute
from irlens.ir.draft import Op, Value
from irlens.model.errors import Refused

_SAME_NAME = """
    abs acos acosh asin asinh atan atan2 atanh bessel_i1e cbrt clamp cosh digamma erf erf_inv erfc
    lgamma log logistic polygamma rsqrt sinh sqrt square tan tanh zeta
"""
_ELEMENTWISE = {
    **{name: name for name in _SAME_NAME.split()},
    "cosine": "cos",
    "divide": "div",
    "exponential": "exp",
    "exponential_minus_one": "expm1",
    "log_plus_one": "log1p",
    "maximum": "max",
    "minimum": "min",
    "power": "pow",
    "remainder": "rem",
    "sine": "sin",
}
_COMBINERS = {"add": "sum", "multiply": "prod", "maximum": "max", "minimum": "min"}
_LAPACK = re.compile(r"lapack_[sdcz](\w+)_ffi")


def of(op: Op) -> Function | None:
    """From the op's operands to those of its results that have a derivative."""
    dialect, _, name = op.name.partition(".")
    if dialect not in ("stablehlo", "chlo"):
        return None
    if name in _ELEMENTWISE:
        return lambda *operands: [getattr(lax, _ELEMENTWISE[name])(*operands)]
    target = op.get("call_target_name")
    lapack = _LAPACK.fullmatch(target.string) if target else None
    maker = _MAKERS.get(lapack[1] if lapack else name)
    try:
        return maker(op) if maker else None
    except Refused:  # it is malformed, so nothing is its counterpart
        return None


def lowered(rule: Function | None, operands: Sequence[Value], op: Op) -> Any:
    """JAX's lowering of a rule for the op, on operands of these types."""
    types = [tensors.parse(value.type) for value in operands]
    if rule is None or not all(tensor and None not in tensor.shape for tensor in types):
        raise Refused("JAX has no counterpart for an op of these types.")
    shapes = [jax.ShapeDtypeStruct(tensor.shape, tensor.dtype) for tensor in types if tensor]
    # The TPU's lowerings are plain StableHLO. A LAPACK call is answered in kind.
    platform = "cpu" if op.name == "stablehlo.custom_call" else "tpu"
    with jax.enable_x64(True):
        return jax.jit(rule, keep_unused=True).trace(*shapes).lower(lowering_platforms=(platform,))


def _attribute(op: Op, name: str, default: str = "") -> Attribute:
    return op.get(name) or Attribute(default)


def _numbers(op: Op, name: str) -> dict[str, tuple[int, ...]]:
    """Of `#stablehlo.gather<offset_dims = [1], index_vector_dim = 1>`."""
    fields = re.findall(r"(\w+) = (\[[^\]]*\]|\d+)", _attribute(op, name))
    return {key: tuple(map(int, re.findall(r"\d+", value))) for key, value in fields}


def _letter(op: Op, name: str) -> str:
    """An option of a LAPACK call, which is written as a character's code."""
    config = op.get("mhlo.backend_config") or _attribute(op, "backend_config", "{}")
    if name not in config.entries:
        raise Refused(f"This LAPACK call lacks its option {name}.")
    return chr(config.entries[name].integer or 0)


def _combiner(op: Op) -> str | None:
    """What a region that combines two numbers does: `set` if it only returns the second."""
    names = [inner.name.partition(".")[2] for inner in op.body.ops[:-1]]
    if len(op.body.arguments) != 2:
        return None
    if "log_plus_one" in names:
        return "logsumexp"
    return (_COMBINERS.get(names[0]) if len(names) == 1 else None) if names else "set"


def _reduce(op: Op) -> Function | None:
    kind, axes = _combiner(op), _attribute(op, "dimensions").integers
    if kind not in _COMBINERS.values():
        return None
    reduce = getattr(jnp, kind or "")
    return lambda x, start: [reduce(x, axes, initial=start)]


def _reduce_window(op: Op) -> Function | None:
    kind, window = _combiner(op), _attribute(op, "window_dimensions").integers
    padding = op.get("padding")
    pads = [*map(tuple, dense.array(padding).tolist())] if padding else [(0, 0)] * len(window)
    shape, wide = op.operands[0].type.shape or (), [a for a, n in enumerate(window) if n > 1]
    strides = _attribute(op, "window_strides").integers or (1,) * len(window)
    if kind in (None, "set"):
        return None
    if len(wide) == 1 and window[axis := wide[0]] == shape[axis] == max(pads[axis]) + 1:
        return lambda x, _: [getattr(lax, f"cum{kind}")(x, axis, reverse=pads[axis][0] == 0)]
    pooling = {"sum": (0.0, lax.add), "max": (-jnp.inf, lax.max), "min": (jnp.inf, lax.min)}
    if kind not in pooling:
        return None
    return lambda x, _: [lax.reduce_window(x, *pooling[kind or ""], window, strides, pads)]


def _sort(op: Op) -> Function | None:
    """By its first operand, in the direction of the comparison that the region returns."""
    last = op.body.ops[-2] if len(op.body.ops) > 1 else None
    if last is None or (direction := last.get("comparison_direction")) is None:
        return None
    axis = _attribute(op, "dimension", "-1 : i64").integer
    is_swapped = last.operands[0] is op.body.arguments[1]
    descending = direction.case.startswith("G") != is_swapped

    def sort(*operands: Any) -> list[Any]:
        order = jnp.argsort(operands[0], axis, descending=descending)
        pairs = zip(operands, op.results, strict=True)
        return [jnp.take_along_axis(x, order, axis) for x, y in pairs if y.type.is_inexact]

    return sort


def _indices_last(indices: Any, numbers: dict[str, tuple[int, ...]]) -> Any:
    (axis,) = numbers.get("index_vector_dim", (0,))
    return indices[..., None] if axis == indices.ndim else jnp.moveaxis(indices, axis, -1)


def _gather(op: Op) -> Function:
    numbers, sizes = _numbers(op, "dimension_numbers"), _attribute(op, "slice_sizes").integers
    axes = lax.GatherDimensionNumbers(
        *(numbers.get(name, ()) for name in lax.GatherDimensionNumbers._fields)
    )
    return lambda x, at: [lax.gather(x, _indices_last(at, numbers), axes, sizes, mode="clip")]


def _scatter(op: Op) -> Function | None:
    numbers = _numbers(op, "scatter_dimension_numbers")
    numbers["operand_batching_dims"] = numbers.get("input_batching_dims", ())
    axes = lax.ScatterDimensionNumbers(
        *(numbers.get(name, ()) for name in lax.ScatterDimensionNumbers._fields)
    )
    suffixes = {"set": "", "sum": "_add", "prod": "_mul", "max": "_max", "min": "_min"}
    if (kind := _combiner(op)) not in suffixes:
        return None
    scatter = getattr(lax, f"scatter{suffixes[kind or '']}")
    options = {"mode": "drop", "unique_indices": op.get("unique_indices") == "true"}
    return lambda x, at, new: [scatter(x, _indices_last(at, numbers), new, axes, **options)]


def _pad(op: Op) -> Function:
    names = ("edge_padding_low", "edge_padding_high", "interior_padding")
    config = list(zip(*(_attribute(op, name).integers for name in names), strict=True))
    return lambda x, value: [lax.pad(x, value, config)]


def _reduce_precision(op: Op) -> Function:
    exponent, mantissa = (_attribute(op, f"{n}_bits").integer for n in ("exponent", "mantissa"))
    return lambda x: [lax.reduce_precision(x, exponent or 0, mantissa or 0)]


def _top_k(op: Op) -> Function:
    return lambda x: [lax.top_k(x, _attribute(op, "k").integer or 0)[0]]


def _batch_norm_training(op: Op) -> Function:
    feature, epsilon = _attribute(op, "feature_index").integer, _attribute(op, "epsilon").number

    def normalise(x: Any, scale: Any, offset: Any) -> list[Any]:
        axes = tuple(axis for axis in range(x.ndim) if axis != feature)
        mean, variance = x.mean(axes), x.var(axes)
        m, v, s, o = (jnp.expand_dims(a, axes) for a in (mean, variance, scale, offset))
        return [(x - m) * lax.rsqrt(v + epsilon) * s + o, mean, variance]

    return normalise


def _adjoint(a: Any) -> Any:
    return jnp.conj(jnp.swapaxes(a, -1, -2))


def _hermitian(a: Any, lower: bool) -> Any:
    """LAPACK and StableHLO read one triangle only."""
    a = a if lower else _adjoint(a)
    return jnp.tril(a) + _adjoint(jnp.tril(a, -1))


def _factor(a: Any, lower: bool) -> Any:
    factor = lax.linalg.cholesky(_hermitian(a, lower), symmetrize_input=False)
    return factor if lower else _adjoint(factor)


def _cholesky(op: Op) -> Function:
    return lambda a: [_factor(a, op.get("lower") == "true")]


def _potrf(op: Op) -> Function:
    """It leaves the other triangle as it was."""
    lower = _letter(op, "uplo") == "L"
    return lambda a: [_factor(a, lower) + (jnp.triu(a, 1) if lower else jnp.tril(a, -1))]


def _solving(left: bool, lower: bool, unit: bool, transpose: str) -> Function:
    options = {"left_side": left, "lower": lower, "unit_diagonal": unit}
    options |= {"transpose_a": transpose != "N", "conjugate_a": transpose in "AC"}
    return lambda a, b: [lax.linalg.triangular_solve(a, b, **options)]


def _triangular_solve(op: Op) -> Function:
    left, lower, unit = (op.get(name) == "true" for name in ("left_side", "lower", "unit_diagonal"))
    return _solving(left, lower, unit, _attribute(op, "transpose_a").case[0])


def _trsm(op: Op) -> Function:
    side, uplo, diag, transpose = (_letter(op, n) for n in ("side", "uplo", "diag", "trans_x"))
    return _solving(side == "L", uplo == "L", diag == "U", transpose)


def _eigh(op: Op) -> Function:
    def eigh(a: Any) -> Sequence[Any]:
        return lax.linalg.eigh(_hermitian(a, _letter(op, "uplo") == "L"), symmetrize_input=False)

    return eigh


_MAKERS: dict[str, Callable[[Op], Function | None]] = {
    "batch_norm_training": _batch_norm_training,
    "cholesky": _cholesky,
    "gather": _gather,
    "getrf": lambda _: lambda a: lax.linalg.lu(a)[:1],
    "heevd": _eigh,
    "pad": _pad,
    "potrf": _potrf,
    "reduce": _reduce,
    "reduce_precision": _reduce_precision,
    "reduce_window": _reduce_window,
    "scatter": _scatter,
    "sort": _sort,
    "syevd": _eigh,
    "top_k": _top_k,
    "triangular_solve": _triangular_solve,
    "trsm": _trsm,
}
