"""Two traces, step beside step."""

from typing import TYPE_CHECKING, Any, NamedTuple

from irlens.api import waiting
from irlens.api.diff import Diff
from irlens.api.stage import Stage
from irlens.api.trace import Trace
from irlens.checks.run import wording
from irlens.experiment import alignment
from irlens.model.errors import InputError
from irlens.model.finding import inert
from irlens.record.comparison import Comparison
from irlens.record.lazy import lazy
from irlens.record.stage import StageRecord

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
    def __init__(self, a: Trace, b: Trace) -> None:
        self._traces, self._rows = (a, b), alignment.rows(a._run, b._run, _starts(a, b))
        self.pairs = list(map(self._pair, self._rows))
        """The stages after each step. Where only one trace has the step, the other's repeats."""
        self._parting = next((row for row in self._rows if row.differs), None)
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
            found = alignment.in_values(self._rows, args)
        if found is None:
            return None
        pair = ValuesPair(*self._pair(found.row))
        pair.words = "in B, " + wording.gap_in_words(found.difference, found.sample, "in A it is")
        pair.sample = found.sample
        return pair

    def _pair(self, row: alignment.Row) -> Pair:
        return Pair(self._traces[0]._stage(row.a), self._traces[1]._stage(row.b))

    @property
    def summary(self) -> str:
        row, last = self._parting, self._rows[-1]
        if row is None:
            both_fail = ", and both fail in the same step" if all(last.failed) else ""
            return f"They are the same after every step{both_fail}."
        if row.failed[0] != row.failed[1]:
            side = row.failed[1]
            return f"They part where {'AB'[side]} fails, in {row.steps[side]}."
        finals = all(trace._run.final for trace in self._traces)
        ends = " They end in the same module." if finals and not last.differs else ""
        return f"They part at {_place(self._pair(row))}.{ends}"

    def __repr__(self) -> str:
        """Steps that change nothing on either side are left out."""
        titles = [f"{side}: {t._headline()}" for side, t in zip("AB", self._traces, strict=True)]
        lines = []
        for row in self._rows:
            sides = zip(row[:2], row.steps, row.failed, strict=False)
            cells = [_cell(stage, step, failed) for stage, step, failed in sides]
            is_new = any(step and at.changed for at, step in zip(row[:2], row.steps, strict=True))
            if is_new or any(row.failed) or row is self._rows[0] or row is self._parting:
                lines.append(f"{cells[0]:46} {'≠' if row.differs else '='}  {cells[1]}".rstrip())
        return inert("\n".join([*titles, *lines, self.summary]))

    def _ipython_display_(self) -> None:
        from irlens.api.showing import Explorer

        a, b = self._traces
        Explorer(b, against=a).show(instead=repr(self))


def _starts(a: Trace, b: Trace) -> tuple[int, int] | None:
    """For two experiments on one first run: the stage of each at which the later one begins."""
    if a.experiments is not b.experiments or a._run.from_dumps or b._run.from_dumps:
        return None
    start = max(a._plan.start, b._plan.start)
    return a._plan.stage_at(start), b._plan.stage_at(start)


def _cell(stage: StageRecord, step: str, failed: bool) -> str:
    if not step:
        return ""
    number = stage.index + (failed and stage.run.began)
    return f"{number:3} {step[:30]:30} {'failed' if failed else f'{stage.op_count} ops':>10}"


def _place(pair: Pair) -> str:
    a, b = (f"stage {stage.index} ({stage.name})" for stage in pair)
    return a if a == b else f"{a} of A and {b} of B"


def compare(a: Trace, b: Trace) -> Compared:
    """Align the steps of two traces, and find where they first differ."""
    if not (isinstance(a, Trace) and isinstance(b, Trace)):
        raise InputError(
            f"compare takes two traces, not {type(a).__name__} and {type(b).__name__}."
        )
    return Compared(a, b)
