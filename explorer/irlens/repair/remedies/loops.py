"""Remedies for loops that AD cannot reverse: a wider counter, a bound, or no checkpointing."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from irlens.checks import blame
from irlens.ir import surgery, symbols
from irlens.ir.draft import Block, Draft, Op, Value
from irlens.model.errors import Refused
from irlens.model.finding import Finding
from irlens.model.kinds import Kind
from irlens.model.table import NONE
from irlens.model.types import Type
from irlens.record import sources
from irlens.record.change import ModuleEdit
from irlens.record.run import Run
from irlens.record.stage import StageRecord
from irlens.repair.problem import Problem
from irlens.repair.remedy import Remedy
from irlens.search import checkpointing

_WHILE = "stablehlo.while"
_COUNTER = Type("tensor<i64>")
_FLAG = Type("tensor<i1>")
_NARROW = ("i8", "i16", "i32", "ui8", "ui16", "ui32")
_OF_COMPILING = (
    Kind.CRASH,
    Kind.INVALID_IR,
    Kind.PASS_FAILURE,
    Kind.MISSING_DERIVATIVE,
    Kind.NOT_COMPILABLE,
)

Lines = Collection[str | None]
"""The loops to change, by their `file:line`. None stands for a loop that has no line."""


def bound(problem: Problem) -> Iterator[Remedy]:
    fault, most = problem.fault, problem.max_steps
    if most and problem.run.before_ad and may_need_a_bound(problem.run, fault):
        price = f"It always keeps {most} iterations, and gives NaN if the loop needs more."
        for by_select in (False, True):
            yield Remedy((Bound(fault.source, most, by_select),), price, fault.source, "module")


def wider_counter(problem: Problem) -> Iterator[Remedy]:
    run, fault, stage = problem.run, problem.fault, problem.run.before_ad
    if stage is None or fault.kind not in _OF_COMPILING or _WHILE not in stage.counts:
        return
    if fault.kind == Kind.MISSING_DERIVATIVE and fault.op != _WHILE:
        return
    every = [index for index, op in enumerate(stage.table.ops) if op.name == _WHILE]
    for loops in dict.fromkeys(map(tuple, (_nest_of(run, fault, every), every))):
        if lines := tuple(_line(stage, loop) for loop in loops):
            price = "Only the counter changes."
            yield Remedy((WidenCounters(lines),), price, lines[0] or fault.source, "module")


def no_checkpoints(problem: Problem) -> Iterator[Remedy]:
    if checkpointing.may_be_at_fault(problem.run, problem.fault) and (loops := problem.cause.loops):
        lines = tuple(dict.fromkeys(loop.line for loop in loops))
        price = "The loop keeps its whole tape, which takes more memory."
        yield Remedy((checkpointing.NoCheckpoints(lines),), price, lines[0], "module")


@dataclass(frozen=True)
class Bound(ModuleEdit):
    line: str | None
    most: int
    by_select: bool

    @property
    def words(self) -> str:
        return f"bound the loop at {self.most} iterations"

    def to_module(self, stage: StageRecord, draft: Draft) -> None:
        if not (found := _loops_at([self.line], stage, draft)):
            raise Refused("The loop was not found in the input.")
        for block, loop in found:
            if loop.origin == found[0][1].origin:  # an earlier edit may have copied it
                at = block.ops.index(loop)
                block.ops[at : at + 1] = _bounded(loop, self.most, self.by_select)


@dataclass(frozen=True)
class WidenCounters(ModuleEdit):
    lines: Lines

    @property
    def words(self) -> str:
        return f"count the {'loop' if len(self.lines) == 1 else 'loops'} in 64 bits"

    def to_module(self, stage: StageRecord, draft: Draft) -> None:
        constants = (op for op in draft.module.walk() if symbols.is_constant(op))
        numbers = {op.results[0]: value.integer for op in constants if (value := op.get("value"))}
        loops = _loops_at({*self.lines, None}, stage, draft)
        widened = [_widen(block, loop, numbers) for block, loop in loops]
        if not any(widened):
            raise Refused("It has no narrow counter.")


def may_need_a_bound(run: Run, fault: Finding) -> bool:
    is_on_a_loop = fault.op == _WHILE and fault.kind in _OF_COMPILING and fault.kind != Kind.CRASH
    return is_on_a_loop and run.program.mode != "forward"


def _nest_of(run: Run, fault: Finding, loops: list[int]) -> list[int]:
    """The outermost loop around the fault, and the loops inside that."""
    stage = run.stages[-1]
    op = blame.op_of(stage, fault) if stage is run.before_ad else NONE
    ends = stage.table.ends
    outer = next((loop for loop in loops if op != NONE and loop <= op < ends[loop]), None)
    return [] if outer is None else [loop for loop in loops if outer <= loop < ends[outer]]


def _line(stage: StageRecord, op: int) -> str | None:
    source = None if op == NONE else sources.source(stage, op)
    return str(source) if source else None


def _loops_at(lines: Lines, stage: StageRecord, draft: Draft) -> list[tuple[Block, Op]]:
    placed = ((block, op) for block in draft.module.blocks() for op in block.ops)
    return [(b, op) for b, op in placed if op.name == _WHILE and _line(stage, op.origin) in lines]


class _Writer:
    """Appends ops to a list, each with the place of the loop."""

    def __init__(self, loop: Op) -> None:
        self.ops: list[Op] = []
        self._origin = loop.origin

    def op(self, name: str, operands: Sequence[Value], type_: Type, properties: str = "") -> Value:
        result = Value(type_)
        self.add(Op(f"stablehlo.{name}", list(operands), [result], properties))
        return result

    def add(self, op: Op) -> None:
        op.origin = self._origin
        self.ops.append(op)

    def constant(self, number: object, type_: Type) -> Value:
        return self.op("constant", [], type_, f"value = dense<{number}> : {type_}")

    def copy(self, block: Block, arguments: Sequence[Value]) -> list[Value]:
        """The block's ops on these arguments. Gives what it returns."""
        inside = [value for op in block.ops for value in op.results]
        for inner in (inner for op in block.ops for inner in op.blocks()):
            inside += [*inner.arguments, *(value for op in inner.ops for value in op.results)]
        new = {value: Value(value.type) for value in inside}
        new |= zip(block.arguments, arguments, strict=True)
        *ops, end = (surgery.clone(op, lambda value: new.get(value, value)) for op in block.ops)
        self.ops += ops
        return end.operands

    def block(self, arguments: Sequence[Value], returned: Sequence[Value]) -> Block:
        self.add(Op("stablehlo.return", list(returned)))
        return Block(list(arguments), self.ops)


