"""Two traces, step beside step."""

from typing import TYPE_CHECKING, Any, NamedTuple

from irlens.api import waiting
from irlens.api.diff import Diff
from irlens.api.stage import Stage
from irlens.api.trace import Trace
from irlens.checks.run import wording
from irlens.model.document import Columns, Document, Sentence
from irlens.model.errors import InputError
from irlens.model.finding import inert
from irlens.record.comparison import Comparison
from irlens.record.lazy import lazy
from irlens.render.writers import text
from irlens.surveys.experiment import alignment

if TYPE_CHECKING:
    from irlens.execute.samples import Sample


class Pair(NamedTuple):
    a: Stage
    b: Stage


class ValuesPair(Pair):
    """With the difference, as a sentence."""

    words: str
    sample: "Sample"

    def __repr__(self) -> str:
        return inert(f"Their values part at {_place(self)}: {self.words}.")


class Compared:
    """Two traces with their steps aligned by name. An edit is set beside the stage it came from."""

    def __init__(self, a: Trace, b: Trace) -> None:
        self._traces, self.rows = (a, b), alignment.rows(a.state.run, b.state.run, _starts(a, b))
        self.names = names(a, b)
        """Of A and B. They differ."""
        self.pairs = list(map(self._pair, self.rows))
        """The stages after each step. Where only one trace has the step, the other's repeats."""
        self._parting = next((row for row in self.rows if row.differs), None)
        self.parting = self._parting and self._pair(self._parting)
        """The first pair that differs, or at which one of them fails. None if there is none."""

    @lazy
    def diff(self) -> Diff | None:
        """Of the stages at which they part."""
        return self._parting and Diff(Comparison(self._parting.a, self._parting.b))

    def parting_in_values(self, *args: Any) -> ValuesPair | None:
        """The first pair whose results differ. None if the last stages agree on all that was tried.

        It tries the given arguments, else A's traced ones, and then generated ones.
        """
        with waiting.progress():
            found = alignment.in_values(self.rows, args)
        if found is None:
            return None
        pair = ValuesPair(*self._pair(found.row))
        pair.words = f"in B, {wording.gap_in_words(found.difference)}, on {found.sample.label}"
        pair.sample = found.sample
        return pair

    def _pair(self, row: alignment.AlignedStep) -> Pair:
        return Pair(self._traces[0].stage_of(row.a), self._traces[1].stage_of(row.b))

    @property
    def summary(self) -> str:
        """Where they part, in words."""
        row, last = self._parting, self.rows[-1]
        if row is None:
            both_fail = ", and both fail in the same step" if all(last.failed) else ""
            return f"They are the same after every step{both_fail}."
        if row.failed[0] != row.failed[1]:
            side = row.failed[1]
            return f"They part where {'AB'[side]} fails, in {row.steps[side]}."
        finals = all(trace.state.run.final for trace in self._traces)
        ends = " They end in the same module." if finals and not last.differs else ""
        return f"They part at {_place(self._pair(row))}.{ends}"

    def document(self) -> Document:
        """Steps that change nothing on either side are left out."""
        sides = (
            Sentence(trace.state.headline_as(name), label=side)
            for side, name, trace in zip("AB", self.names, self._traces, strict=True)
        )
        rows = [
            (*_cells(row, 0), "≠" if row.differs else "=", *_cells(row, 1))
            for row in self.rows
            if not row.is_idle or row is self.rows[0] or row is self._parting
        ]
        return Document(
            "", [*sides, Columns((), rows, numeric=[0, 2, 4, 6]), Sentence(self.summary)]
        )

    def __repr__(self) -> str:
        return text.plain(self.document())

    def _ipython_display_(self) -> None:
        from irlens.api.showing import Explorer

        a, b = self._traces
        Explorer(b, against=a).show(instead=repr(self))


def names(a: Trace, b: Trace) -> tuple[str, str]:
    """Each one's title and, where the titles or the compilers do not say, what sets it apart."""
    runs = a.state.run, b.state.run
    labels = [run.program.title for run in runs]
    if runs[0].compiler != runs[1].compiler:
        labels = [f"{label}, {run.compiler.name}" for label, run in zip(labels, runs, strict=True)]
    for facts in ([run.program.pipeline_choice for run in runs], ["A", "B"]):
        if labels[0] == labels[1] and facts[0] != facts[1]:
            labels = [f"{labels[0]} ({fact})" if fact else labels[0] for fact in facts]
    return labels[0], labels[1]


def _starts(a: Trace, b: Trace) -> tuple[int, int] | None:
    """For two experiments on one first run: the stage of each at which the later one begins."""
    if a.experiments is not b.experiments or a.state.run.from_dumps or b.state.run.from_dumps:
        return None
    start = max(a.state.plan.start, b.state.plan.start)
    return a.state.plan.stage_at(start), b.state.plan.stage_at(start)


def _cells(row: alignment.AlignedStep, side: int) -> tuple[str, str, str]:
    stage, step, failed = (row.a, row.b)[side], row.steps[side], row.failed[side]
    if not step:
        return "", "", ""
    number = stage.index + (failed and stage.run.began)
    return str(number), step[:30], "failed" if failed else f"{stage.op_count} ops"


def _place(pair: Pair) -> str:
    a, b = (f"stage {stage.index} ({stage.name})" for stage in pair)
    return a if a == b else f"{a} of A and {b} of B"


def compare(a: Trace, b: Trace) -> Compared:
    """Align the steps of two traces, and find where they first differ.

    For Enzyme's gradient beside JAX's, give `trace(f, x, ad="reverse")` and `trace(jax.grad(f),
    x)`.
    """
    if not (isinstance(a, Trace) and isinstance(b, Trace)):
        raise InputError(
            f"compare takes two traces, not {type(a).__name__} and {type(b).__name__}."
        )
    return Compared(a, b)
