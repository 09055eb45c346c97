"""A function in which `enzyme.ignore_derivatives` holds its operand fixed, for finite differences.

The function is computed twice in step: at the point itself, and at a point moved a little. Where
the second would ignore derivatives, it takes the value of the first. Loops, branches and calls
carry both, so each iteration and each call holds a value of its own.
"""

from dataclasses import replace

from irlens.enzyme.ad_ops import GRAFT_MARK, IGNORE
from irlens.ir import attributes, surgery, syntax
from irlens.ir.attributes import AnyOp
from irlens.ir.draft import Block, Draft, Op, Value
from irlens.model.errors import Refused
from irlens.model.reach import reachable

_CALLEE = {"func.call": "callee", "enzyme.batch": "fn"}
_BRANCHES = ("stablehlo.if", "stablehlo.case")
_SUFFIX = ".held"


def is_meant(op: AnyOp) -> bool:
    """Whether it asks for a derivative other than the true one."""
    return op.name == IGNORE and attributes.get(op, GRAFT_MARK) is None


def held(draft: Draft, function: Op) -> Op:
    """A function of the fixed arguments and then the moved ones, with the moved results."""
    doubled = _Doubler(draft).function(function, "irlens" + _SUFFIX)
    results = surgery.returned(doubled)
    del results[: len(results) // 2]
    return doubled


class _Doubler:
    def __init__(self, draft: Draft) -> None:
        self._draft, self._functions = draft, surgery.symbols(draft)
        self._ignoring = _functions_that_ignore(self._functions)
        self._doubled: set[str] = set()
        self._moved: dict[Value, Value] = {}
        """A value that is not here is the same at both points."""

    def function(self, function: Op, name: str) -> Op:
        if function.name != "func.func" or len(function.regions[0]) != 1:
            raise Refused(f"{IGNORE} cannot be held fixed in a function of several blocks.")
        *ops, end = (body := self._block(function.body)).ops
        return surgery.function(name, body.arguments, ops, end.operands)

    def _block(self, block: Block) -> Block:
        arguments = self._define(block.arguments)
        *ops, end = block.ops
        doubled = [new for op in ops for new in self._op(op)]
        return Block(arguments, [*doubled, replace(end, operands=self._both(end.operands))])

    def _op(self, op: Op) -> list[Op]:
        if is_meant(op):
            return [surgery.clone(op)]
        if not self._ignores(op):
            return self._twice(op)
        if op.name in _CALLEE:
            return [self._call(op)]
        if op.name in _BRANCHES or op.name == "stablehlo.while":
            return [self._control_flow(op)]
        raise Refused(f"{IGNORE} cannot be held fixed inside {op.name}.")

    def _twice(self, op: Op) -> list[Op]:
        if not any(value in self._moved for value in surgery.captured(op)):
            return [surgery.clone(op)]
        self._define(op.results)
        for block in op.blocks():
            self._define(block.arguments)
        for inner in op.walk():
            self._define(inner.results)
        return [surgery.clone(op), surgery.clone(op, lambda value: self._moved.get(value, value))]

    def _call(self, op: Op) -> Op:
        key = _CALLEE[op.name]
        name = syntax.unquote(op.get(key) or "")
        if name not in self._doubled:
            self._doubled.add(name)
            self._draft.module.body.ops.append(self.function(self._functions[name], name + _SUFFIX))
        call = Op(op.name, self._both(op.operands), self._define(op.results), op.properties)
        call.set(**{key: surgery.reference(name + _SUFFIX)}, arg_attrs=None, res_attrs=None)
        return call

    def _control_flow(self, op: Op) -> Op:
        """The fixed point chooses the path for both, as it does for a derivative."""
        regions = [[self._block(block)] for (block,) in op.regions]
        operands = list(op.operands)
        if op.name == "stablehlo.while":
            operands = self._both(op.operands)
            del regions[0][0].ops[-1].operands[1:]
        return Op(op.name, operands, self._define(op.results), regions=regions, origin=op.origin)

    def _ignores(self, op: Op) -> bool:
        return _holds_one(op) or not self._ignoring.isdisjoint(surgery.references(op))

    def _define(self, values: list[Value]) -> list[Value]:
        self._moved.update({value: Value(value.type) for value in values})
        return self._both(values)

    def _both(self, values: list[Value]) -> list[Value]:
        return [*values, *(self._moved.get(value, value) for value in values)]


def _holds_one(op: Op) -> bool:
    return any(map(is_meant, op.walk()))


def _functions_that_ignore(functions: dict[str, Op]) -> set[str]:
    """Those that hold the op, and those that lead to one that does."""
    callers: dict[str, list[str]] = {}
    for name, function in functions.items():
        for callee in surgery.references(function):
            callers.setdefault(callee, []).append(name)
    holders = (name for name, function in functions.items() if _holds_one(function))
    return set(reachable(holders, lambda name: callers.get(name, ())))
