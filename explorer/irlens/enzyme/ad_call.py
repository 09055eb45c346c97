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
    aux: int = 0
    """How many results, the last ones, are passed on and not differentiated."""

    @property
    def outputs(self) -> Sequence[Type]:
        """The results before aux."""
        return self.results[: len(self.results) - self.aux]


def reverse(of: Signature, seeded: bool) -> str:
    """Arguments, then cotangents if `seeded`, give the gradients and then aux."""
    main = _gradient(of, "main", seeded)
    cotangents = len(main.body.arguments) - len(of.arguments)
    arguments = [*range(len(of.arguments)), *[None] * cotangents]
    _shard(main, of, arguments, [*of.active, *[None] * of.aux])
    return _text(main)


def forward(of: Signature) -> str:
    """Arguments, then tangents, give the outputs, their tangents and then aux."""
    main = _tangents(of, with_outputs=True)
    _shard(main, of, [*range(len(of.arguments)), *of.active], ())
    return _text(main)


def hvp(of: Signature, gradient: str) -> str:
    """Arguments, then tangents, give the gradients' tangents and then aux.

    `gradient` is a name for the function in between.
    """
    inner = _gradient(of, gradient, seeded=False)
    inner.set(sym_visibility='"private"')
    results = [value.type for value in surgery.returned(inner)]
    main = _tangents(of._replace(function=gradient, results=results), with_outputs=False)
    _shard(main, of, [*range(len(of.arguments)), *of.active], [*of.active, *[None] * of.aux])
    return f"{_text(inner)}\n{_text(main)}"


def _gradient(of: Signature, name: str, seeded: bool) -> Op:
    primals, active = _primals(of), sorted(of.active)
    ops: list[Op] = []
    cotangents, seeds = [], []
    for number, type_ in enumerate(type_ for type_ in of.outputs if type_.is_inexact):
        if seeded:
            cotangents.append(Value(type_, f"cotangent {number}"))
            seeds.append(_conjugated(cotangents[-1], ops))
        else:
            seeds.append(Value(type_))
            ops.append(Op("stablehlo.constant", [], seeds[-1:], f"value = dense<1.0> : {type_}"))
    aux = [Value(type_) for type_ in of.results[len(of.outputs) :]]
    gradients = {position: Value(of.arguments[position]) for position in active}
    call = Op("enzyme.autodiff", [*primals, *seeds], [*aux, *gradients.values()])
    outputs = ["activenoneed" if type_.is_inexact else "constnoneed" for type_ in of.outputs]
    ad_ops.describe(
        call,
        of.function,
        ["active" if position in gradients else "const" for position in range(len(primals))],
        [*outputs, *["const"] * of.aux],
    )
    ops.append(call)
    results = [_conjugated(gradients[position], ops) for position in of.active]
    return surgery.function(name, [*primals, *cotangents], ops, [*results, *aux])


def _tangents(of: Signature, with_outputs: bool) -> Op:
    primals = _primals(of)
    given = {i: Value(of.arguments[i], f"tangent of {of.names[i]}") for i in of.active}
    values = [Value(type_) for type_ in of.results]
    tangents = {i: Value(type_) for i, type_ in enumerate(of.outputs) if type_.is_inexact}
    call = Op("enzyme.fwddiff", ad_ops.paired(primals, given), ad_ops.paired(values, tangents))
    ad_ops.describe(
        call,
        of.function,
        ["dup" if position in given else "const" for position in range(len(primals))],
        ["dup" if position in tangents else "const" for position in range(len(values))],
    )
    outputs, aux = values[: len(of.outputs)], values[len(of.outputs) :]
    results = [*(outputs if with_outputs else ()), *tangents.values(), *aux]
    return surgery.function("main", [*primals, *given.values()], [call], results)


def _primals(of: Signature) -> list[Value]:
    return [Value(type_, name) for type_, name in zip(of.arguments, of.names, strict=True)]


def _conjugated(value: Value, ops: list[Op]) -> Value:
    """Enzyme's complex cotangents are the conjugates of JAX's."""
    if not value.type.is_complex:
        return value
    ops.append(Op("chlo.conj", [value], [Value(value.type)]))
    return ops[-1].results[0]


def _shard(
    main: Op, of: Signature, arguments: Sequence[int | None], results: Sequence[int | None]
) -> None:
    """Shard each argument and result like the primal argument at that position."""

    def like(positions: Sequence[int | None]) -> str | None:
        items = ("{}" if i is None else f"{{{of.shardings[i]}}}" for i in positions)
        return f"[{', '.join(items)}]" if positions else None

    if any(of.shardings):
        main.set(arg_attrs=like(arguments), res_attrs=like(results))


def _text(main: Op) -> str:
    return draft.text_of(main, lambda op: "unknown")
