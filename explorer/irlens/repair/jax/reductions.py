"""The JAX functions for `stablehlo.reduce` and `stablehlo.reduce_window`."""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import jax.numpy as jnp
from jax import lax, nn

from irlens.inputs.jax.equations import Function
from irlens.ir import dense, tensors
from irlens.ir.draft import Op
from irlens.model.errors import Refused
from irlens.repair.jax.regions import Definitions, Region

_MOST_SLICES = 64


class _Monoid(NamedTuple):
    name: str
    combine: Callable[[Any, Any], Any]
    neutral: float


_MONOIDS = {
    monoid.name: monoid
    for monoid in (
        _Monoid("sum", lax.add, 0.0),
        _Monoid("prod", lax.mul, 1.0),
        _Monoid("max", lax.max, -math.inf),
        _Monoid("min", lax.min, math.inf),
        _Monoid("logsumexp", jnp.logaddexp, -math.inf),
    )
}


class _Axis(NamedTuple):
    """How a window moves along one axis."""

    size: int
    stride: int
    padding: tuple[int, int]
    base_dilation: int
    window_dilation: int


_UNTOUCHED = _Axis(1, 1, (0, 0), 1, 1)


def reduce(op: Op, around: Definitions) -> Function:
    axes = dimensions.integers if (dimensions := op.get("dimensions")) else ()

    def of_one(monoid: _Monoid) -> Callable[[Any], Any]:
        if monoid.name == "logsumexp":
            return lambda x: nn.logsumexp(x, axes)
        return lambda x: getattr(jnp, monoid.name)(x, axes, initial=monoid.neutral)

    return _of_each(op, around, of_one)


def reduce_window(op: Op, around: Definitions) -> Function:
    shape = op.operands[0].type.shape or ()
    sizes, strides, base, window = (
        given.integers if (given := op.get(name)) else (1,) * len(shape)
        for name in ("window_dimensions", "window_strides", "base_dilations", "window_dilations")
    )
    padding = op.get("padding")
    pads = [*map(tuple, dense.array(padding).tolist())] if padding else [(0, 0)] * len(shape)
    axes = [_Axis(*one) for one in zip(sizes, strides, pads, base, window, strict=True)]
    return _of_each(op, around, lambda monoid: _windowed(monoid, axes, shape))


def _of_each(
    op: Op, around: Definitions, of_one: Callable[[_Monoid], Callable[[Any], Any]]
) -> Function:
    """`of_one` gives the reduction of one input from the neutral element."""
    region, count = Region(op, around), len(op.results)

    def of_result(at: int) -> Callable[..., Any]:
        if (monoid := _MONOIDS.get(region.combiner(at) or "")) is None:
            raise Refused(
                "Its region is not a sum, a product, a maximum, a minimum or a logaddexp of its "
                "two arguments, which are the reductions that irlens has JAX's rule for."
            )
        reduced, tensor = of_one(monoid), tensors.parse(op.results[at].type)
        is_neutral = around.scalar(op.operands[count + at]) == monoid.neutral

        def result(*operands: Any) -> Any:
            assert tensor is not None
            x, start = (operands[n].astype(tensor.dtype) for n in (at, count + at))
            y = reduced(x)
            # StableHLO leaves open how often it counts. XLA counts it once in a small reduction.
            return y if is_neutral else monoid.combine(y, jnp.broadcast_to(start, y.shape))

        return result

    results = [of_result(at) for at, value in enumerate(op.results) if value.type.is_inexact]
    return lambda *operands: [result(*operands) for result in results]


def _windowed(
    monoid: _Monoid, axes: list[_Axis], shape: tuple[int | None, ...]
) -> Callable[[Any], Any]:
    moving = [at for at, axis in enumerate(axes) if axis != _UNTOUCHED]
    if len(moving) == 1 and (size := shape[at := moving[0]]):
        for reverse, padding in ((False, (size - 1, 0)), (True, (0, size - 1))):
            if axes[at] == _Axis(size, 1, padding, 1, 1):
                return lambda x: getattr(lax, f"cum{monoid.name}")(x, at, reverse=reverse)
    if monoid.name == "logsumexp":
        raise Refused("JAX has a rule for a logaddexp over windows only if it is cumulative.")
    is_plain = all(a.base_dilation == a.window_dilation == 1 and min(a.padding) >= 0 for a in axes)
    is_small = sum(axes[at].size for at in moving) <= _MOST_SLICES
    if is_small and (monoid.name == "prod" or not is_plain):
        return lambda x: _by_slices(x, monoid, axes)
    if monoid.name == "prod":
        raise Refused(
            "JAX has no rule for a product over windows, and these are too wide to unroll."
        )
    columns = list(zip(*axes, strict=True))
    return lambda x: lax.reduce_window(x, monoid.neutral, monoid.combine, *columns)


def _by_slices(x: Any, monoid: _Monoid, axes: list[_Axis]) -> Any:
    """JAX cannot transpose its own rule for a dilated window."""
    config = [(*axis.padding, axis.base_dilation - 1) for axis in axes]
    x = lax.pad(x, jnp.asarray(monoid.neutral, x.dtype), config)
    for at, axis in enumerate(axes):
        starts = [place * axis.window_dilation for place in range(axis.size)]
        if (length := x.shape[at] - starts[-1]) <= 0:
            starts, length = [0], 0
        slices = (lax.slice_in_dim(x, start, start + length, axis.stride, at) for start in starts)
        x = functools.reduce(monoid.combine, slices)
    return x
