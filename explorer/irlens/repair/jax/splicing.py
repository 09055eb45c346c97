"""Graft JAX's rule onto an op of a module that no traced function stands behind."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from irlens.analyses import activity
from irlens.checks import blame
from irlens.engine import tools
from irlens.enzyme.ad_ops import GRAFT_MARK, IGNORE
from irlens.inputs.jax.equations import Function
from irlens.ir import surgery, symbols
from irlens.ir.draft import Draft, Op, Value
from irlens.model.errors import Refused
from irlens.model.finding import Finding
from irlens.record import history, sources
from irlens.record.change import ModuleEdit
from irlens.record.stage import StageRecord
from irlens.repair.attempt import Attempt
from irlens.repair.jax import counterparts, graft, outside_ad
from irlens.repair.jax.regions import Definitions
from irlens.repair.remedy import PRICES, Remedy, Way

_MOST_GUESSES = 4
_RULE = "irlens.rule"
"""The names of a rule's functions begin with it."""


def remedies(now: Attempt, fault: Finding) -> Iterator[Remedy]:
    if fault.cause == "graft":
        yield from _as_jacobians(now)
        return
    stage, first = now.run.stages[fault.stage or 0], now.original.stages[0]
    op = blame.op_of(stage, fault)
    if op <= 0 or first.snapshot is None:
        return
    source = fault.source
    if (holder := symbols.outside_combiner(stage.table, op)) != op:
        op, line = holder, sources.source(stage, holder)
        source = str(line) if line else None
    *_, (earliest, ancestor) = history.ancestry(stage, op)
    blamed, at_fault = symbols.describe(earliest.table.ops[ancestor]), stage.table.ops[op]
    draft = first.draft()
    here = [one for one in _ops_at(source, first, draft) if counterparts.is_known(one)]
    around = Definitions(draft)
    refused = {symbols.describe(one) for one in here if _is_refused(one, around)}
    # The op at fault is tried even so, since the user is then told why it has no counterpart.
    likely = (name for name in map(symbols.describe, here) if name == blamed or name not in refused)
    names = sorted(dict.fromkeys(likely), key=lambda name: name != blamed)
    grafted = {remedy.about for remedy in now.remedies}
    for name in names[:_MOST_GUESSES]:
        is_same = name == symbols.describe(at_fault)
        varied = active_operands(stage, op) if is_same else None
        about = (source, name)
        ways: tuple[Way, ...] = ("jacobian",) if about in grafted else ("linear", "jacobian")
        for way in ways[:1] if name in refused else ways:
            yield Remedy((Splice(source, name, varied, way),), PRICES[way], source, "rule", about)


def _as_jacobians(now: Attempt) -> Iterator[Remedy]:
    """Each rule that was given as a linear map, the other way."""
    for remedy in now.remedies:
        for change in remedy.changes:
            if isinstance(change, Splice) and change.way == "linear":
                other = replace(change, way="jacobian")
                yield replace(remedy, changes=(other,), price=PRICES["jacobian"])


def _is_refused(op: Op, around: Definitions) -> bool:
    try:
        counterparts.of(op, around)
    except Refused:
        return True
    return False


@dataclass(frozen=True)
class Splice(ModuleEdit):
    """JAX's rule for each op of one name on one line, in a module with no function behind it."""

    source: str | None
    name: str
    varied: list[bool] | None
    way: Way

    @property
    def words(self) -> str:
        how = " as a Jacobian" if self.way == "jacobian" else ""
        return f"give Enzyme JAX's rule for {self.name}{how}"

    def to_module(self, stage: StageRecord, draft: Draft) -> None:
        outside = outside_ad.set_apart(draft, stage.run.steps)
        here = _ops_at(self.source, stage, draft, skipped=outside)
        chosen = {op for op in here if symbols.describe(op) == self.name}
        around = Definitions(draft)

        def with_rule(op: Op) -> list[Op]:
            flags = [value not in around.constants for value in op.operands]
            flags = self.varied if self.varied and len(self.varied) == len(flags) else flags
            rule = graft.changes(counterparts.of(op, around), flags, self.way, _is_meant(op))
            return _grafted(op, _added(rule, op, draft))

        # Not the module's own block, to which the rules are added.
        blocks = [block for top in draft.module.body.ops for block in top.blocks()]
        surgery.replace_ops(blocks, lambda op: with_rule(op) if op in chosen else [op])


