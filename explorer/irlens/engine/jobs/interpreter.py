"""StableHLO's reference interpreter: slow, but it shares no code with XLA."""

import re
from typing import Any

import numpy as np
from jax._src.interpreters import mlir
from jaxlib.mlir import ir
from jaxlib.mlir.dialects import stablehlo

from irlens.ir import dense
from irlens.ir.tensors import Array
from irlens.model.errors import Refused


def run(text: str, arguments: list[str]) -> list[Array]:
    """The arguments are `dense<...>` literals, which can spell every element type."""
    with mlir.make_ir_context() as context, ir.Location.unknown():
        context.allow_unregistered_dialects = True
        try:
            module = ir.Module.parse(text)
            is_complex = _wrap_main(module, arguments)
            parts = (dense.array(str(result)) for result in stablehlo.eval_module(module, []))
            return [
                _complex(next(parts), next(parts)) if two else next(parts) for two in is_complex
            ]
        except (ir.MLIRError, ValueError) as error:
            raise Refused(f"The interpreter cannot run it: {str(error)[:400]}") from None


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
