"""An op's properties and attributes as typed values, for ops of a table and of a draft alike."""

import re
from functools import lru_cache
from typing import Protocol

from irlens.ir import syntax

_NUMBER = re.compile(r"-?\d+")
_REFERENCE = re.compile(rf"{syntax.STRING}|({syntax.SYMBOL}(?:::{syntax.SYMBOL})*)")


class AnyOp(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def properties(self) -> str: ...
    @property
    def attributes(self) -> str: ...


class Attribute(str):
    """It is its own spelling. Each member reads that as one kind of attribute."""

    __slots__ = ()

    @property
    def string(self) -> str:
        """Of `"text"` or `@symbol`."""
        return syntax.unquote(self)

    @property
    def number(self) -> float:
        """Of `3 : i64` or `1.0e-3 : f64`."""
        return float(self.partition(":")[0])

    @property
    def integer(self) -> int | None:
        """Of `3 : i64` or `dense<3> : tensor<i64>`; None for anything else."""
        found = re.match(r"(?:dense<)?(-?\d+)>? :", self)
        return int(found[1]) if found else None

    @property
    def integers(self) -> tuple[int, ...]:
        """Of `array<i64: 2, 3>`."""
        return tuple(map(int, _NUMBER.findall(self.partition(":")[2])))

    @property
    def case(self) -> str:
        """Of an enum, such as `GT` of `#stablehlo<comparison_direction GT>`."""
        return str(re.findall(r"\w+", self)[-1])

    @property
    def items(self) -> list["Attribute"]:
        """Of `[a, b]`."""
        return [Attribute(item) for item in syntax.split(self[1:-1])]

    @property
    def entries(self) -> dict[str, "Attribute"]:
        """Of `{a = 1, b}`."""
        return dict(_entries(self[1:-1]))


@lru_cache(maxsize=4096)
def _entries(dictionary: str) -> dict[str, Attribute]:
    return {key: Attribute(value) for key, value in syntax.entries(dictionary).items()}


def get(op: AnyOp, name: str) -> Attribute | None:
    for text in (op.properties, op.attributes):
        if name in text and (value := _parsed(text).get(name)) is not None:
            return value
    return None


def all_of(op: AnyOp) -> dict[str, Attribute]:
    return _parsed(op.attributes) | _parsed(op.properties)


def _parsed(dictionary: str) -> dict[str, Attribute]:
    """A long one holds a constant, which the cache must not keep alive."""
    return _entries(dictionary) if len(dictionary) < 2000 else _entries.__wrapped__(dictionary)


def references(op: AnyOp) -> list[tuple[str, ...]]:
    """The symbols that an op mentions. `@gpu::@kernel` is a path of two names."""
    if "@" not in op.properties and "@" not in op.attributes:
        return []
    paths = filter(None, _REFERENCE.findall(f"{op.properties} {op.attributes}"))
    return [tuple(map(syntax.unquote, re.findall(syntax.SYMBOL, path))) for path in paths]
