"""The same module for one device. Outside a manual computation, shardings change no value."""

import re

from irlens.ir import surgery, syntax
from irlens.ir.draft import Draft, Value

_KEYS = re.compile(r"(?:sdy|mhlo)\.(?:sharding\w*|num_partitions)$")
_NO_VALUE = ("sdy.mesh", "sdy.sharding_group")
_PER_DEVICE = ("sdy.manual_computation", "sdy.named_computation", "stablehlo.partition_id")


def is_possible(draft: Draft) -> bool:
    return not any(
        op.name in _PER_DEVICE
        or "SPMDFullToShardShape" in op.properties
        or "channel_handle" in op.properties
        for op in draft.module.walk()
    )


def unshard(draft: Draft) -> None:
    same: dict[Value, Value] = {}
    for op in (draft.module, *draft.module.walk()):
        op.attributes = _without(op.attributes)
        if "sharding" in op.properties:
            for key in ("arg_attrs", "res_attrs"):
                items = listed.items if (listed := op.get(key)) else []
                kept = ", ".join(f"{{{_without(item[1:-1])}}}" for item in items)
                op.set(**{key: f"[{kept}]" if items else None})
        if op.name == "sdy.constant":
            op.name = "stablehlo.constant"
    for block in list(draft.module.blocks()):
        for op in list(block.ops):
            if op.name.startswith("sdy.") or '"Sharding"' in op.properties:
                block.ops.remove(op)
                if op.name not in _NO_VALUE:
                    same[op.results[0]] = same.get(op.operands[0], op.operands[0])
    surgery.replace_uses(draft.module, same)


def _without(attributes: str) -> str:
    if "sharding" not in attributes and "num_partitions" not in attributes:
        return attributes
    return syntax.dictionary(
        {k: v for k, v in syntax.entries(attributes).items() if not _KEYS.match(k)}
    )
