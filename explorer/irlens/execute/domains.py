"""Where an op, or its derivative, stops being finite, and how to keep its operand from there."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from irlens.ir import dense, tensors
from irlens.ir.draft import Op, Value
from irlens.ir.tensors import Array
from irlens.model.types import Type

_SIGNS = {"LE": "<=", "GE": ">=", "EQ": "=="}
_TESTS = {"LE": np.less_equal, "GE": np.greater_equal, "EQ": np.equal}


class Edge(NamedTuple):
    """The operands that are at the end of an op's domain, or beyond it."""

    direction: str
    bound: float
    safe: float = 1.0
    operand: int = 0
    of_magnitude: bool = False

    def holds(self, operands: Sequence[Array]) -> Array:
        x = tensors.widest(operands[self.operand])
        by_magnitude = self.of_magnitude or np.iscomplexobj(x)
        return np.asarray(_TESTS[self.direction](np.abs(x) if by_magnitude else x, self.bound))

    def __str__(self) -> str:
        x = "abs(x)" if self.of_magnitude else "x"
        return f"where({x} {_SIGNS[self.direction]} {self.bound:g}, {self.safe:g}, x)"

    def guard(self, op: Op) -> list[Op]:
        """Give `op` the guarded operand. The ops that compute it have to go before `op`."""
        x, ops = op.operands[self.operand], []
        tensor = tensors.parse(x.type)
        assert tensor is not None

        def add(name: str, type_: Type, *operands: Value, properties: str = "") -> Value:
            ops.append(Op(f"stablehlo.{name}", list(operands), [Value(type_)], properties))
            return ops[-1].results[0]

        def constant(number: float) -> Value:
            literal = dense.literal(np.array(number, tensor.dtype), x.type)
            return add("constant", x.type, properties=f"value = {literal}")

        tested = add("abs", x.type, x) if self.of_magnitude else x
        how = f"comparison_direction = #stablehlo<comparison_direction {self.direction}>"
        flags = Type.tensor([size or 0 for size in tensor.shape], "i1")
        outside = add("compare", flags, tested, constant(self.bound), properties=how)
        op.operands[self.operand] = add("select", x.type, outside, constant(self.safe), x)
        return ops


_EDGES = {
    **dict.fromkeys(("sqrt", "rsqrt", "log", "power"), Edge("LE", 0)),
    **dict.fromkeys(("asin", "acos", "atanh", "erf_inv"), Edge("GE", 1, 0, of_magnitude=True)),
    **dict.fromkeys(("divide", "remainder", "atan2"), Edge("EQ", 0, operand=1)),
    "cbrt": Edge("EQ", 0),
    "log_plus_one": Edge("LE", -1),
    "acosh": Edge("LE", 1, 2),
}


def edge(name: str, dtype: np.dtype[np.generic]) -> Edge | None:
    """`name` is without its dialect."""
    if name in ("exponential", "exponential_minus_one", "sinh", "cosh"):
        limit = math.floor(math.log(float(tensors.float_info(dtype).max)))
        return Edge("GE", limit, 0, of_magnitude=name.endswith("h"))
    return _EDGES.get(name)
