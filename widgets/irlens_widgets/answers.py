"""What the explorer's views ask of a Trace, as JSON. static/types.js describes each answer."""

import re
from collections import Counter
from typing import Any

from irlens.api.trace import Trace
from irlens.checks import blame
from irlens.engine import tools
from irlens.execute import xla_passes
from irlens.model import frames
from irlens.model.finding import Finding, errors_first, fold_notes
from irlens.model.table import NONE, Frame
from irlens.record import derivatives, rewrites, sources
from irlens.record.comparison import Comparison
from irlens.record.lazy import lazy
from irlens.record.run import Run
from irlens.record.stage import StageRecord
from irlens.render import drawing
from irlens_widgets import colour, placement_answers
from irlens_widgets.fault_answers import FaultAnswers
from irlens_widgets.value_answers import ValueAnswers
from irlens_widgets.wire import Json, key_of, pooled

FIRST_REWRITES = 60
"""As many as store.js asks for when a pattern step is opened."""
_PATTERN_LIST = re.compile(r"(?<=patterns=)[^}]{200,}")


def _estimates(flops: float | None, bytes_accessed: float | None, memory: float | None) -> str:
    parts = ((flops, "FLOPs"), (bytes_accessed, "bytes accessed"), (memory, "bytes of memory"))
    known = [f"{count:,.0f} {unit}" for count, unit in parts if count is not None and count >= 0]
    return f"XLA estimates {', '.join(known)}."


def _stacks(stage: StageRecord) -> Json:
    """Stacks share most of their frames, so each frame is sent once."""
    stacks = pooled(sources.stacks(stage))
    numbers: dict[Frame, int] = {}
    lists = [[numbers.setdefault(frame, len(numbers)) for frame in one] for one in stacks["pool"]]
    described = [sources.describe(stage, frame) for frame in numbers]
    return {
        "frames": [s and (s.label, str(s), s.code, frames.is_library(s.file)) for s in described],
        "of": {"pool": lists, "at": stacks["at"]},
    }


