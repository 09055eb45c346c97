"""Straight-line ops as formulas that a person can read, such as `dy * (1 - y*y)`."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from irlens.ir import attributes, dense, symbols
from irlens.model.table import Op, Table

_COMPARISON, _SUM, _PRODUCT, _SIGN, _POWER, _ATOM = range(6)
_INFIX = {
    "add": ("+", _SUM),
    "subtract": ("-", _SUM),
    "multiply": ("*", _PRODUCT),
    "divide": ("/", _PRODUCT),
    "power": ("**", _POWER),
}
_DIRECTIONS = {"EQ": "==", "NE": "!=", "LT": "<", "LE": "<=", "GT": ">", "GE": ">="}
_USUAL_NAMES = {
    "broadcast_in_dim": "broadcast",
    "cosine": "cos",
    "dot_general": "dot",
    "exponential": "exp",
    "exponential_minus_one": "expm1",
    "log_plus_one": "log1p",
    "maximum": "max",
    "minimum": "min",
    "select": "where",
    "sine": "sin",
}
_REDUCTIONS = {"add": "sum", "multiply": "prod", "maximum": "max", "minimum": "min"}
_CONTRACTION = re.compile(
    r"#stablehlo.dot<lhs_contracting_dimensions = \[(\d)\], rhs_contracting_dimensions = \[(\d)\]>"
)
_WORTH_A_NAME = 24
"""A part that is used twice gets a line of its own if it has more characters than this."""


class Term(NamedTuple):
    text: str
    binds: int = _ATOM

    def within(self, binds: int) -> str:
        return self.text if self.binds >= binds else f"({self.text})"


ZERO = Term("0")


class Formulas:
    """Of the ops directly inside one function. Equal computations get equal terms."""

    def __init__(self, table: Table, named: Mapping[int, str]) -> None:
        self._table = table
        self._terms = {value: Term(name) for value, name in named.items()}
        self._aliases: dict[str, Term] = {}
        self.definitions: list[str] = []
        """Lines such as `t1 = ...`, for the parts that the terms asked for so far share."""

    def alias(self, term: Term, name: str) -> None:
        """From now on, write `name` wherever `term` comes up."""
        self._aliases[term.text] = Term(name)

    def of(self, value: int) -> Term:
        if value not in self._terms:
            table = self._table
            record = table.values[value]
            term = self.of_op(record.op)
            if len(table.ops[record.op].results) > 1:
                term = Term(f"{term.within(_ATOM)}[{record.position}]")
            is_shared = len(table.users[value]) > 1 and len(term.text) > _WORTH_A_NAME
            if is_shared and term.text not in self._aliases:
                self.alias(term, name := f"t{len(self.definitions) + 1}")
                self.definitions.append(f"{name} = {term.text}")
            self._terms[value] = term
        return self._aliases.get(self._terms[value].text, self._terms[value])

    def of_op(self, index: int) -> Term:
        table, op = self._table, self._table.ops[index]
        if symbols.is_constant(op):
            return Term(text := number(op) or "constant", _SIGN if text[0] == "-" else _ATOM)
        name, terms = _short(op), [self.of(value) for value in op.operands]
        ranks = [len(type_.shape or ()) for type_ in table.types(op.operands)]
        if name in _INFIX:
            return _infix(name, *terms)
        if name == "negate":
            return Term(f"-{terms[0].within(_POWER)}", _SIGN)
        if name == "compare" and (direction := attributes.get(op, "comparison_direction")):
            left, right = (term.within(_SUM) for term in terms)
            return Term(f"{left} {_DIRECTIONS[direction.case]} {right}", _COMPARISON)
        if _changes_nothing(table, op):
            return terms[0]
        if name == "transpose" and ranks == [2]:
            return _transposed(terms[0])
        numbers = attributes.get(op, "dot_dimension_numbers") or ""
        if ranks == [2, 2] and (axes := _CONTRACTION.fullmatch(numbers)):
            first = terms[0] if axes[1] == "1" else _transposed(terms[0])
            second = terms[1] if axes[2] == "0" else _transposed(terms[1])
            return Term(f"{first.within(_PRODUCT)} @ {second.within(_SIGN)}", _PRODUCT)
        if name == "reduce" and len(body := list(table.children(index))) == 2:
            kind = _REDUCTIONS.get(_short(table.ops[body[0]]))
            start = table.ops[table.values[op.operands[1]].op]
            if kind and symbols.is_constant(start):
                name, terms = kind, terms[:1]
        return _call(_USUAL_NAMES.get(name, name), terms)


def number(op: attributes.AnyOp) -> str | None:
    """The one number that a constant holds in all its elements."""
    value = attributes.get(op, "value") or ""
    found = re.fullmatch(r"dense<([^\[\]\"]+)> : tensor<(?:\d+x)*(.+)>", value)
    if found is None:
        return None
    try:
        scalar = dense.array(f"dense<{found[1]}> : tensor<{found[2]}>").item()
    except ValueError:  # a type that numpy lacks
        return found[1]
    if isinstance(scalar, complex) and scalar.imag:
        return f"({scalar:g})"
    return str(scalar).lower() if isinstance(scalar, bool) else f"{scalar.real:g}"


def _short(op: Op) -> str:
    target = attributes.get(op, "call_target_name")
    return target.string if target else op.name.partition(".")[2]


def _call(name: str, terms: Sequence[Term]) -> Term:
    return Term(f"{name}({', '.join(term.text for term in terms)})")


def _infix(name: str, left: Term, right: Term) -> Term:
    sign, binds = _INFIX[name]
    if name == "add" and ZERO in (left, right):  # every gradient starts as 0
        return right if left == ZERO else left
    if name == "multiply" and left == right and left.text.isalnum():
        return Term(f"{left.text}*{right.text}", binds)
    first = left.within(_ATOM if name == "power" else binds)
    return Term(f"{first} {sign} {right.within(binds + 1)}", binds)


def _transposed(term: Term) -> Term:
    is_back = term.binds == _ATOM and term.text.endswith(".T")
    return Term(term.text.removesuffix(".T") if is_back else f"{term.within(_ATOM)}.T")


def _changes_nothing(table: Table, op: Op) -> bool:
    order = attributes.get(op, "permutation") or attributes.get(op, "broadcast_dimensions")
    is_in_order = order is None or list(order.integers) == sorted(order.integers)
    only_moves = _short(op) in ("reshape", "convert", "transpose", "broadcast_in_dim")
    return only_moves and is_in_order and table.types(op.operands) == table.types(op.results)