def _widen(block: Block, loop: Op, numbers: Mapping[Value, int | None]) -> bool:
    """Enzyme indexes a tape with the counter beside 64-bit zeros, and the two have to agree."""
    condition, body = loop.regions[0][0], loop.regions[1][0]
    test = _maker(condition, condition.ops[-1].operands[0])
    if not test or test.name != "stablehlo.compare" or test.operands[0] not in condition.arguments:
        return False
    position = condition.arguments.index(test.operands[0])
    narrow, step = body.arguments[position], _maker(body, body.ops[-1].operands[position])
    is_counted = step and step.name == "stablehlo.add" and narrow in step.operands
    if not (step and is_counted and narrow.type.element in _NARROW):
        return False

    def widened(new: _Writer, value: Value) -> Value:
        """Enzyme knows a trip count only from constants."""
        number = numbers.get(value)
        is_known = number is not None
        return new.constant(number, _COUNTER) if is_known else new.op("convert", [value], _COUNTER)

    wide = {}
    for region in (condition, body):
        old, wide[region] = region.arguments[position], Value(_COUNTER)
        region.arguments[position] = wide[region]
        region.ops.insert(0, Op("stablehlo.convert", [wide[region]], [old], origin=loop.origin))

    new = _Writer(loop)
    test.operands[:] = [wide[condition], widened(new, test.operands[1])]
    test.set(compare_type=None)
    condition.ops.insert(condition.ops.index(test), *new.ops)

    new = _Writer(loop)
    stride = widened(new, step.operands[1 - step.operands.index(narrow)])
    body.ops[-1].operands[position] = new.op("add", [wide[body], stride], _COUNTER)
    body.ops[-1:-1] = new.ops

    new = _Writer(loop)
    loop.operands[position] = widened(new, loop.operands[position])
    old, loop.results[position] = loop.results[position], Value(_COUNTER)
    back = Op("stablehlo.convert", [loop.results[position]], [old], origin=loop.origin)
    at = block.ops.index(loop)
    block.ops[at : at + 1] = [*new.ops, loop, back]
    return True


def _maker(block: Block, value: Value) -> Op | None:
    return next((op for op in block.ops if value in op.results), None)


def _bounded(loop: Op, most: int, by_select: bool) -> list[Op]:
    """A loop of `most` iterations, which changes nothing once the condition is false."""
    condition, body = loop.regions[0][0], loop.regions[1][0]

    def state() -> list[Value]:
        return [Value(value.type) for value in loop.results]

    new, counter = _Writer(loop), Value(_COUNTER)
    less = "comparison_direction = #stablehlo<comparison_direction LT>"
    goes_on = new.op("compare", [counter, new.constant(most, _COUNTER)], _FLAG, less)
    counting = new.block([counter, *state()], [goes_on])

    new, counter, old = _Writer(loop), Value(_COUNTER), state()
    [goes_on] = new.copy(condition, old)
    if by_select:
        pairs = zip(new.copy(body, old), old, strict=True)
        following = [new.op("select", [goes_on, a, b], a.type) for a, b in pairs]
    else:
        taken, following = _Writer(loop), state()
        branches = [[taken.block([], taken.copy(body, old))], [_Writer(loop).block([], old)]]
        new.add(Op("stablehlo.if", [goes_on], following, regions=branches))
    counted = new.op("add", [counter, new.constant(1, _COUNTER)], _COUNTER)
    stepping = new.block([counter, *old], [counted, *following])

    new, last = _Writer(loop), state()
    start = [new.constant(0, _COUNTER), *loop.operands]
    new.add(Op(_WHILE, start, [Value(_COUNTER), *last], regions=[[counting], [stepping]]))
    [is_cut_short] = new.copy(condition, last)
    for value, result in zip(last, loop.results, strict=True):
        if value.type.is_inexact:  # a factor, so that the gradient becomes NaN too
            single = Type.tensor(value.type.shape or (), "f32")
            factors = [new.constant(number, single) for number in ("0x7FC00000", "1.0")]
            factor = new.op("select", [is_cut_short, *factors], single)
            operands = [value, new.op("convert", [factor], value.type)]
            new.add(Op("stablehlo.multiply", operands, [result]))
        else:
            new.add(Op("stablehlo.convert", [value], [result]))
    return new.ops
