"""Which ops differentiate and batch."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from irlens.api import waiting
from irlens.api.stage import Stage
from irlens.api.trace import Trace
from irlens.model.document import Columns, Document
from irlens.model.errors import InputError
from irlens.render.writers.text import plain
from irlens.state.opening import Engine, compiler_for
from irlens.surveys.coverage import measure
from irlens.surveys.coverage.measure import Cell
from irlens.surveys.coverage.probe import COLUMNS
from irlens.surveys.coverage.table import Coverage

if TYPE_CHECKING:
    from irlens.api.showing import OpTableView

Only = Trace | Stage | Iterable[str]

_HEADINGS = {"reverse": "Reverse mode", "forward": "Forward mode", "batch": "Batching"}


class OpRow(NamedTuple):
    op: str
    reverse: Cell
    forward: Cell
    batch: Cell


def ops(only: Only | None = None, *, engine: Engine = None, refresh: bool = False) -> "OpTable":
    """Probe every StableHLO, CHLO and EnzymeXLA op, or `only` some, in the installed Enzyme.

    The first call takes about a minute. Its results are cached for that build. `only` is a trace, a
    stage or op names. `refresh` ignores the cache.
    """
    with waiting.progress():
        coverage = Coverage(compiler_for(engine, None), refresh)
        names = coverage.names if only is None else _among(only, coverage.names)
        rows = coverage.rows(names)
    return OpTable(coverage, [OpRow(op, *(row[c] for c in COLUMNS)) for op, row in rows.items()])


def _among(only: Only, names: Sequence[str]) -> list[str]:
    if isinstance(only, Trace | Stage):
        stages = only.stages if isinstance(only, Trace) else [only]
        used = {name for stage in stages for name in stage.record.counts}
        return [name for name in names if name in used]
    wanted = [only] if isinstance(only, str) else list(only)
    if unknown := [name for name in wanted if name not in names]:
        raise InputError(f"There is no row for {unknown[0]!r}; an op is named like stablehlo.tan.")
    return [name for name in names if name in wanted]


class OpTable:
    """A row for each op, by its name.

    A row has `op`, `reverse`, `forward` and `batch`; a cell has `verdict`, `reason` and `rule`. The
    `default` batching rule only prepends dimensions; any other is `own`.
    """

    def __init__(
        self, coverage: Coverage, rows: list[OpRow], other: "OpTable | None" = None
    ) -> None:
        self._coverage, self._rows, self._other = coverage, {row.op: row for row in rows}, other

    def __getitem__(self, op: str) -> OpRow:
        return self._rows[op]

    def __contains__(self, op: object) -> bool:
        return op in self._rows

    def __iter__(self) -> Iterator[OpRow]:
        return iter(self._rows.values())

    def __len__(self) -> int:
        return len(self._rows)

    def only(self, these: Only) -> "OpTable":
        """The rows of some ops, or of those that a trace or stage holds."""
        return self.with_rows(map(self._rows.__getitem__, _among(these, list(self._rows))))

    def search(self, words: str) -> "OpTable":
        """The rows in which each word is part of the op's name, or is a verdict."""
        return self.with_rows(
            row
            for row in self
            if all(
                w in row.op or w in [str(cell.verdict) for cell in row[1:]] for w in words.split()
            )
        )

    def compare(self, other: "OpTable") -> "OpTable":
        """The rows in which another engine has another verdict, shown beside this one's."""
        ours, theirs = ({r.op: [c.verdict for c in r[1:]] for r in t} for t in (self, other))
        absent = Cell("n/a", "This build does not have the op.")
        rows = {row.op: OpRow(row.op, absent, absent, absent) for row in other} | self._rows
        differing = (op for op in rows if ours.get(op, ["n/a"] * 3) != theirs.get(op, ["n/a"] * 3))
        return OpTable(self._coverage, [rows[op] for op in differing], other)

    def probe(self, op: str, column: str = "reverse") -> Trace:
        """The trace behind a cell."""
        if column not in COLUMNS:
            raise InputError(f"The columns are {', '.join(COLUMNS)}, not {column!r}.")
        if not measure.applies(op, column):
            raise InputError(f"There is no {column} probe for {op}.")
        return Trace.of(measure.start(op, column, self._coverage.compiler))

    def markdown(self, columns: Sequence[str] = COLUMNS) -> str:
        """A checklist for each column."""
        parts = []
        for column in columns:
            number = OpRow._fields.index(column)
            parts.append(f"## {_HEADINGS[column]}\n")
            for row in self:
                cell = cast(Cell, row[number])
                if cell.verdict != "n/a" or cell != measure.NOT_DIFFERENTIABLE or self._other:
                    done = "x" if cell.verdict == "ok" else " "
                    parts.append(f"- [{done}] `{row.op}`: {self._words(row.op, number)}")
            parts.append("")
        return "\n".join(parts)

    def widget(self) -> "OpTableView":
        """The table, for a notebook."""
        from irlens.api.showing import OpTableView

        return OpTableView(self)

    def with_rows(self, rows: Iterable[OpRow]) -> "OpTable":
        return OpTable(self._coverage, list(rows), self._other)

    def _theirs(self, op: str, number: int) -> str | None:
        if self._other is None:
            return None
        return cast(Cell, self._other[op][number]).verdict if op in self._other else "n/a"

    def _words(self, op: str, number: int) -> str:
        cell, theirs = cast(Cell, self[op][number]), self._theirs(op, number)
        words = f"{cell.verdict} ({cell.rule} rule)" if cell.rule else str(cell.verdict)
        if cell == measure.UNPROBED:
            words += " (unprobed)"
        return words if theirs in (None, cell.verdict) else f"{words} → {theirs}"

    def as_json(self) -> list[dict[str, Any]]:
        rows: list[dict[str, Any]] = []
        for row in self:
            cells: dict[str, Cell] = dict(zip(COLUMNS, row[1:], strict=True))
            verdicts = {column: cell.verdict for column, cell in cells.items()}
            reasons = {column: cell.reason for column, cell in cells.items()}
            rows.append(
                {"op": row.op, **verdicts, "batch_rule": row.batch.rule, "reasons": reasons}
            )
            if self._other:
                rows[-1]["against"] = {c: self._theirs(row.op, n) for n, c in enumerate(COLUMNS, 1)}
        return rows

    def __repr__(self) -> str:
        rows = [(row.op, *(self._words(row.op, n) for n in (1, 2, 3))) for row in self]
        return plain(Document("", [Columns(("op", *COLUMNS), rows)]))

    def _ipython_display_(self) -> None:
        self.widget().show(self.__repr__)
