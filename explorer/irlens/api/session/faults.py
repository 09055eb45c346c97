"""Bisect, Reduce and Report: the work behind those buttons, and what it has found so far."""

import base64
import re
from collections import Counter

from irlens.api.session.answers import Case, Download, Reduced
from irlens.api.trace import Trace
from irlens.model.finding import Finding
from irlens.record import sources
from irlens.render.colouring import Painted, painted
from irlens.report import bundle, folder, lit
from irlens.search import symptoms
from irlens.workers import limits

_MOST_LINES = 400


def _coloured(lines: list[tuple[str, str]]) -> list[Painted]:
    return [painted(sign, text) for sign, text in lines[:_MOST_LINES]]


class Faults:
    def __init__(self, trace: Trace) -> None:
        self._trace = trace
        self._reduced: dict[Finding, Reduced] = {}
        self._reductions: Counter[Finding] = Counter()
        self._reports: dict[Finding, str] = {}
        self.downloads: list[Download] = []
        title = trace._run.program.title.removesuffix(".mlir")
        self.stem = re.sub(r"[^\w.-]+", "-", title).strip("-.") or "trace"

    def can_follow(self, finding: Finding) -> bool:
        run = self._trace._run
        return finding.severity != "note" and not run.from_dumps and bool(symptoms.of(finding, run))

    def progress(self, finding: Finding) -> int:
        """Changes whenever `case` would, and is 0 while that has nothing to show."""
        investigation = self._trace._investigations.get(finding)
        if investigation is None:
            return 0
        steps = [investigation.is_bisected, investigation.has_fixes, finding in self._reports]
        return steps.count(True) + self._reductions[finding]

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
            "text": text,
            "lines": _coloured([("", line) for line in text.splitlines()]),
            "before": self._trace._run.stages[0].op_count,
            "ops": small.stages[0].op_count,
            "finished": reduced.finished,
        }
        self._reductions[finding] += 1
        limits.raise_if_cancelled()  # The best so far is kept, but the task did not finish.

    def report(self, finding: Finding | None = None) -> None:
        finding = finding or self._trace._first_error()
        if finding and self.can_follow(finding):
            self.reduce(finding)
        files, reproduced = self._trace._report_files(finding, keep_paths=False)
        if finding:
            self._reports[finding] = bundle.sentence(reproduced)
        self.offer("-report.zip", folder.zipped(files))

    def offer(self, ending: str, content: bytes) -> None:
        encoded = base64.b64encode(content).decode()
        self.downloads.append(Download(name=self.stem + ending, base64=encoded))

    def case(self, finding: Finding) -> Case:
        investigation = self._trace._investigation(finding)
        verdict, has_fixes = investigation.conclusion, investigation.has_fixes
        return {
            "words": verdict.words,
            "source": sources.labelled(investigation.run, verdict.source),
            "rewrite": _coloured(list(verdict.rewrite.unified(2)) if verdict.rewrite else []),
            "fixes": list(map(vars, investigation.fixes)) if has_fixes else None,
            "withoutFix": investigation.why_no_fix,
            "reduced": self._reduced.get(finding),
            "report": self._reports.get(finding),
        }
