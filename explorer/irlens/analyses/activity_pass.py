"""Ask Enzyme's activity analysis about one function.

Its pass prints every op, at a cost that grows with the module. So each function is asked about in
a module of its own, and a long one in pieces.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from irlens.enzyme import diagnostics
from irlens.ir import generic, surgery, symbols, syntax
from irlens.ir.draft import Block, Op, Value
from irlens.model.errors import Refused
from irlens.model.reach import reachable
from irlens.model.types import Type
from irlens.pipeline.tree import Pass
from irlens.record.stage import StageRecord

PIECE = 120
"""In ops. The time for each op is least near this size."""

_NAME = "irlens.activity"
_PASS = Pass("print-activity-analysis", f"funcs={_NAME} annotate=true dataflow=false")
_CAST = "builtin.unrealized_conversion_cast"
_SCALAR = Type("tensor<f32>")


@dataclass
class Verdict:
    """What is active, as ops and values of the draft."""

    ops: set[Op] = field(default_factory=set)
    values: set[Value] = field(default_factory=set)


class Analyser:
    def __init__(self, stage: StageRecord, piece: int = PIECE) -> None:
        self._stage, self._piece = stage, piece
        self.draft = stage.draft()

    def function(self, index: int, arguments: Collection[int], results: Collection[int]) -> Verdict:
        """`arguments` and `results` are the positions of those that are active."""
        function = self.draft.ops[index]
        pieces = list(self._pieces(function.body.ops[:-1]))
        if len(pieces) > 1 and _is_plain(function):
            verdict = self._in_pieces(function, pieces, arguments, results)
        else:
            verdict = self._annotate(_returning(function, results), arguments, index)
        verdict.values |= {function.body.arguments[position] for position in arguments}
        return verdict

    def blockers(self, ops: Sequence[Op], beside: int) -> set[Op]:
        """Those of the ops that are inactive even between an active operand and an active user."""
        found: set[Op] = set()
        for start in range(0, len(ops), self._piece // 3):
            originals = ops[start : start + self._piece // 3]
            apart = [
                replace(op, operands=_fresh(op.operands), results=_fresh(op.results))
                for op in originals
            ]
            taken = {value for op in apart for value in op.operands}
            given = {value for op in apart for value in op.results}
            active = self._piece_of(apart, taken, given, beside).ops
            found |= {op for op, copy in zip(originals, apart, strict=True) if copy not in active}
        return found

    def _pieces(self, ops: list[Op]) -> Iterator[list[Op]]:
        piece: list[Op] = []
        size = 0
        for op in ops:
            own = self.draft.table.ends[op.origin] - op.origin
            if piece and size + own > self._piece:
                yield piece
                piece, size = [], 0
            piece.append(op)
            size += own
        yield piece

    def _in_pieces(
        self,
        function: Op,
        pieces: list[list[Op]],
        arguments: Collection[int],
        results: Collection[int],
    ) -> Verdict:
        """Go forward for the values that vary, then back for those of them that matter."""
        wanted = {surgery.returned(function)[position] for position in results}
        varied = {function.body.arguments[position] for position in arguments}
        crossing = wanted.union(*map(_taken, pieces))
        for piece in pieces[:-1]:
            varied |= self._piece_of(piece, varied, crossing, function.origin).values
        verdict = Verdict()
        for piece in reversed(pieces):
            found = self._piece_of(piece, varied, wanted, function.origin)
            wanted |= found.values
            verdict.ops |= found.ops
            verdict.values |= found.values
        return verdict

    def _piece_of(
        self, ops: list[Op], varied: set[Value], wanted: set[Value], beside: int
    ) -> Verdict:
        """What the ops take is cast from an argument, so that Enzyme judges it too."""
        active, constant, result = Value(_SCALAR), Value(_SCALAR), Value(_SCALAR)
        casts = [Op(_CAST, [active if v in varied else constant], [v]) for v in _taken(ops)]
        given = [value for op in ops for value in op.results if value in wanted]
        body = [*casts, *ops, Op(_CAST, given, [result])]
        return self._annotate(
            surgery.function(_NAME, [active, constant], body, [result]), [0], beside
        )

    def _annotate(self, function: Op, arguments: Collection[int], beside: int) -> Verdict:
        """`beside` is a function whose module has the symbols that this one names."""
        count = len(function.body.arguments)
        flags = ("{}" if position in arguments else "{enzyme.const}" for position in range(count))
        function.set(sym_name=syntax.quote(_NAME), arg_attrs=f"[{', '.join(flags)}]")
        home = self.draft.ops[self.draft.table.ops[beside].parent]
        body = Block([], [*_needed(function, home), function])
        self.draft.module = Op("builtin.module", attributes=home.attributes, regions=[[body]])
        run = self._stage.run
        run.compiler.require()
        outcome, written = run.compiler.capture(self.draft.text(), (_PASS,), run.seconds)
        if written is None:
            outcome.raise_unless_definite()
            said = diagnostics.last_words(outcome.log)
            raise Refused(f"The compiler's activity analysis failed on this module: {said}")

        ops, verdict = list(_in_order(function)), Verdict()
        for op, printed in zip(ops, generic.scan(written.snapshot.text)[-len(ops) :], strict=True):
            flagged = syntax.entries(printed.attributes)
            active = {name for name, is_constant in flagged.items() if is_constant == "false"}
            values = {v for n, v in enumerate(op.results) if f"enzyme.res_icv{n}" in active}
            verdict.values |= values
            if op is not function and (values or "enzyme.ici" in active):
                verdict.ops.add(op)
        return verdict


def _fresh(values: Iterable[Value]) -> list[Value]:
    return [Value(value.type) for value in values]


def _taken(ops: list[Op]) -> list[Value]:
    return surgery.captured(Op("", regions=[[Block([], ops)]]))


def _is_plain(function: Op) -> bool:
    """One block of tensors. Through memory, a derivative could cross a cut unseen."""
    values = [*function.body.arguments, *(v for op in function.body.ops for v in op.results)]
    return len(function.regions[0]) == 1 and all(v.type.startswith("tensor<") for v in values)


def _returning(function: Op, results: Collection[int]) -> Op:
    """A copy that returns these results alone, since the pass takes every result for active."""
    copy = surgery.clone(function)
    ends = [op for block in copy.regions[0] for op in block.ops if op.name == "func.return"]
    for end in ends:
        end.operands = [value for position, value in enumerate(end.operands) if position in results]
    if ends:
        surgery.update_signature(copy)
    return copy


def _needed(function: Op, home: Op) -> list[Op]:
    """What a function names, with functions as declarations: the analysis enters no call."""
    names = surgery.references(function)
    defined = {symbols.symbol(op): op for op in home.body.ops} if names else {}

    def declared(name: str) -> Op:
        op = replace(defined[name])
        if op.name == "func.func":
            op.regions = [[]]
            op.set(sym_visibility='"private"')
        return op

    found = reachable(names, lambda n: surgery.references(declared(n)) if n in defined else ())
    return [declared(name) for name in found if name in defined]


def _in_order(op: Op) -> Iterator[Op]:
    """The op and all inside it, as they are printed."""
    yield op
    for inner in op.children():
        yield from _in_order(inner)
