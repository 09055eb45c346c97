"""Convert XLA's HLO text to StableHLO."""

from jaxlib import _hlo, _jax

from irlens.engine.jobs import bytecode
from irlens.model.errors import EngineError


def to_stablehlo(text: str) -> str:
    try:
        module = _hlo.hlo_module_from_text(text)
        converted = _jax.mlir.hlo_to_stablehlo(module.as_serialized_hlo_module_proto())
    except RuntimeError as error:
        raise EngineError(str(error)) from None
    return bytecode.to_text(converted)
