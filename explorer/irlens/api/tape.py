"""What `trace.tape()` returns."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from irlens.analyses import tape
from irlens.api import waiting
from irlens.api.op import Op
from irlens.api.shown import Shown
from irlens.execute import memory
from irlens.model.document import Columns, Document, Sentence
from irlens.model.errors import EngineError
from irlens.model.finding import inert
from irlens.model.sizes import size
from irlens.model.types import Shape
from irlens.model.words import plural
from irlens.record import sources
from irlens.record.lazy import lazy
from irlens.record.run import Run
from irlens.record.stage import StageRecord

if TYPE_CHECKING:
    from irlens.api.checkpointing import Checkpointing

_MOST_ROWS = 20
_HEADINGS = ("bytes", "shape", "op", "source", "loop")


class Loop(NamedTuple):
    op: Op
    trips: int | None
    """None if it is known only at run time."""

    def words(self) -> str:
        steps = "? steps" if self.trips is None else plural(self.trips, "step")
        return f"{steps} at {place(self.op)}"


class TapeRow(NamedTuple):
    op: Op
    """That computes the value or, in a loop, each step's slice of it."""
    source: str | None
    shape: Shape
    """None stands for a size that is known only at run time."""
    element: str
    bytes: int | None
    loops: tuple[Loop, ...]
    """That multiply it, outermost first."""
    refilled: bool
    """Whether checkpointing fills it anew for each stretch of the loop."""

    @property
    def loop(self) -> Op | None:
        """The outermost loop."""
        return self.loops[0].op if self.loops else None

    @property
    def trips(self) -> int | None:
        """How many steps it holds: 1 outside a loop, None if known only at run time."""
        counts = [loop.trips for loop in self.loops]
        return None if None in counts else math.prod(count or 0 for count in counts)

    def cells(self) -> tuple[str, str, str, str, str]:
        """In words: its bytes, shape, op, source and loops."""
        shape = "x".join([*("?" if n is None else str(n) for n in self.shape), self.element])
        loops = " x ".join(loop.words() for loop in self.loops)
        again = ", refilled for each checkpoint" if self.refilled else ""
        return size(self.bytes), shape, self.op.name, place(self.op), loops + again

    def as_json(self) -> dict[str, Any]:
        loops = [{"source": op.source, "line": op.line, "trips": n} for op, n in self.loops]
        return self._asdict() | {"op": self.op.name, "line": self.op.line, "loops": loops}

    def __repr__(self) -> str:
        return inert(f"<Row  {', '.join(filter(None, self.cells()))}>")


class Figure(NamedTuple):
    bytes: int | None
    why_not: str = ""


class Tape(Shown, list[TapeRow]):
    """The values that the reverse sweep reads of the forward one, largest first.

    Rows have `op`, `source`, `shape`, `element`, `bytes`, `loops` (outermost first, each with `op`
    and `trips`), `loop`, `trips` and `refilled` (by checkpointing, for each stretch). A loop gives
    a row for each array that it stacks, a branch what either side keeps, and a call its rows once.
    With no AD or in forward mode there are no rows. A kB is 1,000 bytes.
    """

    def __init__(self, run: Run, measured: list[tuple[int, "Checkpointing"]]) -> None:
        self._run = run
        reading = tape.read(run)
        self.record = reading.stage
        super().__init__(_row(reading.stage, kept) for kept in reading.rows if reading.stage)
        self.bytes = reading.bytes
        """Of all rows. None if it cannot be told, and then `note` says why."""
        self.note = reading.note
        """Why there are no rows, or what they leave out."""
        self._measured = measured

    @property
    def xla_bytes(self) -> int | None:
        """XLA's temporaries for the final stage on the CPU. Asking for it compiles that stage."""
        return self._xla.bytes

    @property
    def jax_bytes(self) -> int | None:
        """The same for JAX's own derivative of a traced function."""
        return self._jax.bytes

    def checkpointing(self, *args: Any, loop: int | Op = 0) -> "Checkpointing":
        """Measure a loop with each of Enzyme's settings, and check each gradient.

        Loops count from the one that keeps most; a row's `.loop` will do too. It runs on the
        given arguments, else on the traced ones, else on generated ones.
        """
        from irlens.api import checkpointing

        with waiting.progress():
            chosen = checkpointing.chosen(self._run, loop)
            done = checkpointing.Checkpointing(self._run, chosen, args)
        self._measured.append((chosen.op, done))
        return done

    def document(self, most: int = _MOST_ROWS) -> Document:
        largest, shown = max((row.bytes or 0 for row in self), default=0) or 1, self[:most]
        bars = [(row.bytes or 0) / largest for row in shown]
        table = Columns(_HEADINGS, [row.cells() for row in shown], numeric=[0], bars=bars)
        return Document(
            self.headline, [table if shown else None, *map(Sentence, self._footer(most))]
        )

    @lazy
    def _xla(self) -> Figure:
        return self._figure(memory.with_enzyme)

    @lazy
    def _jax(self) -> Figure:
        return self._figure(memory.with_jax)

    def _figure(self, measure: Callable[[Run], int]) -> Figure:
        try:
            return Figure(measure(self._run))
        except EngineError as error:
            return Figure(None, str(error))

    def figures(self) -> dict[str, Figure]:
        traced, figures = self._run.program.traced, {}
        if self._run.after_ad and self._run.final:
            figures["XLA's temporaries"] = self._xla
        if self._run.before_ad and traced and traced.by_jax:
            figures["XLA's temporaries with JAX's own AD"] = self._jax
        return figures

    @property
    def headline(self) -> str:
        if not self:
            return self.note
        total = "" if self.bytes is None else f"{size(self.bytes)} in "
        return f"Kept for the reverse sweep: {total}{plural(len(self), 'value')}"

    def _footer(self, shown: int) -> list[str]:
        lines = [self.note] if self and self.note else []
        if rest := self[shown:]:
            more = size(sum(row.bytes or 0 for row in rest))
            lines.insert(0, f"And {len(rest):,} more, of {more} together.")
        for name, (count, why_not) in self.figures().items():
            lines.append(f"{name}: {f'not measured. {why_not}' if count is None else size(count)}")
        return lines


def place(op: Op) -> str:
    source = sources.source(op.record, op.index)
    return source.label if source else f"line {op.line} of stage {op.record.index}"


def _row(stage: StageRecord, kept: tape.Kept) -> TapeRow:
    op, type_ = Op(stage, kept.op), stage.table.values[kept.value].type
    loops = tuple(Loop(Op(stage, loop.op), loop.trips) for loop in kept.loops)
    shape = type_.shape or ()
    return TapeRow(op, op.source, shape, type_.element, kept.bytes, loops, kept.is_refilled)
