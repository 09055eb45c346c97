"""The loops by which a checkpointed reverse sweep runs a stretch of the forward one again."""

from itertools import pairwise

from irlens.analyses import stacks
from irlens.model.table import NONE
from irlens.record import derivatives
from irlens.record.stage import StageRecord

_WRITES = ("stablehlo.dynamic_update_slice", "stablehlo.scatter")


def loops(stage: StageRecord) -> list[int]:
    """Those that fill a tape. Of nested ones, the outermost."""
    return stage.remember(_loops)


def is_tape(stage: StageRecord, value: int) -> bool:
    """Whether it is a stack that the loop did not have before AD, as it had a scan's outputs."""
    roles, stack = derivatives.roles(stage), stacks.stack(stage.table, value)
    if roles is None or stack is None:
        return False
    primal = roles.primals[stack.writer]
    return primal == NONE or roles.before_ad.table.ops[primal].name not in _WRITES


def _loops(stage: StageRecord) -> list[int]:
    if (roles := derivatives.roles(stage)) is None:
        return []
    table = stage.table
    found: list[int] = []
    for op in sorted(table.holders):
        is_reverse_loop = table.ops[op].name == stacks.WHILE and roles.phases[op] == "reverse"
        is_inside = bool(found) and op < table.ends[found[-1]]
        if is_reverse_loop and not is_inside and _begins_a_tape(*_as_ad_left_it(stage, op)):
            found.append(op)
    return found


def _as_ad_left_it(stage: StageRecord, op: int) -> tuple[StageRecord, int]:
    """The optimiser unrolls the loop around a refill, and makes adjoints look like stacks.

    It goes by locations alone, since a diff may pair an unrolled copy with a neighbouring loop.
    """
    own = derivatives.roles(stage)
    for later, earlier in pairwise(stage.chain()):
        roles = derivatives.roles(earlier)
        is_same_derivative = own and roles and roles.before_ad is own.before_ad
        parents = [old for old in later.parents[op] if earlier.table.ops[old].name == stacks.WHILE]
        if not (is_same_derivative and parents) or "enzyme.push" in earlier.counts:
            break
        stage, op = earlier, parents[0]
    return stage, op


def _begins_a_tape(stage: StageRecord, op: int) -> bool:
    """A binomial schedule also writes into a stack, but into the one that it was handed."""
    table, record = stage.table, stage.table.ops[op]

    def is_new(value: int) -> bool:
        maker = stacks.defining(table, stacks.behind_views(table, value))
        return maker != NONE and not table.ops[maker].operands

    def has_no_size(value: int) -> bool:
        return stacks.bytes_of(table, value) is None

    return any(
        is_tape(stage, result) and (is_new(first) or has_no_size(first))
        for first, result in zip(record.operands, record.results, strict=True)
    )
