"""StableHLO's reference interpreter: slow, but it shares no code with XLA."""

import re
from typing import Any

import numpy as np
from jaxlib.mlir import ir
from jaxlib.mlir._mlir_libs import _jax_mlir_ext
from jaxlib.mlir.dialects import chlo, mhlo, sdy, stablehlo

from irlens.ir import dense
from irlens.ir.tensors import Array
from irlens.model.errors import Refused


def run(text: str, arguments: list[str]) -> list[Array]:
    """The arguments are `dense<...>` literals, which can spell every element type."""
    with _context(), ir.Location.unknown():
        try:
            module = ir.Module.parse(text)
            _copy_what_is_scattered_into(module)
            is_complex = _wrap_main(module, arguments)
            parts = (dense.array(str(result)) for result in stablehlo.eval_module(module, []))
            return [
                _complex(next(parts), next(parts)) if two else next(parts) for two in is_complex
            ]
        except (ir.MLIRError, ValueError) as error:
            raise Refused(f"The interpreter cannot run it: {str(error)[:400]}") from None


def _context() -> ir.Context:
    """JAX takes four times as long to import, and each op that the interpreter lacks aborts it."""
    context, upstream = ir.Context(), ir.DialectRegistry()
    _jax_mlir_ext.register_dialects(upstream)
    context.append_dialect_registry(upstream)
    for dialect in (stablehlo, chlo, sdy):
        dialect.register_dialect(context)
    mhlo.register_mhlo_dialect(context)
    context.enable_multithreading(False)
    context.allow_unregistered_dialects = True
    return context


def _copy_what_is_scattered_into(module: ir.Module) -> None:
    """The interpreter's scatter writes into its operand, which other ops may still read."""
    scatters: list[Any] = []

    def note(op: ir.Operation) -> ir.WalkResult:
        scatters.extend([op] if op.name == "stablehlo.scatter" else [])
        return ir.WalkResult.ADVANCE

    module.operation.walk(note)
    for scatter in scatters:
        with ir.InsertionPoint(scatter):
            for position in range(len(scatter.results)):
                operand = scatter.operands[position]
                scatter.operands[position] = stablehlo.reshape(operand.type, operand)


def _wrap_main(module: ir.Module, arguments: list[str]) -> list[bool]:
    """The bindings pass no complex tensors, so a new `@main` holds them and returns their parts."""
    inner: Any = ir.SymbolTable(module.operation)["main"]
    signature = ir.TypeAttr(inner.attributes["function_type"]).value
    types = [str(type_) for type_ in ir.FunctionType(signature).results]
    ir.SymbolTable.set_symbol_name(inner, "irlens.inner")
    lines = [f"%a{n} = stablehlo.constant {literal}" for n, literal in enumerate(arguments)]
    operands = ", ".join(f"%a{n}" for n in range(len(arguments)))
    call = f"call @irlens.inner({operands}) : {signature}"
    lines.append(f"%r:{len(types)} = {call}" if types else call)
    returned: dict[str, str] = {}
    for n, type_ in enumerate(types):
        part = re.sub(r"complex<(\w+)>", r"\1", type_)
        if part == type_:
            returned[f"%r#{n}"] = type_
            continue
        for op in ("real", "imag"):
            lines.append(f"%{op}{n} = stablehlo.{op} %r#{n} : ({type_}) -> {part}")
            returned[f"%{op}{n}"] = part
    results = ", ".join(returned.values())
    lines.append(f"return {', '.join(returned)} : {results}" if returned else "return")
    declaration = f"func.func private @irlens.inner{signature}"
    wrapper = "\n".join([f"func.func @main() -> ({results}) {{", *lines, "}", declaration])
    outer = ir.Module.parse(wrapper)
    module.body.append(outer.body.operations[0])
    return ["complex<" in type_ for type_ in types]


def _complex(real: Array, imaginary: Array) -> Array:
    whole = real.astype(np.result_type(real, np.complex64))
    whole.imag = imaginary
    return whole
