"""All that is found out about one fault. Each search is made once, when it is first wanted."""

from dataclasses import replace

from irlens.model.finding import Finding
from irlens.record.lazy import lazy
from irlens.record.run import Run
from irlens.search import bisect, workarounds
from irlens.search.case import Symptom
from irlens.search.reduce import reducer
from irlens.workers import limits

BUDGET_SECONDS = 300.0


class Investigation:
    def __init__(self, run: Run, finding: Finding | None, symptom: Symptom | None) -> None:
        self.run, self.finding, self.symptom = run, finding, symptom
        self._reduced: reducer.Reduced | None = None
        self._recalled: bisect.Verdict | None = None

    def recall(
        self, verdict: bisect.Verdict, fixes: list[workarounds.Fix] | None, without_fix: str | None
    ) -> None:
        """Take over what a saved trace holds. Its verdict has no case to go on from."""
        self._recalled = verdict
        if fixes is not None:
            vars(self)["fixes"] = fixes
        if without_fix is not None:
            vars(self)["without_fix"] = without_fix

    @property
    def is_bisected(self) -> bool:
        return self._recalled is not None or "verdict" in vars(self)

    @property
    def has_fixes(self) -> bool:
        """Whether workarounds have been looked for."""
        return "fixes" in vars(self)

    @property
    def why_no_fix(self) -> str | None:
        """None unless workarounds were looked for, and none was found."""
        return self.without_fix if self.has_fixes and not self.fixes else None

    @property
    def conclusion(self) -> bisect.Verdict:
        """The verdict to show: a saved one, until a further search has needed a new one."""
        return self._recalled if self._recalled and "verdict" not in vars(self) else self.verdict

    @lazy
    def verdict(self) -> bisect.Verdict:
        return bisect.bisect(self.run, self.finding, self.symptom)

    @lazy
    def fixes(self) -> list[workarounds.Fix]:
        return workarounds.tested(self.run, self.finding, self.verdict)

    @lazy
    def without_fix(self) -> str:
        return workarounds.why_none(self.run, self.finding, self.verdict)

    def reduced(self, budget: float = BUDGET_SECONDS) -> reducer.Reduced:
        """A reduction that was stopped goes on from where it was."""
        if self._reduced is None:
            self._reduced = reducer.reduce(self.verdict, budget)
        elif not self._reduced.finished:
            self._reduced = reducer.reduce(replace(self.verdict, case=self._reduced.case), budget)
        return self._reduced

    def run_of(self, reduced: reducer.Reduced) -> Run:
        case, doubts = reduced.case, []
        if not reduced.finished:
            doubts.append("The reduction was stopped early")
        if reduced.untold:
            doubts.append(f"Of the candidates, {reduced.untold} could not be tested")
        notes = tuple(
            Finding("not-checked", "note", f"{doubt}, so a smaller module may show this too.")
            for doubt in doubts
        )
        title = f"{self.run.program.title.removesuffix(', reduced')}, reduced"
        with limits.shielded():
            program = replace(case.program, title=title, notes=notes, arguments=case.inputs)
            return Run(program, case.compiler, case.seconds).start()
