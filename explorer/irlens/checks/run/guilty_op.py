"""Which op of a right stage the next, wrong stage has miscompiled."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from irlens.checks import blame
from irlens.execute import parting
from irlens.execute.kernels import parting as in_kernels
from irlens.execute.parting import Parting
from irlens.execute.runnable import Runnable, only, parsed
from irlens.execute.watching import WatchedRun
from irlens.ir import surgery, symbols
from irlens.ir.tensors import Array
from irlens.model.errors import EngineError, Refused
from irlens.model.finding import Finding
from irlens.model.reach import reachable
from irlens.model.table import NONE, Table
from irlens.record import sources
from irlens.record.run import Run
from irlens.record.stage import StageRecord

_MOST_SUSPECTS = 8
_MOST_ANCESTORS = 200


@dataclass(frozen=True)
class WrongOp:
    good: StageRecord
    bad: StageRecord
    ops: Parting | None = None
    """Ops of the two stages as the compiler parsed them."""
    follows_a_nan: bool = False
    """Whether the op is given a NaN, or makes one, in the right stage already."""
    why_unknown: str = ""

    @property
    def at(self) -> str:
        """To end a sentence with: " at stablehlo.abs (model.py:3)", if the op is known."""
        if self.ops is None:
            return ""
        source = _source(self.good, self.ops.old)
        name = symbols.describe(parsed(self.good).table.ops[self.ops.old])
        return f" at {name} ({source.label})" if source else f" at {name}"

    def placed(self, finding: Finding) -> Finding:
        """At the new op in the wrong stage, under the name and the line of the old one."""
        if self.ops is None:
            return finding.plus(checked=self.why_unknown)
        finding = blame.at(finding, self.bad, _as_written(self.bad, self.ops.new))
        source = _source(self.good, self.ops.old)
        if self.ops.is_gone:
            finding = finding.plus(f"Stage {self.bad.index} has nothing that comes from that op.")
        own = str(source) if source else finding.source
        return replace(finding, op=parsed(self.good).table.ops[self.ops.old].name, source=own)


def find(good: StageRecord, bad: StageRecord, inputs: Sequence[Array]) -> WrongOp:
    try:
        before = WatchedRun(parsed(good), inputs)
        wanted = in_kernels.worth_watching(parsed(bad)) if before.runnable.has_kernels else None
        after = WatchedRun(parsed(bad), inputs, wanted)
        found = parting.first(before, after)
        if found and bad.step and bad.step.pipeline and bad.previous and bad.previous.base is good:
            found = _among_vanished(found, before, bad) or found
        found = in_kernels.inside(found, before, after, inputs)
    except EngineError as error:
        return WrongOp(good, bad, why_unknown=f"The op could not be told. {error}")
    if found is None:
        has_nan = any(seen.nans for seen in before.seen.values())
        return WrongOp(good, bad, follows_a_nan=has_nan)
    op = before.stage.table.ops[found.old]
    around = (
        before.seen.get(value)
        for value in (*op.results, *_ancestry(before.stage.table, found.old)[1])
    )
    return WrongOp(good, bad, found, any(seen and seen.nans for seen in around))


def _among_vanished(found: Parting, before: WatchedRun, bad: StageRecord) -> Parting | None:
    """An op that the step fused away has no value to compare, so give it the step on its own."""
    good, table = before.stage, before.stage.table
    heirs = parting.successors(good, bad)

    def vanished_before(op: int) -> Iterator[int]:
        gone = (maker for maker in _makers(table, op) if heirs[maker] == NONE)
        return (maker for maker in gone if not symbols.is_constant(table.ops[maker]))

    suspects = reachable(vanished_before(found.old), vanished_before)
    for suspect in sorted(suspects)[-_MOST_SUSPECTS:]:
        if _is_miscompiled(suspect, before, bad, found.time):
            return found._replace(old=suspect)
    return None


def _is_miscompiled(suspect: int, before: WatchedRun, bad: StageRecord, time: int) -> bool:
    good, run = before.stage, bad.run
    ops, _ = _ancestry(good.table, suspect)
    draft = good.draft()
    indices = {value: index for index, value in enumerate(draft.values)}
    taken = surgery.isolate([draft.ops[op] for op in ops]).taken
    alone = Runnable(good, only(*ops))
    seen = [before.seen.get(indices[value]) for value in taken]
    inputs = [s.arrays[min(time, len(s.arrays) - 1)] for s in seen if s and s.arrays]
    if len(inputs) < len(taken):
        return False
    program = replace(run.program.derived(alone.text, str(bad.step)), entry=None)
    compiled = Run(program, run.compiler, run.seconds).start()
    compiled.wait()
    try:
        if compiled.final is None:
            return False
        (expected,), (got,) = alone.results(inputs), Runnable(compiled.final).results(inputs)
    except Refused:
        return False
    return any(map(parting.differ, expected, got))


def _makers(table: Table, op: int) -> Iterator[int]:
    values = (table.values[value] for value in table.ops[op].operands)
    return (value.op for value in values if value.block == NONE)


def _ancestry(table: Table, op: int) -> tuple[list[int], list[int]]:
    """The op with the ops of its block that it is computed from, and all the values they use."""

    def is_near(maker: int) -> bool:
        record = table.ops[maker]
        return record.block == table.ops[op].block or symbols.is_constant(record)

    near = reachable([op], lambda user: filter(is_near, _makers(table, user)))
    ops = sorted(islice(near, _MOST_ANCESTORS))
    return ops, [value for user in ops for value in table.ops[user].operands]


def _source(stage: StageRecord, op: int) -> sources.Source | None:
    """A constant that was hoisted has lost its line, so it gets that of its first user."""
    readable = parsed(stage)
    table = readable.table
    users = (user for value in table.ops[op].results for user in table.users[value])
    for candidate in (op, *users):
        source = sources.source(readable, candidate)
        if readable is not stage and (source is None or source.file == readable.run.program.file):
            written = _as_written(stage, candidate)
            source = None if written == NONE else sources.source(stage, written)
        if source:
            return source
    return None


def _as_written(stage: StageRecord, op: int) -> int:
    """A dump is shown as it was written, and run as the compiler parsed it."""
    readable = parsed(stage)
    if readable is stage:
        return op
    name = readable.table.ops[op].name
    parsed_ones = [i for i, other in enumerate(readable.table.ops) if other.name == name]
    written = [i for i, other in enumerate(stage.table.ops) if other.name == name]
    if len(parsed_ones) != len(written):
        parsed_ones = list(filter(readable.listing.printed, parsed_ones))
    fits = len(parsed_ones) == len(written) and op in parsed_ones
    return written[parsed_ones.index(op)] if fits else NONE
