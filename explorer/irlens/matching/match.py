"""Which op of one module is which op of another, whatever their values are called."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Literal

from rapidfuzz.distance import Indel

from irlens.ir import generic, symbols, syntax
from irlens.model.table import NONE, Table

OpChange = Literal["same", "added", "changed", "rewired", "moved"]
Parents = Sequence[Sequence[int]]
"""For each op of the newer module, the ops of the older one that it was made from."""


@dataclass(frozen=True)
class Match:
    older: list[int]
    """For each new op, its counterpart in the old module."""
    newer: list[int]
    changes: list[OpChange]
    """For each new op. `rewired`: only its operands are others. `moved`: only its block is."""

    @cached_property
    def in_order(self) -> list[tuple[int, int]]:
        """The most pairs (old, new) that keep their order; the other pairs have moved."""
        return longest_run([(old, new) for new, old in enumerate(self.older) if old != NONE])


def longest_run(pairs: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """The longest subsequence of pairs whose first members increase."""
    tails: list[int] = []
    last: list[int] = []
    before: list[int] = []
    for index, (key, _) in enumerate(pairs):
        length = bisect_left(tails, key)
        before.append(last[length - 1] if length else NONE)
        tails[length : length + 1] = [key]
        last[length : length + 1] = [index]
    run = []
    index = last[-1] if last else NONE
    while index != NONE:
        run.append(pairs[index])
        index = before[index]
    return run[::-1]


def match(old: Table, new: Table, parents: Parents | None = None) -> Match:
    """Pair ops by the surest evidence first: symbols, lineage, equal computation, then position."""
    pairing = _Pairing(old, new)
    old_keys, new_keys = _keys(old), _keys(new)
    if old_keys == new_keys and _wiring(old) == _wiring(new):
        same = list(range(len(old.ops)))
        return Match(same, same, ["same"] * len(same))

    pairing.pair(0, 0)
    old_functions = symbols.functions(old)
    for name, op in symbols.functions(new).items():
        if name in old_functions:
            pairing.pair(old_functions[name], op)
    if parents:
        pairing.by_lineage(parents, lambda a, b: old_keys[a] == new_keys[b])
    computations = _computations(old, old_keys), _computations(new, new_keys)
    pairing.by_equal(*computations, only_unique=True)
    pairing.by_position(*computations)
    pairing.by_position(old_keys, new_keys)
    pairing.by_equal(*computations, only_unique=False)
    if parents:
        pairing.by_lineage(parents, lambda a, b: old.ops[a].name == new.ops[b].name)
    pairing.by_position([op.name for op in old.ops], [op.name for op in new.ops])
    if parents:
        pairing.by_replacement(parents)

    def change(a: int, b: int) -> OpChange:
        if a == NONE:
            return "added"
        if old_keys[a] != new_keys[b]:
            return "changed"
        if not pairing.wired_alike(a, b):
            return "rewired"
        return "same" if pairing.same_block(a, b) else "moved"

    return Match(pairing.older, pairing.newer, [change(a, b) for b, a in enumerate(pairing.older)])


def _keys(table: Table) -> list[Hashable]:
    """All that an op says apart from which values it uses."""
    digests, blocks = generic.alias_digests(table.aliases), table.blocks_of
    type_of = [value.type for value in table.values].__getitem__

    @cache
    def spelt(properties: str, attributes: str) -> str:
        return syntax.in_one_spelling(generic.with_digests(f"{properties}\0{attributes}", digests))

    arguments = {
        op: tuple(table.types(table.blocks[block].arguments) for block in blocks[op])
        for op in blocks
    }
    return [
        (
            op.name,
            spelt(op.properties, op.attributes),
            len(op.operands),
            tuple(map(type_of, op.results)),
            arguments.get(index, ()),
        )
        for index, op in enumerate(table.ops)
    ]


def _wiring(table: Table) -> list[Hashable]:
    return [(op.parent, op.block, op.operands, op.successors) for op in table.ops]


def _computations(table: Table, keys: list[Hashable]) -> list[Hashable]:
    """A hash of each op together with everything that it is computed from."""
    hashes: list[Hashable] = []
    for index, op in enumerate(table.ops):
        inputs = [table.values[value] for value in op.operands]
        sources = tuple((hashes[v.op] if v.op < index else None, v.position) for v in inputs)
        if symbols.is_function(op):
            hashes.append(symbols.symbol(op))
        else:
            hashes.append(hash((keys[index], sources, hashes[op.parent] if op.parent > 0 else 0)))
    return hashes


class _Pairing:
    def __init__(self, old: Table, new: Table) -> None:
        self.old, self.new = old, new
        self.older = [NONE] * len(new.ops)
        self.newer = [NONE] * len(old.ops)

    def pair(self, a: int, b: int) -> None:
        self.older[b], self.newer[a] = a, b

    def _unpaired(self) -> Iterator[int]:
        return (b for b in range(len(self.older)) if self.older[b] == NONE)

    def _same_home(self, a: int, b: int) -> bool:
        return self.older[self.new.ops[b].parent] == self.old.ops[a].parent

    def by_lineage(self, parents: Parents, alike: Callable[[int, int], bool]) -> None:
        # AD and inlining copy ops. The original is the one that stayed where it was.
        for must_stay in (True, False):
            for b in self._unpaired():
                for a in parents[b]:
                    if self.newer[a] == NONE and alike(a, b):
                        if not must_stay or self._same_home(a, b):
                            self.pair(a, b)
                        break

    def by_replacement(self, parents: Parents) -> None:
        """Pair an op with the op of another name that a rewrite put in its place."""
        for b in reversed([*self._unpaired()]):
            new = self.new.ops[b]
            for a in parents[b]:
                old = self.old.ops[a]
                alike = self.old.types(old.results) == self.new.types(new.results)
                if self.newer[a] == NONE and alike and self._same_home(a, b) and not new.regions:
                    self.pair(a, b)
                    break

    def by_equal(
        self, old_keys: list[Hashable], new_keys: list[Hashable], only_unique: bool
    ) -> None:
        waiting: dict[Hashable, list[int]] = {}
        for a in reversed(range(len(old_keys))):
            if self.newer[a] == NONE:
                waiting.setdefault(old_keys[a], []).append(a)
        wanted = Counter(new_keys[b] for b in self._unpaired())
        for b in self._unpaired():
            candidates = waiting.get(new_keys[b])
            if candidates and (not only_unique or len(candidates) == wanted[new_keys[b]] == 1):
                self.pair(candidates.pop(), b)

    def by_position(self, old_keys: Sequence[Hashable], new_keys: Sequence[Hashable]) -> None:
        """Align what is left between each two pairs that kept their order."""
        numbers: dict[Hashable, int] = {}

        def numbered(keys: Sequence[Hashable], ops: Iterable[int]) -> list[int]:
            return [numbers.setdefault(keys[op], len(numbers)) for op in ops]

        anchors = longest_run([(a, b) for b, a in enumerate(self.older) if a != NONE])
        ends = [*anchors[1:], (len(self.newer), len(self.older))]
        for (a0, b0), (a1, b1) in zip(anchors, ends, strict=True):
            if a1 - a0 == 1 or b1 - b0 == 1:
                continue
            left = [a for a in range(a0, a1) if self.newer[a] == NONE]
            right = [b for b in range(b0, b1) if self.older[b] == NONE]
            for run in Indel.opcodes(numbered(old_keys, left), numbered(new_keys, right)):
                if run.tag == "equal":
                    for step in range(run.src_end - run.src_start):
                        self.pair(left[run.src_start + step], right[run.dest_start + step])

    def wired_alike(self, a: int, b: int) -> bool:
        old, new = self.old.ops[a], self.new.ops[b]
        return (
            len(old.successors) == len(new.successors)
            and all(map(self._same_value, old.operands, new.operands))
            and all(map(self._same_position, old.successors, new.successors))
        )

    def same_block(self, a: int, b: int) -> bool:
        blocks = self.old.ops[a].block, self.new.ops[b].block
        return b == 0 or (self._same_home(a, b) and self._same_position(*blocks))

    def _same_value(self, a: int, b: int) -> bool:
        old, new = self.old.values[a], self.new.values[b]
        return (
            self.older[new.op] == old.op
            and old.position == new.position
            and self._same_position(old.block, new.block)
        )

    def _same_position(self, a: int, b: int) -> bool:
        if NONE in (a, b):
            return a == b
        old_blocks = self.old.blocks_of[self.old.blocks[a].op]
        new_blocks = self.new.blocks_of[self.new.blocks[b].op]
        return bisect_left(old_blocks, a) == bisect_left(new_blocks, b)
