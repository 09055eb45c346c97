"""Bisect, Reduce and Report: the work behind those buttons, and what it has found so far."""

import base64
import re
from dataclasses import replace

from irlens.api.trace import Trace
from irlens.model.document import Code, Document, Sentence
from irlens.model.finding import Finding
from irlens.model.kinds import Kind
from irlens.render.writers.tree import tree
from irlens.repair.investigation import Investigation
from irlens.repair.workarounds import Fix
from irlens.report import bundle, folder, lit
from irlens.report.privacy import Scrubber
from irlens.search import symptoms
from irlens.session import snippets
from irlens.session.answers import Case, Download
from irlens.workers import limits


class Faults:
    def __init__(self, trace: Trace) -> None:
        self._trace = trace
        self._written: dict[tuple[Investigation, int, bool], Document] = {}
        self._reports: dict[Finding, str] = {}
        self.downloads: list[Download] = []
        title = trace.state.run.program.title.removesuffix(".mlir")
        self.stem = re.sub(r"[^\w.-]+", "-", title).strip("-.") or "trace"

    def can_follow(self, finding: Finding) -> bool:
        run = self._trace.state.run
        if finding.severity == "note" or run.from_dumps:
            return False
        return Investigation(run, finding, symptoms.of(finding, run)).can_follow

    def progress(self, finding: Finding) -> int:
        """Changes whenever `case` would, and is 0 while that has nothing to show."""
        investigation = self._trace.state.investigations.get(finding)
        if investigation is None:
            return 0
        steps = [investigation.known, investigation.known_workarounds, self._reports.get(finding)]
        return sum(step is not None for step in steps) + investigation.reductions

    def bisect(self, finding: Finding) -> None:
        blame = self._trace.bisect(finding)
        limits.report("Looking for a workaround")
        _ = blame.fixes

    def reduce(self, finding: Finding) -> None:
        investigation = self._trace.state.investigation(finding)
        investigation.reduced()
        with limits.shielded():
            self._reduction(investigation, with_arguments=True)
        limits.raise_if_cancelled()  # The best so far is kept, but the task did not finish.

    def report(self, finding: Finding | None = None) -> None:
        finding = finding or self._trace.state.first_error()
        is_open = finding and self.can_follow(finding)
        if finding and is_open and self._trace.state.investigation(finding).bisection.case:
            self.reduce(finding)
        made = self._trace.state.report(finding, self.page, keep_paths=False)
        if finding:
            self._reports[finding] = bundle.outcome(made.reproduced, made.own_values)
        self.offer("-report.zip", folder.zipped(made.files))

    def offer(self, ending: str, content: bytes) -> None:
        encoded = base64.b64encode(content).decode()
        self.downloads.append(Download(name=self.stem + ending, base64=encoded))

    def page(self, scrub: Scrubber) -> str:
        from irlens.api.showing import page_html

        return page_html(self._trace, scrub)

    def case(self, finding: Finding, page: Scrubber | None = None) -> Case:
        """For the user, or with `page` for whoever reads an offline page."""
        investigation = self._trace.state.investigation(finding)
        bisection = investigation.known or investigation.bisection
        found = bisection.document(investigation.run)
        fixes, why_none = investigation.known_workarounds or ([], None)
        if page and finding.kind == Kind.NON_FINITE and page.hides_values_of(finding):
            # Each says what the element becomes.
            fixes = [replace(fix, title=page.without_values(fix.title)) for fix in fixes]
            why_none = why_none and page.without_values(why_none)
        reduced = self._reduction(investigation, with_arguments=page is None or page.keeps_paths)

        def offered(fix: Fix) -> Document:
            if page:
                python = snippets.for_any_function(fix)
            else:
                python = snippets.workaround(fix, self._trace, bisection)
            return replace(fix, python=python).document(longest=600)

        workarounds = list(map(offered, fixes))
        if why_none:
            workarounds.append(Document("Workaround", [Sentence(why_none)]))
        return Case(
            cause=tree(Document("", [Sentence(found.title), *found.blocks])),
            workarounds=list(map(tree, workarounds)),
            reduced=tree(reduced) if reduced else None,
            report=self._reports.get(finding),
        )

    def _reduction(self, investigation: Investigation, with_arguments: bool) -> Document | None:
        """The best so far, whoever asked for it. Its arguments are cut from the user's own."""
        key = investigation, investigation.reductions, with_arguments
        if (reduced := investigation.known_reduced) and key not in self._written:
            small = investigation.run_of(reduced)
            small.cancel()  # only its input is wanted
            text = lit.test(small, investigation.finding, with_arguments=with_arguments)
            words = investigation.sizes(small)
            if not reduced.finished:
                words += " It was stopped early; in the notebook, Reduce goes on from here."
            if small.program.arguments and not with_arguments:
                words += " The arguments that show the fault are left out of this page."
            self._written[key] = Document(
                "Reduced",
                [Sentence(words), Code.of(text, "mlir")],
                copies={"Copy": text},
                download=(f"{self.stem}-reduced.mlir", text),
            )
        return self._written.get(key)
