"""Enzyme's finished module as a JAX primitive, which can be jitted, mapped and exported."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import jax
from jax._src import dispatch, xla_bridge
from jax.custom_batching import sequential_vmap
from jax.extend.core import Primitive
from jax.interpreters import mlir
from jaxlib.mlir import ir
from jaxlib.mlir.dialects import func

from irlens.inputs.jax import calling
from irlens.inputs.jax.calling import Call
from irlens.model.errors import InputError
from irlens.model.finding import Finding
from irlens.repair.jax import obstacles
from irlens.repair.jax.modules import Modules

_call = Primitive("irlens_repaired")
_call.multiple_results = True
_call.def_abstract_eval(lambda *_, modules, results: results)
dispatch.simple_impl(_call)


def platform() -> str:
    """The one that JAX lowers for, unless it is told another."""
    return str(xla_bridge.canonicalize_platform(jax.default_backend()))


def called(modules: Modules, operands: Sequence[Any]) -> list[Any]:
    call = modules.closed.call

    def finished(*arrays: Any) -> list[Any]:
        return list(_call.bind(*arrays, modules=modules, results=_results(call)))

    def by_jax(primals: Sequence[Any], tangents: Sequence[Any]) -> Any:
        try:
            return jax.jvp(call.by_jax, primals, tangents)
        except ValueError as error:
            raise InputError(
                f"Enzyme's derivative of {call.name} is a finished module, so it is JAX's that "
                f"gets differentiated again, and JAX has none: {error}"
            ) from error

    repaired = jax.custom_jvp(sequential_vmap(finished))
    repaired.defjvp(by_jax)
    return list(repaired(*operands))


def _results(call: Call) -> tuple[Any, ...]:
    outputs, aux = call.returned.split(call.returned.leaves.arrays)
    if call.mode == "forward":
        outputs += filter(calling.is_inexact, list(outputs))
    elif call.mode:
        outputs = [call.leaves.arrays[leaf] for leaf in call.active]
    return tuple(
        jax.core.ShapedArray(one.shape, one.dtype, weak_type=one.weak_type)
        for one in (*outputs, *aux)
    )


def _lower(
    context: Any, *operands: Any, modules: Modules, results: object, on: str = ""
) -> Sequence[Any]:
    outer = context.module_context
    found = modules.on(on or outer.platforms[0])
    if isinstance(found, Finding):
        obstacles.warn(modules.closed.call, found)
        return list(mlir.lower_fun(modules.closed.call.by_jax)(context, *operands))
    inner = ir.Module.parse(found)
    main: Any = ir.SymbolTable(inner.operation)["main"]
    types = main.type.results
    name = mlir.merge_mlir_modules(outer.module, "repaired", inner, outer.symbol_table)
    return list(func.CallOp(types, name, list(operands)).results)


mlir.register_lowering(_call, _lower)
for _platform in ("cpu", "cuda", "rocm", "tpu"):  # one export may be for several
    mlir.register_lowering(_call, partial(_lower, on=_platform), platform=_platform)
