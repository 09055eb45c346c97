"""Convert XLA's HLO text to StableHLO."""

from jaxlib import _jax, xla_client

from irlens.engine.jobs import bytecode
from irlens.model.errors import Refused


def to_stablehlo(text: str) -> str:
    try:
        module = xla_client.hlo.hlo_module_from_text(text)  # type: ignore[attr-defined]
        converted = _jax.mlir.hlo_to_stablehlo(module.as_serialized_hlo_module_proto())
    except RuntimeError as error:
        raise Refused(str(error)) from None
    return bytecode.to_text(converted)
