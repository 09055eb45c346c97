"""One stage of a run. It is parsed, printed and linked to its neighbour only when asked."""

import threading
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from itertools import takewhile
from typing import TYPE_CHECKING, Any, TypeVar, cast

from irlens.engine import tools
from irlens.ir import devices, hlo, literals, names, sketch, symbols, syntax
from irlens.ir.draft import Draft
from irlens.ir.draft import Op as DraftOp
from irlens.matching import lineage
from irlens.matching.match import Match, Parents, match
from irlens.model.errors import Refused
from irlens.model.program import Written
from irlens.model.snapshot import Snapshot
from irlens.model.table import NONE, Listing, Mark, Table
from irlens.pipeline.steps import Step
from irlens.record.lazy import lazy

if TYPE_CHECKING:
    from irlens.record.run import Run

Fact = TypeVar("Fact")
_FROM_TEXT_ALONE: set[object] = set()


def from_text_alone(compute: Callable[["StageRecord"], Fact]) -> Callable[["StageRecord"], Fact]:
    """Mark a fact that holds in every run with the same input and the same steps up to there."""
    _FROM_TEXT_ALONE.add(compute)
    return compute


class lazy_from_text(lazy[Fact]):
    """A property that is such a fact."""

    def _cache(self, instance: object) -> dict[Any, Any]:
        return cast(StageRecord, instance).text_facts


def _words(module: Written) -> list[str]:
    return syntax.without_locations(module.text).split()


