"""What repairing a trace gave."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal

from irlens.api import waiting
from irlens.api.diff import Diff
from irlens.execute import arguments
from irlens.model.errors import InputError
from irlens.model.finding import Finding, Verdict, fold_notes, inert
from irlens.record import sources
from irlens.record.comparison import Comparison
from irlens.record.lazy import lazy
from irlens.record.run import Run
from irlens.render import html
from irlens.render.words import plural
from irlens.repair import evidence, loops, repairing
from irlens.repair.attempt import Attempt, Demands
from irlens.repair.costs import Costs
from irlens.repair.settings import Settings
from irlens.workers import limits

if TYPE_CHECKING:
    from irlens.api.trace import Trace

_TONES: dict[Verdict, Literal["error", "warning", "good"]] = {
    "fails": "error",
    "unknown": "warning",
    "holds": "good",
}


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
    def __init__(self, trace: "Trace", wrap: Callable[[Run], "Trace"], settings: Settings) -> None:
        run, known = trace._run, trace._evidence
        if note := trace._no_module_note:
            raise InputError(f"An error message alone cannot be repaired. {note.message}")
        if run.from_dumps:
            raise InputError(
                "These stages were read from dumps; give a pipeline, so that it can be run."
            )
        run.compiler.require()
        demands = Demands(arguments.for_inputs(run, settings.inputs), known.witnesses)
        limits.report("Compiling")
        first = Attempt(run, (), demands)
        if not settings.inputs and (usual := known.usual_if_enough()):
            first.verification = usual
        self._outcome = outcome = repairing.repair(first, settings)
        self._settings = settings
        found = [*outcome.faults, *(made.fault for made in outcome.made)]
        if outcome.is_complete and first.original is outcome.last.original:
            found += first.faults
        known.note_witnesses(found, demands.inputs)
        self._seen = {*found, *trace._known()}
        forgotten = evidence.lacking(known.saved, found)

        costs = Costs(outcome.last)
        self.changes = [Change(made, costs) for made in outcome.made]
        """One for each fault that was removed."""
        self.remaining: list[Finding] = [*outcome.remaining, *map(_only_saved, forgotten)]
        """The errors that are left, each with the reason."""
        self.unchecked: list[Finding] = outcome.unchecked
        """What verifying the result left out."""
        self.verdict: Verdict = "fails" if self.remaining else outcome.verdict
        """Of Enzyme's repaired gradient: "holds", "fails" or "unknown"."""
        self.by: Literal["enzyme", "jax"] = "enzyme"
        """Who differentiates in `function`."""
        if self._has_function and self.verdict != "holds":
            self.by = "jax"
        guards_own_code = outcome.precautions and not outcome.precautions.is_all_jaxs_own
        is_changed = outcome.made or guards_own_code or outcome.last.original is not run
        self.trace = wrap(outcome.last.run) if is_changed else trace
        """The repaired module and pipeline. Enzyme still does the AD."""
        self.trace._evidence.saved = forgotten if is_changed else known.saved
        shown = outcome.last if is_changed else first
        if outcome.is_complete and not shown.compile_errors:
            self.trace._verified = self.trace._evidence.with_verification(shown.verification, False)

    @lazy
    def function(self) -> Callable[..., Any]:
        """Takes the traced function's arguments, and returns what `jax.grad` would. Jittable."""
        if not self._has_function:
            raise InputError(
                "repair.function needs a JAX function that was traced in this process, as by "
                'irlens.trace(f, x, ad="reverse"). The repaired module is repair.trace.'
            )
        from irlens.repair.jax import modules, of_a_trace

        run = self._outcome.last.original
        search = modules.Search(run.compiler, self._settings, waiting.progress, timeout=run.seconds)
        failure = next(iter([*self.remaining, *self.unchecked]), None)
        function = of_a_trace.function(self._outcome, search, failure)
        function.__name__ = f"repaired_{run.program.title}"
        return function

    @property
    def _has_function(self) -> bool:
        traced = self._outcome.last.original.program.traced
        return bool(traced and traced.call)

    def _still_answers(self, settings: Settings, known: list[Finding]) -> bool:
        """Inputs may have been changed in place, so a repair with any is never the same."""
        outcome, mine = self._outcome, self._settings
        is_settled = outcome.is_complete and (self.verdict == "holds" or not outcome.was_disturbed)
        is_same = settings.max_steps == mine.max_steps and not (settings.inputs or mine.inputs)
        errors = {finding for finding in known if finding.severity == "error"}
        return is_settled and is_same and errors <= self._seen

    def _tone(self) -> Literal["error", "warning", "good"]:
        return _TONES[self.verdict]

    def _lists(self) -> list[tuple[str, list[Finding]]]:
        """The findings that are left, under their headings."""
        every = {
            "What remains": self.remaining,
            "Warnings": self._warnings(),
            "Not checked": fold_notes(self.unchecked),
        }
        return [(title, found) for title, found in every.items() if found]

    def _warnings(self) -> list[Finding]:
        return self._outcome.last.warnings if self._outcome.is_complete else []

    def _covered(self) -> list[str]:
        if self.remaining or not self._outcome.is_complete:
            return []
        return self._outcome.last.covered

    def _remarks(self) -> list[str]:
        """Sentences on what was done beside the changes."""
        if self.by == "jax":
            return ["So repair.function is left to JAX, and does not use Enzyme."]
        remedy = self._outcome.precautions.remedy if self._outcome.precautions else None
        return [f"A precaution, for inputs that were not tried: {remedy.what}."] if remedy else []

    def _in_python(self) -> str:
        bound = self._settings.max_steps
        given = [f"max_steps={bound}"] if bound else []
        call = f"trace.repair({''.join(given)})"
        lines = {
            f"repair = {call}": "this result, at once; trace is the one on show",
            "repair.trace": "the changed module and pipeline, in an explorer",
        }
        if not self._outcome.is_complete:
            longer = [*given, f"seconds={self._settings.seconds * 10 or 100:g}"]
            lines = {f"repair = trace.repair({', '.join(longer)})": "again, with more time"}
        elif self._has_function:
            whose = "JAX's own derivative" if self.by == "jax" else "the result"
            lines["repair.function"] = f"{whose} as a jittable function"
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
            "verified": self.verdict == "holds",
            "verdict": self.verdict,
            "changes": changes,
            "remaining": [finding.as_json() for finding in self.remaining],
            "unchecked": [finding.as_json() for finding in self.unchecked],
            "warnings": [finding.as_json() for finding in self._warnings()],
        }

    def _repr_html_(self) -> str:
        changes = [(change._in_words(), change.diff._lines()) for change in self.changes]
        return html.repair(
            self._verdict(), self._tone(), self._remarks(), changes, self._lists(), self._covered()
        )

    def _verdict(self) -> str:
        changes = plural(len(self.changes), "change")
        if self.remaining:
            left = plural(len(self.remaining), "fault")
            return f"Not repaired: {left} left{f' after {changes}' if self.changes else ''}."
        if not self._outcome.is_complete:
            return f"Not verified: the time ran out{f' after {changes}' if self.changes else ''}."
        done = f"Repaired by {changes}" if self.changes else "No fault was found to repair"
        if self.unchecked:
            return f"{done}, but not all could be checked."
        return f"{done}, and verified." if self.changes else f"{done}."

    def __repr__(self) -> str:
        lines = [self._verdict()]
        lines += (f"{number}. {change}" for number, change in enumerate(self.changes, 1))
        lines += map(str, fold_notes([*self.remaining, *self._warnings(), *self.unchecked]))
        lines += self._remarks()
        if covered := self._covered():
            lines.append(f"Checked: {'; '.join(covered)}.")
        return inert("\n".join(lines))


def _only_saved(error: Finding) -> Finding:
    why = "Not repaired: it was saved with the trace, and does not show without the function."
    return replace(error, message=f"{error.message} {why}")
