"""Ops by which a module on XLA calls a numbered function of the worker."""

import re
from collections.abc import Iterator, Sequence

from irlens.ir.draft import Block, Draft, Op, Value

_TARGET = '"xla_ffi_python_cpu_callback"'
_CONTROL_FLOW = ("func.func", "stablehlo.while", "stablehlo.if", "stablehlo.case")
"""XLA can call out from these. The bodies of reduce, sort and scatter run element by element."""


def call(number: int, operands: Sequence[Value], results: Sequence[Value] = ()) -> Op:
    made = Op("stablehlo.custom_call", list(operands), list(results), attributes=_config(number))
    made.set(
        call_target_name=_TARGET,
        has_side_effect="true",
        backend_config='""',
        operand_layouts=_by_rows(operands),
        result_layouts=_by_rows(results),
    )
    return made


def shift(draft: Draft, by: int) -> None:
    """Make room for so many callbacks before those that the module has."""
    for op in draft.module.walk():
        if op.get("call_target_name") == _TARGET:
            number = re.search(r"index = (\d+)", op.attributes)
            op.attributes = _config(by + int(number[1] if number else 0))


def blocks(op: Op) -> Iterator[Block]:
    """Those that a callback may stand in."""
    if op.name in _CONTROL_FLOW:
        for number, region in enumerate(op.regions):
            # A loop's condition runs once more than its body, and XLA wants it free of effects.
            if op.name == "stablehlo.while" and number == 0:
                continue
            for block in region:
                yield block
                for inner in list(block.ops):
                    yield from blocks(inner)


def _config(number: int) -> str:
    return f"mhlo.backend_config = {{index = {number} : ui64}}"


def _by_rows(values: Sequence[Value]) -> str:
    ranks = (len(value.type.shape or ()) for value in values)
    layouts = (
        f"dense<{list(reversed(range(rank))) or ''}> : tensor<{rank}xindex>" for rank in ranks
    )
    return f"[{', '.join(layouts)}]"
