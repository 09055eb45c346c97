"""Ways to take ops out of a subject. Each yields candidates, the boldest first."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cache

from irlens.enzyme import ad_ops
from irlens.ir import surgery
from irlens.ir.draft import Block, Op, Value
from irlens.model.halving import chunks
from irlens.model.reach import reachable
from irlens.search.reduce.subject import Caller, Subject

_REACHES = ((0, 0), (1, 0), (2, 0), (1, 1), (2, 2), (4, 2), (4, 4), (8, 8), (16, 16))
"""How many ops upstream and downstream of a suspect are kept."""
_MOST_SUSPECTS = 4


def other_functions(subject: Subject, suspects: Collection[int]) -> Iterator[Subject]:
    """Start from a function further in, and write its caller anew."""
    functions = surgery.symbols(subject.draft)
    if subject.caller.kind == "fixed" and all(not step.is_wrap for step in subject.steps):
        own = (op for op in functions.values() if op.name == "func.func" and op.regions[0])
        for function in own:
            yield replace(subject, function=function, caller=Caller()).copy().settle()
    if not subject.is_free:
        return

    def called(by: tuple[Op, Caller]) -> Iterator[tuple[Op, Caller]]:
        function, caller = by
        for op in function.walk():
            names = surgery.references(op) if not op.regions else ()
            for callee in (functions[name] for name in sorted(names) if name in functions):
                if callee.name == "func.func" and len(callee.regions[0]) == 1:
                    yield callee, caller if caller.kind == "wrap" else _caller(op) or caller

    reached = reachable([(subject.function, subject.caller)], called)
    ranked = sorted(reached, key=lambda at: not any(op.origin in suspects for op in at[0].walk()))
    for function, caller in ranked:
        for around in dict.fromkeys(
            [caller if subject.caller.kind == "wrap" else Caller(), caller]
        ):
            moved = replace(subject, function=function, caller=around).copy().settle()
            yield from around_suspects(moved, suspects)
            yield moved


def _caller(op: Op) -> Caller | None:
    if op.name == "enzyme.batch":
        return Caller("batch", shape=ad_ops.batch_shape(op))
    layout = ad_ops.layout_of(op) if op.name in ad_ops.MODES else None
    return Caller("derivative", layout.mode, (layout.width,)) if layout else None


def around_suspects(subject: Subject, suspects: Collection[int]) -> Iterator[Subject]:
    """Only the neighbourhood of an op that a finding names."""
    ops = subject.function.body.ops[:-1] if subject.is_free else []
    centres = [op for op in ops if any(inner.origin in suspects for inner in (op, *op.walk()))]
    if not centres:
        return
    makers = {value: op for op in ops for value in op.results}
    feeds = {op: {makers[v] for v in surgery.captured(op) if v in makers} for op in ops}
    for up, down in _REACHES:
        for centre in centres[:_MOST_SUSPECTS]:
            kept = {centre}
            for _ in range(down):
                kept |= {op for op in ops if not feeds[op].isdisjoint(kept)}
            for _ in range(up):
                kept |= {maker for op in kept for maker in feeds[op]}
            kept |= {maker for op in kept for maker in feeds[op] if not maker.operands}
            yield _without(subject, [op for op in ops if op not in kept])


def _without(subject: Subject, gone: Collection[Op]) -> Subject:
    made, gone = subject.copy(), set(gone)
    twins = {twin for op, twin in zip(subject.ops, made.ops, strict=True) if op in gone}
    for block in list(made.draft.module.blocks()):
        block.ops = [op for op in block.ops if op not in twins]
    return made.settle()


def fewer_ops(subject: Subject) -> Iterator[Subject]:
    module = subject.draft.module
    others = [op for op in module.body.ops if op is not subject.function]
    blocks = sorted(module.blocks(), key=lambda block: -len(block.ops))
    for ops in (others if block is module.body else block.ops[:-1] for block in blocks):
        for chunk in chunks(ops):
            if ops is others and any(op.name == "func.func" for op in chunk) and subject.is_free:
                continue  # one that is not called has been pruned
            yield _without(subject, chunk)
            if 2 < len(chunk) < len(ops) // 2:
                yield _without(subject, set(ops).difference(chunk))


def fewer_results(subject: Subject) -> Iterator[Subject]:
    results = surgery.returned(subject.function) if subject.is_free else []
    for chunk in chunks(results):
        made = subject.copy()
        surgery.returned(made.function)[:] = [value for value in results if value not in chunk]
        yield made.settle(keep_unused=False)


def bypassed(subject: Subject) -> Iterator[Subject]:
    """An operand in the place of a result."""
    for op in subject.ops:
        for operand in op.operands:
            if [operand.type] == [value.type for value in op.results]:
                made = subject.copy()
                surgery.replace_uses(made.draft.module, {op.results[0]: operand})
                yield made.settle(keep_unused=False)


def opened(subject: Subject) -> Iterator[Subject]:
    """A callee's body in the place of its call, or a region in the place of its op."""
    functions = surgery.symbols(subject.draft)
    for position, op in enumerate(subject.ops):
        regions = []
        if op.name == "func.call":
            regions = [
                f.regions[0] for name in surgery.references(op) if (f := functions.get(name))
            ]
        elif op.name in ("stablehlo.while", "stablehlo.if", "stablehlo.case"):
            regions = op.regions[1:] if op.name == "stablehlo.while" else op.regions
        yield from (
            _inlined(subject, position, blocks[0]) for blocks in regions if len(blocks) == 1
        )


def _inlined(subject: Subject, position: int, body: Block) -> Subject:
    made = subject.copy()
    op = made.ops[position]
    made.data, made.active = dict(made.data), set(made.active)
    outside = set(surgery.captured(Op("", regions=[[body]])))
    given = dict(zip(body.arguments, op.operands, strict=False))

    @cache
    def fresh(value: Value) -> Value:
        if value in given or value in outside:
            return given.get(value, value)
        new = Value(value.type)
        if value in made.active:
            made.active.add(new)
        if value in made.data:
            made.data[new] = made.data[value]
        return new

    *ops, end = surgery.clone(Op("", regions=[[body]]), fresh).body.ops
    block = next(block for block in made.draft.module.blocks() if op in block.ops)
    at = block.ops.index(op)
    block.ops[at : at + 1] = ops
    surgery.replace_uses(made.draft.module, dict(zip(op.results, end.operands, strict=False)))
    return made.settle()


def fewer_carried(subject: Subject) -> Iterator[Subject]:
    """A loop without one of the values that it carries, which then stays as it began."""
    for position, loop in enumerate(subject.ops):
        for number in range(len(loop.operands) if loop.name == "stablehlo.while" else 0):
            made = subject.copy()
            op = made.ops[position]
            first, blocks = op.operands.pop(number), [region[0] for region in op.regions]
            gone = [op.results.pop(number), *(block.arguments.pop(number) for block in blocks)]
            blocks[1].ops[-1].operands.pop(number)
            surgery.replace_uses(made.draft.module, dict.fromkeys(gone, first))
            yield made.settle(keep_unused=False)
