"""What the region of a sort, a reduction or a scatter computes from its scalars."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

from irlens.inputs.jax.equations import Function
from irlens.ir import dense, surgery, symbols
from irlens.ir.draft import Block, Draft, Op, Value
from irlens.ir.tensors import Array
from irlens.model.errors import Refused
from irlens.repair.jax import elementwise

Combiner = Literal["sum", "prod", "max", "min", "logsumexp", "sub", "first", "second"]

_RESHAPING = ("broadcast_in_dim", "convert", "reshape", "transpose")
"""On scalars of one type they do nothing. Reactant leaves them in what it traces."""
_COMMUTATIVE = ("add", "multiply", "maximum", "minimum")
_MOST_CALLS = 16
_LONGEST_FORMULA = 500
_LOGADDEXP = "add(log_plus_one(exponential(negate(abs(subtract(a, b))))), maximum(a, b))"
_COMBINERS: dict[str, Combiner] = {
    "a": "first",
    "b": "second",
    "add(a, b)": "sum",
    "subtract(a, b)": "sub",
    "multiply(a, b)": "prod",
    "maximum(a, b)": "max",
    "minimum(a, b)": "min",
    _LOGADDEXP: "logsumexp",
    f"select(NE(subtract(a, b), subtract(a, b)), add(a, b), {_LOGADDEXP})": "logsumexp",
}


class Definitions:
    """What the ops of a module can refer to, looked up once."""

    def __init__(self, draft: Draft) -> None:
        self.constants = {
            op.results[0]: op for op in draft.module.walk() if symbols.is_constant(op)
        }
        self.functions = surgery.symbols(draft)

    def scalar(self, value: Value) -> Array | None:
        """Its number, if it is a constant."""
        maker = self.constants.get(value)
        literal = maker.get("value") if maker else None
        return dense.array(literal) if literal and literal.startswith("dense<") else None


class _Step(NamedTuple):
    op: Op
    operands: list[int]
    """Places in the list of the region's arguments and then each step's result."""


class Region:
    def __init__(self, op: Op, around: Definitions) -> None:
        """Raises Refused if it reads a value from outside, other than a constant."""
        self._around, self._arity = around, len(op.body.arguments)
        self._steps: list[_Step] = []
        self._results = self._take(op.body, range(self._arity), _MOST_CALLS)

    def function(self) -> Function:
        """It works on each element of arrays. Raises Refused if JAX lacks one of its ops."""
        functions = {step.op: elementwise.in_region(step.op) for step in self._steps}
        return lambda *scalars: self._evaluate(scalars, lambda op, given: functions[op](*given))

    def combiner(self, result: int) -> Combiner | None:
        """What it does to the two arguments of this result, if it is a usual thing."""
        names = ["?"] * self._arity
        names[result], names[result + self._arity // 2] = "a", "b"
        return _COMBINERS.get(self._evaluate(names, _formula)[result])

    def _evaluate(self, given: Sequence[Any], apply: Callable[[Op, list[Any]], Any]) -> list[Any]:
        values = list(given)
        for op, operands in self._steps:
            values.append(apply(op, [values[place] for place in operands]))
        return [values[place] for place in self._results]

    def _take(self, block: Block, given: Sequence[int], calls: int) -> list[int]:
        """Adds the block's steps, and returns the places of its results."""
        places = dict(zip(block.arguments, given, strict=True))
        for op in block.ops[:-1]:
            operands = [self._place(value, places) for value in op.operands]
            if op.name == "func.call":
                made = self._take(self._callee(op, calls), operands, calls - 1)
            elif _does_nothing(op):
                made = operands
            elif len(op.results) == 1 and op.results[0].type.shape == ():
                made = [self._add(op, operands)]
            else:
                raise Refused(f"Its region holds {op.name}, which does not give one scalar.")
            places.update(zip(op.results, made, strict=True))
        return [self._place(value, places) for value in block.ops[-1].operands]

    def _add(self, op: Op, operands: list[int]) -> int:
        self._steps.append(_Step(op, operands))
        return self._arity + len(self._steps) - 1

    def _place(self, value: Value, places: dict[Value, int]) -> int:
        if value in places:
            return places[value]
        if (maker := self._around.constants.get(value)) is None or value.type.shape != ():
            raise Refused("Its region reads a value from outside that is not a scalar constant.")
        return self._add(maker, [])

    def _callee(self, call: Op, calls: int) -> Block:
        name = call.get("callee")
        function = self._around.functions.get(name.string if name else "")
        if not calls or function is None or len(function.regions[0]) != 1:
            raise Refused(f"Its region calls {name}, which irlens cannot follow.")
        return function.body


def _does_nothing(op: Op) -> bool:
    is_reshaping = op.name.removeprefix("stablehlo.") in _RESHAPING
    return is_reshaping and op.operands[0].type == op.results[0].type


def _formula(op: Op, operands: list[str]) -> str:
    direction = op.get("comparison_direction")
    name = direction.case if direction else op.name.removeprefix("stablehlo.")
    formula = f"{name}({', '.join(sorted(operands) if name in _COMMUTATIVE else operands)})"
    return formula.replace("abs(subtract(b, a))", "abs(subtract(a, b))")[:_LONGEST_FORMULA]
