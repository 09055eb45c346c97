"""How values flow through XLA's compiled module, also into its fusions and round its loops."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from irlens.ir.hlo import Instruction

Part = tuple[str, tuple[int, ...]]
"""An instruction's name, and which part of its result if that is a tuple."""


_FILLERS = ("broadcast", "copy", "constant", "parameter")


class HloFlow:
    def __init__(self, instructions: Sequence[Instruction]) -> None:
        self.named = {one.name: one for one in instructions}
        self._roots = {one.computation: one.name for one in instructions if one.is_root}
        self._callers = {callee: one for one in instructions for callee in one.calls}
        self._bodies: dict[str, list[Instruction]] = defaultdict(list)
        self._users: dict[str, list[str]] = defaultdict(list)
        for one in instructions:
            self._bodies[one.computation].append(one)
            for name in self.inputs(one.name):
                self._users[name].append(one.name)

    def inputs(self, name: str) -> Sequence[str]:
        """As if no fusion had a wall."""
        one = self.named[name]
        if one.opcode == "fusion":
            return [self._roots[one.calls[0]]]
        caller = self.caller(name) if one.opcode == "parameter" else None
        is_fused = caller is not None and caller.opcode == "fusion"
        return [caller.operands[one.position]] if caller and is_fused else one.operands

    def users(self, name: str) -> Sequence[str]:
        return self._users.get(name, ())

    def caller(self, name: str) -> Instruction | None:
        """The fusion, loop, branch or call that an instruction stands in."""
        return self._callers.get(self.named[name].computation)

    def fused_in(self, one: Instruction, is_inside: bool = False) -> Iterator[Instruction]:
        """What is run as a part of this instruction. For most, that is itself alone."""
        is_whole = one.opcode == "fusion" or (one.opcode == "call" and not one.is_opened)
        if not is_whole:
            yield one
        if is_whole or (is_inside and one.is_opened):
            for callee in one.calls:
                for inner in self._bodies[callee]:
                    yield from self.fused_in(inner, is_inside=True)

    def computing(self, part: Part) -> Instruction:
        """The instruction whose value this is: for a fusion, one inside it."""
        one = self.named[part[0]]
        if one.opcode != "fusion":
            return one
        return self.named[self.writer((self._roots[one.calls[0]], part[1]))[0]]

    def is_filler(self, part: Part) -> bool:
        """Whether it only makes room, as the zeros do that a tape begins with."""
        return self.computing(part).opcode in _FILLERS

    def branches(self, part: Part) -> list[Part]:
        """Who writes a result of a `conditional`, in each branch."""
        ends = (self._roots[branch] for branch in self.named[part[0]].calls)
        return [self.writer((end, part[1]), within=part[0]) for end in ends]

    def writer(self, part: Part, within: str = "") -> Part:
        """Behind tuples and views. What a loop carries is written by its body, if at all.

        It does not follow a value out of the branches of the instruction `within`.
        """
        seen: set[Part] = set()
        while True:
            caller = self.caller(part[0]) if self.named[part[0]].opcode == "parameter" else None
            if (caller and caller.name == within) or (earlier := self._behind(part, seen)) is None:
                return part
            part = earlier

    def _behind(self, part: Part, seen: set[Part]) -> Part | None:
        one, element = self.named[part[0]], part[1]
        if one.opcode == "bitcast":
            return one.operands[0], element
        if one.opcode == "get-tuple-element":
            return one.operands[0], (one.position, *element)
        if one.opcode == "tuple" and element:
            return one.operands[element[0]], element[1:]
        if one.opcode == "while" and part in seen:  # its body only hands this on
            return one.operands[0], element
        if one.opcode == "conditional":
            return min(self.branches(part), key=self.is_filler)
        if one.is_opened:
            seen.add(part)
            return self._roots[one.calls[-1]], element
        caller = self.caller(one.name) if one.opcode == "parameter" else None
        if caller is None or not caller.is_opened:
            return None
        if caller.opcode == "while":
            return caller.name, element
        is_branch = caller.opcode == "conditional"
        position = 1 + caller.calls.index(one.computation) if is_branch else one.position
        return caller.operands[position], element
