"""What `trace.tape().checkpointing()` returns."""

from collections.abc import Sequence
from typing import Any

from irlens.analyses import loops
from irlens.analyses.loops import InputLoop
from irlens.api.op import Op
from irlens.api.shown import Shown
from irlens.model.document import Block, Code, Columns, Document, Picture, Sentence
from irlens.model.errors import InputError
from irlens.model.sizes import size
from irlens.record.run import Run
from irlens.render import tradeoff
from irlens.surveys.bench import checkpointing
from irlens.surveys.bench.checkpointing import SettingRow

HEADINGS = ("setting", "memory", "time", "gradient")


class Checkpointing(Shown, list[SettingRow]):
    """One row for each setting. The first is the loop as it is.

    Rows have `setting`, `status`, `why`, `memory`, `seconds`, `ratio`, `line` (to paste) and
    `where`. The status is "right", "wrong", "crashed", "refused", "ignored" (the module is the
    same) or "not-checked". For n steps it tries the square root, periods √n/4 and 4√n, and binomial
    log₂n and 3 log₂n; an unknown n counts as 256. Gradients are checked on one input, against JAX
    or a setting that finite differences confirm; `checked` says which.
    """

    def __init__(self, run: Run, loop: InputLoop, args: Sequence[Any]) -> None:
        rows, checked = checkpointing.measure(run.stages[0], loop.op, loop.trips, args)
        super().__init__(rows)
        self.checked = checked
        """What the gradients were checked against."""
        self.loop = loop.words
        """Which loop this is, in words."""
        self.best = checkpointing.best(rows)
        """The fastest right row with 80% of the largest saving. None if none saves a tenth."""

    def as_json(self) -> dict[str, Any]:
        about = {"loop": self.loop, "checked": self.checked}
        return about | {
            "best": self.best and self.best.setting,
            "rows": [row.as_json() for row in self],
        }

    def document(self) -> Document:
        table = Columns(HEADINGS, list(map(self.cells, self)), numeric=[1, 2])
        paste: list[Block] = (
            [Code.of(self.best.line), Sentence(self.best.where)] if self.best else []
        )
        blocks: list[Block] = [
            Picture(self.plot()),
            table,
            Sentence(self.checked),
            Sentence(self.advice()),
        ]
        return Document(f"Checkpointing {self.loop}", [*blocks, *paste])

    def cells(self, row: SettingRow) -> tuple[str, str, str, str]:
        return (
            row.setting + (" (now)" if row is self[0] else ""),
            "" if row.memory is None else size(row.memory),
            "" if row.ratio is None else f"{row.ratio:.2f}x",
            row.status.replace("-", " ") + (f": {row.why}" if row.why else ""),
        )

    def advice(self) -> str:
        now, best = self[0], self.best
        if best and now.status == "right":
            return (
                f"Use {best.setting}: {size(best.memory)} in place of {size(now.memory)}, "
                f"in {best.ratio:.1f} times the time."
            )
        if best:
            return f"Use {best.setting}: it gives a right gradient, in {size(best.memory)}."
        if now.status == "right":
            return "Leave the loop as it is: no setting with a right gradient saves a tenth."
        return "No setting is recommended, since none gave a gradient that is known to be right."

    def plot(self) -> str:
        return tradeoff.plot(
            [
                tradeoff.Dot(r.setting, r.ratio, r.memory, r is self.best, r.status == "right")
                for r in self
                if r.ratio and r.memory is not None
            ]
        )


def chosen(run: Run, loop: int | Op) -> InputLoop:
    found = loops.candidates(run)
    if run.from_dumps:
        raise InputError("Dumps cannot be compiled again; load the module before AD by itself.")
    if not found:
        raise InputError(
            "Enzyme checkpoints only a stablehlo.while, and no such loop of the input reaches AD. "
            "The optimiser unrolls a loop of a few steps."
        )
    if isinstance(loop, Op) and loop.record.run is run:
        origin = loops.in_input(loop.record, loop.index)
        if match := next((one for one in found if one.op == origin), None):
            return match
    elif isinstance(loop, int) and 0 <= loop < len(found):
        return found[loop]
    known = "; ".join(f"{number} is {one.words}" for number, one in enumerate(found))
    raise InputError(f"There is no loop {loop!r} to measure: {known}.")
