"""The value of every op of a stage, for one input."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from irlens.engine import runtimes
from irlens.engine.protocol import ValueSummary
from irlens.enzyme import ad_ops
from irlens.execute import callbacks, elements, origins
from irlens.execute.elements import Index
from irlens.execute.flow import Element, Flow
from irlens.execute.order import Order
from irlens.execute.runnable import Runnable, entry_function
from irlens.ir import surgery, symbols, syntax, tensors
from irlens.ir.draft import Block, Draft, Op
from irlens.ir.tensors import Array
from irlens.model.errors import EngineError, Refused
from irlens.model.table import NONE
from irlens.record.lazy import lazy
from irlens.record.stage import StageRecord

_GROUP = 48
_COPY = ".probed"
_FOLLOWED = 16
"""How many bad elements of each result are followed back."""


class Spot(NamedTuple):
    """One element that an op computed."""

    op: int
    result: int
    time: int
    """How often the op had run before. `analyses.iterations` says which iteration that is."""
    at: Index | None
    """None if that value was not kept."""


class WatchedRun:
    def __init__(
        self,
        stage: StageRecord,
        arguments: Sequence[Array],
        only: Collection[int] | None = None,
        wide: bool = False,
        entry: int = NONE,
        primal_only: bool = False,
    ) -> None:
        """`only` names the values to watch. `entry` is a function to run in place of the usual.

        With `primal_only`, zeros stand for each derivative, which Enzyme may be unable to make.
        """
        self._primal_only = primal_only
        if stage.snapshot is None:
            raise Refused("Values need a stage that the compiler has parsed.")
        self.stage, self._only, self._entry = stage, only, entry
        self._groups: list[list[int]] = []
        self.runnable = runnable = Runnable(stage, self._instrument, wide=wide)
        arguments = arguments[: runnable.arity]  # without the seeds of an enzyme-wrap to come
        self.lowering, self.caveats = runnable.prepared.passes, runnable.caveats()
        self._call = (
            runnable.prepared.text,
            runnable.prepared.kernels,
            runnable.fit(arguments),
            self._groups,
        )
        self._seconds = runnable.seconds
        self.results, self.seen = runtimes.probe(*self._call, self._seconds)
        self._replayed: tuple[int, dict[int, Array]] = (NONE, {})

    def _instrument(self, draft: Draft) -> Op:
        """Watch a copy of each function. AD gets the original, having no rule for a callback."""
        copy = Draft(draft.table)
        entry = entry_function(copy) if self._entry == NONE else copy.ops[self._entry]
        if (home := draft.table.ops[entry.origin].parent) > 0:
            draft.module, copy.module = draft.ops[home], copy.ops[home]
        functions = {
            name: op
            for name, op in surgery.symbols(copy).items()
            if op.name == "func.func" and op.regions[0]
        }
        indices = {value: index for index, value in enumerate(copy.values)}
        for name, function in functions.items():
            for block in callbacks.blocks(function):
                _call_primals(block, functions, self._primal_only)
                for op in block.ops:
                    if op.name == "func.call":
                        surgery.redirect(op, {name: name + _COPY for name in functions})
                values = [*block.arguments, *(value for op in block.ops for value in op.results)]
                watched = [v for v in values if v in indices and self._wants(indices[v], v.type)]
                for start in range(0, len(watched), _GROUP):
                    group = watched[start : start + _GROUP]
                    block.ops.insert(-1, callbacks.call(len(self._groups), group))
                    self._groups.append([indices[value] for value in group])
            function.set(sym_name=syntax.quote(name + _COPY))
            draft.module.body.ops.append(function)
        return entry

    def _wants(self, value: int, type_: str) -> bool:
        tensor = tensors.parse(type_)
        fits = tensor is not None and None not in tensor.shape and tensors.bits(tensor.dtype) >= 8
        return fits and (self._only is None or value in self._only)

    def of(self, op: int) -> list[ValueSummary | None]:
        return [self.seen.get(value) for value in self.stage.table.ops[op].results]

    def arrays_around(self, value: int, time: int) -> dict[int, Array]:
        """By time, as many as fit in memory. Those that were not kept take another run."""
        replayed, arrays = self._replayed
        if replayed != value or time not in arrays:
            arrays = runtimes.replay(*self._call, value, time, self._seconds)
            if time not in arrays:
                raise EngineError(f"A second run of this stage did not reach iteration {time}.")
            self._replayed = value, arrays
        return arrays

    def array(self, value: int, time: int) -> Array:
        kept: list[Array] = self.seen[value].arrays
        return kept[time] if time < len(kept) else self.arrays_around(value, time)[time]

    @lazy
    def flow(self) -> Flow:
        return Flow(self.stage.table, self.seen)

    @lazy
    def order(self) -> Order:
        return Order(self.stage.table, self._entry)

    def trails(self, result: int, indices: list[Index]) -> list[origins.Trail]:
        """Where these elements of a result, which are not finite, began."""
        entry = symbols.entry(self.stage.table) if self._entry == NONE else self._entry
        returned = self.flow.returned(entry)
        if result >= len(returned):
            return []
        return origins.trails(self.flow, returned[result], indices)

    @lazy
    def first_spot(self) -> Spot | None:
        """Where a result's NaN or infinity was made; if no op made one, the first that any made."""
        if self._behind_results is None or self._is_ad(self._behind_results):
            return self.first_made()
        return self._behind_results

    @property
    def begins_inside_ad(self) -> bool:
        """Whether that NaN or infinity comes out of an AD op, whose inside is not in this stage."""
        spot = self._behind_results or self.first_spot
        return spot is not None and self._is_ad(spot)

    def spot_of(self, element: Element) -> Spot:
        position = self.stage.table.values[element.value].position
        return Spot(self.flow.maker(element), position, element.visit.time, element.at)

    def _is_ad(self, spot: Spot) -> bool:
        return self.stage.table.ops[spot.op].name in ad_ops.MODES

    @lazy
    def _behind_results(self) -> Spot | None:
        found = [
            trail
            for number, result in enumerate(self.results)
            for trail in self.trails(number, origins.bad_indices(tensors.widest(result), _FOLLOWED))
        ]
        made = [trail for trail in found if trail.start == "op"]
        trail = origins.earliest(self.flow, self.order, made)
        spoilt = (origins.first_nan(self.flow, other) for other in found)
        element = trail.steps[0] if trail else next(filter(None, spoilt), None)
        return self.spot_of(element) if element else None

    def first_made(self) -> Spot | None:
        """The first NaN or infinity in time, used or not. A constant, as in a mask, is meant."""
        table, spots = self.stage.table, []

        def has_nan(values: Sequence[int]) -> bool:
            return any(self.seen[value].nans for value in values if value in self.seen)

        for index in self.order.ops:
            op = table.ops[index]
            if symbols.is_constant(op) or elements.short_name(op) in elements.MOVING:
                continue
            for position, seen in enumerate(self.of(index)):
                if seen is None or (time := seen.first_bad) is None:
                    continue
                given = (self.seen[value].first_bad for value in op.operands if value in self.seen)
                is_new = all(other is None or other > time for other in given)
                if is_new or (seen.nans and not has_nan(op.operands)):
                    kept = seen.arrays[time : time + 1]
                    at = origins.bad_indices(tensors.widest(kept[0]), 1)[0] if kept else None
                    moment = self.order.moment(index, time, seen.count)
                    spots.append((moment, position, Spot(index, position, time, at)))
        return min(spots)[-1] if spots else None

    def first_held(self) -> Spot | None:
        """The first NaN or infinity in time, also one that was given or is a constant."""
        spots = [
            (self.order.moment(op, time, seen.count), Spot(op, position, time, None))
            for op in self.order.ops
            for position, seen in enumerate(self.of(op))
            if seen and (time := seen.first_bad) is not None
        ]
        return min(spots)[-1] if spots else None


def _call_primals(block: Block, functions: dict[str, Op], instead: bool) -> None:
    """Beside each request for a derivative, call the function too, so that its values show."""
    for op in [op for op in block.ops if op.name in ad_ops.MODES]:
        layout, name = ad_ops.layout_of(op), ad_ops.callee(op)
        if layout and name in functions:
            primals = [op.operands[position] for position in layout.primals]
            block.ops.insert(block.ops.index(op), surgery.call(name, functions[name], primals))
        if instead:
            at = block.ops.index(op)
            block.ops[at : at + 1] = [surgery.zeros(result) for result in op.results]
