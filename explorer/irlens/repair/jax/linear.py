"""A linear map of JAX's, with other ops in place of those that Enzyme cannot transpose."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import jax
import jax.numpy as jnp
from jax._src import core
from jax._src.lax.windowed_reductions import select_and_gather_add_p

from irlens.inputs.jax import equations
from irlens.inputs.jax.equations import Equation, Function


def for_enzyme(function: Function, arguments: Sequence[Any]) -> list[Any]:
    """`function(*arguments)`, for a function that is linear in them."""
    closed = jax.make_jaxpr(function)(*arguments)
    return _evaluate(closed, arguments, [True] * len(arguments))


def _evaluate(closed: Any, arguments: Sequence[Any], varied: Sequence[bool]) -> list[Any]:
    def stand_in(found: Equation) -> Any:
        function = _stand_in(found)
        return found.computed_by(function) if function else None

    jaxpr = equations.replaced(closed.jaxpr, varied, stand_in)
    return list(core.eval_jaxpr(jaxpr, closed.consts, *arguments))


def _stand_in(found: Equation) -> Function | None:
    name = found.equation.primitive.name
    if name == "triangular_solve":
        return lambda a, b: [_by_inverse(found, a, b)]
    if name == "custom_linear_solve":
        return lambda *operands: _solve(found, operands)
    if name == "reduce_precision":
        return lambda x: [x]
    if name == "pad":
        return lambda x, value: [_pad_with_zeros(found, x, value)]
    if name == "select_and_gather_add":
        return lambda x, operand: [_gather_selected(found, x, operand)]
    if name == "select_and_scatter_add":
        return lambda x, operand: [_scatter_selected(found, x, operand)]
    if name == "scatter-mul" and not found.varied[2]:
        return lambda x, indices, factors: [x * found.run(jnp.ones_like(x), indices, factors)[0]]
    if name == "gather" and found.equation.params["mode"] == jax.lax.GatherScatterMode.CLIP:
        return lambda x, indices: _gather_in_range(found, x, indices)
    if name in ("scatter", "scatter-add"):
        return lambda x, indices, updates: [_scatter_by_adding(found, x, indices, updates)]
    return None


def _pad_with_zeros(found: Equation, x: Any, value: Any) -> Any:
    """Enzyme's rule knows neither negative padding nor the derivative of the padding value."""
    config = found.equation.params["padding_config"]
    padded = jax.lax.pad(x, x.dtype.type(0), [(max(a, 0), max(b, 0), gap) for a, b, gap in config])
    cuts = zip(config, padded.shape, strict=True)
    padded = padded[tuple(slice(max(-a, 0), size - max(-b, 0)) for (a, b, _), size in cuts)]
    if not found.varied[1]:
        return padded
    return padded + value * found.run(jnp.zeros_like(x), x.dtype.type(1))[0]


def _gather_in_range(found: Equation, x: Any, indices: Any) -> list[Any]:
    """A gather clamps its indices, and the scatter that Enzyme transposes it to does not."""
    params = found.equation.params
    axes = params["dimension_numbers"].start_index_map
    last = jnp.array([x.shape[axis] - params["slice_sizes"][axis] for axis in axes], indices.dtype)
    return found.run(x, jnp.clip(indices, 0, last))


def _scatter_by_adding(found: Equation, x: Any, indices: Any, updates: Any) -> Any:
    """Enzyme gives a derivative to an update that is dropped or overwritten, so mask those."""
    zeros = jnp.zeros_like(x), jnp.zeros_like(updates)
    _, pull_back = jax.vjp(lambda old, new: found.run(old, indices, new)[0], *zeros)
    kept, landed = pull_back(jnp.ones_like(x))
    params = found.equation.params
    axes, mode = params["dimension_numbers"], params["mode"]
    return jax.lax.scatter_add(x * kept, indices, updates * landed, axes, mode=mode)


def _selected(found: Equation, operand: Any) -> tuple[tuple[Any, ...], Any]:
    """For each window of a pooling, the index of the element that it picks, and if it picks one."""
    ones = (1,) * operand.ndim
    params = {"base_dilation": ones, "window_dilation": ones, **found.equation.params}
    wide = operand.astype(jnp.promote_types(operand.dtype, jnp.float32))
    places = (jax.lax.broadcasted_iota(wide.dtype, wide.shape, axis) for axis in range(wide.ndim))
    # They count from 1, since the padding gives 0.
    picked = [select_and_gather_add_p.bind(place + 1, wide, **params) for place in places]
    return tuple(jnp.maximum(one - 1, 0).astype(int) for one in picked), picked[0] > 0


def _gather_selected(found: Equation, x: Any, operand: Any) -> Any:
    index, is_inside = _selected(found, operand)
    return jnp.where(is_inside, x[index], 0)


def _scatter_selected(found: Equation, x: Any, operand: Any) -> Any:
    index, is_inside = _selected(found, operand)
    return jnp.zeros_like(operand).at[index].add(jnp.where(is_inside, x, 0))


def _by_inverse(found: Equation, a: Any, b: Any) -> Any:
    params = found.equation.params
    identity = jnp.broadcast_to(jnp.eye(a.shape[-1], dtype=a.dtype), a.shape)
    inverse = found.equation.primitive.bind(a, identity, **params)
    left, right = (inverse, b) if params["left_side"] else (b, inverse)
    return jnp.matmul(left, right, precision="highest")


def _solve(found: Equation, operands: Sequence[Any]) -> list[Any]:
    """Its operands are the constants of its four functions, and then the right-hand side."""
    params = found.equation.params
    _, start, end, side = accumulate(params["const_lengths"])
    taken = [*range(start, end), *range(side, len(operands))]
    arguments, varied = [operands[i] for i in taken], [found.varied[i] for i in taken]
    return _evaluate(params["jaxprs"].solve, arguments, varied)
