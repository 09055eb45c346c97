"""Lists that print as tables: what applies to a stage, where a text shows, and the releases."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, TypeVar

from irlens.api.diff import Diff
from irlens.api.findings import Findings
from irlens.api.op import Op
from irlens.api.shown import Shown
from irlens.model.document import Block, Columns, Document, Sentence, Tone
from irlens.model.finding import fold_notes
from irlens.model.words import plural
from irlens.record.comparison import Comparison
from irlens.record.lazy import lazy
from irlens.record.stage import StageRecord
from irlens.surveys.experiment import applicable, versions

if TYPE_CHECKING:
    from irlens.api.stage import Stage
    from irlens.api.trace import Trace

Row = TypeVar("Row")


class Rows(Shown, list[Row]):
    """Rows, and a sentence about them all."""

    def __init__(self, rows: Iterable[Row], summary: str, blocks: Iterable[Block]) -> None:
        super().__init__(rows)
        self.summary, self._blocks = summary, list(blocks)

    def document(self) -> Document:
        return Document("", [*self._blocks, Sentence(self.summary)])


class Applicable:
    """A pass or pattern that changes a stage."""

    def __init__(self, stage: StageRecord, effect: applicable.Effect) -> None:
        self._stage, self._effect = stage, effect
        self.name, self.kind = effect.name, effect.kind
        self.ops = effect.after.op_count - stage.op_count
        """The change in the number of ops."""

    @lazy
    def diff(self) -> Diff:
        return Diff(Comparison(self._stage, self._effect.after))

    def __repr__(self) -> str:
        return f"<{self.kind} {self.name}: {self.ops:+} ops>"


def what_applies(stage: StageRecord, op: int | None) -> Rows[Applicable]:
    survey = applicable.of(stage)
    effects = [one for one in survey.effects if op is None or applicable.touches(one, op)]
    what = "the stage" if op is None else f"this {stage.table.ops[op].name}"
    summary = f"{len(effects)} of {survey.tried} passes and patterns change {what}."
    if survey.failed:
        summary += f" These fail on the stage, or do not end: {', '.join(survey.failed)}."
    rows = [Applicable(stage, effect) for effect in effects]
    cells = [(f"{row.ops:+} ops", row.kind, row.name) for row in rows]
    return Rows(rows, summary, [Columns((), cells, numeric=[0])])


class Found:
    """A stage in which a text shows."""

    def __init__(self, stage: "Stage", text: str, count: int) -> None:
        self.stage, self._text, self.count = stage, text, count

    @lazy
    def ops(self) -> list[Op]:
        record = self.stage.record
        return [Op(record, op) for op in _holding(record, self._text)]

    def __repr__(self) -> str:
        return f"<{plural(self.count, 'op')} in stage {self.stage.index} ({self.stage.name})>"


def find(stages: Sequence["Stage"], text: str) -> Rows[Found]:
    """The name of an op is counted without reading any stage."""
    own = [stage for stage in stages if stage.changed or not stage.index]
    counts = [_named(stage.record, text) for stage in own]
    if not any(counts):
        counts = [len(_holding(stage.record, text)) for stage in own]
    rows = [Found(stage, text, count) for stage, count in zip(own, counts, strict=True) if count]
    if not rows:
        return Rows(rows, f"No stage has {text!r}.", [])
    first, last = rows[0].stage, own.index(rows[-1].stage)
    summary = f"It first appears in stage {first.index} ({first.name})"
    if gone := own[last + 1 :]:
        summary += f", and is gone from stage {gone[0].index} ({gone[0].name}) on"
    cells = [(str(row.stage.index), row.stage.name, plural(row.count, "op")) for row in rows]
    return Rows(rows, f"{summary}.", [Columns((), cells, numeric=[0, 2])])


def _is_named(op: str, text: str) -> bool:
    return text in (op, op.partition(".")[2])


def _named(stage: StageRecord, text: str) -> int:
    return sum(count for op, count in stage.counts.items() if _is_named(op, text))


def _holding(stage: StageRecord, text: str) -> list[int]:
    if _named(stage, text):
        return [at for at, op in enumerate(stage.table.ops) if _is_named(op.name, text)]
    listing, wanted = stage.listing, re.compile(re.escape(text), re.IGNORECASE)
    lines = zip(listing.lines, listing.owners, strict=True)
    return sorted({op for line, op in lines if op > 0 and wanted.search(line)})


class Fired(Shown, Counter[str]):
    """How often each pattern fired in a step."""

    def document(self) -> Document:
        rows = [(str(count), name) for name, count in self.most_common()]
        return Document(
            "", [Columns((), rows, numeric=[0]) if rows else Sentence("No pattern fired.")]
        )


class Release(Shown):
    """What one release of Enzyme makes of the input."""

    def __init__(self, tried: versions.ReleaseRun, trace: "Trace | None") -> None:
        self.release, self.status, self.trace = tried.release, tried.status, trace
        self.findings = Findings(tried.findings)

    def document(self) -> Document:
        tones: dict[str, Tone] = {"fails": "error", "passes": "good", "unknown": "warning"}
        title = f"{self.release}: {self.status}"
        return Document(title, fold_notes(self.findings), tone=tones[self.status])
