"""The JAX functions for the ops that move elements: gather, scatter and sort."""

import re
from collections.abc import Callable
from typing import Any

import jax.numpy as jnp
from jax import lax
from jax.core import ShapedArray
from jax.extend.core import Primitive
from jax.interpreters import mlir
from jaxlib.mlir import ir
from jaxlib.mlir.dialects import stablehlo

from irlens.inputs.jax.equations import Function
from irlens.ir import tensors
from irlens.ir.draft import Op
from irlens.model.errors import Refused
from irlens.repair.jax.regions import Definitions, Region

_Numbers = dict[str, tuple[int, ...]]
_SCATTERS: dict[str | None, Callable[..., Any]] = {
    "first": lambda x, *_, **__: x,
    "second": lax.scatter,
    "sum": lax.scatter_add,
    "sub": lax.scatter_sub,
    "prod": lax.scatter_mul,
    "max": lax.scatter_max,
    "min": lax.scatter_min,
}


def _numbers(op: Op, name: str) -> _Numbers:
    """Of `#stablehlo.gather<offset_dims = [1], index_vector_dim = 1>`, for `_indices_last`."""
    fields = re.findall(r"(\w+) = (\[[^\]]*\]|\d+)", op.get(name) or "")
    numbers = {key: tuple(map(int, re.findall(r"\d+", value))) for key, value in fields}
    (vector,) = numbers.setdefault("index_vector_dim", (0,))
    for key in numbers.keys() & {"start_indices_batching_dims", "scatter_indices_batching_dims"}:
        numbers[key] = tuple(axis - (axis > vector) for axis in numbers[key])
    return numbers


def _indices_last(indices: Any, numbers: _Numbers) -> Any:
    """Also wide enough to hold the operand's size, which JAX compares them with."""
    (axis,) = numbers["index_vector_dim"]
    if tensors.bits(indices.dtype) < 32:
        indices = indices.astype(jnp.int32)
    return indices[..., None] if axis == indices.ndim else jnp.moveaxis(indices, axis, -1)


def gather(op: Op, _: Definitions) -> Function:
    numbers = _numbers(op, "dimension_numbers")
    sizes = given.integers if (given := op.get("slice_sizes")) else ()
    axes = lax.GatherDimensionNumbers(
        *(numbers.get(name, ()) for name in lax.GatherDimensionNumbers._fields)
    )
    return lambda x, at: [lax.gather(x, _indices_last(at, numbers), axes, sizes, mode="clip")]


def scatter(op: Op, around: Definitions) -> Function:
    numbers = _numbers(op, "scatter_dimension_numbers")
    numbers["operand_batching_dims"] = numbers.get("input_batching_dims", ())
    axes = lax.ScatterDimensionNumbers(
        *(numbers.get(name, ()) for name in lax.ScatterDimensionNumbers._fields)
    )
    region, count, is_unique = (
        Region(op, around),
        len(op.results),
        op.get("unique_indices") == "true",
    )
    wanted = [at for at, value in enumerate(op.results) if value.type.is_inexact]
    usual = {at: _SCATTERS[kind] for at in wanted if (kind := region.combiner(at)) in _SCATTERS}
    update = None if len(usual) == len(wanted) else region.function()
    if update and not is_unique:
        raise Refused(
            "Its indices may repeat, and JAX then has a rule only for a region that keeps, "
            "replaces, adds, subtracts, multiplies, or takes the maximum or the minimum."
        )
    types = [tensors.parse(value.type) for value in op.results]

    def function(*operands: Any) -> list[Any]:
        indices = _indices_last(operands[count], numbers)
        olds, news = (
            [x.astype(tensor.dtype) for x, tensor in zip(side, types, strict=True) if tensor]
            for side in (operands[:count], operands[count + 1 :])
        )

        def put(how: Callable[..., Any], old: Any, new: Any) -> Any:
            return how(old, indices, new, axes, mode="drop", unique_indices=is_unique)

        if update is None:
            return [put(usual[at], olds[at], news[at]) for at in wanted]
        is_hit = put(lax.scatter, jnp.zeros_like(olds[0], bool), jnp.ones_like(news[0], bool))
        # Where nothing lands, the region gets ones, at which its slope is likeliest to be finite.
        landed = (put(lax.scatter, jnp.ones_like(a), b) for a, b in zip(olds, news, strict=True))
        updated = update(*(jnp.where(is_hit, old, jnp.ones_like(old)) for old in olds), *landed)
        return [jnp.where(is_hit, updated[at], olds[at]) for at in wanted]

    return function


def sort(op: Op, around: Definitions) -> Function:
    comparator, is_stable = Region(op, around).function(), op.get("is_stable") == "true"
    dimension = given.integer if (given := op.get("dimension")) else None

    def function(*operands: Any) -> list[Any]:
        axis = (-1 if dimension is None else dimension) % operands[0].ndim
        places = lax.broadcasted_iota(jnp.int32, operands[0].shape, axis)
        keys = map(lax.stop_gradient, operands)
        order = _order.bind(*keys, places, comparator=comparator, axis=axis, is_stable=is_stable)
        pairs = zip(operands, op.results, strict=True)
        return [jnp.take_along_axis(x, order, axis) for x, y in pairs if y.type.is_inexact]

    return function


_order = Primitive("order")
"""Its last operand, sorted by a comparator of the others. JAX's own sort takes no comparator."""
_order.def_abstract_eval(lambda *operands, **_: operands[-1])


def _lower_order(
    context: Any, *operands: Any, comparator: Function, axis: int, is_stable: bool
) -> list[Any]:
    made = stablehlo.SortOp(
        [x.type for x in operands], operands, dimension=axis, is_stable=is_stable
    )
    scalars = [ShapedArray((), aval.dtype) for aval in context.avals_in for _ in range(2)]
    types = (ir.RankedTensorType.get((), x.type.element_type) for x in operands for _ in range(2))
    block = made.comparator.blocks.append(*types)
    inner = context.replace(primitive=None, avals_in=scalars, avals_out=[ShapedArray((), bool)])
    with ir.InsertionPoint(block):
        lower = mlir.lower_fun(lambda *pairs: comparator(*pairs[:-2]))
        stablehlo.return_(lower(inner, *block.arguments))
    return [made.results[-1]]


mlir.register_lowering(_order, _lower_order)
