"""What `trace.profile()` returns."""

from typing import TYPE_CHECKING, Any, NamedTuple

from irlens.analyses.profile import results
from irlens.api import waiting
from irlens.api.findings import Findings
from irlens.api.op import Op
from irlens.api.shown import Shown
from irlens.execute.runnable import parsed
from irlens.model.document import Document
from irlens.model.errors import InputError
from irlens.model.finding import inert
from irlens.model.sizes import duration, size
from irlens.record.stage import StageRecord
from irlens.render import profile as words
from irlens.state.profiling import Profiling
from irlens.state.trace_state import TraceState

if TYPE_CHECKING:
    from irlens.api.blame import Blame


class _AtSite:
    def __init__(self, final: StageRecord, site: results.Site | None) -> None:
        self._final, self._site = final, site
        self.source = str(site.source) if site and site.source else None
        self.phase = site.phase if site else None

    def _op(self, site: results.Site) -> Op:
        return Op(parsed(self._final), site.op)

    def _json(self) -> dict[str, Any]:
        site = self._site
        name, line = (site.name, self._op(site).line) if site else (None, None)
        return {"op": name, "line": line, "source": self.source, "phase": self.phase}


class ProfileRow(_AtSite):
    """An op, or a fusion with the `op`, `source` and `phase` of its costliest op."""

    def __init__(self, final: StageRecord, cost: results.Cost) -> None:
        super().__init__(final, cost.site)
        self._cost = cost
        self.seconds, self.bytes, self.added = cost.seconds, cost.bytes, cost.added or None
        self.sources = list(map(str, cost.sources))

    @property
    def op(self) -> Op:
        return self._op(self._cost.site)

    @property
    def ops(self) -> list[Op]:
        return list(dict.fromkeys(map(self._op, self._cost.sites)))

    def as_json(self) -> dict[str, Any]:
        others = [_AtSite(self._final, site)._json() for site in self._cost.sites[1:]]  # noqa: SLF001
        costs = {"seconds": self.seconds, "bytes": self.bytes}
        return self._json() | costs | {"added": self.added, "fused": others}

    def __repr__(self) -> str:
        cost = self._cost
        cells = duration(self.seconds), size(self.bytes), words.op_of(cost), cost.site.place
        return inert(f"<Row  {', '.join(filter(None, [*cells, self.phase]))}>")


class HeldBuffer(_AtSite):
    def __init__(self, final: StageRecord, buffer: results.Buffer) -> None:
        super().__init__(final, buffer.site)
        self._buffer = buffer
        self.bytes, self.type, self.use = buffer.bytes, buffer.shape, buffer.use

    @property
    def op(self) -> Op | None:
        return self._op(self._site) if self._site else None

    def as_json(self) -> dict[str, Any]:
        return self._json() | {"bytes": self.bytes, "type": self.type, "use": self.use}

    def __repr__(self) -> str:
        return inert(f"<Buffer  {', '.join(filter(None, words.buffer_cells(self._buffer)))}>")


class LineRow(NamedTuple):
    source: str | None
    seconds: float | None
    bytes: int
    other_seconds: float | None = None
    interval: tuple[float, float] | None = None
    verdict: str | None = None


class Profile(Shown, list[ProfileRow]):
    """Where the final stage's time and memory go: a row for each op, the slowest first.

    Rows have `op`, `source`, `phase`, `seconds` and `bytes`. The seconds are the op's own in one
    call, without those of the ops inside it, and None if it was not run. The bytes are those of
    its buffers, whenever they are held. A fusion is one row, with its costliest op by an estimate;
    `ops` and `sources` list all. `added` names what XLA added for the op, such as "copy", or is
    "stack" for a loop's buffer of the op's values.
    """

    def __init__(self, state: TraceState, taken: Profiling) -> None:
        self._state, self._taken, final = state, taken, state.run.stages[-1]
        self._profiled = profiled = taken.profiled
        super().__init__(ProfileRow(final, cost) for cost in profiled.costs)
        self.backend = profiled.backend
        """The one that it was compiled for and run on."""
        self.seconds = profiled.seconds
        """Of all rows. None if it was not run."""
        self.bytes = profiled.memory.bytes
        """XLA's figure for one device: arguments, results and temporaries."""
        self.peak = [HeldBuffer(final, buffer) for buffer in profiled.memory.peak]
        """What is held at the peak, largest first. It adds up to `bytes`.

        Each has `op`, `source`, `phase`, `bytes`, `type` and `use`: "argument", "result",
        "temporary", "stack", or "gaps" for the room that XLA's layout leaves between the others.
        """
        self.findings = Findings(filter(None, [taken.finding]))
        """`out-of-memory`, if it needs more than the device has."""
        self.notes = list(profiled.notes)
        """Why it was not timed, and what else to know about the figures."""

    @property
    def lines(self) -> list[LineRow]:
        """The sums by source line, the slowest first. A fusion counts for its costliest op.

        Each has `source`, `seconds` and `bytes`. Against another program it also has that one's
        `other_seconds`, the ratio's `interval`, and a `verdict`: "slower", "faster", "same", or
        "fused" if the time may only have moved here from a line that this one is fused with.
        """
        rows = []
        for source, seconds, count, line in self._profiled.lines:
            row = LineRow(source and str(source), None if self.seconds is None else seconds, count)
            if line:
                row = LineRow(*row[:3], line.other_seconds, (line.low, line.high), line.verdict)
            rows.append(row)
        return rows

    @property
    def sweeps(self) -> dict[str | None, float]:
        """The seconds of each phase, and under None those outside AD. Empty if it was not run."""
        return self._profiled.sweeps

    def bisect(self, source: str | None = None) -> "Blame":
        """The pattern or the rule that makes a line slower than in the other program.

        `source` is as in `lines`, or its end, as in `model.py:14`. The default is the line that
        loses most.
        """
        from irlens.api.blame import Blame

        if (against := self._profiled.against) is None:
            raise InputError("This profile has no other times; take it with against=.")
        slower = [line.source for line in against.lines if line.verdict == "slower"]
        chosen = [line for line in slower if source in (None, str(line), line.label)]
        if not chosen:
            labels = ", ".join(line.label for line in slower)
            which = (
                f"The slower lines are {labels}, and not {source}"
                if slower
                else "No line is slower"
            )
            raise InputError(f"{which}, so there is nothing to find.")
        with waiting.progress():
            return Blame(self._state.investigation(self._taken.symptom(chosen[0])))

    def as_json(self) -> dict[str, Any]:
        against = self._profiled.against
        return {
            "rows": [row.as_json() for row in self],
            "lines": [line._asdict() for line in self.lines],
            "peak": [buffer.as_json() for buffer in self.peak],
            "backend": self.backend,
            "seconds": self.seconds,
            "bytes": self.bytes,
            "other_seconds": against.seconds if against else None,
            "findings": [finding.as_json() for finding in self.findings],
            "notes": self.notes,
        }

    @property
    def headline(self) -> str:
        return words.headline(self._profiled)

    def document(self) -> Document:
        return words.document(self._profiled, self._state.run.program.title, self._taken.finding)
