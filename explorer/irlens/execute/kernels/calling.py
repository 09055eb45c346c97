"""Have XLA run a module's StableHLO, and call back for each of its kernels."""

import re
from collections.abc import Callable
from itertools import count

from irlens.engine import runtimes
from irlens.engine.protocol import KernelCall
from irlens.enzyme.lowerings import KERNEL_CALLS
from irlens.execute import callbacks
from irlens.execute.kernels import building, wrapping
from irlens.ir import surgery, tensors
from irlens.ir.draft import Draft, Op
from irlens.ir.symbols import is_constant
from irlens.model.errors import Refused

_ALIAS = re.compile(r"output_tuple_indices = \[(\d*)\],\s*operand_index = (\d+)")
_MOST_ELEMENTWISE = 200
_JIT_SECONDS = 60


def make_kernels_of_arith(draft: Draft) -> None:
    """Past a number of such ops they are all left to `arith-raise`, which is far quicker."""
    blocks = [block for op in draft.module.body.ops for block in callbacks.blocks(op)]
    chosen = {op for block in blocks for op in block.ops if wrapping.is_raised_in_its_own_way(op)}
    if len(chosen) <= _MOST_ELEMENTWISE:
        surgery.replace_ops(
            blocks, lambda op: wrapping.element_by_element(draft, op) if op in chosen else [op]
        )


def replace_calls(
    draft: Draft, is_trusted: bool, whole: Callable[[str], str]
) -> tuple[KernelCall, ...]:
    """The kernels get the first numbers among the callbacks. `whole` restores long constants."""
    found = [op for op in draft.module.walk() if op.name in KERNEL_CALLS]
    constants = {op.results[0]: op for op in draft.module.walk() if is_constant(op) and op.results}
    made = []
    for op in found:
        sizes = op.operands[:10] if op.name == "enzymexla.kernel_call" else ()
        launch = {v: constants[v] for v in sizes if v in constants and v.type == "tensor<i64>"}
        kernel = building.built(whole(building.alone(draft, op, launch)), is_trusted)
        made.append(KernelCall(kernel, _returned(op, kernel.buffers), op.origin))
        if kernel.allocas is None:  # it may hold anything, so ask now, while raising is a way out
            runtimes.compile_kernel(made[-1], _JIT_SECONDS)
    callbacks.shift(draft, len(found))
    for number, op, call in zip(count(), found, made, strict=False):
        buffers = op.operands[len(op.operands) - call.kernel.buffers :]
        new = callbacks.call(number, buffers, op.results)
        op.name, op.operands = new.name, new.operands
        op.properties, op.attributes = new.properties, new.attributes
    prune(draft)
    return tuple(made)


def prune(draft: Draft) -> None:
    """Remove what `@main` does not reach, which XLA may not even be able to parse."""
    names = (op.name for op in draft.module.body.ops)
    code = [name for name in names if name.startswith(("func.", "llvm.", "gpu.", "memref."))]
    surgery.prune(draft, [surgery.symbols(draft)["main"]], [*code, "builtin.module"])


def _returned(call: Op, buffers: int) -> tuple[int, ...]:
    """For each result, the buffer that it is."""
    handed = call.operands[len(call.operands) - buffers :]
    if buffers > len(call.operands) or (call.name.endswith("jit_call") and handed != call.operands):
        raise Refused(f"The kernel takes {buffers} buffers, and is given another number.")
    for value in handed:
        tensor = tensors.parse(value.type)
        if tensor is None or None in tensor.shape or tensors.bits(tensor.dtype) < 8:
            raise Refused(f"The kernel is given a {value.type}.")
    for layout in re.findall(r"dense<\[([\d, ]+)\]>", call.get("operand_layouts") or ""):
        if (order := list(map(int, layout.split(",")))) != sorted(order, reverse=True):
            raise Refused("The kernel's buffers are not laid out by rows.")
    aliases = _ALIAS.findall(call.get("output_operand_aliases") or "")
    by_result = {int(result or 0): int(operand) for result, operand in aliases}
    returned = tuple(by_result.get(result, buffers) for result in range(len(call.results)))
    for result, at in zip(call.results, returned, strict=True):
        if at >= buffers or handed[at].type != result.type:
            raise Refused("A result of the kernel is none of the buffers that it is given.")
    return returned
