"""Run a workaround's Python as a user would, through Enzyme-JAX. Each worker does this once."""

import logging
import tempfile
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax._src import dispatch
from jax.extend.core import Primitive
from jax.interpreters import mlir
from jaxlib.mlir import ir
from jaxlib.mlir.dialects import func

from irlens.engine.protocol import Pasting, Point, RouteResult


def run(pasting: Pasting, folder: str) -> Iterator[RouteResult]:
    from enzyme_ad.jax import primitives  # type: ignore[import-untyped]

    tempfile.tempdir = folder  # where Enzyme-JAX dumps a module that fails
    logging.disable()
    if any(array.dtype.name.endswith(("64", "128")) for array in pasting.points[0].arguments):
        jax.config.update("jax_enable_x64", True)
    before = dict(vars(primitives)), dict(jax.config.values)
    names: dict[str, Any] = {"f": _as_function(pasting)}
    exec(pasting.python, names)
    for route, call in _routes(names["f"], pasting.active).items():
        try:
            found = [jax.tree.map(np.asarray, call(point)) for point in pasting.points]
            yield RouteResult(route, found)
        except Exception as error:  # noqa: BLE001 (the user would meet the same)
            yield RouteResult(
                route, [], f"{type(error).__name__}: {error}".partition("\n")[0][:200]
            )
    if before != (dict(vars(primitives)), dict(jax.config.values)):
        yield RouteResult("the rest of the process", [], "it changes a global setting")


def _routes(f: Callable[..., Any], active: Sequence[int]) -> dict[str, Callable[[Point], Any]]:
    """Each gives the value of a weighted sum of the results and its derivative, or None."""

    def loss(varied: Sequence[Any], point: Point) -> Any:
        given = dict(zip(active, varied, strict=True))
        results = f(*(given.get(at, array) for at, array in enumerate(point.arguments)))
        return sum(jnp.sum(results[at] * weight).real for at, weight in point.weights.items())

    def own(point: Point) -> list[Any]:
        return [point.arguments[at] for at in active]

    routes: dict[str, Callable[[Point], Any]] = {
        "jax.jit": jax.jit(lambda p: (loss(own(p), p), None))
    }
    if active:
        routes["jax.grad"] = lambda p: (None, jax.grad(loss)(own(p), p))
        routes["jax.value_and_grad"] = jax.jit(lambda p: jax.value_and_grad(loss)(own(p), p))
        routes["jax.jvp"] = lambda p: jax.jvp(lambda x: loss(x, p), [own(p)], [p.direction])
    return routes


def _as_function(pasting: Pasting) -> Callable[..., Any]:
    """A JAX function that lowers to the module, as the user's own does."""
    call = Primitive("users_function")
    call.multiple_results = True
    dispatch.simple_impl(call)
    call.def_abstract_eval(lambda *_, text: [jax.core.ShapedArray(*r) for r in pasting.results])

    def lower(context: Any, *operands: Any, text: str) -> Sequence[Any]:
        inner, outer = ir.Module.parse(text), context.module_context
        main: Any = ir.SymbolTable(inner.operation)["main"]
        types = main.type.results
        name = mlir.merge_mlir_modules(outer.module, "f", inner, outer.symbol_table)
        return list(func.CallOp(types, name, list(operands)).results)

    def f(*arrays: Any) -> Any:
        is_wide = jax.config.values["jax_enable_x64"]
        return call.bind(*arrays, text=(is_wide and pasting.text_under_x64) or pasting.text)

    mlir.register_lowering(call, lower)
    return f
