"""The table of pipeline variants. Two chosen rows open as a diff under it."""

from dataclasses import replace
from functools import partial
from typing import Any

from irlens.api import symptoms
from irlens.api.bench import Bench
from irlens.api.trace import Trace
from irlens.benchmark import exports, text
from irlens.benchmark.measuring import Result
from irlens.execute import timing
from irlens.model.errors import EngineError
from irlens.pipeline.steps import Step
from irlens.record.run import Run
from irlens.search.case import Case
from irlens_widgets.explorer import Explorer
from irlens_widgets.tables import TableView
from irlens_widgets.tasks import Tasks
from irlens_widgets.wire import Json


def _row(result: Result) -> Json:
    finding = result.finding
    figures = {
        "ratio": (result.ratio, "" if result.ratio is None else f"{result.ratio:.2f}"),
        "time": (result.seconds, text.duration(result.seconds)),
        "compile": (result.compile_seconds, text.duration(result.compile_seconds)),
        "ops": (result.ops, str(result.ops or "")),
        "FLOPs": (result.flops, text.amount(result.flops)),
        "memory": (result.memory, text.amount(result.memory, "B")),
    }
    return {
        "name": result.name,
        "group": result._group,
        "variant": result.variant,
        "figures": figures,
        "interval": result.interval,
        "verdict": result.verdict,
        "sameAs": result.same_as,
        "counts": dict(result.counts),
        "finding": finding
        and {"severity": finding.severity, "kind": finding.kind, "message": finding.message},
    }


class BenchView(TableView):
    def __init__(self, bench: Bench) -> None:
        self._bench, self._blamed = bench, ""
        self._tasks = Tasks(self._publish)
        super().__init__("bench.js", self._data(), self._receive)
        bench._listeners.append(self._publish)
        self._publish()

    def _data(self) -> Json:
        bench = self._bench
        task = self._tasks.state if bench._done.is_set() else {"activity": bench._activity}
        return {
            "rows": list(map(_row, bench._so_far())),
            "noise": timing.NOISE,
            "task": {"error": str(bench._error)} if bench._error else task,
            "blamed": self._blamed,
        }

    def _publish(self) -> None:
        self.table._data = self._data()

    def _receive(self, message: dict[str, Any]) -> None:
        if message["type"] == "cancel":
            self._bench._stop.set()
            self._tasks.cancel()
        elif message["type"] == "choose":
            self._blamed = ""
            self._publish()
            self.open_below(partial(self._explorer, *message["names"]))
        elif message["type"] == "bisect":
            self._tasks.start("bisect", partial(self._bisect, message["op"], *message["names"]))
        else:
            content = exports.as_text(self._bench._so_far(), message["suffix"])
            self.table.send({"name": f"bench{message['suffix']}", "content": content})

    def _bisect(self, op: str | None, worse: str, better: str) -> None:
        other = self._bench.trace(better)
        symptom = symptoms.more_of(op, other) if op else symptoms.slower_than(other)
        what = f"has more {op}" if op else "is slower"
        blame = self._bench.trace(worse).bisect(symptom)
        self._blamed = f"{self._bench._find(worse)[1].variant} {what}. {blame}"

    def _explorer(self, name: str, other: str | None = None) -> Explorer:
        trace, row = self._bench.trace(name), self._bench._find(name)[1]
        if other is None:
            if row.finding and row.finding.inputs is not None and trace._verified is None:
                trace.verify()
            return trace.widget()
        explorer = self._side_by_side(name, other).widget()
        explorer.view, explorer._split = "diff", True
        return explorer

    def _side_by_side(self, *names: str) -> Trace:
        """Two final modules as the stages of one trace, which has a diff, a graph and sources."""
        finals = [self._bench.trace(name)["final"]._record for name in names]
        left, right = (self._bench._find(name)[1].variant for name in names)
        cases = [Case.at(final, []) for final in finals]
        program = replace(cases[0].program, title=f"{left} → {right}", mode=None)
        snapshots, literals = [], {}
        for case in cases:
            if (taken := case.compiler.capture(case.program.text)[1]) is None:
                raise EngineError("The compiler cannot read its own result back.")
            literals.update(taken.literals)
            snapshots.append(replace(taken.snapshot, seconds=0.0))
        program = replace(program, literals=literals, arguments=finals[0].run.program.arguments)
        run = Run.finished(
            program, cases[0].compiler, [Step(right, ())], snapshots, input_name=left
        )
        return Trace(run, [])
