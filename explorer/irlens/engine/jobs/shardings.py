"""XLA's own parser of shardings. On some malformed ones it aborts the process."""

from typing import Any

from jaxlib import xla_client


def parse(text: str) -> list[str] | str:
    """The sharding of each leaf as a list of devices, or the reason why XLA refuses the text."""
    try:
        parsed = xla_client.HloSharding.from_string(text)
    except RuntimeError as error:
        lines = str(error).splitlines()
        return lines[min(1, len(lines) - 1)].rpartition("error: ")[2]
    is_tuple = parsed.to_proto().type == xla_client.OpSharding.Type.TUPLE
    return [_by_devices(leaf) for leaf in (parsed.tuple_elements() if is_tuple else [parsed])]


def _by_devices(leaf: Any) -> str:
    if str(leaf).startswith(("{mesh", "{maximal_mesh")):
        leaf = xla_client.HloSharding.v3_to_v2_sharding(leaf)
    return str(leaf)
