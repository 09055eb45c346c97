"""All that is found out about one fault. Each search is made once, when it is first wanted."""

from dataclasses import replace

from irlens.model.finding import Finding, not_checked
from irlens.model.words import plural
from irlens.record.lazy import lazy
from irlens.record.run import Run
from irlens.repair.workarounds import Workarounds, find
from irlens.search import behind_checks, bisect
from irlens.search.case import Symptom
from irlens.search.reduce import locating, reducer
from irlens.workers import limits

BUDGET_SECONDS = 300.0


class Investigation:
    def __init__(
        self,
        run: Run,
        finding: Finding | None,
        symptom: Symptom | None,
        locating_seconds: float = locating.SECONDS,
    ) -> None:
        self.run, self.finding, self.symptom = run, finding, symptom
        self._locating_seconds = locating_seconds
        self.known_reduced: reducer.Reduced | None = None
        """The best so far."""
        self.reductions = 0
        """How often that has been made anew."""
        self.known: bisect.Bisection | None = None
        """The last bisection. One from a saved trace has no case to go on from."""
        self.known_workarounds: Workarounds | None = None

    @property
    def can_follow(self) -> bool:
        """Whether bisecting may find anything. This is quick."""
        finding = self.finding
        return bool(self.symptom or (finding and behind_checks.may_have_a_rule(self.run, finding)))

    @lazy
    def _bisected(self) -> bisect.Bisection:
        self.known = bisect.bisect(self.run, self.finding, self.symptom)
        return self.known

    @property
    def bisection(self) -> bisect.Bisection:
        """For a failure with no location, this reduces the module to find the op."""
        if locating.is_needed(self._bisected) and self.known_reduced is None:
            self.reduced(self._locating_seconds)
            limits.raise_if_cancelled()
        return self.known or self._bisected

    @property
    def fault(self) -> Finding | None:
        """The finding that bisecting followed, which may lie behind the one that was given."""
        return self._bisected.behind or self.finding

    @lazy
    def workarounds(self) -> Workarounds:
        if self.known_workarounds is None:
            self.known_workarounds = find(self.run, self.fault, self.bisection)
        return self.known_workarounds

    def reduced(self, budget: float = BUDGET_SECONDS) -> reducer.Reduced:
        """A reduction that was stopped goes on from where it was."""
        last = self.known_reduced
        if last is None or not last.finished:
            start = last.case if last else None
            last, self.known = locating.reduce_and_locate(self._bisected, budget, start)
            self.known_reduced = last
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
