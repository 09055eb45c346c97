"""All that is found out about one fault. Each search is made once, when it is first wanted."""

from dataclasses import replace

from irlens.model.finding import Finding, not_checked
from irlens.model.words import plural
from irlens.record.lazy import lazy
from irlens.record.run import Run
from irlens.repair.workarounds import Workarounds, find
from irlens.search import bisect
from irlens.search.case import Symptom
from irlens.search.reduce import reducer
from irlens.workers import limits

BUDGET_SECONDS = 300.0


class Investigation:
    def __init__(self, run: Run, finding: Finding | None, symptom: Symptom | None) -> None:
        self.run, self.finding, self.symptom = run, finding, symptom
        self.known_reduced: reducer.Reduced | None = None
        """The best so far."""
        self.reductions = 0
        """How often that has been made anew."""
        self.known: bisect.Bisection | None = None
        """The last bisection. One from a saved trace has no case to go on from."""
        self.known_workarounds: Workarounds | None = None

    @lazy
    def bisection(self) -> bisect.Bisection:
        self.known = bisect.bisect(self.run, self.finding, self.symptom)
        return self.known

    @lazy
    def workarounds(self) -> Workarounds:
        if self.known_workarounds is None:
            self.known_workarounds = find(self.run, self.finding, self.bisection)
        return self.known_workarounds

    def reduced(self, budget: float = BUDGET_SECONDS) -> reducer.Reduced:
        """A reduction that was stopped goes on from where it was."""
        last = self.known_reduced
        if last is None or not last.finished:
            start = replace(self.bisection, case=last.case) if last else self.bisection
            last = self.known_reduced = reducer.reduce(start, budget)
            self.reductions += 1
        return last

    def sizes(self, small: Run) -> str:
        """In sentences, the ops of the input and those of `small`, a reduced run."""
        first, start = self.run.stages[0], self.bisection.stage
        words = f"From {plural(first.op_count, 'op')} to {small.stages[0].op_count}."
        if start and start.op_count != first.op_count:
            words += f" It began at stage {start.index}, which has {start.op_count}."
        return words

    def run_of(self, reduced: reducer.Reduced) -> Run:
        case, doubts = reduced.case, []
        if not reduced.finished:
            doubts.append("The reduction was stopped early")
        if reduced.untold:
            doubts.append(f"Of the candidates, {reduced.untold} could not be tested")
        notes = tuple(
            not_checked(f"{doubt}, so a smaller module may show this too.") for doubt in doubts
        )
        title = f"{self.run.program.title}, reduced"
        with limits.shielded():
            program = replace(case.program, title=title, notes=notes, arguments=case.inputs)
            return Run(program, case.compiler, case.seconds).start()