class StageRecord:
    def __init__(
        self,
        run: "Run",
        index: int,
        step: Step | None,
        module: Snapshot | Written,
        previous: "StageRecord | None",
    ) -> None:
        self.run, self.index, self.step, self.previous = run, index, step, previous
        self.snapshot = module if isinstance(module, Snapshot) else None
        """None if no compiler has parsed the module; then it is `written`."""
        self.written = module if isinstance(module, Written) else Written("", None)
        self.name = step.name if step else run.input_name
        self.mark = run.mark(index)
        if isinstance(module, Snapshot):
            repeats = previous is not None and not module.packed
        else:
            repeats = previous is not None and _words(previous.written) == _words(module)
        self.changed = previous is not None and not repeats
        self.base: StageRecord = previous.base if previous and repeats else self
        """The first stage that holds this same module."""
        self.text_facts: dict[object, object] = {}
        """What follows from the text alone. Stages of other runs may share this dictionary."""
        self.facts: dict[object, object] = {}
        self.fact_locks: dict[object, threading.RLock] = {}

    @lazy
    def counts(self) -> Mapping[str, int]:
        """How many ops there are of each name."""
        return (
            self.snapshot.counts if self.snapshot else Counter(op.name for op in self.table.ops[1:])
        )

    @property
    def op_count(self) -> int:
        return sum(self.counts.values())

    @property
    def generic(self) -> str:
        """The snapshot's text, with stand-ins for long constants."""
        if self.base.snapshot is None:
            raise Refused(f"The compiler cannot parse stage {self.index} ({self.name}).")
        return self.base.snapshot.text

    @property
    def text(self) -> str:
        """In custom form, without locations."""
        return self.whole("\n".join(self.listing.lines) + "\n")

    def whole(self, text: str) -> str:
        """`text` with the long constants put back, ready for a pass or for XLA."""
        return literals.restore(text, self.run.literals)

    @lazy
    def table(self) -> Table:
        if self.base is not self:
            return self.base.table
        table = (self.parsed_table if self.snapshot else None) or self.sketched[0]
        return replace(table, entry_name=self.run.program.entry or self._bare_kernel())

    def _bare_kernel(self) -> str | None:
        """The input's function to run, if raising will rename it and move it among the others."""
        first = self.run.stages[0] if self.index else None
        if not (first and any(name.startswith(("affine.", "memref.")) for name in first.counts)):
            return None
        entry = symbols.entry(first.table)
        is_kernel = entry != NONE and symbols.is_kernel(first.table, entry)
        return symbols.symbol(first.table.ops[entry]) if is_kernel else None

    @lazy_from_text
    def parsed_table(self) -> Table | None:
        try:
            return tools.read_table(self.generic)
        except Refused:  # syntax newer than jaxlib's, or nested past its stack
            return None

    def draft(self) -> Draft:
        """A copy of the module to edit. A sketch is too rough to be printed again."""
        if self.base.parsed_table is None:
            raise Refused(f"jaxlib's parser cannot read stage {self.index} ({self.name}).")
        return Draft(self.table)

    @property
    def listing(self) -> Listing:
        return self.remember(listing_of)

    @lazy
    def sketched(self) -> tuple[Table, Listing]:
        text, file, skipped, language = (
            Written(self.generic, None) if self.snapshot else self.written
        )
        return hlo.read(text) if language == "hlo" else sketch.sketch(text, file, skipped)

    @lazy
    def is_sharded(self) -> bool:
        return devices.device_count(self.generic if self.snapshot else self.written.text) > 1

    @lazy_from_text
    def value_names(self) -> list[str]:
        return names.value_names(self.table, self.listing)

    @lazy_from_text
    def ops_by_row(self) -> dict[int, int]:
        return {row: op for op, row in enumerate(self.table.rows)}

    def op_at(self, row: int) -> int:
        """The op on a line of this stage's snapshot."""
        if self.snapshot and self.base.snapshot:
            row += self.base.snapshot.first_row - self.snapshot.first_row
        return self.base.ops_by_row.get(row, NONE)

    def locate(self, op: DraftOp) -> str:
        """A location that leads back to this stage, for an op of a draft made from it."""
        return (
            "unknown" if op.origin == NONE else f'"{self.base.mark}":{self.table.rows[op.origin]}:0'
        )

    def locate_outside(self, op: DraftOp) -> str:
        """Like `locate`, but a replayed stage passes on the locations that it was given."""
        if not (self.run.replayed and self.run.outer) or op.origin == NONE:
            return self.locate(op)
        marks = self.table.places[op.origin].marks
        return f"fused[{', '.join(f'{syntax.quote(m.snapshot)}:{m.row}:0' for m in marks)}]"

    def marked(self, marks: tuple[Mark, ...]) -> tuple[int, ...]:
        """The ops of this stage that some marks point at."""
        stages = ((self.run.stage_marked(mark.snapshot), mark.row) for mark in marks)
        ops = (stage.op_at(row) for stage, row in stages if stage and stage.base is self.base)
        return tuple(op for op in ops if op != NONE)

    @lazy_from_text
    def parents(self) -> Parents:
        """For each op, the ops of the previous stage that it was made from."""
        if self.previous is None:
            return [()] * len(self.table.ops)
        if not self.changed:
            return [(op,) for op in range(len(self.table.ops))]
        if self.previous.written.language == "hlo":
            names = {place.label: (op,) for op, place in enumerate(self.previous.table.places)}
            return [names.get(place.label, ()) for place in self.table.places]
        if self.run.replayed and self.index:
            kin: dict[Mark, tuple[int, ...]] = {}
            for op, place in enumerate(self.previous.table.places):
                kin |= {mark: (*kin.get(mark, ()), op) for mark in place.marks}
            return [tuple(op for m in p.marks for op in kin.get(m, ())) for p in self.table.places]
        return [self.previous.marked(place.marks) for place in self.table.places]

    @lazy_from_text
    def match(self) -> Match:
        return match((self.previous or self).table, self.table, self.parents)

    @lazy_from_text
    def links(self) -> lineage.Links:
        if self.previous is None or not self.changed:
            return lineage.identity(self.table)
        return lineage.link(self.previous.table, self.table, self.parents, self.match)

    def chain(self) -> Iterator["StageRecord"]:
        """The stages with a module of their own that lead to this one, latest first."""
        stage: StageRecord | None = self
        while stage:
            yield stage.base
            stage = stage.base.previous

    def remember(self, compute: Callable[["StageRecord"], Fact]) -> Fact:
        """`compute(stage)`, worked out once for all the stages that hold this module."""
        base, facts = self.base, self._facts_with(compute)
        if compute in facts:
            return cast(Fact, facts[compute])
        with base.fact_locks.setdefault(compute, threading.RLock()):
            if compute not in facts:
                facts[compute] = compute(base)
        return cast(Fact, facts[compute])

    def know(self, compute: Callable[["StageRecord"], Fact], fact: Fact) -> None:
        """Give `remember` its answer, as a saved trace can."""
        self._facts_with(compute)[compute] = fact

    def _facts_with(self, compute: object) -> dict[object, object]:
        return self.base.text_facts if compute in _FROM_TEXT_ALONE else self.base.facts

    def inherit(self, compute: Callable[["StageRecord"], Fact]) -> Fact:
        """`compute(stage)`, cached, for a fact that builds on the same fact of earlier stages.

        Those are computed first, so that a long pipeline does not become a deep recursion.
        """
        for stage in reversed([*takewhile(lambda s: compute not in s.facts, self.chain())]):
            stage.remember(compute)
        return self.remember(compute)


@from_text_alone
def listing_of(stage: StageRecord) -> Listing:
    """In custom form if the compiler can read its own output back, else in generic form."""
    if stage.snapshot is None:
        return stage.sketched[1]
    printed = stage.run.compiler.listing(stage.generic)
    if printed and len(printed.starts) == stage.op_count + 1:
        return printed
    rows = tuple(row - 1 for row in stage.table.rows)
    return Listing(tuple(stage.generic.rstrip().split("\n")), rows)
