"""Which ops of the stage each of XLA's instructions stands for."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import islice

from irlens.analyses.profile.flow import HloFlow
from irlens.analyses.profile.results import Site
from irlens.ir import hlo, symbols
from irlens.ir.hlo import Instruction
from irlens.model.reach import reachable
from irlens.model.table import NONE
from irlens.record import derivatives, sources
from irlens.record.sources import Source
from irlens.record.stage import StageRecord

_Path = tuple[int, ...]
"""The calls that lead to an op, outermost first, and then the op."""

_NEAR = 64
"""How many instructions or ops are looked at, to place one that has lost its name."""
_CALLS = ("func.call", "stablehlo.composite")
_MADE_FROM = {
    "dot": ("dot_general", "dot", "einsum"),
    "convolution": ("convolution", "dynamic_conv"),
    "reduce": ("reduce", "reduce_window", "dot_general"),
    "reduce-window": ("reduce_window", "reduce"),
    "scatter": ("scatter", "select_and_scatter"),
    "gather": ("gather",),
    "sort": ("sort", "top_k"),
    "fft": ("fft",),
}
"""XLA builds these anew, often with no name or with that of a transpose which it folded in."""
_SLOW = "exponential exponential-minus-one log log-plus-one logistic power tanh erf cbrt atan2"
_WEIGHTS = (
    dict.fromkeys([*_SLOW.split(), "sine", "cosine", "tan"], 12.0)
    | dict.fromkeys(["divide", "remainder", "sqrt", "rsqrt", "gather", "scatter"], 4.0)
    | dict.fromkeys(["reduce", "reduce-window"], 2.0)
    | dict.fromkeys(["broadcast", "iota", "reshape", "slice", "dynamic-slice", "convert"], 0.25)
    | dict.fromkeys(hlo.DO_NOTHING, 0.0)
)
"""Roughly the work for one element, where an addition's is 1. It only orders a fusion's ops."""


class Sites:
    def __init__(self, stage: StageRecord, flow: HloFlow) -> None:
        self._stage, self._flow, self._ops = stage, flow, stage.table.ops
        self._roles = derivatives.roles(stage)
        self._marked = {name: path for name, one in flow.named.items() if (path := self._own(one))}
        self._paths = dict(self._marked)
        self._taken: set[tuple[str, _Path]] = set()
        """The ops that an instruction of each opcode already stands for."""
        lost = []
        for one in (one for one in flow.named.values() if one.opcode in _MADE_FROM):
            own = self._marked.get(one.name)
            if own and self._is_made_from(one, own[-1]):
                self._taken.add((one.opcode, own))
            else:
                lost.append(one)
        for one in lost:
            self._find_again(one)
        self.site = cache(self._site)

    def of(self, one: Instruction) -> tuple[tuple[Site, ...], str]:
        """Its ops, and what it is if XLA added it. First is its costliest line's costliest op."""
        parts = [part for part in self._flow.fused_in(one) if part.opcode not in hlo.DO_NOTHING]
        own = [part for part in parts if part.name in self._paths]
        if not own:
            is_added = one.name not in self._paths and one.opcode != "constant"
            return (self.site(one.name),), (parts or [one])[-1].opcode if is_added else ""
        computed = list(filter(self._does_its_op, own))
        by_op: dict[Site, float] = defaultdict(float)
        by_line: dict[Source | None, float] = defaultdict(float)
        for part in reversed(computed or own):
            site, work = self.site(part.name), self._work(part)
            by_op[site] += work
            by_line[site.source] += work
        return tuple(sorted(by_op, key=lambda s: (-by_line[s.source], -by_op[s]))), ""

    def at(self, op: int, calls: _Path = ()) -> Site:
        path, roles = (*calls, op), self._roles
        phases = (roles.phases[one] for one in reversed(path)) if roles else ()
        source = sources.through_calls(self._stage, op, calls)
        return Site(op, self._ops[op].name, source, next(filter(None, phases), None))

    def _site(self, name: str) -> Site:
        """An instruction that lacks an op or a line takes it from its surroundings."""
        near = (self.at(path[-1], path[:-1]) for path in self._around(name))
        site = next(near, None) or self.at(max(symbols.entry(self._stage.table), 0))
        if site.source is None and (placed := next((s for s in near if s.source), None)):
            return site._replace(source=placed.source, phase=site.phase or placed.phase)
        return site

    def _around(self, name: str) -> Iterator[_Path]:
        """Its own op, those that use it, those that it uses, and those that it stands in.

        A copy on the way into a loop or a branch, or out of one, goes with what it copies.
        """
        flow = self._flow

        def working(name: str) -> Iterable[str]:
            return (user for user in flow.users(name) if flow.named[user].opcode != "tuple")

        def written(name: str) -> Iterable[str]:
            return (flow.writer((other, ()))[0] for other in flow.inputs(name))

        for towards in (working, written, flow.users):
            near = islice(reachable([name], towards), _NEAR)
            yield from (self._paths[other] for other in near if other in self._paths)
        if caller := self._flow.caller(name):
            yield from self._around(caller.name)

    def _own(self, one: Instruction) -> _Path:
        ops = [op for op in self._stage.marked(one.marks) if op > 0]
        calls = [op for op in ops[:-1] if self._ops[op].name in _CALLS]
        return (*calls, *ops[-1:])

    def _does_its_op(self, one: Instruction) -> bool:
        """Not if it only spreads a constant, or lays a value out for the op of its name."""
        op = self._ops[self._paths[one.name][-1]]
        is_layout = one.opcode in ("copy", "transpose") and op.name != "stablehlo.transpose"
        return not (is_layout or symbols.is_constant(op))

    def _is_made_from(self, one: Instruction, op: int) -> bool:
        return self._ops[op].name.partition(".")[2] in _MADE_FROM.get(one.opcode, ())

    def _find_again(self, one: Instruction) -> None:
        """Look in the stage for an op of its kind, between the ops of its inputs and its users."""
        table = self._stage.table

        def makers(op: int) -> Iterable[int]:
            values = (table.values[value] for value in table.ops[op].operands)
            return (value.op for value in values if value.block == NONE)

        def users(op: int) -> Iterable[int]:
            return (user for value in table.ops[op].results for user in table.users[value])

        def search(
            towards: Callable[[str], Iterable[str]], back: Callable[[int], Iterable[int]]
        ) -> Iterator[_Path]:
            ends = reachable([one.name], lambda name: () if name in self._marked else towards(name))
            for path in filter(None, map(self._marked.get, islice(ends, _NEAR))):
                ops = islice(reachable(path[-1:], back), _NEAR)
                yield from ((*path[:-1], op) for op in ops if self._is_made_from(one, op))

        before, after = [*search(self._flow.users, makers)], [*search(self._flow.inputs, users)]

        def doubt(path: _Path) -> tuple[bool, bool, int]:
            kind = _MADE_FROM[one.opcode].index(self._ops[path[-1]].name.partition(".")[2])
            return (one.opcode, path) in self._taken, not (path in before and path in after), kind

        best = min([*before, *after], key=doubt, default=None)
        if best and not (one.name in self._marked and doubt(best)[0]):
            self._paths[one.name] = best
            self._taken.add((one.opcode, best))

    def _work(self, one: Instruction) -> float:
        made = hlo.elements(one.type)
        read = [hlo.elements(self._flow.named[name].type) for name in one.operands]
        if one.opcode in ("dot", "convolution"):
            return made + math.sqrt(made * math.prod(read))  # m·k·n, from m·n, m·k and k·n
        if one.opcode in ("dynamic-update-slice", "scatter"):
            made = max(read[1:])
        elif one.opcode in ("reduce", "reduce-window", "sort"):
            made = max(read)
        return made * _WEIGHTS.get(one.opcode, 1.0)
