"""The value of every op of a stage, for one input."""

from collections.abc import Collection, Iterator, Sequence

from irlens.engine import runtimes
from irlens.engine.protocol import ValueSummary
from irlens.enzyme import ad_ops
from irlens.execute.order import execution_order
from irlens.execute.runnable import Runnable, entry_function
from irlens.ir import surgery, symbols, syntax, tensors
from irlens.ir.draft import Block, Draft, Op, Value
from irlens.ir.tensors import Array
from irlens.model.errors import Refused
from irlens.model.table import NONE
from irlens.record.stage import StageRecord

_CONTROL_FLOW = ("func.func", "stablehlo.while", "stablehlo.if", "stablehlo.case")
"""XLA can call out from these. The bodies of reduce, sort and scatter run element by element."""
_GROUP = 48
_COPY = ".probed"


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
        runnable = Runnable(stage, self._instrument, wide=wide)
        arguments = arguments[: runnable.arity]  # without the seeds of an enzyme-wrap to come
        self.lowering, self.caveats = runnable.lowered.passes, runnable.caveats()
        self.results, self.seen = runtimes.probe(
            runnable.lowered.text, runnable.fit(arguments), self._groups, runnable.seconds
        )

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
            for block in _watchable(function):
                _call_primals(block, functions, self._primal_only)
                for op in block.ops:
                    if op.name == "func.call":
                        surgery.redirect(op, {name: name + _COPY for name in functions})
                values = [*block.arguments, *(value for op in block.ops for value in op.results)]
                watched = [v for v in values if v in indices and self._wants(indices[v], v.type)]
                for start in range(0, len(watched), _GROUP):
                    group = watched[start : start + _GROUP]
                    block.ops.insert(-1, _callback(len(self._groups), group))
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

    def first_non_finite(self, nan_only: bool = False) -> int:
        """The first op to make a NaN or an infinity. A constant one, as in a mask, is meant."""
        table = self.stage.table

        def first_bad(values: Sequence[int]) -> int | None:
            seen = [s for v in values if (s := self.seen.get(v)) and (s.nans or not nan_only)]
            return min((s.first_bad for s in seen if s.first_bad is not None), default=None)

        def has_nan(values: Sequence[int]) -> bool:
            return any(self.seen[value].nans for value in values if value in self.seen)

        for index in execution_order(table):
            op = table.ops[index]
            if symbols.is_constant(op) or (made := first_bad(op.results)) is None:
                continue
            received = first_bad(op.operands)
            if (
                received is None
                or received > made
                or (has_nan(op.results) and not has_nan(op.operands))
            ):
                return index
        return NONE


def _watchable(op: Op) -> Iterator[Block]:
    if op.name in _CONTROL_FLOW:
        for number, region in enumerate(op.regions):
            # A loop's condition runs once more than its body, and XLA wants it free of effects.
            if op.name == "stablehlo.while" and number == 0:
                continue
            for block in region:
                yield block
                for inner in list(block.ops):
                    yield from _watchable(inner)


def _call_primals(block: Block, functions: dict[str, Op], instead: bool) -> None:
    """Beside each request for a derivative, call the function too, so that its values show."""
    for op in [op for op in block.ops if op.name in ad_ops.MODES]:
        layout, name = ad_ops.layout_of(op), ad_ops.callee(op)
        if layout and name in functions:
            primals = [op.operands[position] for position in layout.primals]
            block.ops.insert(block.ops.index(op), surgery.call(name, functions[name], primals))
        if instead:
            at = block.ops.index(op)
            block.ops[at : at + 1] = [_zeros(result) for result in op.results]


def _zeros(value: Value) -> Op:
    zero = "0.0" if value.type.is_inexact else "0"
    literal = f"({zero}, {zero})" if value.type.is_complex else zero
    return Op("stablehlo.constant", [], [value], f"value = dense<{literal}> : {value.type}")


def _callback(index: int, values: list[Value]) -> Op:
    ranks = (len(tensor.shape) for value in values if (tensor := tensors.parse(value.type)))
    layouts = (
        f"dense<{list(reversed(range(rank))) or ''}> : tensor<{rank}xindex>" for rank in ranks
    )
    call = Op(
        "stablehlo.custom_call",
        values,
        attributes=f"mhlo.backend_config = {{index = {index} : ui64}}",
    )
    call.set(
        call_target_name='"xla_ffi_python_cpu_callback"',
        has_side_effect="true",
        backend_config='""',
        operand_layouts=f"[{', '.join(layouts)}]",
        result_layouts="[]",
    )
    return call
