"""Read what the Enzyme wheel does not take: MLIR bytecode, portable artifacts and HLO text."""

from jax._src.interpreters import mlir
from jaxlib import _jax, xla_client
from jaxlib.mlir import ir
from jaxlib.mlir.dialects import stablehlo

from irlens.model.errors import Refused


def from_bytecode(data: bytes) -> str:
    with mlir.make_ir_context() as context:
        context.allow_unregistered_dialects = True
        try:
            if b"StableHLO_v" in data[:32]:
                module = stablehlo.deserialize_portable_artifact(context, data)
            else:
                module = ir.Module.parse(data)
        except (ir.MLIRError, ValueError) as error:
            raise Refused(" ".join(str(error).split())[:300]) from None
        return str(module.operation.get_asm(enable_debug_info=True))


def from_hlo(text: str) -> str:
    try:
        module = xla_client.hlo.hlo_module_from_text(text)  # type: ignore[attr-defined]
        converted = _jax.mlir.hlo_to_stablehlo(module.as_serialized_hlo_module_proto())
    except RuntimeError as error:
        raise Refused(str(error)) from None
    return from_bytecode(converted)
