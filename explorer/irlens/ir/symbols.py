"""Functions and calls. A symbol is looked up in the module around the op that names it."""

from collections.abc import Iterable

from irlens.ir import attributes
from irlens.ir.attributes import AnyOp
from irlens.model.reach import reachable
from irlens.model.table import NONE, Table

RAISED = "_raised"
"""Raising replaces a kernel by a private function of tensors, with this after its name."""


def symbol(op: AnyOp) -> str | None:
    """The name that an op defines."""
    name = attributes.get(op, "sym_name")
    return None if name is None else name.string


def is_function(op: AnyOp) -> bool:
    return op.name.endswith(".func")


def is_module(op: AnyOp) -> bool:
    return op.name.endswith(".module")


def is_constant(op: AnyOp) -> bool:
    return op.name.endswith(".constant")


def is_private(op: AnyOp) -> bool:
    visibility = attributes.get(op, "sym_visibility")
    return visibility is not None and visibility.string == "private"


def describe(op: AnyOp) -> str:
    """An op's name for a sentence. A custom call means nothing without its target."""
    target = attributes.get(op, "call_target_name")
    return f"{op.name} @{target.string}" if target else op.name


def outside_combiner(table: Table, op: int) -> int:
    """For an op in the region of a sort, a reduction or a scatter, that one. Else the op itself."""
    parent = table.ops[op].parent
    combines = table.ops[parent].name.endswith((".sort", ".reduce", ".reduce_window", ".scatter"))
    return parent if combines else op


class SymbolTable:
    def __init__(self, table: Table) -> None:
        self._table = table
        self._defined: dict[tuple[int, str], int] = {}
        for index in table.holders:
            op = table.ops[index]
            if index and (is_function(op) or is_module(op)):
                self._defined.setdefault((op.parent, symbol(op) or ""), index)

    def callees(self, op: int) -> list[int]:
        """The functions that an op names."""
        table, found = self._table, []
        for path in attributes.references(table.ops[op]):
            target = next((at for at in table.ancestors(op) if is_module(table.ops[at])), 0)
            for name in path:
                target = self._defined.get((target, name), NONE)
            if target != NONE and is_function(table.ops[target]):
                found.append(target)
        return found


def run_by(table: Table, holders: Iterable[int]) -> list[int]:
    """The ops inside these ops, and those of each function that they call, however deep."""
    scopes = SymbolTable(table)

    def inside(op: int) -> list[int]:
        return [*table.children(op), *scopes.callees(op)]

    return sorted(reachable((op for holder in holders for op in inside(holder)), inside))


def functions(table: Table) -> dict[str, int]:
    """By name. One in a nested module whose name is taken further out is called `module::name`."""
    found: dict[str, int] = {}
    defined = (index for index in table.holders if is_function(table.ops[index]))
    for index in sorted(defined, key=lambda at: len([*table.ancestors(at)])):
        op = table.ops[index]
        name = symbol(op) or ""
        if name in found and op.parent > 0:
            name = f"{symbol(table.ops[op.parent]) or 'module'}::{name}"
        found.setdefault(name, index)
    return dict(sorted(found.items(), key=lambda item: item[1]))


def function_of(table: Table, op: int) -> int:
    """The function that is or holds this op; the module if there is none."""
    return next((i for i in (op, *table.ancestors(op)) if is_function(table.ops[i])), 0)


def arguments(table: Table, function: int) -> tuple[int, ...]:
    return table.blocks[table.blocks_of[function][0]].arguments


def returned(table: Table, holder: int) -> list[tuple[int, ...]]:
    """The operands of each op that ends one of an op's regions."""
    ops = (table.ops[child] for child in table.children(holder))
    return [op.operands for op in ops if op.name.endswith(("return", "yield"))]


def is_kernel(table: Table, function: int) -> bool:
    """Whether raising would take it: it has only memrefs, and returns nothing."""
    types = table.types(arguments(table, function))
    is_void = not any(returned(table, function))
    return is_void and bool(types) and all(type_.startswith("memref<") for type_ in types)


def entry(table: Table) -> int:
    """The function that running the module means: `main`, else the first public one.

    A nested module's function counts only if the outer module has none.
    """
    with_body = [op for op in table.blocks_of if table.ops[op].name == "func.func"]
    defined = sorted([op for op in with_body if table.ops[op].parent == 0] or with_body)
    names = [table.entry_name + suffix for suffix in ("", RAISED)] if table.entry_name else []
    chosen = [op for name in names for op in defined if symbol(table.ops[op]) == name]
    main = [op for op in defined if symbol(table.ops[op]) == "main"]
    public = [op for op in defined if not is_private(table.ops[op])]
    return next(iter(chosen or main or public or defined), NONE)
