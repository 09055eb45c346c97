"""Make kernels of code that is none: a function of scalars and memrefs, or `arith` on tensors."""

import math
import re
from collections.abc import Sequence

from irlens.ir import surgery, tensors
from irlens.ir.draft import Block, Draft, Op, Value
from irlens.ir.symbols import symbol
from irlens.model.types import Type

OF_SCALARS = "irlens.scalars"
ELEMENTWISE = "irlens.elementwise."
_PLAIN = re.compile(r"arith\.(constant|(add|sub|mul)[fi]|divf|negf|andi|ori|xori|select)")
"""StableHLO has the very same ops, so nothing can be lost by raising these."""


def is_scalar_code(function: Op) -> bool:
    """Whether it takes only scalars and memrefs that arrays can stand for, and returns scalars."""
    returned = [value.type for value in surgery.returned(function)]
    types = [*(value.type for value in function.body.arguments), *returned]
    return (
        bool(types)
        and all(type_.shape is None and tensors.standing_for(type_) for type_ in types)
        and not any(type_.startswith("memref") for type_ in returned)
    )


def as_call(draft: Draft, function: Op) -> Op:
    """A function of tensors. It returns what `function` does, and then what each memref holds.

    That is also what raising makes of a kernel.
    """
    given, returned = function.body.arguments, surgery.returned(function)
    memrefs = [at for at, value in enumerate(given) if value.type.startswith("memref")]
    if function not in draft.module.body.ops:
        draft.module.body.ops.append(function)
    if returned or len(memrefs) < len(given):
        draft.module.body.ops.append(function := _of_memrefs(function))
    arguments = [Value(_tensor(value.type), value.label) for value in given]
    blanks = [_blank(_tensor(value.type)) for value in returned]
    handed = [*arguments, *(blank.results[0] for blank in blanks)]
    launch = _jit_call(symbol(function) or "", handed, [*range(len(given), len(handed)), *memrefs])
    return surgery.function("irlens.wrapped", arguments, [*blanks, launch], launch.results)


def _of_memrefs(function: Op) -> Op:
    """A kernel that calls it, with a buffer for each of its arguments and results."""
    given, returned = function.body.arguments, surgery.returned(function)
    buffers = [Value(_memref(value.type)) for value in (*given, *returned)]
    ops, operands = [], []
    for value, buffer in zip(given, buffers, strict=False):
        operands.append(buffer if buffer.type == value.type else Value(value.type))
        if operands[-1] is not buffer:
            ops.append(Op("memref.load", [buffer], [operands[-1]]))
    ops.append(call := surgery.call(symbol(function) or "", function, operands))
    for value, buffer in zip(call.results, buffers[len(given) :], strict=True):
        ops.append(Op("memref.store", [value, buffer]))
    return surgery.function(OF_SCALARS, buffers, ops, [])


def is_raised_in_its_own_way(op: Op) -> bool:
    """For an `arith` or `math` op on tensors, which `arith-raise` might get wrong."""
    values = (*op.operands, *op.results)
    return (
        op.name.startswith(("arith.", "math."))
        and not _PLAIN.fullmatch(op.name)
        and len(op.results) == 1
        and len({value.type.shape for value in values}) == 1
        and all(tensors.parse(v.type) and tensors.standing_for(v.type.element) for v in values)
        and not op.results[0].type.is_dynamic
    )


def element_by_element(draft: Draft, op: Op) -> list[Op]:
    """The ops that replace it, which call a kernel. Like ops share theirs."""
    types = " ".join(value.type for value in (*op.operands, *op.results))
    name = f"{ELEMENTWISE}{op.name} {op.properties} {types}"
    count = math.prod(size or 0 for size in op.results[0].type.shape or ())
    values = [*op.operands, *op.results]
    buffers = [Value(Type(f"memref<{count}x{value.type.element}>")) for value in values]
    *operands, result = (Value(Type(value.type.element)) for value in values)
    index, mapped = Value(Type("index")), "map = affine_map<(d0) -> (d0)>"
    body = [
        Op("affine.load", [buffer, index], [scalar], mapped)
        for buffer, scalar in zip(buffers, operands, strict=False)
    ]
    body += [
        Op(op.name, operands, [result], op.properties),
        Op("affine.store", [result, buffers[-1], index], [], mapped),
        Op("affine.yield"),
    ]
    loop = Op("affine.for", regions=[[Block([index], body)]])
    loop.set(
        lowerBoundMap="affine_map<() -> (0)>",
        upperBoundMap=f"affine_map<() -> ({count})>",
        step="1 : index",
        operandSegmentSizes="array<i32: 0, 0, 0>",
    )
    if name not in surgery.symbols(draft):
        draft.module.body.ops.append(surgery.function(name, buffers, [loop], []))
    blank = _blank(op.results[0].type)
    launch = _jit_call(name, [*op.operands, *blank.results], [len(op.operands)])
    launch.results, launch.origin = op.results, op.origin
    return [blank, launch]


def _tensor(type_: str) -> Type:
    tensor = tensors.standing_for(type_)
    assert tensor is not None
    return Type.tensor(tensor.shape, tensor.element)


def _memref(type_: str) -> Type:
    return Type(type_ if type_.startswith("memref") else f"memref<{type_}>")


def _blank(type_: Type) -> Op:
    return surgery.zeros(Value(type_))


def _jit_call(kernel: str, operands: list[Value], returned: Sequence[int]) -> Op:
    aliases = (
        "#stablehlo.output_operand_alias<"
        f"output_tuple_indices = [{result if len(returned) > 1 else ''}], "
        f"operand_index = {operand}, operand_tuple_indices = []>"
        for result, operand in enumerate(returned)
    )
    call = Op("enzymexla.jit_call", operands, [Value(operands[at].type) for at in returned])
    call.set(fn=surgery.reference(kernel), output_operand_aliases=f"[{', '.join(aliases)}]")
    return call
