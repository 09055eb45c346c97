"""Write the `@main` that asks Enzyme for the derivative of a lowered function."""

from collections.abc import Sequence
from typing import NamedTuple

from irlens.enzyme import ad_ops
from irlens.ir import draft, surgery
from irlens.ir.draft import Op, Value
from irlens.model.types import Type


class Signature(NamedTuple):
    function: str
    arguments: Sequence[Type]
    names: Sequence[str]
    results: Sequence[Type]
    active: Sequence[int]
    """The arguments to differentiate by, in the order in which the user asked for them."""
    shardings: Sequence[str] = ()
    """For each argument, the attribute that shards it, or ''. Its derivative is sharded alike."""


def reverse(of: Signature, seeded: bool) -> str:
    """Arguments, then cotangents if `seeded`, give the gradients."""
    primals, active = _primals(of), sorted(of.active)
    ops: list[Op] = []
    cotangents, seeds = [], []
    for number, type_ in enumerate(type_ for type_ in of.results if type_.is_inexact):
        if seeded:
            cotangents.append(Value(type_, f"cotangent {number}"))
            seeds.append(_conjugated(cotangents[-1], ops))
        else:
            seeds.append(Value(type_))
            ops.append(Op("stablehlo.constant", [], seeds[-1:], f"value = dense<1.0> : {type_}"))
    gradients = {position: Value(of.arguments[position]) for position in active}
    call = Op("enzyme.autodiff", [*primals, *seeds], list(gradients.values()))
    ad_ops.describe(
        call,
        of.function,
        ["active" if position in active else "const" for position in range(len(primals))],
        ["activenoneed" if type_.is_inexact else "constnoneed" for type_ in of.results],
    )
    ops.append(call)
    results = [_conjugated(gradients[position], ops) for position in of.active]
    main = surgery.function("main", [*primals, *cotangents], ops, results)
    _shard(main, of, [*range(len(primals)), *[None] * len(cotangents)], of.active)
    return _text(main)


def forward(of: Signature) -> str:
    """Arguments, then tangents, give the outputs and then their tangents."""
    primals = _primals(of)
    given = {i: Value(of.arguments[i], f"tangent of {of.names[i]}") for i in of.active}
    outputs = [Value(type_) for type_ in of.results]
    tangents = {i: Value(type_) for i, type_ in enumerate(of.results) if type_.is_inexact}
    call = Op("enzyme.fwddiff", _paired(primals, given), _paired(outputs, tangents))
    ad_ops.describe(
        call,
        of.function,
        ["dup" if position in given else "const" for position in range(len(primals))],
        ["dup" if position in tangents else "const" for position in range(len(outputs))],
    )
    arguments, results = [*primals, *given.values()], [*outputs, *tangents.values()]
    main = surgery.function("main", arguments, [call], results)
    _shard(main, of, [*range(len(primals)), *of.active], ())
    return _text(main)


def _primals(of: Signature) -> list[Value]:
    return [Value(type_, name) for type_, name in zip(of.arguments, of.names, strict=True)]


def _paired(values: Sequence[Value], tangents: dict[int, Value]) -> list[Value]:
    """Each value, followed by its tangent if it has one."""
    pairs = ((value, tangents.get(position)) for position, value in enumerate(values))
    return [value for pair in pairs for value in pair if value]


def _conjugated(value: Value, ops: list[Op]) -> Value:
    """Enzyme's complex cotangents are the conjugates of JAX's."""
    if not value.type.is_complex:
        return value
    ops.append(Op("chlo.conj", [value], [Value(value.type)]))
    return ops[-1].results[0]


def _shard(
    main: Op, of: Signature, arguments: Sequence[int | None], results: Sequence[int]
) -> None:
    """Shard each argument and result like the primal argument at that position."""

    def like(positions: Sequence[int | None]) -> str | None:
        items = ("{}" if i is None else f"{{{of.shardings[i]}}}" for i in positions)
        return f"[{', '.join(items)}]" if positions else None

    if any(of.shardings):
        main.set(arg_attrs=like(arguments), res_attrs=like(results))


def _text(main: Op) -> str:
    return draft.text_of(main, lambda op: "unknown")
