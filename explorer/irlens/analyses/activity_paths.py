"""Why an op is active or not: a path through it, or what keeps a derivative from it."""

from collections import deque
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from irlens.analyses import activity, flows
from irlens.analyses.activity import Context
from irlens.analyses.flows import Node
from irlens.ir import symbols
from irlens.model.table import NONE
from irlens.record.stage import StageRecord

_Edges = Mapping[Node, list[Node]]


class Link(NamedTuple):
    """A value on a path, with the links before and after it. NONE ends the path."""

    value: int
    back: int
    onward: int


class Reason(NamedTuple):
    text: str
    blocker: int = NONE
    """The op that the text speaks of, which passes no derivative on."""


class Paths:
    """Enzyme says what is active, and which ops stop a derivative. The paths are shortest ones."""

    def __init__(self, stage: StageRecord) -> None:
        found = activity.of(stage)
        assert found is not None
        self._table, self._activity = stage.table, found
        self.links: list[Link] = []
        self.link_of: dict[int, int] = {}
        """By value."""
        self.results: dict[int, int] = {}
        """For each link that ends a path, the position of the result that it is."""
        self.reasons: dict[int, Reason] = {}
        """For the ops that no path goes through."""
        self._numbers: dict[tuple[Context, Node], int] = {}
        self._blockers = stage.remember(activity.blockers)
        for context in found.contexts:
            ops = self._inside(context.function)
            graph = flows.graph(link for op in ops for link in flows.through(self._table, op))
            self._trace(context, graph)
            self.reasons = self._explain(context, graph) | self.reasons

    def link_through(self, op: int) -> int:
        linked = (self.link_of.get(value, NONE) for value in self._table.ops[op].results)
        return next((link for link in linked if link != NONE), NONE)

    def path(self, link: int) -> list[int]:
        """The links from a differentiated argument, through this one, to a result."""
        path = deque([link])
        while (before := self.links[path[0]].back) != NONE:
            path.appendleft(before)
        while (after := self.links[path[-1]].onward) != NONE:
            path.append(after)
        return list(path)

    def reason(self, op: int) -> Reason:
        """For an op with no path through it."""
        record = self._table.ops[op]
        if op in self._activity.ops:
            return Reason("though no chain of values leads from an argument through it to a result")
        if not record.results:
            return Reason("it computes no value")
        return self.reasons.get(op, Reason("it is in no function that is differentiated"))

    def idle_arguments(self) -> list[int]:
        """The differentiated arguments from which no derivative reaches a result."""
        asked = (
            symbols.arguments(self._table, root.function)[position]
            for root in self._activity.roots
            if activity.is_about_tensors(self._table, root)
            for position in sorted(root.arguments)
        )
        return [value for value in dict.fromkeys(asked) if value not in self.link_of]

    def _inside(self, function: int) -> range:
        return range(function + 1, self._table.ends[function])

    def _trace(self, context: Context, graph: flows.Graph) -> None:
        """A path in a called function goes on at the call, so that it leaves where it came in."""
        table, judged = self._table, self._activity.contexts[context]
        arguments = symbols.arguments(table, context.function)
        starts = {arguments[position]: position for position in sorted(context.arguments)}
        ends = {value: position for position, value in activity.results_of(table, context)}
        entries, exits = dict.fromkeys(starts, NONE), dict.fromkeys(ends, NONE)
        if judged.caller:
            outer, call = judged.caller.context, table.ops[judged.caller.op]
            entries = self._outside(outer, {v: call.operands[at] for v, at in starts.items()})
            exits = self._outside(outer, {v: call.results[at] for v, at in ends.items()})

        def is_active(node: Node) -> bool:
            if isinstance(node, tuple):
                return node[0] in judged.ops or not table.ops[node[0]].results
            return node in judged.values or table.values[node].block != NONE

        back = _search(entries, graph.onward, is_active)
        onward = _search(exits, graph.back, is_active)
        values = [node for node in back if isinstance(node, int) and node in onward]
        self._numbers |= {(context, v): n for n, v in enumerate(values, len(self.links))}

        def next_link(value: int, tree: Mapping[Node, Node], outside: Mapping[int, int]) -> int:
            if value in outside:
                return outside[value]
            node = tree[value]
            return self._numbers[context, tree[node] if isinstance(node, tuple) else node]

        for value in values:
            link = Link(value, next_link(value, back, entries), next_link(value, onward, exits))
            if link.onward == NONE:
                self.results[len(self.links)] = ends[value]
            self.link_of.setdefault(value, len(self.links))
            self.links.append(link)

    def _outside(self, caller: Context, values: Mapping[int, int]) -> dict[int, int]:
        """For values of a function, the links of the values that they are at its call."""
        found = {inner: self._numbers.get((caller, outer)) for inner, outer in values.items()}
        return {inner: link for inner, link in found.items() if link is not None}

    def _explain(self, context: Context, graph: flows.Graph) -> dict[int, Reason]:
        table, arguments = self._table, symbols.arguments(self._table, context.function)
        starts = [arguments[position] for position in context.arguments]
        ends = [value for _, value in activity.results_of(table, context)]
        varied, varied_past = self._spread(starts, graph.onward)
        useful, useful_past = self._spread(ends, graph.back)
        is_called = self._activity.contexts[context].caller is not None
        of_what = "active {} of its function" if is_called else "differentiated {}"
        no_argument = f"it depends on no {of_what.format('argument')}"
        no_result = f"it reaches no {of_what.format('result')}"

        def cut_off(text: str, values: Iterable[int], past: Mapping[Node, int]) -> Reason:
            if (blocker := next((past[v] for v in values if v in past), NONE)) == NONE:
                return Reason(text)
            name = symbols.describe(table.ops[blocker])
            return Reason(f"{text}, except through {name}, which passes no derivative on", blocker)

        reasons = {}
        for index in self._inside(context.function):
            op = table.ops[index]
            if index in self._blockers and not varied.isdisjoint(op.operands):
                reasons[index] = Reason("it passes no derivative on", index)
            elif varied.isdisjoint(op.results):
                reasons[index] = cut_off(no_argument, op.results, varied_past)
            elif useful.isdisjoint(op.results):
                reasons[index] = cut_off(no_result, op.results, useful_past)
            else:
                reasons[index] = Reason("Enzyme finds that no derivative flows through it")
        return reasons

    def _spread(self, starts: list[int], edges: _Edges) -> tuple[set[Node], dict[Node, int]]:
        """What a derivative can reach, and for what lies beyond, the op that stops it."""

        def is_open(node: Node) -> bool:
            return not (isinstance(node, tuple) and node[0] in self._blockers)

        reached = _search(starts, edges, is_open)
        stops = [node for source in reached for node in edges.get(source, ()) if not is_open(node)]
        past: dict[Node, int] = {}
        for node, source in _search(stops, edges, lambda node: node not in reached).items():
            past[node] = node[0] if node == source and isinstance(node, tuple) else past[source]
        return set(reached), past


def of(stage: StageRecord) -> Paths | None:
    """None unless AD gets this module."""
    return stage.remember(Paths) if activity.of(stage) else None


def _search(
    starts: Iterable[Node], edges: _Edges, allowed: Callable[[Node], bool]
) -> dict[Node, Node]:
    """Breadth first: each node that is reached, with the one that it was reached from."""
    found = {start: start for start in starts}
    waiting = deque(found)
    while waiting:
        source = waiting.popleft()
        for node in edges.get(source, ()):
            if node not in found and allowed(node):
                found[node] = source
                waiting.append(node)
    return found
