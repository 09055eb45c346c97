"""What repairing a trace gave."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal

from irlens.api import waiting
from irlens.api.diff import Diff
from irlens.api.findings import Findings
from irlens.api.shown import Shown
from irlens.model.document import Block, Document, Items, Sentence, Tone
from irlens.model.errors import InputError
from irlens.model.finding import Verdict, fold_notes
from irlens.model.words import capitalised, plural
from irlens.record import sources
from irlens.record.comparison import Comparison
from irlens.record.lazy import lazy
from irlens.repair import repairing
from irlens.repair.costs import Costs
from irlens.state.repaired import Repaired

if TYPE_CHECKING:
    from irlens.api.trace import Trace

_TONES: dict[Verdict, Tone] = {"fails": "error", "unknown": "warning", "holds": "good"}


class RepairStep(Shown):
    """A row of `repair.changes`: one change, for one fault."""

    def __init__(self, made: repairing.Made, costs: Costs) -> None:
        self._made, self._costs = made, costs
        self.what = capitalised(made.remedy.what)
        """What was done."""
        self.source = made.remedy.source
        """`file:line` in your code, else in the input file."""
        self.finding = made.fault
        """The fault that it removes."""

    @property
    def cost(self) -> str:
        """In time and accuracy, as sentences. It is measured on the traced arguments.

        Time is against the program without this change, and the whole against JAX's own. The
        rounding error is the largest difference from float64, over the largest element.
        """
        time = self._time or "Time: nothing runs without it."
        return f"{self._made.remedy.price} {time} {self._costs.of_whole}"

    @lazy
    def diff(self) -> Diff:
        """The first stage that it changes, without it and with it."""
        return Diff(Comparison(*repairing.first_changed(self._made)))

    @lazy
    def _time(self) -> str:
        return self._costs.of(self._made.remedy)

    def as_json(self) -> dict[str, Any]:
        about = {"what": self.what, "source": self.source, "cost": self.cost}
        return about | {"finding": self.finding.as_json()}

    def document(self) -> Document:
        return Document(self._title, [Sentence(self.cost, label="Cost")])

    def section(self, number: int) -> Document:
        diff, own_cost = self.diff.document(), f"{self._made.remedy.price} {self._time}".strip()
        folded: dict[str, list[Block]] = {
            "Its fault and cost": [self.finding, Sentence(own_cost)],
            f"Diff: {self.diff.summary}": diff.blocks,
        }
        parts = (Document(title, blocks, shown="on request") for title, blocks in folded.items())
        return Document(f"{number}. {self._title}", parts)

    @property
    def _title(self) -> str:
        where = sources.labelled(self._made.after.run, self.source)
        return f"{self.what} ({where})." if where else f"{self.what}."


class Repair(Shown):
    """What `trace.repair()` did, and what is left."""

    def __init__(self, done: Repaired, trace: "Trace") -> None:
        self.state, outcome = done, done.outcome
        self._costs = Costs(outcome.last)
        self.changes = [RepairStep(made, self._costs) for made in outcome.made]
        """One for each fault that was removed."""
        self.remaining = Findings(done.remaining)
        """The errors that are left. Their field `checked` says what was tried."""
        self.unchecked = Findings(done.unchecked)
        """What verifying the result left out."""
        self.warnings = Findings(outcome.last.warnings if outcome.is_complete else ())
        """Those of the result, which are no faults to repair."""
        self.verdict: Verdict = done.verdict
        """`fails` if a fault remains, else `unknown` if something is unchecked, else `holds`."""
        is_jaxs = done.has_function and self.verdict != "holds"
        self.by: Literal["enzyme", "jax"] = "jax" if is_jaxs else "enzyme"
        """Who differentiates in `function`: `jax` is the last resort."""
        self.trace = trace
        """The repaired module and pipeline. Enzyme still does the AD."""

    @lazy
    def function(self) -> Callable[..., Any]:
        """Takes the traced function's arguments, and behaves like `irlens.grad`.

        For "forward" and "hvp", tangents follow the arguments. For a call that uses
        `enzyme_jax_ir`, it is that call with repaired modules.
        """
        if not self.state.has_function:
            raise InputError(
                "repair.function needs a JAX function that was traced in this process, as by "
                'irlens.trace(f, x, ad="reverse"). The repaired module is repair.trace.'
            )
        return self.state.function(waiting.progress)

    @property
    def summary(self) -> str:
        """The outcome in a sentence."""
        changes = plural(len(self.changes), "change")
        after = f" after {changes}" if self.changes else ""
        if self.remaining:
            return f"Not repaired: {plural(len(self.remaining), 'fault')} left{after}."
        if not self.state.outcome.is_complete:
            return f"Not verified: the time ran out{after}."
        done = f"Repaired by {changes}" if self.changes else "No fault was found to repair"
        if self.unchecked:
            return f"{done}, but not all could be checked."
        return f"{done}, and verified." if self.changes else f"{done}."

    def as_json(self) -> dict[str, Any]:
        lists = {
            name: getattr(self, name) for name in ("changes", "remaining", "unchecked", "warnings")
        }
        rows = {name: [row.as_json() for row in own] for name, own in lists.items()}
        return {"verified": self.verdict == "holds", "verdict": self.verdict, **rows}

    def document(self) -> Document:
        outcome = self.state.outcome
        blocks: list[Block] = [step.section(n) for n, step in enumerate(self.changes, 1)]
        if self.changes:
            prices = dict.fromkeys(made.remedy.price for made in outcome.made)
            blocks.append(Sentence(" ".join([*prices, self._costs.of_whole]), label="Cost"))
        blocks += fold_notes([*self.remaining, *self.warnings, *self.unchecked])
        if self.by == "jax":
            blocks.append(Sentence("So repair.function is left to JAX, and does not use Enzyme."))
        elif remedy := outcome.precautions and outcome.precautions.remedy:
            words = f"A precaution, for inputs that were not tried: {remedy.what}."
            blocks.append(Sentence(words, "muted"))
        if outcome.is_complete and not self.remaining and outcome.last.covered:
            blocks.append(Document("Checked", [Items(outcome.last.covered)], shown="folded"))
        return Document(self.summary, blocks, tone=_TONES[self.verdict])
