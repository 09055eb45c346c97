"""Bisect, Reduce and Report: the work behind those buttons, and what it has found so far."""

import base64
import re

from irlens.api.trace import Trace
from irlens.model.finding import Finding
from irlens.record import sources
from irlens.report import bundle, lit
from irlens.search import symptoms
from irlens.workers import limits
from irlens_widgets import colour
from irlens_widgets.wire import Json

_MOST_LINES = 400


def _coloured(lines: list[tuple[str, str]]) -> list[tuple[str, list[tuple[str, str]]]]:
    return [
        (sign, [(text, "comment")] if sign == "@" else colour.pieces(colour.shown(text)))
        for sign, text in lines[:_MOST_LINES]
    ]


class FaultAnswers:
    def __init__(self, trace: Trace) -> None:
        self._trace = trace
        self._reduced: dict[Finding, Json] = {}
        self._reports: dict[Finding, str] = {}
        self._file: Json = {}
        self.files_made = 0
        self.stem = (
            re.sub(r"[^\w.-]+", "-", trace._run.program.title.removesuffix(".mlir")).strip("-.")
            or "trace"
        )

    def can_follow(self, finding: Finding) -> bool:
        run = self._trace._run
        return finding.severity != "note" and not run.from_dumps and bool(symptoms.of(finding, run))

    def progress(self, finding: Finding) -> int:
        """Changes whenever `case` would, and is 0 while that has nothing to show."""
        known = (
            vars(investigation)
            if (investigation := self._trace._investigations.get(finding))
            else {}
        )
        steps = ("verdict" in known) + ("fixes" in known) + (finding in self._reports)
        return steps + 4 * int(self._reduced.get(finding, {}).get("round", 0))

    def bisect(self, finding: Finding) -> None:
        blame = self._trace.bisect(finding)
        limits.report("Looking for a workaround")
        _ = blame.fixes

    def reduce(self, finding: Finding) -> None:
        investigation = self._trace._investigation(finding)
        reduced = investigation.reduced()
        small = investigation.run_of(reduced)
        small.cancel()
        with limits.shielded():
            text = lit.test(small, finding)
        self._reduced[finding] = {
            "round": self._reduced.get(finding, {}).get("round", 0) + 1,
            "text": text,
            "lines": _coloured([("", line) for line in text.splitlines()]),
            "before": self._trace._run.stages[0].op_count,
            "ops": small.stages[0].op_count,
            "finished": reduced.finished,
        }

    def report(self, finding: Finding | None) -> None:
        finding = finding or self._trace._first_error()
        if finding and self.can_follow(finding):
            self.reduce(finding)
        files, reproduced = self._trace._report_files(finding, keep_paths=False)
        if finding:
            self._reports[finding] = bundle.sentence(reproduced)
        self.offer(f"{self.stem}-report.zip", bundle.zipped(files))

    def offer(self, name: str, content: bytes) -> None:
        self._file = {"name": name, "base64": base64.b64encode(content).decode()}
        self.files_made += 1

    def file(self) -> Json:
        return self._file

    def case(self, finding: Finding) -> Json:
        investigation = self._trace._investigation(finding)
        verdict = investigation.verdict
        return {
            "words": verdict.words,
            "source": sources.labelled(investigation.run, verdict.source),
            "rewrite": _coloured(list(verdict.rewrite.unified(2)) if verdict.rewrite else []),
            "fixes": list(map(vars, investigation.fixes))
            if "fixes" in vars(investigation)
            else None,
            "reduced": self._reduced.get(finding),
            "report": self._reports.get(finding),
        }
