"""Seeded faults of the sorts that a wrong pass makes, and a run that has one at a chosen stage."""

import random
import re
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from irlens.execute.order import execution_order
from irlens.ir import dense, surgery, symbols
from irlens.ir.draft import Block, Draft, Op, Value
from irlens.pipeline import steps, tree
from irlens.pipeline.steps import Step
from irlens.record.recording import Recording
from irlens.record.run import Run
from irlens.record.stage import StageRecord

Mutation = Callable[[Op, Block, Draft], bool]
"""Changes the op, if it is of a kind that it applies to."""

_OTHER_FUNCTION = {
    "sine": "cosine",
    "cosine": "sine",
    "exponential": "tanh",
    "tanh": "sine",
    "maximum": "minimum",
    "minimum": "maximum",
    "sqrt": "rsqrt",
    "rsqrt": "sqrt",
    "multiply": "add",
    "log": "sqrt",
}


def _kind(op: Op) -> str:
    return op.name.removeprefix("stablehlo.")


def _renamed(names: dict[str, str]) -> Mutation:
    def mutate(op: Op, block: Block, draft: Draft) -> bool:
        if _kind(op) not in names or not op.results[0].type.is_inexact:
            return False
        op.name = f"stablehlo.{names[_kind(op)]}"
        return True

    return mutate


def _followed_by(name: str, uses: int) -> Mutation:
    def mutate(op: Op, block: Block, draft: Draft) -> bool:
        if len(op.results) != 1 or not op.results[0].type.is_inexact or not op.operands:
            return False
        final, op.results = op.results, [Value(op.results[0].type)]
        extra = Op(f"stablehlo.{name}", op.results * uses, final, origin=op.origin)
        block.ops.insert(block.ops.index(op) + 1, extra)
        return True

    return mutate


def _swapped(*kinds: str) -> Mutation:
    def mutate(op: Op, block: Block, draft: Draft) -> bool:
        if _kind(op) not in kinds or len({value.type for value in op.operands[-2:]}) > 1:
            return False
        op.operands[-2:] = op.operands[-2:][::-1]
        return len(set(op.operands[-2:])) == 2

    return mutate


def dropped(op: Op, block: Block, draft: Draft) -> bool:
    if len(op.results) != 1 or not op.operands or op.operands[0].type != op.results[0].type:
        return False
    surgery.replace_uses(draft.module, {op.results[0]: op.operands[0]})
    block.ops.remove(op)
    return True


def _zeroed(op: Op, block: Block, draft: Draft) -> bool:
    if len(op.results) != 1 or op.results[0].type.element != "f32" or not op.operands:
        return False
    zero = f"value = dense<0.0> : {op.results[0].type}"
    block.ops[block.ops.index(op)] = Op(
        "stablehlo.constant", [], op.results, zero, origin=op.origin
    )
    return True


def _other_operand(op: Op, block: Block, draft: Draft) -> bool:
    if len(op.operands) != 2 or not op.results:
        return False
    earlier = [*block.arguments, *(v for o in block.ops[: block.ops.index(op)] for v in o.results)]
    others = [v for v in earlier if v.type == op.operands[1].type and v not in op.operands]
    op.operands[1:] = others[-1:] or op.operands[1:]
    return bool(others)


def _other_constant(op: Op, block: Block, draft: Draft) -> bool:
    literal = op.get("value") if _kind(op) == "constant" else None
    if not literal or not literal.startswith("dense<") or op.results[0].type.element != "f32":
        return False
    array = dense.array(literal)
    op.set(value=dense.literal((array * 1.25 + 0.125).astype(array.dtype), op.results[0].type))
    return bool(np.isfinite(array).all())


