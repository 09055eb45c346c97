"""The op inside a kernel that is to blame for a wrong element."""

from collections.abc import Iterator, Sequence
from itertools import filterfalse

import numpy as np

from irlens.engine import runtimes
from irlens.enzyme.lowerings import KERNEL_CALLS
from irlens.execute import parting
from irlens.execute.parting import Parting
from irlens.execute.watching import WatchedRun
from irlens.ir import generic, symbols
from irlens.ir.tensors import Array
from irlens.model.reach import reachable
from irlens.model.table import NONE, Table
from irlens.record.stage import StageRecord


def inside(
    found: Parting | None, before: WatchedRun, after: WatchedRun, inputs: Sequence[Array]
) -> Parting | None:
    """If the stages part at a kernel: the changed op nearest to the store of a wrong element."""
    old, new = before.stage.table, after.stage.table
    if before.runnable.is_scalar_code:
        call, holder, heir = NONE, symbols.entry(old), symbols.entry(new)
        scalars = len(symbols.returned(old, holder)[0])
        given, got = [*inputs, *map(np.zeros_like, before.results[:scalars])], after.results
    elif found and old.ops[found.old].name in KERNEL_CALLS:
        call, heir, time = found.old, found.new, found.time
        (holder,) = symbols.SymbolTable(old).callees(call)
        values = old.ops[call].operands, new.ops[heir].results
        if not (set(values[0]) <= set(before.seen) and set(values[1]) <= set(after.seen)):
            return found
        given = [before.array(value, time) for value in values[0]]
        got = [after.array(value, time) for value in values[1]]
    else:
        return found
    kernel = next((one for one in before.runnable.prepared.kernels if one.op == call), None)
    if kernel is None:
        return found
    done = runtimes.run_kernel(kernel, given[-kernel.kernel.buffers :], before.runnable.seconds)
    for right, wrong, writers in zip(done.results, got, done.writers, strict=False):
        if right.shape == wrong.shape and (off := parting.where_differ(right, wrong)).any():
            stores = [int(op) for op in np.unique(writers[off.ravel()]) if op > 0]
            return _nearest_change(stores or _outlets(old, holder), before, after, heir) or found
    return found


def _outlets(table: Table, function: int) -> list[int]:
    """The ops by which anything leaves a function."""
    ops = ((op, table.ops[op]) for op in symbols.run_by(table, [function]))
    return [
        index
        for index, op in ops
        if op.name.endswith(".store") or (op.name.endswith(".return") and op.operands)
    ]


def _nearest_change(
    starts: list[int], before: WatchedRun, after: WatchedRun, holder: int
) -> Parting | None:
    old, new = before.stage.table, after.stage.table
    heirs = parting.successors(before.stage, after.stage)
    as_it_was, as_it_is = _spellings(old), _spellings(new)

    def behind(op: int) -> Iterator[int]:
        makers = (old.values[value].op for value in old.ops[op].operands)
        yields = (child for child in old.children(op) if old.ops[child].name.endswith("yield"))
        near = (*makers, *yields, old.ops[op].parent)
        return (one for one in near if not symbols.is_function(old.ops[one]))

    def is_kept(op: int) -> bool:
        return heirs[op] != NONE and as_it_was[op] == as_it_is[heirs[op]]

    def is_changed(op: int) -> bool:
        if not is_kept(op):
            return True
        operands = zip(old.ops[op].operands, new.ops[heirs[op]].operands, strict=False)
        pairs = ((old.values[was], new.values[now]) for was, now in operands)
        return any(
            is_kept(was.op) and (heirs[was.op], was.position) != (now.op, now.position)
            for was, now in pairs
        )

    def is_merged(op: int) -> bool:
        return heirs[op] == NONE and symbols.is_constant(old.ops[op])

    suspects = filterfalse(is_merged, reachable(starts, behind))
    op = next(filter(is_changed, suspects), next(iter(starts), NONE))
    if op == NONE:
        return None
    kept = (heirs[one] for one in (op, *old.ancestors(op)) if one > 0 and heirs[one] != NONE)
    heir = next(kept, holder)
    while new.ops[heir].name.endswith(("yield", "stablehlo.return")):
        heir = new.ops[heir].parent
    return Parting(op, heir, is_gone=heirs[op] == NONE)


def _spellings(table: Table) -> list[tuple[str, str]]:
    digests = generic.alias_digests(table.aliases)
    return [(op.name, generic.with_digests(op.properties, digests)) for op in table.ops]


def worth_watching(stage: StageRecord) -> set[int]:
    """The values outside raised kernels, each of which has thousands as large as its grid."""
    table = stage.table
    functions = symbols.functions(table).items()
    raised = {op for name, op in functions if name.endswith(symbols.RAISED)}
    values = enumerate(table.values)
    return {at for at, value in values if symbols.function_of(table, value.op) not in raised}
