"""Cut a derivative in two at the rows of its tape, and run each half alone."""

from typing import NamedTuple

import numpy as np

from irlens.analyses import tape as tape_analysis
from irlens.execute.runnable import Runnable, entry_function
from irlens.ir import surgery
from irlens.ir.draft import Value

VIEWS = ("reshape", "transpose", "reverse", "broadcast_in_dim")
PRODUCTS = ("dot_general", "convolution", "fft")


class Cut(NamedTuple):
    bytes: int
    """Of the arrays that the first half hands over."""
    results: list
    """Of the second half, given those and the arguments."""
    forward_ops: list
    """Those of the forward sweep that the second half would have to run again."""
    unread: list
    """The rows that the second half does not read."""
    extra_products: int
    """How many more the second half has than AD gave the reverse sweep.

    Unlike `forward_ops`, this does not trust the sweeps that are told after the optimiser.
    """


def cut(trace, leave_out=()):
    stage, ops = trace.final.record, trace.final.ops
    pairs = zip(trace.tape(), tape_analysis.read(trace.state.run).rows, strict=True)
    rows = {kept.value: row for row, kept in pairs if not row.refilled and row not in leave_out}
    forward_ops, unread, products = [], [], []

    def first_half(draft):
        main = entry_function(draft)
        surgery.returned(main)[:] = [draft.values[value] for value in rows]
        return main

    def second_half(draft):
        main = entry_function(draft)
        given = {draft.values[value]: Value(draft.values[value].type) for value in rows}
        varying = {*main.body.arguments, *given.values()}
        stacked = {new for new, row in zip(given.values(), rows.values(), strict=True) if row.loops}
        main.body.arguments += given.values()
        surgery.replace_uses(main, given)
        needed = _drop_dead_ops(main.body)
        unread.extend(
            row for new, row in zip(given.values(), rows.values(), strict=True) if new not in needed
        )
        products.extend(op for op in main.walk() if _is_product(ops[op.origin - 1]))
        for op in main.body.ops:
            reads, shown = surgery.captured(op), ops[op.origin - 1]
            if varying.isdisjoint(reads):
                continue
            varying.update(op.results)
            if not stacked.isdisjoint(reads):  # hoisted out of the reverse loop
                stacked.update(op.results)
            elif shown.phase == "forward" and not op.name.endswith(VIEWS):
                forward_ops.append(shown)
        return main

    arguments = [np.asarray(array) for array in stage.run.program.arguments]
    handed = Runnable(stage, first_half).results(arguments)[0] if rows else []
    (results,) = Runnable(stage, second_half).results([*arguments, *handed])
    extra = max(0, len(products) - _reverse_products(trace.after_ad))
    return Cut(sum(array.nbytes for array in handed), results, forward_ops, unread, extra)


def _is_product(op):
    """Not one that the optimiser made of a sum."""
    return all(one is not None and one.name.endswith(PRODUCTS) for one in (op, op.primal))


def _reverse_products(stage):
    """With those that Enzyme computes again inside a reverse loop."""
    ops, table = stage.ops, stage.record.table
    products = (index for index, op in enumerate(ops, 1) if _is_product(op))
    return sum(
        any(at and ops[at - 1].phase == "reverse" for at in (index, *table.ancestors(index)))
        for index in products
    )


def _drop_dead_ops(block):
    needed, alive = set(), []
    for op in reversed(block.ops):
        if not op.results or not needed.isdisjoint(op.results):
            needed.update(surgery.captured(op))
            alive.append(op)
    block.ops = alive[::-1]
    return needed
