"""What the reverse sweep reads of the forward one."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from irlens.analyses import refills, stacks
from irlens.analyses.stacks import CountedLoop
from irlens.enzyme import ad_ops, ad_request
from irlens.ir import symbols
from irlens.record import derivatives, ordering
from irlens.record.run import Run
from irlens.record.stage import StageRecord


class Kept(NamedTuple):
    value: int
    op: int
    """That computes it or, in a loop, each step's slice of it."""
    bytes: int | None
    loops: tuple[CountedLoop, ...] = ()
    """That multiply it, outermost first."""
    is_refilled: bool = False
    """Whether the reverse sweep fills it, by running a stretch of the forward one again."""


class Reading(NamedTuple):
    stage: StageRecord | None
    """Where the rows were read."""
    rows: list[Kept]
    note: str = ""
    """Why there are no rows, or what they leave out."""
    is_known: bool = True

    @property
    def bytes(self) -> int | None:
        sizes = [row.bytes for row in self.rows]
        return sum(filter(None, sizes)) if self.is_known and None not in sizes else None


def read(run: Run) -> Reading:
    """From the last stage in which the sweeps can be told apart."""
    run.wait()
    last = run.stages[-1]
    if run.after_ad is None or (run.failed_step and run.failed_step.is_ad):
        return _without_derivative(run)
    if not last.snapshot:
        return _unknown("These stages were read from dumps, which do not tell the sweeps apart.")
    stage, note = last, ""
    if _requests(run) > 1:
        stage = run.after_ad
        note = (
            "The module takes several derivatives, whose sweeps the optimiser mixes, so this is "
            "each reverse derivative's tape just after AD. Forward mode over one of them also "
            "keeps the tangents of its rows, which are not counted."
        )
    elif run.final is None:
        note = f"The run ended early, so this is the tape at stage {last.index} ({last.name})."
    if "enzyme.push" in stage.counts:
        return _unknown(
            "The pipeline leaves the tape as enzyme.push and enzyme.pop, which have no size. "
            "Pass remove-unnecessary-enzyme-ops turns them into tensors."
        )
    if rows := kept(stage):
        if any(row.bytes is None for row in rows):
            note += " A size marked ? is known only at run time, so the total is unknown."
        return Reading(stage, rows, note.strip())
    roles = derivatives.roles(run.after_ad)
    if roles and "tangent" in roles.phases and "reverse" not in roles.phases:
        return Reading(stage, [], "Forward mode has no reverse sweep, so nothing is kept.")
    nothing = "The reverse sweep reads nothing but arguments and constants."
    return Reading(stage, [], f"{nothing} {note}".strip())


def kept(stage: StageRecord) -> list[Kept]:
    """Largest first. Arguments and constants are there anyway, and do not count."""
    return stage.remember(_kept)


def _unknown(why: str) -> Reading:
    return Reading(None, [], why, is_known=False)


def _without_derivative(run: Run) -> Reading:
    if run.final is None:
        step = run.failed_step
        where = f"The run ended in pass {step.name}" if step else "The input was not compiled"
        return _unknown(f"{where}, so there is no derivative to read. The findings say why.")
    if ad_request.modes(run.final.counts):
        return _unknown("The pipeline has no pass that takes the module's derivative.")
    return Reading(
        None,
        [],
        "Enzyme differentiated nothing here, so it keeps no tape. A derivative that was taken "
        "before the module was written cannot be told from other code.",
    )


def _requests(run: Run) -> int:
    """How many derivatives the run took."""
    steps = (s for s in run.stages if s.step and s.step.is_ad and s.changed)
    asked = (s.previous.counts for s in steps if s.previous)
    return sum(max(1, sum(counts.get(name, 0) for name in ad_ops.MODES)) for counts in asked)


def _kept(stage: StageRecord) -> list[Kept]:
    roles = derivatives.roles(stage)
    if roles is None or "reverse" not in roles.phases:
        return []
    sweeps = _Sweeps(stage, roles)
    table = stage.table
    functions = symbols.functions(table).values()
    derived = (op for op in functions if "reverse" in roles.phases[op : table.ends[op]])
    rows = {row.value: row for function in derived for row in sweeps.kept_in(function)}
    rows |= {row.value: row for row in sweeps.refilled()}
    return sorted(rows.values(), key=lambda row: (row.bytes is not None, -(row.bytes or 0)))


class _Sweeps:
    """An op's location says which sweep it came from, and the flow of values corrects that.

    Ops that move the tape have no location of their own, and the optimiser hoists them.
    """

    def __init__(self, stage: StageRecord, roles: derivatives.Roles) -> None:
        self._stage, self._table, self._roles = stage, stage.table, roles

    def kept_in(self, holder: int) -> Iterator[Kept]:
        table = self._table
        for _, ops in groupby(table.children(holder), lambda op: table.ops[op].block):
            yield from self._kept_among(list(ops))

    def refilled(self) -> Iterator[Kept]:
        for loop in refills.loops(self._stage):
            for value in self._table.ops[loop].results:
                if self._table.users[value] and refills.is_tape(self._stage, value):
                    yield self._row(value)._replace(is_refilled=True)

    def _kept_among(self, ops: list[int]) -> Iterator[Kept]:
        table, phases = self._table, self._roles.phases
        forward: set[int] = set()
        for_reverse: set[int] = set()
        """The values that no op of the forward sweep reads."""
        varying: set[int] = set()
        crossing: dict[int, None] = {}
        local = {value for op in ops for value in table.ops[op].results}
        reverse = self._reverse_among(ops)
        for op in ops:
            reads, results = self._reads(op), table.ops[op].results
            if not results:
                continue
            if any(value in varying or value not in local for value in reads):
                varying.update(results)
            if not phases[op] and "reverse" in phases[op : table.ends[op]]:
                yield from self.kept_in(op)  # a whole derivative inside a loop or a branch
            elif op in reverse or not for_reverse.isdisjoint(reads):
                for_reverse.update(results)
                crossing |= dict.fromkeys(stacks.behind_views(table, value) for value in reads)
            elif phases[op] or not forward.isdisjoint(reads) or self._feeds_forward(op):
                forward.update(results)
                for_reverse.update(v for v in results if refills.is_tape(self._stage, v))
        for value in crossing:
            if value in forward and value in varying:
                yield self._row(value)

    def _reverse_among(self, ops: list[int]) -> set[int]:
        readers: dict[int, list[int]] = {op: [] for op in ops}
        for op in ops:
            for value in self._reads(op):
                if (maker := stacks.defining(self._table, value)) in readers:
                    readers[maker].append(op)
        return ordering.reverse_sweep(readers, self._roles.phases)

    def _reads(self, op: int) -> list[int]:
        """Its operands, and the values from outside that its regions use."""
        table, inside = self._table, range(op, self._table.ends[op])
        used = (value for inner in inside for value in table.ops[inner].operands)
        return [value for value in used if table.values[value].op not in inside]

    def _feeds_forward(self, op: int) -> bool:
        users = (user for value in self._table.ops[op].results for user in self._table.users[value])
        return any(self._roles.phases[user] == "forward" for user in users)

    def _row(self, value: int) -> Kept:
        table = self._table
        stack = stacks.stack(table, value)
        op = stacks.maker(table, stack.item if stack else value)
        if stack and symbols.is_function(table.ops[op]):
            op = stack.loops[-1].op
        return Kept(value, op, stacks.bytes_of(table, value), stack.loops if stack else ())
