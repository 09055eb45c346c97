"""The module at one point of a pipeline."""

import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, get_args

from irlens.api import listings, waiting
from irlens.api.graph import Graph
from irlens.api.op import Op
from irlens.api.shown import Shown
from irlens.api.values import Values
from irlens.execute import arguments, running, watching
from irlens.ir import literals
from irlens.ir.tensors import Array
from irlens.model.document import Code, Document
from irlens.model.errors import InputError
from irlens.model.finding import Finding, inert
from irlens.model.table import NONE
from irlens.record import derivatives, rewrites
from irlens.record.lazy import lazy
from irlens.record.stage import StageRecord
from irlens.render import drawing, graph, overlays
from irlens.render.graph import Layout
from irlens.render.overlays.overlay import MarkedStage
from irlens.surveys.experiment import pattern_names

if TYPE_CHECKING:
    from irlens.api.trace import Trace


class Stage(Shown):
    """The module at one point of a pipeline."""

    def __init__(self, record: StageRecord, trace: "Trace") -> None:
        self.record, self._trace = record, trace
        self.index = record.index
        """0 for the input."""
        self.name = record.name
        """Of the step that made it."""
        self.changed = record.changed
        """Whether its step changed anything but locations."""
        self.seconds = record.snapshot.seconds if record.snapshot and record.step else None
        """How long its step took, with the writing of its snapshot."""

    @property
    def text(self) -> str:
        """The module in custom form, without locations."""
        return self.record.text

    @lazy
    def ops(self) -> Sequence[Op]:
        """Every op inside the module, in the order of the text."""
        return tuple(Op(self.record, index) for index in range(1, len(self.record.table.ops)))

    @lazy
    def inner(self) -> Sequence["Stage"]:
        """The module after each rewrite of a pattern step, or after each pass inside AD."""
        run = self.record.run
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
            return pattern_names.plain(pattern_names.of(self.record))

    def fired(self) -> listings.Fired:
        """For a pattern step: how many of its rewrites each pattern made.

        Folds count as "(folding)", and unnamed rewrites as "(not found)".
        """
        with waiting.progress():
            names = [pattern_names.of(stage.record) for stage in self.inner]
        return listings.Fired(filter(None, names))

    def edit(self, text: str, *, trust: bool = False) -> "Trace":
        """The rest of the pipeline, on this text. If it does not parse, that is a finding.

        The text becomes stage 0, so `verify` holds later stages to it. An untouched op keeps its
        source line, and a new one is in `<edit>`. After an edit of a rewrite its step goes on;
        inside AD, only AD's passes do.
        """
        state = self._trace.state
        return self._trace.of(state.family.edited(state, self.record, text, trust))

    def apply(self, pipeline: str, *, trust: bool = False, exact: bool = False) -> "Trace":
        """These passes or patterns, separated by commas, on this stage.

        A bare name gets the options that it first has in this trace. With `exact`, each pass has
        only the options that are written, so `trace[0].apply(",".join(steps), exact=True)` runs any
        list of steps.
        """
        state = self._trace.state
        return self._trace.of(state.family.applied(state, self.record, pipeline, trust, exact))

    def applicable(self, op: Op | None = None) -> listings.Rows[listings.Applicable]:
        """The passes and patterns that would change this stage, or one of its ops.

        Rows have `name`, `kind`, `ops` (the change in count) and `diff`. It tries the trace's
        passes, some usual ones, and each pattern that needs no parameter or has one in a pipeline.
        A pass that the trace also runs with other options has a second row, named with them.
        """
        self._require_own(op, "applicable")
        with waiting.progress():
            return listings.what_applies(self.record, op.index if op else None)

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
        self._require_own(around, "around")
        centre = around.index if around else NONE
        known = drawing.functions(self.record.table)
        if function is not None and function not in known:
            raise InputError(f"This stage has no function {function!r}, only {', '.join(known)}.")
        root = NONE if function is None else known[function]
        subject = MarkedStage(self.record, self._findings(), self._watched)
        marked = overlays.apply(overlays.usual(), subject)
        drawn = drawing.draw(self.record, marked, root, centre, limit, layout=layout)
        if drawn.layout != layout:
            where = f"@{function}" if function else f"Stage {self.index} ({self.name})"
            raise InputError(f"{where} has no sweeps to lay out: it holds no op that AD added.")
        return Graph(drawn)

    def run(self, *args: Any, backend: str | None = None) -> list[Array]:
        """Run the entry function, and return one array for each of its results.

        With no arguments it gets the traced ones, else seeded random ones. `backend` is a JAX
        backend or "interpreter". By default it runs on the CPU, and on the interpreter if XLA
        cannot or a `check` op fails. It warns if it had to lower an op or to make up a value.
        Static arguments may be given or left out. `check.expect_almost_eq` allows 1e-4, the custom
        call of that name 1e-3, and `@check.eq` 1e-4. Replicas are not run.
        """
        results, notes = running.run(self.record, args, backend)
        for note in notes:
            warnings.warn(note, stacklevel=2)
        return results

    def values(self, *args: Any) -> Values:
        """Run the entry function like `run`, and keep the result of every op.

        Ops inside a reduction, a sort or a loop's condition have none.
        """
        return Values(self._watched(*args))

    def _require_own(self, op: Op | None, taker: str) -> None:
        if op is not None and not (isinstance(op, Op) and op.record.base is self.record.base):
            raise InputError(f"{taker} takes one of this stage's own ops, or nothing.")

    def _findings(self) -> list[Finding]:
        return self._trace.findings if self.record.run is self._trace.state.run else []

    def _watched(self, *args: Any) -> watching.WatchedRun:
        return watching.WatchedRun(self.record, arguments.for_stage(self.record, args)[0].arrays)

    def _title(self) -> str:
        return f"Stage {self.index} ({self.name}), {self.record.op_count} ops"

    def _lines(self) -> list[str]:
        return list(map(literals.abridge, self.record.listing.lines))

    def __str__(self) -> str:
        return inert("\n".join(self._lines()))

    def __repr__(self) -> str:
        return inert(f"<{self._title()}>")

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """In IPython a stage alone shows its module, and a list of stages their names."""
        printer.text(repr(self) if len(printer.stack) > 1 else str(self))

    def document(self) -> Document:
        return Document(self._title(), [Code([("", line) for line in self._lines()])])
