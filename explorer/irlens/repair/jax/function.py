"""The repaired program as a JAX function, which drops in for `jax.grad(f)`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import jax
import jax.numpy as jnp
from jax._src import dispatch
from jax.custom_batching import sequential_vmap
from jax.extend.core import Primitive
from jax.interpreters import ad, mlir
from jaxlib.mlir import ir
from jaxlib.mlir.dialects import func

from irlens.execute.runnable import Runnable
from irlens.ir import symbols, tensors
from irlens.model.errors import InputError
from irlens.model.program import Flattening, Program
from irlens.record.starting import start
from irlens.repair import repairing
from irlens.repair.attempt import Attempt


@dataclass(frozen=True, eq=False)
class _Module:
    """A final stage, in the form in which XLA was given it when it was verified."""

    text: str
    results: tuple[Any, ...]
    flattening: Flattening


_call = Primitive("irlens_repaired")
_call.multiple_results = True
_call.def_abstract_eval(lambda *_, module: module.results)
dispatch.simple_impl(_call)


def _lower(context: Any, *operands: Any, module: _Module) -> Sequence[Any]:
    inner, outer = ir.Module.parse(module.text), context.module_context
    main: Any = ir.SymbolTable(inner.operation)["main"]
    types = main.type.results
    name = mlir.merge_mlir_modules(outer.module, "repaired", inner, outer.symbol_table)
    return list(func.CallOp(types, name, list(operands)).results)


def _refuse_derivative(*_: Any, module: _Module) -> None:
    raise InputError(
        "repair.function is a finished derivative, which JAX cannot differentiate again. "
        'For a Hessian-vector product, repair irlens.trace(f, ..., ad="hvp").'
    )


mlir.register_lowering(_call, _lower)
ad.primitive_jvps[_call] = _refuse_derivative


def of(outcome: repairing.Outcome, max_steps: int | None) -> Callable[..., Any]:
    """Arguments of other shapes get the same changes, and are repaired and verified anew."""
    original = outcome.last.original
    traced = original.program.traced
    if not (traced and traced.replay and traced.flattening):
        raise InputError(
            "repair.function needs a plain JAX function that was traced in this process, as by "
            'irlens.trace(f, x, ad="reverse"). The repaired module is repair.trace.'
        )
    replay, flattening = traced.replay, traced.flattening
    modules = {_signature(replay.jaxpr.in_avals): _module(outcome, original.program)}

    def module_for(arrays: Sequence[Any]) -> _Module:
        types = list(map(jax.typeof, arrays))
        if (key := _signature(types)) not in modules:
            shapes = [jax.ShapeDtypeStruct(type_.shape, type_.dtype) for type_ in types]
            with jax.core.eval_context():
                program = replay.retrace(shapes, original.program.mode)
                program = replace(program, pipeline=original.program.pipeline)
                run = start(program, original.compiler, original.seconds)
                again = repairing.repair(Attempt(run, outcome.last.remedies), max_steps)
            modules[key] = _module(again, program)
        return modules[key]

    cotangents = original.program.arguments[len(replay.varied) :]

    def repaired(*args: Any) -> Any:
        arrays = [jnp.asarray(array) for array in flattening.arguments(*args[: replay.arity])]
        added = [jnp.asarray(array) for array in jax.tree.leaves(args[replay.arity :])]
        is_directional = original.program.mode in ("forward", "hvp")
        wanted = [arrays[leaf] for leaf in flattening.active] if is_directional else []
        if _signature(added) != _signature(wanted):
            then = ", and then a tangent for each that is differentiated" if is_directional else ""
            raise InputError(f"It takes the {replay.arity} argument(s) of the function{then}.")
        module = module_for(arrays)
        call = sequential_vmap(lambda *operands: _call.bind(*operands, module=module))
        return module.flattening.results(call(*map(_data, [*arrays, *added, *cotangents])))

    repaired.__name__ = f"repaired_{original.program.title}"
    return repaired


def _signature(arrays: Sequence[Any]) -> tuple[object, ...]:
    return tuple((array.shape, array.dtype) for array in arrays)


def _data(array: Any) -> Any:
    is_key = jnp.issubdtype(array.dtype, jax.dtypes.prng_key)
    return jax.random.key_data(array) if is_key else array


def _module(outcome: repairing.Outcome, program: Program) -> _Module:
    final, traced = outcome.last.run.final, program.traced
    if outcome.remaining or final is None:
        said = "".join(f"\n{fault}" for fault in outcome.remaining)
        raise InputError(f"There is no repaired function, since not all was repaired:{said}")
    assert traced is not None and traced.flattening is not None
    table = final.table
    returned = table.ops[table.ends[symbols.entry(table)] - 1].operands
    found = filter(None, map(tensors.parse, table.types(returned)))
    results = tuple(jax.core.ShapedArray(tensor.shape, tensor.dtype) for tensor in found)
    return _Module(Runnable(final).lowered.text, results, traced.flattening)
