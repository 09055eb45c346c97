"""Put the calls of guard.mlir into a kernel: first around its loops, then before each access."""

import re
from collections.abc import Iterator
from itertools import count

from irlens.engine.protocol import Stop
from irlens.execute.kernels.safe_ops import GUARD, HINTS
from irlens.ir import surgery, syntax
from irlens.ir.draft import Draft, Op, Value
from irlens.model.types import Type

POINTER, _I1, _I64 = Type("!llvm.ptr"), Type("i1"), Type("i64")
_READ, _WRITE, _COMMUTES = range(3)
_EXCHANGE = 0
"""The `bin_op` of an `llvm.atomicrmw` that only stores."""
_DECLARATIONS = {"tick": "(i64) -> ()", "require": "(i1, i64, i64, i64, i64, i64) -> ()"}
_SAFE_CODE = '["no-builtins", ["no-jump-tables", "true"], ["probe-stack", "inline-asm"]]'
"""With these, undefined behaviour can neither jump out of the code nor past the stack's end."""


class _Before:
    """New ops, to stand before one op of the kernel."""

    def __init__(self, op: Op) -> None:
        self.ops: list[Op] = []
        self._origin = op.origin

    def make(self, name: str, operands: list[Value], type_: str, properties: str = "") -> Value:
        results = [Value(Type(type_))]
        self.ops.append(Op(name, operands, results, properties, origin=self._origin))
        return results[0]

    def number(self, value: object, type_: str = _I64) -> Value:
        return self.make("arith.constant", [], type_, f"value = {value} : {type_}")

    def call(self, name: str, *given: Value | int, returns: Value | None = None) -> None:
        operands = [one if isinstance(one, Value) else self.number(one) for one in given]
        callee, results = f"callee = @{GUARD}{name}", [returns] if returns else []
        self.ops.append(Op("func.call", operands, results, callee, origin=self._origin))

    def require(self, holds: Value, why: Stop, *details: Value | int) -> None:
        self.call("require", holds, why.value, max(self._origin, 0), *(*details, 0, 0, 0)[:3])

    def as_i64(self, value: Value) -> Value:
        if value.type == _I64:
            return value
        if value.type.startswith(POINTER):
            return self.make("llvm.ptrtoint", [value], _I64)
        return self.make(
            "arith.index_cast" if value.type == "index" else "arith.extui", [value], _I64
        )

    def is_below(self, value: Value, limit: int) -> Value:
        operands = [value, self.number(limit, value.type)]
        return self.make("arith.cmpi", operands, _I1, "predicate = 6 : i64")

    def size_of(self, type_: str) -> Value:
        """As LLVM lays it out: the address of the second one after null."""
        null = self.make("llvm.mlir.zero", [], POINTER)
        step = f"elem_type = {type_}, rawConstantIndices = array<i32: 1>"
        return self.as_i64(self.make("llvm.getelementptr", [null], POINTER, step))

    def access(self, address: Value, size: Value, mode: int, new: Value | None = None) -> Value:
        """The real address."""
        real, new = Value(POINTER), new or self.make("llvm.mlir.zero", [], POINTER)
        self.call(
            "access", self.as_i64(address), size, mode, new, max(self._origin, 0), returns=real
        )
        return real


def watch_loops_and_indices(draft: Draft) -> None:
    """For what lowering loses: which loops are parallel, their steps, and the sizes of memrefs."""

    def change(op: Op) -> list[Op]:
        before, inside, after = _Before(op), _Before(op), _Before(op)
        if op.name == "scf.parallel":
            for where, by in ((before, 1), (inside, 0), (after, -1)):
                where.call("tick", by)
            op.body.ops[:0] = inside.ops
        elif op.name == "scf.for":
            step = op.operands[2]
            compared = [step, before.number(0, step.type)]
            is_positive = before.make("arith.cmpi", compared, _I1, "predicate = 4 : i64")
            before.require(is_positive, Stop.UNDEFINED)
        elif op.name in ("memref.load", "memref.store", "memref.atomic_rmw"):
            memref, *indices = op.operands[op.name != "memref.load" :]
            sizes = re.findall(r"\d+|\?", re.sub(r"memref<((?:[\d?]+x)*).*", r"\1", memref.type))
            for dimension, (index, size) in enumerate(zip(indices, sizes, strict=True)):
                if size != "?":
                    inside_it = before.is_below(index := before.as_i64(index), int(size))
                    before.require(inside_it, Stop.INDEX, dimension, index, int(size))
        return [*before.ops, op, *after.ops]

    surgery.replace_ops(draft.module.blocks(), change)
    for name, signature in _DECLARATIONS.items():
        declared = Op("func.func", regions=[[]])
        declared.set(
            sym_name=f'"{GUARD}{name}"', function_type=signature, sym_visibility='"private"'
        )
        draft.module.body.ops.append(declared)


def check_accesses(draft: Draft, buffers: int, is_masked: bool) -> int:
    """For a kernel with only safe ops, whose arguments are so many buffers. Counts its allocas.

    If it `is_masked`, as raised code is, an op that has no defined result gets any, and goes on.
    """
    numbers = count(buffers + 1)
    functions = surgery.symbols(draft)
    draft.module.body.ops = [op for name, op in functions.items() if not name.startswith(GUARD)]
    for function in draft.module.body.ops:
        kept = {key: function.get(key) for key in ("sym_name", "function_type")}
        function.properties = function.attributes = ""
        function.set(**kept, passthrough=_SAFE_CODE if function.regions[0] else None)
        if function.regions[0]:
            _Accesses(function, numbers, is_masked).check()
    return next(numbers) - buffers - 1


