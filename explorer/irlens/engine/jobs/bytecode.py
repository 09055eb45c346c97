"""Read MLIR bytecode and StableHLO portable artifacts, which the Enzyme wheel does not take."""

from jax._src.interpreters import mlir
from jaxlib.mlir import ir
from jaxlib.mlir.dialects import stablehlo

from irlens.model.errors import Refused


def to_text(data: bytes) -> str:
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
