"""The user's guilty op in a reduction: to keep it if it is known, and to name it if it is not."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator

from irlens.enzyme import ad_ops
from irlens.ir import symbols
from irlens.ir.draft import Op
from irlens.model.table import Table
from irlens.record import sources
from irlens.record.stage import StageRecord
from irlens.search.bisect import Bisection
from irlens.search.reduce.subject import Subject

_CONTROL_FLOW = ("stablehlo.while", "stablehlo.if", "stablehlo.case")
_HAVE_A_START = (".reduce", ".reduce_window", ".select_and_scatter")
_CALLS = ("func.call", "enzyme.batch", *ad_ops.MODES)


def suspects(stage: StageRecord, name: str | None, source: str | None) -> set[int]:
    """The ops most like the one that was blamed: by name and line, or else by one of the two."""
    named = [n for n, op in enumerate(stage.table.ops) if op.name == name]
    ops = named or range(1, len(stage.table.ops))
    return {op for op in ops if _line(stage, op) == source} or set(named)


def keeper(stage: StageRecord, bisection: Bisection) -> Callable[[Subject], bool]:
    """A test of whether a candidate still has the blamed op, and each of its ops is what it was.

    A scatter whose `maximum` is gone has no derivative either, but is not the user's scatter.
    And a reduction that starts from any value but its identity has no one right result.
    """
    ops = stage.table.ops
    # One pattern may go wrong on several loops, and the blamed one would stay as an empty shell.
    any_line = bool(bisection.patterns) and bisection.op in _CONTROL_FLOW
    blamed = {
        index
        for index, op in enumerate(ops)
        if op.name == bisection.op and (any_line or _line(stage, index) == bisection.source)
    }
    combiners = dict(_combiners([*stage.draft().module.walk()]))

    def keeps(subject: Subject) -> bool:
        left = subject.ops
        if blamed and blamed.isdisjoint(op.origin for op in left):
            return False
        return all(combiners.get(origin, now) == now for origin, now in _combiners(left))

    return keeps


def _line(stage: StageRecord, op: int) -> str | None:
    source = sources.source(stage, op)
    return str(source) if source else None


def _combiners(ops: list[Op]) -> Iterator[tuple[int, object]]:
    """Each reduction, scatter, sort or the like by its origin, with what makes it that op."""
    constants = {value for op in ops if symbols.is_constant(op) for value in op.results}
    for op in ops:
        if op.regions and op.name.startswith("stablehlo.") and op.name not in _CONTROL_FLOW:
            starts = op.operands[-len(op.results) :] if op.name.endswith(_HAVE_A_START) else []
            inside = Counter(inner.name for inner in op.walk())
            yield op.origin, (inside, constants.issuperset(starts))


def left_in(table: Table) -> list[int]:
    """The outermost ops of a reduced module that compute something, in order."""
    scaffolding = {
        index
        for index, op in enumerate(table.ops)
        if symbols.is_module(op) or symbols.is_function(op)
    }
    return [
        index
        for index, op in enumerate(table.ops)
        if op.parent in scaffolding and index not in scaffolding and _computes(table, index)
    ]


def _computes(table: Table, index: int) -> bool:
    op = table.ops[index]
    return not (symbols.is_constant(op) or op.name in _CALLS or op.name.endswith("return"))


def last_reader(table: Table, ops: Collection[int]) -> int | None:
    """The one of these whose results none of the others reads, if there is only one."""
    inside = ((op, table.ops[inner]) for op in ops for inner in range(op, table.ends[op]))
    uses = ((op, table.values[value].op) for op, inner in inside for value in inner.operands)
    read = {maker for user, maker in uses if maker != user}  # an op reads its regions' arguments
    unread = [op for op in ops if op not in read]
    return unread[0] if len(unread) == 1 else None