def _other_index(op: Op, block: Block, draft: Draft) -> bool:
    starts, limits = op.get("start_indices"), op.get("limit_indices")
    if _kind(op) != "slice" or not starts or not limits:
        return False
    for axis, size in enumerate(op.operands[0].type.shape or ()):
        shift = -1 if starts.integers[axis] else 1
        if limits.integers[axis] + shift <= (size or 0):
            for key, old in (("start_indices", starts), ("limit_indices", limits)):
                moved = [n + shift if at == axis else n for at, n in enumerate(old.integers)]
                op.set(**{key: f"array<i64: {', '.join(map(str, moved))}>"})
            return True
    return False


def _other_comparison(op: Op, block: Block, draft: Draft) -> bool:
    if not (direction := op.get("comparison_direction")):
        return False
    opposite = {"LT": "GE", "GE": "LT", "GT": "LE", "LE": "GT", "EQ": "NE", "NE": "EQ"}
    op.set(comparison_direction=re.sub(r"\w+>", opposite[direction.case] + ">", direction))
    return True


def _other_reducer(op: Op, block: Block, draft: Draft) -> bool:
    if _kind(op) != "reduce" or _kind(op.body.ops[0]) not in ("add", "maximum"):
        return False
    op.body.ops[0].name = "stablehlo.minimum"
    return True


SORTS: dict[str, Mutation] = {
    "a sign": _renamed({"add": "subtract", "subtract": "add"}),
    "a stray negation": _followed_by("negate", 1),
    "a factor of two": _followed_by("add", 2),
    "another function": _renamed(_OTHER_FUNCTION),
    "swapped operands": _swapped("subtract", "divide", "power", "atan2", "concatenate"),
    "swapped branches": _swapped("select"),
    "a dropped op": dropped,
    "a dropped result": _zeroed,
    "another operand": _other_operand,
    "a wrong constant": _other_constant,
    "a wrong index": _other_index,
    "a wrong comparison": _other_comparison,
    "a wrong reduction": _other_reducer,
}


class Planted(NamedTuple):
    run: Run
    stage: int
    """The index of the stage that has the fault."""
    op: int
    """In the stage before that."""


def plant(stage: StageRecord, sort: str, chance: random.Random) -> Planted | None:
    """The run again, with a step after this stage that changes one op. None if no op fits."""
    ops = [op for op in execution_order(stage.table) if _is_computed(stage, op)]
    return plant_among(ops, stage, SORTS[sort], chance)


def plant_among(
    ops: list[int], stage: StageRecord, mutate: Mutation, chance: random.Random
) -> Planted | None:
    for index in chance.sample(ops, len(ops)):
        draft = stage.draft()
        op = draft.ops[index]
        block = next(block for block in draft.module.blocks() if op in block.ops)
        if mutate(op, block, draft):
            return Planted(continued(stage, draft), stage.index + 1, index)
    return None


def _is_computed(stage: StageRecord, index: int) -> bool:
    """Not an op of the body of a reduction, which is one op to a user, nor of a loop's test."""
    table = stage.table
    holder, block = table.ops[table.ops[index].parent], table.blocks[table.ops[index].block]
    in_loop_body = holder.name == "stablehlo.while" and block.region == 1
    is_tensor_op = table.ops[index].name.startswith(("stablehlo.", "chlo."))
    return is_tensor_op and (symbols.is_function(holder) or in_loop_body)


def continued(stage: StageRecord, draft: Draft) -> Run:
    run, before = stage.run, stage.run.stages[: stage.index + 1]
    rest, later = run.steps[stage.index :], []
    recording = Recording(
        run.compiler,
        stage.whole(draft.text(stage.locate)),
        {},
        rest,
        lambda index: run.mark(stage.index + 1 + index),
        run.seconds,
    )
    outcome = recording.make(lambda event: later.append(getattr(event, "snapshot", None)), {})
    done = [*run.steps[: stage.index], Step("planted", ()), *rest]
    program = replace(run.program, pipeline=tree.unparse(steps.join(done)))
    snapshots = [*(earlier.snapshot for earlier in before), *filter(None, later)]
    return Run.finished(program, run.compiler, done, snapshots, outcome)