class _Accesses:
    def __init__(self, function: Op, numbers: Iterator[int], is_masked: bool) -> None:
        self._function, self._numbers, self._is_masked = function, numbers, is_masked
        self._used = {value for op in function.walk() for value in op.operands}
        self._at_entry = _Before(function)
        self._slots: dict[str, Value] = {}

    def check(self) -> None:
        surgery.replace_ops(self._function.blocks(), self._checked)
        self._function.body.ops[:0] = self._at_entry.ops

    def _checked(self, op: Op) -> list[Op]:
        before, op.attributes = _Before(op), ""
        match op.name.removeprefix("llvm."):
            case _ if op.name in HINTS:
                return []
            case "mlir.undef" | "mlir.poison" | "intr.stacksave":
                op.name, op.properties = "llvm.mlir.zero", ""
            case "call":
                return [_plain_call(op)]
            case "alloca":
                each = before.size_of(op.get("elem_type") or "")
                size = before.make("arith.muli", [each, before.as_i64(op.operands[0])], _I64)
                number, address = next(self._numbers), Value(_I64)
                before.call("allocate", number, size, max(op.origin, 0), returns=address)
                op.name, op.operands, op.properties = "llvm.inttoptr", [address], ""
            case "load" | "store" | "atomicrmw":
                self._one_value(op, before)
            case "intr.memcpy" | "intr.memmove" | "intr.memset":
                _many_bytes(op, before)
            case "unreachable" | "intr.trap":
                before.require(before.number(0, _I1), Stop.UNDEFINED)
            case "intr.assume":
                before.require(op.operands[0], Stop.UNDEFINED)
                return before.ops
            case _ if is_defined := _is_defined(op, before):
                if self._is_masked:
                    last = op.operands[-1]
                    one = before.number("1.0" if "f" in last.type else 1, last.type)
                    op.operands[-1] = before.make(
                        "arith.select", [is_defined, last, one], last.type
                    )
                else:
                    before.require(is_defined, Stop.UNDEFINED)
        return [*before.ops, op]

    def _one_value(self, op: Op, before: _Before) -> None:
        if op.name == "llvm.load":
            type_, at, mode, new = op.results[0].type, 0, _READ, None
        elif op.name == "llvm.store":
            type_, at, mode, new = op.operands[0].type, 1, _WRITE, self._slot(op.operands[0].type)
            before.ops.append(Op("llvm.store", [op.operands[0], new]))
        else:
            kind = op.get("bin_op")
            commutes = kind and kind.integer != _EXCHANGE and op.results[0] not in self._used
            type_, at, mode, new = op.results[0].type, 0, _COMMUTES if commutes else _WRITE, None
        op.operands[at] = before.access(op.operands[at], before.size_of(type_), mode, new)
        if op.name == "llvm.atomicrmw":
            op.properties = f"bin_op = {op.get('bin_op')}, ordering = 2 : i64"
        else:
            op.properties = "alignment = 1 : i64"

    def _slot(self, type_: str) -> Value:
        """Real memory, where a value waits to be compared with the one that it replaces."""
        if type_ not in self._slots:
            one, element = self._at_entry.number(1), f"elem_type = {type_}"
            self._slots[type_] = self._at_entry.make("llvm.alloca", [one], POINTER, element)
        return self._slots[type_]


def _plain_call(op: Op) -> Op:
    """With no attribute that would change how it is made."""
    (name,) = surgery.references(op)
    callee = f"callee = {surgery.reference(name)}"
    if name.startswith(GUARD):
        return Op("func.call", op.operands, op.results, callee)
    return llvm_call(name, op.operands, op.results)


def llvm_call(name: str, operands: list[Value], results: list[Value]) -> Op:
    properties = {
        "callee": surgery.reference(name),
        "operandSegmentSizes": f"array<i32: {len(operands)}, 0>",
        "op_bundle_sizes": "array<i32>",
    }
    return Op("llvm.call", operands, results, syntax.dictionary(properties))


def _many_bytes(op: Op, before: _Before) -> None:
    size, source = before.as_i64(op.operands[2]), None
    if op.name != "llvm.intr.memset":
        op.name = "llvm.intr.memmove"
        op.operands[1] = source = before.access(op.operands[1], size, _READ)
    op.operands[0], op.operands[2] = before.access(op.operands[0], size, _WRITE, source), size
    op.properties = "isVolatile = false"


def _is_defined(op: Op, before: _Before) -> Value | None:
    """Where LLVM promises no result, raised code may rightly give another than this run would."""
    last = op.operands[-1] if op.operands else Value(POINTER)
    bits = int(found[1]) if (found := re.fullmatch(r"i(\d+)", last.type)) else 0
    match op.name.removeprefix("llvm."):
        case "udiv" | "sdiv" | "urem" | "srem" if bits:
            zero = before.number(0, last.type)
            return before.make("arith.cmpi", [last, zero], _I1, "predicate = 1 : i64")
        case "shl" | "lshr" | "ashr" if bits > 1:
            return before.is_below(last, bits)
        case "fptosi" | "fptoui" if last.type in ("f32", "f64"):
            return _fits_integer(op, before)
    return None


def _fits_integer(op: Op, before: _Before) -> Value:
    (value,), bits = op.operands, min(int(op.results[0].type[1:]), 127)
    low, high = (
        (-1, 2**bits) if op.name == "llvm.fptoui" else (-(2 ** (bits - 1)) - 1, 2 ** (bits - 1))
    )
    above, below = (
        before.make("arith.cmpf", [value, before.number(f"{limit}.0", value.type)], _I1, predicate)
        for limit, predicate in ((low, "predicate = 2 : i64"), (high, "predicate = 4 : i64"))
    )
    return before.make("arith.andi", [above, below], _I1)
