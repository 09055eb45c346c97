"""Write the `@main` that asks Enzyme for the derivative of a lowered function."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

from irlens.ir.syntax import quote


class Signature(NamedTuple):
    function: str
    arguments: Sequence[str]
    """Their types."""
    names: Sequence[str]
    results: Sequence[str]
    active: Sequence[int]
    """The arguments to differentiate by, in the order in which the user asked for them."""
    shardings: Sequence[str] = ()
    """For each argument, the attribute that shards it, or ''. Its derivative is sharded alike."""


def is_inexact(type_: str) -> bool:
    element = type_.removeprefix("tensor<").lstrip("0123456789?x")
    return element.startswith(("f", "bf", "tf", "complex"))


def reverse(of: Signature, seeded: bool) -> str:
    """Arguments, then cotangents if `seeded`, give the gradients."""
    main = _Main(of)
    seeds = []
    for number, type_ in enumerate(filter(is_inexact, of.results)):
        if seeded:
            seeds.append(main.conjugate(main.argument(type_, f"cotangent {number}")))
        else:
            seeds += main.op(f"stablehlo.constant dense<1.0> : {type_}", [type_])
    order = sorted(set(of.active))
    gradients = main.differentiate(
        "autodiff",
        [*main.primals, *seeds],
        ["active" if i in order else "const" for i in range(len(of.arguments))],
        ["activenoneed" if is_inexact(type_) else "constnoneed" for type_ in of.results],
        [of.arguments[i] for i in order],
    )
    results = [main.conjugate(gradients[order.index(i)]) for i in of.active]
    return main.text(results, [main.sharded(i) for i in of.active])


def forward(of: Signature) -> str:
    """Arguments, then tangents, give the outputs and then their tangents."""
    main = _Main(of)
    tangents = {
        i: main.argument(of.arguments[i], f"tangent of {of.names[i]}", i) for i in of.active
    }
    operands = [v for i, primal in enumerate(main.primals) for v in (primal, tangents.get(i)) if v]
    results = iter(
        main.differentiate(
            "fwddiff",
            operands,
            ["dup" if i in tangents else "const" for i in range(len(of.arguments))],
            ["dup" if is_inexact(type_) else "const" for type_ in of.results],
            [type_ for type_ in of.results for _ in range(1 + is_inexact(type_))],
        )
    )
    pairs = [[next(results) for _ in range(1 + is_inexact(type_))] for type_ in of.results]
    return main.text([pair[0] for pair in pairs] + [pair[1] for pair in pairs if pair[1:]])


class _Value(NamedTuple):
    name: str
    type: str


def _names(values: Sequence[_Value]) -> str:
    return ", ".join(value.name for value in values)


def _types(values: Sequence[_Value]) -> str:
    return ", ".join(value.type for value in values)


class _Main:
    def __init__(self, of: Signature) -> None:
        self._function, self._shardings = of.function, of.shardings
        self._parameters: list[str] = []
        self._lines: list[str] = []
        self.primals = list(map(self.argument, of.arguments, of.names, range(len(of.names))))

    def sharded(self, like: int | None) -> str:
        sharding = self._shardings[like] if self._shardings and like is not None else ""
        return f" {{{sharding}}}" * bool(sharding)

    def argument(self, type_: str, label: str, like: int | None = None) -> _Value:
        value = _Value(f"%arg{len(self._parameters)}", type_)
        self._parameters.append(f"{value.name}: {type_}{self.sharded(like)} loc({quote(label)})")
        return value

    def op(self, text: str, types: Sequence[str]) -> list[_Value]:
        results = [_Value(f"%r{len(self._lines)}_{i}", type_) for i, type_ in enumerate(types)]
        self._lines.append(f"{_names(results)} = {text} loc(unknown)")
        return results

    def conjugate(self, value: _Value) -> _Value:
        """Enzyme's complex cotangents are the conjugates of JAX's."""
        if "complex" not in value.type:
            return value
        return self.op(f"chlo.conj {value.name} : {value.type} -> {value.type}", [value.type])[0]

    def differentiate(
        self,
        op: str,
        operands: Sequence[_Value],
        activity: Sequence[str],
        ret_activity: Sequence[str],
        types: Sequence[str],
    ) -> list[_Value]:
        ins, outs = (
            ", ".join(f"#enzyme.activity<enzyme_{kind}>" for kind in kinds)
            for kinds in (activity, ret_activity)
        )
        return self.op(
            f'"enzyme.{op}"({_names(operands)}) <{{fn = @{quote(self._function)}, '
            f"activity = [{ins}], ret_activity = [{outs}]}}> "
            f": ({_types(operands)}) -> ({', '.join(types)})",
            types,
        )

    def text(self, results: Sequence[_Value], attributes: Sequence[str] = ()) -> str:
        types = map(
            "".join, zip_longest((value.type for value in results), attributes, fillvalue="")
        )
        head = f"func.func @main({', '.join(self._parameters)}) -> ({', '.join(types)}) {{"
        body = [*self._lines, f"return {_names(results)} : {_types(results)} loc(unknown)"]
        return "\n".join([head, *body, "} loc(unknown)"])
