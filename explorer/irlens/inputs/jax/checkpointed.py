"""Enzyme's checkpointing for a loop of a JAX function.

Enzyme reads attributes of the `stablehlo.while`, and JAX has no way to write them. So the loop
goes inside a primitive that computes the same, and whose lowering sets them.
"""

import functools
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import jax
from jax._src import core
from jax._src.interpreters import ad, batching, mlir
from jax.extend.core import ClosedJaxpr
from jax.interpreters.ad import Zero
from jaxlib.mlir import ir

from irlens.enzyme.checkpoints import Setting

_checkpointed_p = core.Primitive("enzyme_checkpointed")
_checkpointed_p.multiple_results = True


def wrap(loop: Callable[..., Any], setting: Setting) -> Callable[..., Any]:
    @functools.wraps(loop)
    def checkpointed(*args: Any, **kwargs: Any) -> Any:
        # The arguments are closed over, since they hold functions and trip counts.
        closed, shapes = jax.make_jaxpr(lambda: loop(*args, **kwargs), return_shape=True)()
        jaxpr = closed.jaxpr
        body = ClosedJaxpr(jaxpr.replace(constvars=[], invars=list(jaxpr.constvars)), ())
        results = _checkpointed_p.bind(*closed.consts, body=body, setting=setting)
        return jax.tree.unflatten(jax.tree.structure(shapes), results)

    return checkpointed


def _evaluate(*arguments: Any, body: Any, setting: Setting) -> Any:
    return core.jaxpr_as_fun(body)(*arguments)


def _result_types(*_arguments: Any, body: Any, setting: Setting) -> Any:
    return body.out_avals, body.effects


def _tangents(primals: Sequence[Any], tangents: Sequence[Any], body: Any, setting: Setting) -> Any:
    """When JAX differentiates, it sees the plain loop."""
    moving = [not isinstance(tangent, Zero) for tangent in tangents]
    both, moved = ad.jvp_jaxpr(body, moving, False)
    given = [tangent for tangent, moves in zip(tangents, moving, strict=True) if moves]
    results = core.jaxpr_as_fun(both)(*primals, *given)
    values, found = results[: len(moved)], iter(results[len(moved) :])
    return values, [
        next(found) if moves else Zero(aval.to_tangent_aval())
        for aval, moves in zip(body.out_avals, moved, strict=True)
    ]


def _batched(arguments: Sequence[Any], axes: Sequence[Any], body: Any, setting: Setting) -> Any:
    results = wrap(jax.vmap(core.jaxpr_as_fun(body), tuple(axes)), setting)(*arguments)
    return results, [0] * len(results)


def _lower(context: Any, *operands: Any, body: Any, setting: Setting) -> Any:
    block = ir.InsertionPoint.current.block
    earlier = len(block.operations)
    results = mlir.lower_fun(core.jaxpr_as_fun(body))(context, *operands)
    functions = ir.SymbolTable(context.module_context.module.operation)
    loops = list(_outermost_loops(list(block.operations)[earlier:], functions))
    if not loops:
        warnings.warn("irlens.checkpointed found no loop, and has no effect.", stacklevel=1)
    for loop in loops:
        for name, value in setting.attributes.items():
            loop.attributes[name] = ir.Attribute.parse(value or "unit")
    return results


def _outermost_loops(ops: Iterable[Any], functions: Any) -> Iterator[Any]:
    for op in (view.operation for view in ops):
        if op.name == "stablehlo.while":
            yield op
            continue
        holder = functions[op.attributes["callee"].value] if op.name == "func.call" else op
        for block in (block for region in holder.regions for block in region.blocks):
            yield from _outermost_loops(block.operations, functions)


_checkpointed_p.def_impl(_evaluate)
_checkpointed_p.def_effectful_abstract_eval(_result_types)
ad.primitive_jvps[_checkpointed_p] = _tangents
batching.primitive_batchers[_checkpointed_p] = _batched
mlir.register_lowering(_checkpointed_p, _lower)