def active_operands(stage: StageRecord, op: int) -> list[bool] | None:
    """Those that are active in any op of this kind on the line."""
    if (found := activity.of(stage)) is None:
        return None
    table, line = stage.table, sources.source(stage, op)
    active = {value for context in found.contexts.values() for value in context.values}
    alike = [
        other.operands
        for index, other in enumerate(table.ops)
        if other.name == table.ops[op].name and sources.source(stage, index) == line
    ]
    return [not active.isdisjoint(values) for values in zip(*alike, strict=False)]


def _ops_at(
    source: str | None, stage: StageRecord, draft: Draft, skipped: Collection[Op] = ()
) -> list[Op]:
    """The user's own ops, or the copies that an earlier edit has put in their place.

    An op in a function that several lines call has no line of its own, and so counts too.
    """
    lines = (sources.source(stage, index) for index in range(len(stage.table.ops)))
    here = {index for index, line in enumerate(lines) if line is None or str(line) == source}
    combiners = {inner for op in draft.module.walk() if _combines(op) for inner in op.walk()}
    rules = (one for name, one in surgery.symbols(draft).items() if name.startswith(_RULE))
    others = combiners.union(*(function.walk() for function in (*skipped, *rules)))
    found = [op for op in draft.module.walk() if op.origin in here and op not in others]
    # An edit gives each op that it adds the origin of one that was there.
    own = (op for op in found if op.name == stage.table.ops[op.origin].name)
    inexact = (op for op in own if any(value.type.is_inexact for value in op.results))
    return sorted(inexact, key=lambda op: op.origin)


def _combines(op: Op) -> bool:
    return bool(op.regions) and counterparts.is_known(op)


def _grafted(op: Op, rule: Op) -> list[Op]:
    """The op itself on held operands, plus the rule's zeros, which carry the derivative."""
    call = surgery.call(symbols.symbol(rule) or "", rule, op.operands)
    before, after = [call], list[Op]()
    mark = "" if _is_meant(op) else GRAFT_MARK

    def held(value: Value, ops: list[Op]) -> Value:
        if not value.type.is_inexact:
            return value
        ops.append(Op(IGNORE, [value], [Value(value.type)], attributes=mark))
        return ops[-1].results[0]

    op.operands = [held(value, before) for value in op.operands]
    inexact = [position for position, value in enumerate(op.results) if value.type.is_inexact]
    for position, change in zip(inexact, call.results, strict=True):
        result, op.results[position] = op.results[position], Value(change.type)
        value = held(op.results[position], after)
        after.append(Op("stablehlo.add", [value, change], [result]))
    for new in (*before, *after):
        new.origin = op.origin
    return [*before, op, *after]


def _is_meant(op: Op) -> bool:
    return op.name.endswith(graft.ROUNDING)


def _added(rule: Function, op: Op, draft: Draft) -> Op:
    """Adds the rule to the module, as a function with the op's place, and gives that."""
    module = counterparts.lowered(rule, op.operands, op).compiler_ir()
    text = module.operation.get_asm(print_generic_op_form=True, enable_debug_info=True)
    added, prefix = Draft(tools.read_table(text)), f"{_RULE}{len(draft.module.body.ops)}"
    surgery.rename(added, {name: f"{prefix}.{name}" for name in surgery.symbols(added)})
    for inner in added.module.walk():
        inner.origin = op.origin
    for one in added.module.body.ops:
        one.set(sym_visibility='"private"', res_attrs=None)
    draft.module.body.ops += added.module.body.ops
    return surgery.symbols(added)[f"{prefix}.main"]
