"""What `trace.tape().checkpointing()` returns."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, overload

from irlens.analyses import loops
from irlens.analyses.loops import InputLoop
from irlens.api.op import Op
from irlens.benchmark import checkpointing
from irlens.benchmark.checkpointing import Row
from irlens.model.errors import InputError
from irlens.model.finding import inert
from irlens.model.sizes import size
from irlens.record.run import Run
from irlens.render import html, tradeoff

HEADINGS = ("setting", "memory", "time", "gradient")


class Checkpointing(Sequence[Row]):
    """One row for each setting. The first is the loop as it is."""

    def __init__(self, run: Run, loop: InputLoop, args: Sequence[Any]) -> None:
        self._rows, self.checked = checkpointing.measure(run.stages[0], loop.op, loop.trips, args)
        self.loop = loop.words
        self.best = checkpointing.best(self._rows)
        """None if no setting with a right gradient is worth a change."""

    @overload
    def __getitem__(self, index: int) -> Row: ...
    @overload
    def __getitem__(self, index: slice) -> list[Row]: ...
    def __getitem__(self, index: int | slice) -> Row | list[Row]:
        return self._rows[index]

    def __len__(self) -> int:
        return len(self._rows)

    def as_json(self) -> dict[str, Any]:
        about = {"loop": self.loop, "checked": self.checked}
        return about | {"best": self.best and self.best.setting, "rows": list(map(asdict, self))}

    def __repr__(self) -> str:
        cells = [HEADINGS, *map(self._cells, self)]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        table = ["  ".join(["", *map(str.ljust, row, widths)]).rstrip() for row in cells]
        paste = [f"    {self.best.line}", self.best.where] if self.best else []
        return inert("\n".join([self._title(), *table, self.checked, self._advice(), *paste]))

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(repr(self))

    def _repr_html_(self) -> str:
        line, where = (self.best.line, self.best.where) if self.best else ("", "")
        rows, words = [HEADINGS, *map(self._cells, self)], [self.checked, self._advice()]
        return html.checkpointing(self._title(), self._plot(), rows, words, line, where)

    def _title(self) -> str:
        return f"Checkpointing {self.loop}"

    def _cells(self, row: Row) -> tuple[str, str, str, str]:
        return (
            row.setting + (" (now)" if row is self[0] else ""),
            "" if row.memory is None else size(row.memory),
            "" if row.ratio is None else f"{row.ratio:.2f}x",
            row.status.replace("-", " ") + (f": {row.why}" if row.why else ""),
        )

    def _advice(self) -> str:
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

    def _plot(self) -> str:
        return tradeoff.plot(
            [
                tradeoff.Point(r.setting, r.ratio, r.memory, r is self.best, r.status == "right")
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
    if isinstance(loop, Op) and loop._stage.run is run:
        origin = loops.in_input(loop._stage, loop._index)
        if match := next((one for one in found if one.op == origin), None):
            return match
    elif isinstance(loop, int) and 0 <= loop < len(found):
        return found[loop]
    known = "; ".join(f"{number} is {one.words}" for number, one in enumerate(found))
    raise InputError(f"There is no loop {loop!r} to measure: {known}.")
