"""The module at one point of a pipeline."""

import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, get_args

from irlens.api import listings, waiting
from irlens.api.graph import Graph
from irlens.api.op import Op
from irlens.api.values import Values
from irlens.execute import arguments, running, watching
from irlens.experiment import pattern_names
from irlens.ir import literals
from irlens.ir.tensors import Array
from irlens.model.errors import InputError
from irlens.model.finding import Finding, inert
from irlens.model.table import NONE
from irlens.record import derivatives, rewrites
from irlens.record.lazy import lazy
from irlens.record.stage import StageRecord
from irlens.render import drawing, graph, html, overlays
from irlens.render.graph import Layout
from irlens.render.overlays.overlay import Subject

if TYPE_CHECKING:
    from irlens.api.trace import Trace


class Stage:
    def __init__(self, record: StageRecord, trace: "Trace") -> None:
        self._record, self._trace = record, trace
        self.index, self.name = record.index, record.name
        self.changed = record.changed
        """Whether its step changed anything but locations."""
        self.seconds = record.snapshot.seconds if record.snapshot and record.step else None
        """How long its step took, with the writing of its snapshot."""

    @property
    def text(self) -> str:
        """The module in custom form, without locations."""
        return self._record.text

    @lazy
    def ops(self) -> Sequence[Op]:
        """Every op inside the module, in the order of the text."""
        return tuple(Op(self._record, index) for index in range(1, len(self._record.table.ops)))

    @lazy
    def inner(self) -> Sequence["Stage"]:
        """The module after each rewrite of a pattern step, or after each pass inside AD."""
        run = self._record.run
        if rewrites.has_rewrites(run, self.index):
            inner = rewrites.all_of(run, self.index)
        elif self.index in run.raw_derivatives:
            inner = derivatives.inner_run(run, self.index)
        else:
            return ()
        inner.wait()
        return tuple(Stage(record, self._trace) for record in inner.stages)

    @property
    def pattern(self) -> str | None:
        """For one rewrite among `inner`: the pattern that made it. None for a fold."""
        with waiting.progress():
            return pattern_names.plain(pattern_names.of(self._record))

    def fired(self) -> listings.Fired:
        """For a pattern step: how many of its rewrites each pattern made."""
        with waiting.progress():
            names = [pattern_names.of(stage._record) for stage in self.inner]
        return listings.Fired(filter(None, names))

    def edit(self, text: str, *, trust: bool = False) -> "Trace":
        """The rest of the pipeline, on this text. If it does not parse, that is a finding."""
        return self._trace.experiments._edited(self._trace, self._record, text, trust)

    def apply(self, pipeline: str, *, trust: bool = False) -> "Trace":
        """These passes or patterns, separated by commas, on this stage."""
        return self._trace.experiments._applied(self._trace, self._record, pipeline, trust)

    def applicable(self, op: Op | None = None) -> listings.Table[listings.Applicable]:
        """The passes and patterns that would change this stage, or one of its ops."""
        if op is not None and not (isinstance(op, Op) and op._stage.base is self._record.base):
            raise InputError("applicable takes one of this stage's own ops, or nothing.")
        with waiting.progress():
            return listings.what_applies(self._record, op._index if op else None)

    def graph(
        self,
        function: str | None = None,
        *,
        around: Op | None = None,
        limit: int = graph.NODE_LIMIT,
        layout: Layout = "flow",
    ) -> Graph:
        """One function's dataflow; if it has over `limit` nodes, those nearest to `around`.

        After AD, `layout="sweeps"` puts the forward and the reverse sweep side by side.
        """
        if layout not in get_args(Layout):
            raise InputError(f"There is no layout {layout!r}, only {', '.join(get_args(Layout))}.")
        centre = around._index if around else NONE
        known = drawing.functions(self._record.table)
        if function is not None and function not in known:
            raise InputError(f"This stage has no function {function!r}, only {', '.join(known)}.")
        root = NONE if function is None else known[function]
        subject = Subject(self._record, self._findings(), self._watched)
        marked = overlays.apply(overlays.usual(), subject)
        drawn = drawing.draw(self._record, marked, root, centre, limit, layout=layout)
        if drawn.layout != layout:
            where = f"@{function}" if function else f"Stage {self.index} ({self.name})"
            raise InputError(f"{where} has no sweeps to lay out: it holds no op that AD added.")
        return Graph(drawn)

    def run(self, *args: Any, backend: str | None = None) -> list[Array]:
        """Run the entry function, and return one array for each of its results.

        With no arguments it gets the traced ones, else seeded random ones. `backend` is a JAX
        backend or "interpreter". A lowering or a stand-in value that it took is a warning.
        """
        results, notes = running.run(self._record, args, backend)
        for note in notes:
            warnings.warn(note, stacklevel=2)
        return results

    def values(self, *args: Any) -> Values:
        """Run the entry function like `run`, and keep the result of every op."""
        return Values(self._watched(*args))

    def _findings(self) -> list[Finding]:
        return self._trace.findings if self._record.run is self._trace._run else []

    def _watched(self, *args: Any) -> watching.WatchedRun:
        return watching.WatchedRun(self._record, arguments.for_stage(self._record, args)[0].arrays)

    def _title(self) -> str:
        return f"Stage {self.index} ({self.name}), {self._record.op_count} ops"

    def _lines(self) -> list[str]:
        return list(map(literals.abridge, self._record.listing.lines))

    def __str__(self) -> str:
        return inert("\n".join(self._lines()))

    def __repr__(self) -> str:
        return inert(f"<{self._title()}>")

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """In IPython a stage alone shows its module, and a list of stages their names."""
        printer.text(repr(self) if len(printer.stack) > 1 else str(self))

    def _repr_html_(self) -> str:
        return html.code(self._title(), [("", line) for line in self._lines()])
