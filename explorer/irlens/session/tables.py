"""What the tables of pipeline variants and of op coverage ask."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import TypedDict

from irlens.api import symptoms
from irlens.api.bench import Bench
from irlens.api.op_table import OpTable
from irlens.api.trace import Trace
from irlens.execute import timing
from irlens.model.errors import EngineError
from irlens.model.finding import Severity
from irlens.model.sizes import duration
from irlens.pipeline.steps import Step
from irlens.record.run import Run
from irlens.search.case import Case
from irlens.session import tasks
from irlens.session.answers import Json, Task
from irlens.state.trace_state import TraceState
from irlens.surveys.bench import exports, tables
from irlens.surveys.bench.measuring import Result
from irlens.surveys.coverage import measure
from irlens.surveys.coverage.probe import COLUMNS, Column


class OpCell(TypedDict):
    verdict: measure.Verdict
    reason: str
    rule: str | None  # which batching rule there is
    against: measure.Verdict | None  # under the release that the table is set against
    hasProbe: bool


class OpRow(TypedDict):
    op: str
    cells: dict[Column, OpCell]
    unprobed: bool


class BenchFinding(TypedDict):
    severity: Severity
    kind: str
    message: str


class BenchRow(TypedDict):
    name: str
    group: str
    variant: str
    figures: Mapping[str, tuple[float | None, str]]  # to sort by, and to show
    interval: tuple[float, float] | None
    verdict: str | None
    sameAs: str | None
    counts: dict[str, int] | None  # of the final module, if there is one
    finding: BenchFinding | None


class BenchPair(TypedDict):
    names: list[str]
    verdict: str | None  # of the second against the first


class BenchTable(TypedDict):
    rows: list[BenchRow]
    noise: float
    task: Task
    blamed: str
    pair: BenchPair | None


def op_rows(table: OpTable) -> list[OpRow]:
    def cell(row: Json, column: Column) -> OpCell:
        return OpCell(
            verdict=row[column],
            reason=row["reasons"][column],
            rule=row["batch_rule"] if column == "batch" else None,
            against=row.get("against", {}).get(column),
            hasProbe=measure.applies(row["op"], column),
        )

    return [
        OpRow(
            op=row["op"],
            cells={column: cell(row, column) for column in COLUMNS},
            unprobed=table[row["op"]].reverse == measure.UNPROBED,
        )
        for row in table.as_json()
    ]


def op_checklist(table: OpTable, ops: list[str], columns: list[str]) -> str:
    """Of these rows, in this order."""
    return table.with_rows(table[op] for op in ops).markdown(columns)


def _row(result: Result) -> BenchRow:
    found = result.finding
    figures = {
        "ratio": (result.ratio, "" if result.ratio is None else f"{result.ratio:.2f}"),
        "time": (result.seconds, duration(result.seconds)),
        "compile": (result.compile_seconds, duration(result.compile_seconds)),
        "ops": (result.ops, str(result.ops or "")),
        "FLOPs": (result.flops, tables.amount(result.flops)),
        "memory": (result.memory, tables.amount(result.memory, "B")),
    }
    return {
        "name": result.name,
        "group": result.group,
        "variant": result.variant,
        "figures": figures,
        "interval": result.interval,
        "verdict": result.verdict,
        "sameAs": result.same_as,
        "counts": dict(result.counts) or None,
        "finding": BenchFinding(severity=found.severity, kind=found.kind, message=found.in_full)
        if found
        else None,
    }


class BenchSession:
    """Rows go by their names."""

    def __init__(self, bench: Bench, on_change: Callable[[], None]) -> None:
        self._bench, self._tasks = bench, tasks.Tasks(on_change)
        self.job = bench.job
        self.blamed = ""
        """What the last Bisect found."""
        self._chosen: list[str] = []

    def summary(self) -> BenchTable:
        task = self._tasks.current
        if task is None or not self.job.has_ended:
            task = tasks.describe("measure", self.job)
        rows = list(map(_row, self._bench.so_far()))
        return {
            "rows": rows,
            "noise": timing.NOISE,
            "task": task,
            "blamed": self.blamed,
            "pair": self._pair(),
        }

    def choose(self, names: list[str]) -> None:
        self._chosen, self.blamed = names, ""

    def _pair(self) -> BenchPair | None:
        """How the second chosen row's time compares with the first's, by the test Bisect uses."""
        names = self._chosen
        if len(names) != 2:
            return None
        (group, first), (other_group, second) = map(self._bench.find, names)
        times = [group.times.get(first.variant), other_group.times.get(second.variant)]
        if group is other_group and times[0] and times[1]:
            return {"names": names, "verdict": timing.ratio(times[1], times[0]).verdict}
        return {"names": names, "verdict": None}

    def failed_to_compile(self, names: list[str]) -> list[str]:
        results = [self._bench.find(name)[1] for name in names]
        return [
            r.name for r in results if r.finding and r.finding.severity == "error" and not r.counts
        ]

    def cancel(self) -> None:
        self.job.cancel()
        self._tasks.cancel()

    def export(self, suffix: str) -> str:
        return exports.as_text(self._bench.so_far(), suffix)

    def start_bisect(self, op: str | None, loser: str, winner: str) -> None:
        """Find out why one row has more of an op than another or, with no op, is slower."""
        self._tasks.start("bisect", partial(self._bisect, op, loser, winner))

    def _bisect(self, op: str | None, loser: str, winner: str) -> None:
        other = self._bench.trace(winner)
        symptom = symptoms.more_of(op, other) if op else symptoms.slower_than(other)
        what = f"has more {op}" if op else "is slower"
        blame = self._bench.trace(loser).bisect(symptom)
        self.blamed = f"{self._bench.find(loser)[1].variant} {what}. {blame}"

    def trace(self, name: str) -> Trace:
        """Verified, if the row has a wrong value."""
        trace, finding = self._bench.trace(name), self._bench.find(name)[1].finding
        if finding and finding.inputs is not None and trace.state.verification is None:
            trace.verify()
        return trace

    def side_by_side(self, *names: str) -> Trace:
        """Two final modules as the stages of one trace, which has a diff, a graph and sources."""
        finals = [self._bench.trace(name)["final"].record for name in names]
        left, right = (self._bench.find(name)[1].variant for name in names)
        cases = [Case.at(final, []) for final in finals]
        program = replace(cases[0].program, title=f"{left} → {right}", mode=None)
        snapshots, literals = [], {}
        for case in cases:
            if (captured := case.compiler.capture(case.program.text)[1]) is None:
                raise EngineError("The compiler cannot read its own result back.")
            literals.update(captured.literals)
            snapshots.append(replace(captured.snapshot, seconds=0.0))
        program = replace(program, literals=literals, arguments=finals[0].run.program.arguments)
        steps = [Step(right, ())]
        run = Run.finished(program, cases[0].compiler, steps, snapshots, input_name=left)
        return Trace.of(TraceState(run, []))
