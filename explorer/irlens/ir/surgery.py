"""Edits of a draft's functions, shared by running, checking and reducing."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from irlens.ir import attributes, syntax
from irlens.ir.draft import Block, Draft, Op, Value, type_list
from irlens.ir.symbols import is_module, symbol
from irlens.model.reach import reachable

_REFERENCE = re.compile(rf"{syntax.STRING}|::{syntax.SYMBOL}|({syntax.SYMBOL})")


def reference(name: str) -> str:
    return "@" + syntax.quote(name)


def references(op: Op) -> set[str]:
    """The symbols of its module that an op, or any op inside it, mentions."""
    return {path[0] for inner in _in_scope(op) for path in attributes.references(inner)}


def _in_scope(op: Op) -> Iterator[Op]:
    """The op and those inside it, less those of a nested module, which has symbols of its own."""
    yield op
    if not is_module(op):
        for inner in op.children():
            yield from _in_scope(inner)


def symbols(draft: Draft) -> dict[str, Op]:
    return {name: op for op in draft.module.body.ops if (name := symbol(op)) is not None}


def redirect(op: Op, renamed: Mapping[str, str]) -> None:
    """Make an op's references follow renamed symbols."""

    def follow(found: re.Match[str]) -> str:
        name = syntax.unquote(found[1]) if found[1] else ""
        return reference(renamed[name]) if name and name in renamed else found[0]

    if "@" in op.properties:
        op.properties = _REFERENCE.sub(follow, op.properties)


def prune(draft: Draft, roots: Iterable[Op], kinds: Sequence[str] = ("func.func",)) -> None:
    """Remove the ops of these kinds that none of `roots` can reach."""
    defined, others = symbols(draft), (op for op in draft.module.body.ops if op.name not in kinds)

    def named_by(op: Op) -> list[Op]:
        return [defined[name] for name in references(op) if name in defined]

    kept = set(reachable([*roots, *others], named_by))
    draft.module.body.ops = [op for op in draft.module.body.ops if op in kept]


def make_main(draft: Draft, function: Op) -> None:
    """Leave only what `function` needs, with it as the one public function, `@main`."""
    if function not in draft.module.body.ops:
        homes = (op for op in draft.module.walk() if is_module(op) and function in op.body.ops)
        if home := next(homes, None):
            draft.module = home
        else:
            draft.module.body.ops.append(function)
    prune(draft, [function])
    rename(draft, {"main": "main.before", symbol(function) or "": "main"})
    for op in symbols(draft).values():
        if op.name == "func.func":
            op.set(sym_visibility=None if op is function else '"private"')


def rename(draft: Draft, renamed: Mapping[str, str]) -> None:
    for op in (inner for top in draft.module.body.ops for inner in _in_scope(top)):
        redirect(op, renamed)
    for name, op in symbols(draft).items():
        op.set(sym_name=syntax.quote(renamed.get(name, name)))


def function(
    name: str, arguments: Sequence[Value], ops: Sequence[Op], results: Sequence[Value]
) -> Op:
    body = Block(list(arguments), [*ops, Op("func.return", list(results))])
    made = Op("func.func", properties=f"sym_name = {syntax.quote(name)}", regions=[[body]])
    update_signature(made)
    return made


def returned(function: Op) -> list[Value]:
    """What a function returns. The list is the return op's own, so that it can be edited."""
    return next(
        op for block in function.regions[0] for op in block.ops if op.name.endswith("return")
    ).operands


def update_signature(function: Op) -> None:
    """Attributes of arguments or results stay only while their types do."""
    arguments, results = type_list(function.body.arguments), type_list(returned(function))
    old = function.get("function_type") or "()"
    split = syntax.closing(old, 0) or 0
    if old[:split] != arguments:
        function.set(arg_attrs=None)
    if old[split:].removeprefix(" -> ") not in (results, results[1:-1]):
        function.set(res_attrs=None)
    function.set(function_type=f"{arguments} -> {results}")


def call(name: str, callee: Op, operands: Sequence[Value]) -> Op:
    results = [Value(value.type) for value in returned(callee)]
    return Op("func.call", list(operands), results, f"callee = {reference(name)}")


def zeros(value: Value) -> Op:
    """A constant that defines this tensor."""
    zero = "0.0" if value.type.is_inexact else "0"
    literal = f"({zero}, {zero})" if value.type.is_complex else zero
    return Op("stablehlo.constant", [], [value], f"value = dense<{literal}> : {value.type}")


def replace_ops(blocks: Iterable[Block], change: Callable[[Op], list[Op]]) -> None:
    """Put what `change` makes of each op in its place."""
    for block in list(blocks):
        block.ops = [new for op in block.ops for new in change(op)]


def replace_uses(scope: Op, replacements: Mapping[Value, Value]) -> None:
    for op in scope.walk():
        op.operands[:] = [replacements.get(value, value) for value in op.operands]


def captured(op: Op) -> list[Value]:
    """The values that an op takes from outside: its operands, and those that its regions use."""
    inside = {value for block in op.blocks() for value in block.arguments}
    inside |= {value for inner in op.walk() for value in inner.results}
    used = (value for inner in (op, *op.walk()) for value in inner.operands)
    return list(dict.fromkeys(value for value in used if value not in inside))


def clone(op: Op, values: Callable[[Value], Value] = lambda value: value) -> Op:
    """A copy with blocks of its own. By default it shares the values, which are never edited."""
    blocks: dict[Block, Block] = {}

    def block(old: Block) -> Block:
        return blocks.setdefault(old, Block())

    def copy(old: Op) -> Op:
        for inner in (inner for region in old.regions for inner in region):
            block(inner).arguments = list(map(values, inner.arguments))
            block(inner).ops = list(map(copy, inner.ops))
        return Op(
            old.name,
            list(map(values, old.operands)),
            list(map(values, old.results)),
            old.properties,
            old.attributes,
            [list(map(block, region)) for region in old.regions],
            list(map(block, old.successors)),
            old.origin,
        )

    return copy(op)


class Isolated(NamedTuple):
    function: Op
    taken: list[Value]
    """For each of its arguments, the value of the module that it stands for."""


def isolate(
    ops: Sequence[Op], constants: Mapping[Value, Op] | None = None, per_use: bool = False
) -> Isolated:
    """A function `@irlens.op` of copies of these ops, which returns the last one's results.

    What they take from outside becomes an argument, unless its op is among `constants`. With
    `per_use`, each operand of the last op gets an argument of its own, even if it repeats.
    """
    copies = list(map(clone, ops))
    made, taken = function("irlens.op", [], copies, copies[-1].results), []

    def take(value: Value) -> Value:
        fresh = Value(value.type)
        if constants and value in constants:
            made.body.ops.insert(0, replace(constants[value], results=[fresh]))
        else:
            made.body.arguments.append(fresh)
            taken.append(value)
        return fresh

    if per_use:
        copies[-1].operands = list(map(take, copies[-1].operands))
    replace_uses(made, {value: take(value) for value in captured(made)})
    update_signature(made)
    return Isolated(made, taken)
