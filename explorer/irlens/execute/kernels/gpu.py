"""What a kernel has from a GPU, and Enzyme's lowering for the CPU does not supply."""

import re

from irlens.execute.kernels import safe_ops
from irlens.ir import surgery
from irlens.ir.draft import Draft, Op, Value
from irlens.model.types import Type

_SIZES = {"nctaid": 0, "grid_dim": 0, "ntid": 3, "block_dim": 3}
"""Where the x of each stands among the operands of a `kernel_call`."""
_AS_OPS = {
    **dict.fromkeys(("rsqrt", "rsqrtf"), "math.rsqrt"),
    **dict.fromkeys(("powi", "powif"), "math.fpowi"),
    **dict.fromkeys(("abs", "llabs"), "math.absi"),
    **dict.fromkeys(("min", "llmin"), "arith.minsi"),
    **dict.fromkeys(("max", "llmax"), "arith.maxsi"),
}
"""Functions of libdevice, less their `__nv_`, that the C library lacks."""
_CLASSES = {
    **dict.fromkeys(("isnand", "isnanf"), 0b0000000011),
    **dict.fromkeys(("isinfd", "isinff"), 0b1000000100),
    **dict.fromkeys(("isfinited", "finitef"), 0b0111111000),
}
"""Those that test a number, with their masks for `llvm.is.fpclass`."""


def fill_in_sizes(module: Op, call: Op, constants: dict[Value, Op]) -> None:
    """The sizes of the grid and of a block become constants."""
    if call.name != "enzymexla.kernel_call":
        return
    for op in module.walk():
        asked = re.fullmatch(r"(?:nvvm\.read\.ptx\.sreg|gpu)\.(\w+)(?:\.([xyz]))?", op.name)
        if asked and asked[1] in _SIZES:
            dimension = op.get("dimension")
            axis = "xyz".index(dimension.case if dimension else asked[2])
            constant = constants.get(call.operands[_SIZES[asked[1]] + axis])
            if constant and (size := constant.get("value")) and size.integer is not None:
                op.name, op.attributes = "arith.constant", ""
                op.properties = f"value = {size.integer} : {op.results[0].type}"


def replace_libdevice(draft: Draft) -> None:
    defined = surgery.symbols(draft)
    outside = [n for n, op in defined.items() if n.startswith("__nv_") and op.regions == [[]]]
    surgery.replace_ops(draft.module.blocks(), lambda op: _as_ops(op, outside))
    renamed = {n: plain for n in outside if (plain := safe_ops.in_libm(n))}
    surgery.rename(draft, renamed)
    once = surgery.symbols(draft).values()  # the fast and the exact one now have the same name
    draft.module.body.ops = list(once)


def _as_ops(call: Op, outside: list[str]) -> list[Op]:
    callee = call.get("callee")
    if not (callee and callee.string in outside and len(call.results) == 1):
        return [call]
    name = callee.string.removeprefix("__nv_")
    if name in _AS_OPS:
        return [Op(_AS_OPS[name], call.operands, call.results, origin=call.origin)]
    if name not in _CLASSES:
        return [call]
    mask = f"bit = {_CLASSES[name]} : i32"
    test = Op("llvm.intr.is.fpclass", call.operands, [Value(Type("i1"))], mask, origin=call.origin)
    return [test, Op("arith.extui", test.results, call.results, origin=call.origin)]
