"""What repairing a trace gave."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal

from irlens.api.diff import Diff
from irlens.model.errors import InputError
from irlens.model.finding import Finding, fold_notes, inert
from irlens.record import sources
from irlens.record.comparison import Comparison
from irlens.record.lazy import lazy
from irlens.record.run import Run
from irlens.render import html
from irlens.render.words import plural
from irlens.repair import loops, repairing
from irlens.repair.attempt import Attempt
from irlens.repair.costs import Costs

if TYPE_CHECKING:
    from irlens.api.trace import Trace


class Change:
    """One change, for one fault."""

    def __init__(self, made: repairing.Made, costs: Costs) -> None:
        self._made, self._costs, remedy = made, costs, made.remedy
        self.what = remedy.what[0].upper() + remedy.what[1:]
        self.source = remedy.source
        """`file:line` in the user's code, else in the input file."""
        self.finding = made.fault
        """The fault that it removes."""

    @lazy
    def cost(self) -> str:
        """In time and accuracy, measured on the repaired program."""
        return self._costs.of(self._made.remedy)

    @lazy
    def diff(self) -> Diff:
        """The first stage that it changes, without it and with it."""
        return Diff(Comparison(*repairing.first_changed(self._made)))

    def _where(self) -> str | None:
        return sources.labelled(self._made.after.run, self.source)

    def _in_words(self) -> dict[str, Any]:
        stage = self.diff._comparison.new
        return {
            "what": self.what,
            "where": self._where(),
            "fault": self.finding.message,
            "cost": self.cost,
            "title": f"Diff of stage {stage.index} ({stage.name}): {self.diff._summary}",
        }

    def __repr__(self) -> str:
        where = self._where()
        return inert(f"{self.what}{f' ({where})' if where else ''}. {self.cost}")


class Repair:
    def __init__(
        self, trace: "Trace", wrap: Callable[[Run], "Trace"], max_steps: int | None
    ) -> None:
        if max_steps is not None and not (type(max_steps) is int and max_steps > 0):
            raise InputError(f"max_steps must be a positive whole number, not {max_steps!r}.")
        run = trace._run
        if note := trace._no_module_note:
            raise InputError(f"An error message alone cannot be repaired. {note.message}")
        if run.from_dumps:
            raise InputError(
                "These stages were read from dumps; give a pipeline, so that it can be run."
            )
        run.compiler.require()
        first = Attempt(run)
        if trace._verified and run.program.traced:  # a saved one may be of another compiler
            first.verification = trace._verified
        self._outcome = outcome = repairing.repair(first, max_steps)
        self._max_steps = max_steps
        self._seen = {*first.faults, *trace._known()}

        costs = Costs(outcome.last)
        self.changes = [Change(made, costs) for made in outcome.made]
        """One for each fault that was removed."""
        self.remaining: list[Finding] = outcome.remaining
        """The errors that are left, each with the reason."""
        self.unchecked: list[Finding] = outcome.last.unchecked
        """What verifying the result left out."""
        self.trace = wrap(outcome.last.run) if outcome.made else trace
        """The repaired module and pipeline. Enzyme still does the AD."""
        if not outcome.last.compile_errors:
            self.trace._verified = outcome.last.verification

    @lazy
    def function(self) -> Callable[..., Any]:
        """Takes the traced function's arguments, and returns what `jax.grad` would. Jittable."""
        from irlens.repair.jax import function

        return function.of(self._outcome, self._max_steps)

    def _still_answers(self, max_steps: int | None, known: list[Finding]) -> bool:
        errors = {finding for finding in known if finding.severity == "error"}
        return max_steps == self._max_steps and errors <= self._seen

    def _tone(self) -> Literal["error", "warning", "good"]:
        return "error" if self.remaining else "warning" if self.unchecked else "good"

    def _lists(self) -> list[tuple[str, list[Finding]]]:
        """The findings that are left, under their headings."""
        every = {
            "What remains": self.remaining,
            "Warnings": self._outcome.last.warnings,
            "Not checked": fold_notes(self.unchecked),
        }
        return [(title, found) for title, found in every.items() if found]

    def _covered(self) -> list[str]:
        return [] if self.remaining else self._outcome.last.verification.covered

    def _in_python(self) -> str:
        program, bound = self._outcome.last.original.program, self._max_steps
        call = f"trace.repair({f'max_steps={bound}' if bound else ''})"
        lines = {
            f"repair = {call}": "this result, at once; trace is the one on show",
            "repair.trace": "the changed module and pipeline, in an explorer",
        }
        traced = program.traced
        if not self.remaining and traced and traced.replay and traced.flattening:
            lines["repair.function"] = "the result as a jittable function"
        elif not self.remaining:
            lines["repair.trace.final.text"] = "the module after all passes"
        run = self._outcome.last.run
        if not bound and any(loops.may_need_a_bound(run, fault) for fault in self.remaining):
            lines["trace.repair(max_steps=100)"] = "again, with your own bound for the loop"
        width = max(map(len, lines))
        return "\n".join(f"{code:<{width}}  # {words}" for code, words in lines.items())

    def _as_json(self) -> dict[str, Any]:
        changes = [
            {"what": c.what, "source": c.source, "cost": c.cost, "finding": c.finding.as_json()}
            for c in self.changes
        ]
        return {
            "verified": self._tone() == "good",
            "changes": changes,
            "remaining": [finding.as_json() for finding in self.remaining],
            "unchecked": [finding.as_json() for finding in self.unchecked],
            "warnings": [finding.as_json() for finding in self._outcome.last.warnings],
        }

    def _repr_html_(self) -> str:
        changes = [(change._in_words(), change.diff._lines()) for change in self.changes]
        return html.repair(self._verdict(), self._tone(), changes, self._lists(), self._covered())

    def _verdict(self) -> str:
        changes = plural(len(self.changes), "change")
        if self.remaining:
            left = plural(len(self.remaining), "fault")
            return f"Not repaired: {left} left{f' after {changes}' if self.changes else ''}."
        done = f"Repaired by {changes}" if self.changes else "No fault was found to repair"
        if self.unchecked:
            return f"{done}, but not all could be checked."
        return f"{done}, and verified." if self.changes else f"{done}."

    def __repr__(self) -> str:
        lines = [self._verdict()]
        lines += (f"{number}. {change}" for number, change in enumerate(self.changes, 1))
        lines += map(
            str, fold_notes([*self.remaining, *self._outcome.last.warnings, *self.unchecked])
        )
        if covered := self._covered():
            lines.append(f"Checked: {'; '.join(covered)}.")
        return inert("\n".join(lines))