class Answers:
    """A stage's id is its index, or `13.2` for the third stage inside step 13."""

    QUESTIONS = (
        "code",
        "text",
        "links",
        "diff",
        "graph",
        "inner",
        "values",
        "value",
        "parting",
        "case",
        "collectives",
        "file",
    )
    TASKS = ("verify", "bisect", "reduce", "report")

    def __init__(self, trace: Trace) -> None:
        self.trace, self.run = trace, trace._run
        self.findings: list[Finding] | None = None
        """None until the run has ended and been checked."""
        self._values = ValueAnswers(self.run)
        self.faults = FaultAnswers(trace)
        self._ahead: dict[str, Json] = {}
        self._rewrites: dict[int, Run] = {}

    def settle(self) -> None:
        """Wait for the run, and take in all that has been found about it."""
        found = [*self.trace._known(), *self.trace._investigations]
        self.findings = fold_notes(errors_first(dict.fromkeys(found)))

    def ask(self, name: str, *arguments: Any) -> Json:
        if name not in self.QUESTIONS:
            raise ValueError(f"The explorer cannot answer {name!r}.")
        prepared = self._ahead.pop(key_of([name, *arguments]), {})
        return prepared or getattr(self, name)(*arguments)

    def prepare(self, stage: StageRecord) -> None:
        """Work out what stepping to a stage will ask for, before anyone asks."""
        name, before = self.id(stage), stage.previous and self.id(stage.previous.base)
        for question in [["code", name], *([["diff", before, name]] if before else [])]:
            self._ahead[key_of(question)] = self.ask(*question)

    def summary(self) -> Json:
        run, stages = self.run, list(self.run.stages)
        pending = [step.name for step in run.steps[len(stages) - 1 :]]
        marks = {
            "input": stages[0],
            "before": run.before_ad,
            "after": run.after_ad,
            "final": run.final,
        }
        return {
            "title": run.program.title,
            "mode": run.program.mode,
            "pipeline": run.program.pipeline_choice,
            "state": "running" if self.findings is None else "done",
            "stages": list(map(self._entry, stages)),
            "pending": pending,
            "failure": self._failure(run),
            "marks": {name: stage and self.id(stage) for name, stage in marks.items()},
            "verified": self.trace._verified and self.trace._verified.marks,
            "sharded": stages[0].is_sharded,
            "stem": self.faults.stem,
            "filesMade": self.faults.files_made,
            "findings": list(map(self._finding, self.findings or ())),
        }

    def opening(self) -> tuple[int, int, str]:
        """The stage, op and view to open on: the first error, else the diff across AD."""
        for finding in self.findings or ():
            if finding.severity == "error" and finding.stage is not None:
                return finding.stage, blame.op_of(self.run.stages[finding.stage], finding), "code"
        if self.run.after_ad:
            return self.run.after_ad.index, NONE, "diff"
        return len(self.run.stages) - 1, NONE, "code"

    def opens(self, index: int) -> bool:
        return index in self.run.raw_derivatives or rewrites.has_rewrites(self.run, index)

    def inner(self, index: int, most: int) -> Json:
        more = False
        if rewrites.has_rewrites(self.run, index):
            self._rewrites[index], more = rewrites.inner_run(self.run, index, most)
        run = self.inside(index)
        note = _estimates(**self._xla[1]) if index > len(self.run.steps) else ""
        stages = list(map(self._entry, run.stages))
        return {
            "stages": stages,
            "failure": self._failure(run) if run.stages else None,
            "note": note,
            "more": more,
        }

    def verify(self) -> None:
        self.trace.verify()
        self.settle()

    def bisect(self, finding: int) -> None:
        self.faults.bisect((self.findings or [])[finding])

    def reduce(self, finding: int) -> None:
        self.faults.reduce((self.findings or [])[finding])

    def report(self, finding: int | None = None) -> None:
        try:
            self.faults.report(None if finding is None else (self.findings or [])[finding])
        finally:
            self.settle()

    def case(self, finding: int, _progress: int) -> Json:
        return self.faults.case((self.findings or [])[finding])

    def file(self, _number: int) -> Json:
        return self.faults.file()

    def collectives(self) -> Json:
        return placement_answers.collectives(self.run)

    def text(self, stage: str) -> Json:
        return {"text": self.stage(stage).text}

    def values(self, stage: str, sample: int) -> Json:
        return self._values.overview(self.stage(stage), sample)

    def value(self, stage: str, sample: int, op: int, result: int, iteration: int) -> Json:
        return self._values.value(self.stage(stage), sample, op, result, iteration)

    def parting(self, old: str, new: str, sample: int) -> Json:
        return self._values.parting(self.stage(old), self.stage(new), sample)

    def code(self, stage: str) -> Json:
        record = self.stage(stage)
        listing, table = record.listing, record.table
        lines = list(map(colour.shown, listing.lines))
        roles = derivatives.roles(record)
        labels = {
            value: place.label for value, place in table.argument_places.items() if place.label
        }
        origins = (sources.source(record, op) for op in range(len(table.ops)))
        return {
            "lines": lines,
            "runs": pooled(map(colour.runs, lines)),
            "owners": listing.owners,
            "starts": listing.starts,
            "names": pooled(op.name for op in table.ops),
            "parents": [op.parent for op in table.ops],
            "operands": [op.operands for op in table.ops],
            "results": [op.results for op in table.ops],
            "sources": pooled(s and (s.label, str(s), s.code) for s in origins),
            "stacks": _stacks(record),
            "changes": pooled(record.links.changes),
            "roles": roles
            and {
                "before": self.id(roles.before_ad.base),
                "phases": pooled(roles.phases),
                "primals": roles.primals,
            },
            "functions": {op: name for name, op in drawing.functions(table).items()},
            **placement_answers.of(record),
            "values": {
                "names": record.value_names,
                "types": pooled(value.type for value in table.values),
                "ops": [value.op for value in table.values],
                "labels": labels,
            },
        }

    def links(self, stage: str) -> Json:
        record = self.stage(stage)
        links = derivatives.links(record)
        return {
            "back": links.back,
            "forward": links.forward,
            "changes": pooled(links.changes),
            "fates": pooled(links.fates),
            "names": pooled(op.name for op in record.table.ops),
        }

    def diff(self, old: str, new: str) -> Json:
        comparison = Comparison(self.stage(old), self.stage(new))
        rows = comparison.rows
        return {
            "kinds": pooled(row.kind for row in rows),
            "left": [row.left for row in rows],
            "right": [row.right for row in rows],
            "spans": {
                i: comparison.spans(row) for i, row in enumerate(rows) if row.kind == "changed"
            },
            "counts": comparison.counts(),
        }

    def graph(self, stage: str, function: int, around: int, sample: int) -> Json:
        record = self.stage(stage)
        ranges = self._values.ranges(record, sample) if sample >= 0 else None
        drawn = drawing.draw(
            record, self.findings or (), function, around, notes=ranges, collapse=True
        )
        svg = tools.lay_out(drawn.dot)
        return {
            "svg": svg,
            "function": drawn.function,
            "ops": drawn.ops,
            "leftOut": drawn.left_out,
            "collapsed": drawn.collapsed,
        }

    def stage(self, name: str) -> StageRecord:
        index, _, inner = name.partition(".")
        return self.inside(int(index)).stages[int(inner)] if inner else self.run.stages[int(index)]

    def inside(self, index: int) -> Run:
        """XLA is the step after the last."""
        if index in self._rewrites:
            return self._rewrites[index]
        run = (
            self._xla[0] if index > len(self.run.steps) else derivatives.inner_run(self.run, index)
        )
        run.wait()
        return run

    @lazy
    def _xla(self) -> tuple[Run, dict[str, float | None]]:
        return xla_passes.follow(self.run)

    def id(self, stage: StageRecord) -> str:
        outer = stage.run.outer
        return f"{outer.index + 1}.{stage.index}" if outer else str(stage.index)

    def _entry(self, stage: StageRecord) -> Json:
        previous = stage.previous
        counts = Counter(stage.counts)
        comparable = previous is not None and (previous.run is stage.run or stage.run.replayed)
        counts.subtract(previous.counts if previous else {})
        passes = _PATTERN_LIST.sub(
            lambda m: f"… {m[0].count(';') + 1} patterns …", str(stage.step or "")
        )
        return {
            "id": self.id(stage),
            "name": stage.name,
            "passes": passes,
            "ops": stage.op_count,
            "delta": stage.op_count - previous.op_count if previous and comparable else None,
            "kinds": sorted(((k, n) for k, n in counts.items() if n), key=lambda kn: -abs(kn[1]))[
                :12
            ],
            "changed": stage.changed,
            "base": self.id(stage.base),
            "previous": previous and self.id(previous),
            "seconds": stage.snapshot.seconds if stage.snapshot and stage.step else None,
            "opens": stage.run is self.run and self.opens(stage.index),
        }

    def _failure(self, run: Run) -> Json | None:
        if run.outcome is None or run.final:
            return None
        words = {"timeout": "timed out", "memory": "too large", "cancelled": "stopped"}
        status = run.outcome.status
        return {
            "name": run.failed_step.name if run.failed_step else "parse",
            "status": words.get(status, "crashed" if status == "crashed" else "failed"),
            "opens": run is self.run and self.opens(len(run.stages)),
        }

    def _finding(self, finding: Finding) -> Json:
        stage = None if finding.stage is None else self.run.stages[finding.stage]
        op = blame.op_of(stage, finding) if stage else NONE
        return {
            **finding.as_json(),
            "at": op,
            "input": self._values.sample_of(finding),
            "followable": self.faults.can_follow(finding),
            "progress": self.faults.progress(finding),
        }
