"""A small function around one op, and the modules that ask Enzyme for its derivatives and batch."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from irlens.enzyme import ad_ops
from irlens.ir import tensors
from irlens.ir.draft import Op, Value, type_list
from irlens.ir.tensors import Array
from irlens.model.types import Type

Column = Literal["reverse", "forward", "batch"]
COLUMNS: tuple[Column, ...] = ("reverse", "forward", "batch")

BATCH = (5,)
"""Unlike every size in a probe, so that a rule that mixes up dimensions cannot pass."""


class Probe(NamedTuple):
    arguments: Sequence[str]
    """The types of %a, %b and so on."""
    results: Sequence[str]
    """The types of %r0, %r1 and so on."""
    body: str
    domain: tuple[float, float] = (-0.9, 0.9)
    """Where floating-point arguments are drawn from."""
    random: bool = False
    """Whether the op's results are, so that nothing can be compared with them."""
    helpers: str = ""
    """Functions that the body calls."""

    def function(self) -> str:
        arguments = ", ".join(
            f"%{name}: {t}" for name, t in zip("abcdefg", self.arguments, strict=False)
        )
        names = ", ".join(f"%r{n}" for n in range(len(self.results)))
        types = ", ".join(self.results)
        body = re.sub(r"(?m)^", "  ", self.body.strip())
        head = f"func.func private @f({arguments}) -> ({types})"
        return f"{head} {{\n{body}\n  return {names} : {types}\n}}\n"

    def request(self, column: Column) -> Op:
        arguments, results = ([Value(Type(type_)) for type_ in side] for side in self[:2])
        if column == "batch":
            return ad_ops.batch("f", arguments, results, BATCH)
        active, wanted = ([v.type.is_inexact for v in side] for side in (arguments, results))
        return ad_ops.request(column, "f", arguments, active, results, wanted)

    def module(self, column: Column) -> str:
        op = self.request(column)
        names = [f"%x{n}" for n in range(len(op.operands))]
        head = ", ".join(f"{name}: {v.type}" for name, v in zip(names, op.operands, strict=True))
        results = ", ".join(f"%y{n}" for n in range(len(op.results)))
        types = type_list(op.results)
        return (
            f"{self.helpers}{self.function()}func.func @main({head}) -> {types} {{\n"
            f'  {results} = "{op.name}"({", ".join(names)}) <{{{op.properties}}}>'
            f" : {type_list(op.operands)} -> {types}\n"
            f"  return {results} : {types[1:-1]}\n}}\n"
        )

    def inputs(self, column: Column, seed: int) -> list[Array]:
        random = np.random.default_rng(seed)
        made = []
        for value in self.request(column).operands:
            tensor = tensors.parse(value.type)
            assert tensor is not None
            shape, letter = tuple(size or 0 for size in tensor.shape), tensors.kind(tensor.dtype)
            real, imaginary = (random.uniform(*self.domain, shape) for _ in range(2))
            numbers = {"f": real, "c": real + 1j * imaginary}.get(
                letter, random.integers(0, 2, shape)
            )
            made.append(np.asarray(numbers).astype(tensor.dtype))
        return made
