"""Bisect, Reduce and Report: the work behind those buttons, and what it has found so far."""

import base64
import re
from collections import Counter

from irlens.api.trace import Trace
from irlens.model.document import Code, Document, Sentence
from irlens.model.finding import Finding
from irlens.model.words import plural
from irlens.report import bundle, folder, lit
from irlens.report.privacy import Scrubber
from irlens.search import symptoms
from irlens.session.answers import Download
from irlens.workers import limits


class Faults:
    def __init__(self, trace: Trace) -> None:
        self._trace = trace
        self._reduced: dict[Finding, Document] = {}
        self._reductions: Counter[Finding] = Counter()
        self._reports: dict[Finding, str] = {}
        self.downloads: list[Download] = []
        title = trace.state.run.program.title.removesuffix(".mlir")
        self.stem = re.sub(r"[^\w.-]+", "-", title).strip("-.") or "trace"

    def can_follow(self, finding: Finding) -> bool:
        run = self._trace.state.run
        return finding.severity != "note" and not run.from_dumps and bool(symptoms.of(finding, run))

    def progress(self, finding: Finding) -> int:
        """Changes whenever `case` would, and is 0 while that has nothing to show."""
        investigation = self._trace.state.investigations.get(finding)
        if investigation is None:
            return 0
        steps = [investigation.known, investigation.known_workarounds, self._reports.get(finding)]
        return sum(step is not None for step in steps) + self._reductions[finding]

    def bisect(self, finding: Finding) -> None:
        blame = self._trace.bisect(finding)
        limits.report("Looking for a workaround")
        _ = blame.fixes

    def reduce(self, finding: Finding) -> None:
        investigation = self._trace.state.investigation(finding)
        reduced = investigation.reduced()
        small = investigation.run_of(reduced)
        small.cancel()
        with limits.shielded():
            text = lit.test(small, finding)
        before = plural(self._trace.state.run.stages[0].op_count, "op")
        words = f"From {before} to {small.stages[0].op_count}."
        if not reduced.finished:
            words += " It was stopped early; in the notebook, Reduce goes on from here."
        self._reduced[finding] = Document(
            "Reduced",
            [Sentence(words), Code.of(text, "mlir")],
            copies={"Copy": text},
            download=(f"{self.stem}-reduced.mlir", text),
        )
        self._reductions[finding] += 1
        limits.raise_if_cancelled()  # The best so far is kept, but the task did not finish.

    def report(self, finding: Finding | None = None) -> None:
        finding = finding or self._trace.state.first_error()
        if finding and self.can_follow(finding):
            self.reduce(finding)
        files, reproduced = self._trace.state.report(finding, self.page, keep_paths=False)
        if finding:
            self._reports[finding] = bundle.sentence(reproduced)
        self.offer("-report.zip", folder.zipped(files))

    def offer(self, ending: str, content: bytes) -> None:
        encoded = base64.b64encode(content).decode()
        self.downloads.append(Download(name=self.stem + ending, base64=encoded))

    def page(self, scrub: Scrubber) -> str:
        from irlens.api.showing import page_html

        return page_html(self._trace, scrub)

    def case(self, finding: Finding) -> Document:
        investigation = self._trace.state.investigation(finding)
        found = (investigation.known or investigation.bisection).document(investigation.run)
        fixes, why_none = investigation.known_workarounds or ([], None)
        report = self._reports.get(finding)
        sections = [
            Document("Report", [Sentence(report)]) if report else None,
            Document("Bisect", [Sentence(found.title), *found.blocks]),
            self._reduced.get(finding),
            *(fix.document(longest=600) for fix in fixes),
            Document("Workaround", [Sentence(why_none)]) if why_none else None,
        ]
        return Document("", sections)
