"""Arguments and results by the names that the user knows them by."""

from irlens.enzyme import ad_ops
from irlens.ir import surgery, symbols
from irlens.ir.draft import Value
from irlens.model.table import NONE, Table
from irlens.record.stage import StageRecord


def arguments(table: Table, function: int) -> list[str]:
    """Each argument's pytree path, or '' if it has no name."""
    values = table.blocks[table.blocks_of[function][0]].arguments
    return [place.label if (place := table.argument_places.get(v)) else "" for v in values]


def results(first: StageRecord) -> dict[int, str]:
    """For each result of the entry function that is a gradient by a named argument, its name."""
    return first.remember(_results)


def _results(first: StageRecord) -> dict[int, str]:
    table, draft = first.table, first.draft()
    if (entry := symbols.entry(table)) == NONE:
        return {}
    main, scopes = draft.ops[entry], symbols.SymbolTable(table)
    names: dict[Value, str] = {}
    for op in main.body.ops:
        layout = ad_ops.layout_of(op) if op.name == "enzyme.autodiff" else None
        callees = [f for f in scopes.callees(op.origin) if f in table.blocks_of]
        if layout and callees:
            labels = arguments(table, callees[0])
            names |= {op.results[at]: labels[argument] for argument, at in layout.derived.items()}
        elif op.name == "chlo.conj" and op.operands[0] in names:
            names[op.results[0]] = names[op.operands[0]]
    returned = enumerate(surgery.returned(main))
    return {n: f"the gradient of {names[value]}" for n, value in returned if names.get(value)}
