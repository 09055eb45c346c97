"""What each op of a stage computed."""

import warnings

from irlens.api.op import Op
from irlens.execute import naming, parting
from irlens.execute.watching import WatchedRun
from irlens.ir.tensors import Array
from irlens.model.errors import InputError
from irlens.model.finding import inert


class Values:
    """What each op of a stage computed in one run."""

    def __init__(self, watched: WatchedRun) -> None:
        self.watched = watched

    def of(self, op: Op, result: int = 0) -> list[Array]:
        """One array for each time that the op ran, so by iteration inside a loop."""
        if op.record.base is not self.watched.stage.base:
            raise InputError(f"{op!r} is an op of another stage.")
        seen = self.watched.of(op.index)[result]
        if seen is None or len(seen.arrays) == seen.count:
            return list(seen.arrays) if seen else []
        value = self.watched.stage.table.ops[op.index].results[result]
        arrays = list(self.watched.arrays_around(value, 0).values())
        if len(arrays) < seen.count:
            kept = f"the first {len(arrays):,} of {seen.count:,}"
            warnings.warn(f"There is room for only {kept} values of {op.name}.", stacklevel=2)
        return arrays

    @property
    def first_non_finite(self) -> Op | None:
        """The op behind a result's NaN or infinity; with no such op, the first to make one."""
        spot = self.watched.first_spot
        return Op(self.watched.stage, spot.op) if spot else None

    def parting(self, earlier: "Values") -> tuple[Op, Op] | None:
        """The first op of an earlier stage that has another value here, and what stands for it."""
        found = parting.first(earlier.watched, self.watched)
        if found is None:
            return None
        return Op(earlier.watched.stage, found.old), Op(self.watched.stage, found.new)

    def __repr__(self) -> str:
        stage = self.watched.stage
        names = naming.returned_values(stage)
        ran = (
            (Op(stage, op), f"{seen}  {names.get(value, '')}".rstrip())
            for op, record in enumerate(stage.table.ops)
            for value, seen in zip(record.results, self.watched.of(op), strict=False)
            if seen
        )
        return inert("\n".join(f"{op.line:>5}  {op.name:<30} {seen}" for op, seen in ran))
