"""From XLA's buffer assignment: whose each buffer is, and which are held when."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator

from irlens.analyses import stacks
from irlens.analyses.profile.flow import HloFlow, Part
from irlens.analyses.profile.results import Buffer, Memory, Site, Step, Use
from irlens.analyses.profile.sites import Sites
from irlens.engine.protocol import Planned
from irlens.execute import naming
from irlens.ir import hlo, symbols
from irlens.ir.hlo_buffers import Allocation, Slot
from irlens.record.stage import StageRecord

_MOST_STEPS = 240
_MOST_ALIGNMENT = 256
_NEARLY = 0.999
_SMALL_CONSTANT = 1000
"""Bytes. A smaller one gets no row."""


class Buffers:
    def __init__(self, stage: StageRecord, plan: Planned, flow: HloFlow, sites: Sites) -> None:
        self._plan, self._flow, self._sites = plan, flow, sites
        self._allocations = plan.assignment.allocations
        self._stacked = _stacked(stage)
        first = stage.run.stages[0].table
        self._names = naming.arguments(first, symbols.entry(first))
        self._filled = dict(self._fillers())

    def owned(self) -> Iterator[tuple[hlo.Instruction, Site | None, int]]:
        """Each buffer once: who writes it, the op that it is a loop's stack of, and its bytes."""
        sizes = {
            self._writer(slot): slot.bytes
            for allocation in self._allocations
            for slot in allocation.slots
            if not slot.type.startswith("(")
            and (allocation.use != "constant" or slot.bytes >= _SMALL_CONSTANT)
        }
        for part, size in sizes.items():
            if (writer := self._flow.named[part[0]]).opcode != "parameter":
                yield writer, self._stack_of(part), size

    def memory(self) -> Memory:
        plan = self._plan
        whole = [one for one in self._allocations if one.use in ("argument", "result")]
        always = sum(allocation.bytes for allocation in whole)
        held = [always + size for size in self._temporaries_by_step()]
        nearly = _NEARLY * max(held)  # so that the peak is not laid to a loop's counter
        top = next(step for step, size in enumerate(held) if size >= nearly)
        held = [min(size, held[top]) for size in held]
        peak = [*map(self._whole, filter(lambda one: one.slots, whole)), *self._alive(top)]
        peak.sort(key=lambda buffer: -buffer.bytes)
        if peak and (gaps := plan.bytes - sum(buffer.bytes for buffer in peak)) > 0:
            peak.append(Buffer(gaps, "", "gaps", None))
        return Memory(plan.bytes, plan.room, peak, self._course(held, top))

    def _fillers(self) -> Iterator[tuple[Part, Part]]:
        """The zeros or the copy that a loop begins with are the buffer that it goes on to write.

        So are those that a branch gives for what only another branch computes.
        """
        flow = self._flow
        for one in (one for one in flow.named.values() if one.opcode in ("while", "conditional")):
            count = len(hlo.arrays(one.type))
            for element in [(n,) for n in range(count)] if one.type.startswith("(") else [()]:
                last = flow.writer((one.name, element))
                if one.opcode == "while":
                    others = [flow.writer((one.operands[0], element))]
                else:
                    others = flow.branches((one.name, element))
                yield from (
                    (part, last) for part in others if part != last and flow.is_filler(part)
                )

    def _writer(self, slot: Slot) -> Part:
        part = self._flow.writer((slot.instruction, slot.element))
        return self._filled.get(part, part)

    def _site(self, part: Part) -> Site:
        return self._sites.site(self._flow.computing(part).name)

    def _stack_of(self, part: Part) -> Site | None:
        op = self._stacked.get(self._site(part).op)
        return None if op is None else self._sites.at(op)

    def _temporary(self, slot: Slot, size: int) -> Buffer:
        part = self._writer(slot)
        stack = self._stack_of(part)
        use: Use = "stack" if stack else "temporary"
        return Buffer(size, hlo.as_mlir(slot.type), use, stack or self._site(part))

    def _whole(self, allocation: Allocation) -> Buffer:
        """An argument or a result. Until a result is written, other values may use its place."""
        if allocation.use == "result":
            last = max(allocation.slots, key=lambda slot: (slot.end, slot.start))
            return self._temporary(last, allocation.bytes)._replace(use="result")
        first = min(allocation.slots, key=lambda slot: slot.start)
        number = self._flow.named[first.instruction].position
        name = (self._names[number] if number < len(self._names) else "") or str(number)
        return Buffer(allocation.bytes, hlo.as_mlir(first.type), "argument", None, name)

    def _padded(self) -> Iterator[tuple[tuple[int, int], Slot, int]]:
        """Each temporary's address, its slot, and its bytes up to the next aligned address."""
        for number, allocation in enumerate(self._allocations):
            if allocation.use == "temporary":
                unit = math.gcd(_MOST_ALIGNMENT, *(slot.offset for slot in allocation.slots))
                for slot in allocation.slots:
                    size = min(-(-slot.bytes // unit) * unit, allocation.bytes - slot.offset)
                    yield (number, slot.offset), slot, size

    def _temporaries_by_step(self) -> list[int]:
        """A value that is computed in place has the address of its operand, and counts once."""
        changes: dict[int, list[tuple[tuple[int, int], int, int]]] = defaultdict(list)
        for address, slot, size in self._padded():
            changes[slot.start].append((address, size, 1))
            changes[slot.end + 1].append((address, size, -1))
        alive: dict[tuple[int, int], Counter[int]] = defaultdict(Counter)
        total, totals = 0, []
        for step in range(len(self._plan.assignment.schedule) or 1):
            for address, size, change in changes.get(step, ()):
                total -= max(alive[address], default=0)
                alive[address] += Counter({size: change})
                total += max(alive[address], default=0)
            totals.append(total)
        return totals

    def _alive(self, step: int) -> list[Buffer]:
        alive = [one for one in self._padded() if one[1].start <= step <= one[1].end]
        alive.sort(key=lambda one: (one[2], one[1].start))
        last = {address: (slot, size) for address, slot, size in alive if size}
        return [self._temporary(slot, size) for slot, size in last.values()]

    def _course(self, held: list[int], top: int) -> list[Step]:
        """The steps in which something is run; of many, the highest in each stretch."""
        named, schedule = self._flow.named, self._plan.assignment.schedule
        steps = [
            step
            for step, name in enumerate(schedule)
            if step == top or named[name].opcode not in (*hlo.DO_NOTHING, *hlo.CONTROL_FLOW)
        ]
        width = math.ceil(len(steps) / _MOST_STEPS) or 1
        stretches = (steps[start : start + width] for start in range(0, len(steps), width))
        highest = (max(stretch, key=held.__getitem__) for stretch in stretches)
        return [Step(held[step], self._site((schedule[step], ()))) for step in highest]


def _stacked(stage: StageRecord) -> dict[int, int]:
    """For each op that writes a step's slice into a loop's stack, the op that computes it."""
    table = stage.table
    loops = (table.ops[op] for op in table.holders if table.ops[op].name == stacks.WHILE)
    found = (stacks.stack(table, value) for loop in loops for value in loop.results)
    return {stack.writer: stacks.maker(table, stack.item) for stack in found if stack}
