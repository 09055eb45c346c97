"""The dataflow of one function, or of the part of it around an op, as a Graphviz graph."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import graphviz

from irlens.analyses import stacks
from irlens.engine import tools
from irlens.ir import attributes, symbols
from irlens.model.finding import inert
from irlens.model.table import NONE, Table
from irlens.model.words import plural
from irlens.render import overview
from irlens.render.flow import DrawnFlow, Node
from irlens.render.overlays.overlay import Colour, Marked
from irlens.render.sweeps import Sweeps, first_side_left

Layout = Literal["flow", "sweeps"]

NODE_LIMIT = 80
"""Layout time grows fast: about 3 s at 300 nodes and 13 s at 2,000."""

_COLOURS: dict[Colour, tuple[str, str]] = {
    "grey": ("#f6f8fa", "#8c959f"),
    "red": ("#ffd7d5", "#cf222e"),
    "amber": ("#fff1c2", "#8a5c00"),
    "green": ("#d9f7df", "#1a7f37"),
    "teal": ("#d3f3f7", "#0b7285"),
    "blue": ("#d8ebff", "#0550ae"),
    "violet": ("#ecdfff", "#7a3ed6"),
    "orange": ("#ffe2c9", "#a6430a"),
}
"""As a fill and as an edge. The explorer goes by a node's classes instead, to follow its theme."""
_REGION_NAMES = {"stablehlo.while": ("cond", "do"), "stablehlo.if": ("then", "else")}
_SCALAR = re.compile(r"(?:dense<)?([^\[\]\"<>:]{1,24})>?(?: :|$)")


class _Nesting(NamedTuple):
    """By block, what stands directly in it on one side of the graph."""

    side: int
    members: dict[int, list[Node]]
    clusters: dict[int, list[int]]


@dataclass(frozen=True)
class Drawing:
    dot: str
    function: int
    ops: tuple[int, ...]
    """The ops that have a node."""
    left_out: int
    collapsed: bool = False
    """Whether each node is a group of ops."""
    layout: Layout = "flow"
    has_sweeps: bool = False
    """Whether the function can be laid out by its sweeps."""

    def svg(self) -> str:
        svg = tools.lay_out(self.dot)
        return first_side_left(svg) if self.layout == "sweeps" else svg


def draw_collapsed(table: Table, function: int, scope: Callable[[int], str]) -> Drawing:
    groups, edges = overview.collapse(table, function, scope)
    dot = _canvas()
    for group in groups:
        summary = f"{plural(group.ops, 'op')}: {group.commonest}"
        _box(dot, f"op{group.first}", [group.title, summary], ["group"], dashed=True)
    for source, target in edges:
        dot.edge(f"op{source}", f"op{target}", id=f"op{source}-op{target}")
    return Drawing(str(dot.source), function, (), 0, collapsed=True)


def _box(
    dot: graphviz.Digraph,
    name: str,
    lines: list[str],
    classes: list[str],
    dashed: bool,
    fill: Colour = "grey",
    edge: Colour = "grey",
) -> None:
    style = "rounded,filled,dashed" if dashed else "rounded,filled"
    look = {"style": style, "fillcolor": _COLOURS[fill][0], "color": _COLOURS[edge][1]}
    if "dim" in classes:
        look |= {"fillcolor": "white", "color": "#d0d7de", "fontcolor": "#6e7781"}
    look["class"] = " ".join([*classes, f"fill-{fill}", f"edge-{edge}"])
    dot.node(name, _text(lines), id=name, margin="0.12,0.05", **look)


def _canvas() -> graphviz.Digraph:
    font = {"fontname": "Courier", "fontsize": "11"}
    effort = {"nslimit": "2", "mclimit": "0.5"}
    return graphviz.Digraph(
        graph_attr={**font, **effort, "bgcolor": "white", "nodesep": "0.25", "ranksep": "0.25"},
        node_attr={**font, "shape": "box", "color": "#8c959f", "height": "0.3"},
        edge_attr={**font, "fontsize": "9", "color": "#8c959f", "arrowsize": "0.6"},
    )


@dataclass
class Painter:
    flow: DrawnFlow
    shown: set[Node]
    names: Sequence[str]
    marked: Marked
    edge_notes: Mapping[int, str]
    """A further line for the edges of a value."""
    sweeps: Sweeps | None
    """They stand side by side."""

    def __post_init__(self) -> None:
        self.table, self.functions = self.flow.table, symbols.functions(self.flow.table)
        crossing = (ends for *ends, _ in self.flow.edges if not self.shown.issuperset(ends))
        self.cut = self.shown & {end for ends in crossing for end in ends}
        self.kept = self.sweeps.kept if self.sweeps else frozenset()

    def draw(self) -> Drawing:
        dot = _canvas()
        if self.sweeps:
            dot.attr(newrank="true")
            for side, title in enumerate(self.sweeps.titles):
                with dot.subgraph(name=f"cluster_side{side}") as cluster:
                    look = {"labeljust": "c", "style": "rounded", "class": f"side side-{side}"}
                    cluster.attr(
                        label=title, color=_COLOURS["violet" if side else "teal"][1], **look
                    )
                    self._place(cluster, [n for n in self.shown if self._side(n) == side], side)
        else:
            self._place(dot, self.shown, 0)
        for source, target, value in self.flow.edges:
            if source in self.shown and target in self.shown:
                self._edge(dot, source, target, value)
        ops = tuple(sorted(node.op for node in self.shown if node.argument == NONE))
        left_out = len(self.flow.nodes) - len(self.shown)
        layout: Layout = "sweeps" if self.sweeps else "flow"
        return Drawing(str(dot.source), self.flow.function, ops, left_out, layout=layout)

    def _side(self, node: Node) -> int:
        """An argument that the second side alone uses, as it does a seed, stands there."""
        if self.sweeps is None:
            return 0
        if node.argument == NONE or node.op in self.sweeps.second:
            return node.op in self.sweeps.second
        return self.sweeps.second.issuperset(self.table.users[node.argument])

    def _edge(self, dot: graphviz.Digraph, source: Node, target: Node, value: int) -> None:
        look = {"id": f"{source.id}-{target.id}"}
        if value == NONE:
            look["style"] = "dashed"
        else:
            lines = [f" {self.table.values[value].type.short}", self.edge_notes.get(value, "")]
            look["label"] = _text(lines)
        start, end = self._side(source), self._side(target)
        if start and end and self.sweeps and self.sweeps.is_reverse:
            dot.edge(target.id, source.id, dir="back", **look)
            return
        if start != end:
            # It is as level as the two sides allow, which leaves no room for a label.
            look |= {"constraint": "false"} if start else {"minlen": "0"}
            look.pop("label", None)
            if start < end and self._is_kept(value, target):
                look |= {"class": "kept", "color": _COLOURS["orange"][1], "penwidth": "1.6"}
            elif source.argument != NONE:
                look["style"] = "dotted"
        dot.edge(source.id, target.id, **look)

    def _is_kept(self, value: int, reader: Node) -> bool:
        """Whether it is a value of the tape, or a view of one, that is not just returned."""
        if value == NONE or self.table.ops[reader.op].name == "func.return":
            return False
        return stacks.behind_views(self.table, value) in self.kept

    def _place(self, dot: graphviz.Digraph, nodes: Iterable[Node], side: int) -> None:
        """Each node inside the boxes of the regions around it."""
        members: dict[int, list[Node]] = {}
        for node in sorted(nodes):
            in_block = self.table.ops[node.op].block
            if node.argument != NONE:
                in_block = self.table.values[node.argument].block
            members.setdefault(in_block, []).append(node)
        clusters: dict[int, list[int]] = {}
        for block in members:
            while block != NONE:
                holder = self.table.blocks[block].op
                outer = NONE if holder <= self.flow.function else self.table.ops[holder].block
                if block not in (siblings := clusters.setdefault(outer, [])):
                    siblings.append(block)
                block = outer
        self._fill(dot, NONE, _Nesting(side, members, clusters), depth=0)

    def _fill(self, dot: graphviz.Digraph, block: int, nesting: _Nesting, depth: int) -> None:
        for node in nesting.members.get(block, ()):
            self._node(dot, node)
        for inner in sorted(nesting.clusters.get(block, ())):
            holder, region, _ = self.table.blocks[inner]
            siblings = self.table.blocks_of[holder]
            if (holder <= self.flow.function and len(siblings) == 1) or depth > 40:
                self._fill(dot, inner, nesting, depth + 1)
                continue
            op = self.table.ops[holder]
            label = "" if holder <= self.flow.function else op.name.rpartition(".")[2]
            if op.regions > 1:
                known = _REGION_NAMES.get(op.name, ())
                label += f" {known[region] if region < len(known) else region}"
            if len(siblings) > op.regions:
                label += f" ^bb{siblings.index(inner)}"
            with dot.subgraph(name=f"cluster{inner}_{nesting.side}") as cluster:
                cluster.attr(label=_text([label]), labeljust="l", style="rounded", color="#8c959f")
                self._fill(cluster, inner, nesting, depth + 1)

    def _node(self, dot: graphviz.Digraph, node: Node) -> None:
        is_cut = node in self.cut
        classes = ["cut"] if is_cut else []
        if node.argument != NONE:
            place = self.table.argument_places.get(node.argument)
            lines = [self.names[node.argument] or "argument", place.label if place else ""]
            _box(dot, node.id, lines, [*classes, "argument"], is_cut)
            return
        title, *lines = self._op_lines(node.op)
        if kept := [value for value in self.table.ops[node.op].results if value in self.kept]:
            lines.append(f"kept: {', '.join(self.table.values[v].type.short for v in kept)}")
        signs = []
        fill: Colour = "grey"
        edge: Colour = "grey"
        for overlay, marks in self.marked:
            if mark := marks.get(node.op):
                signs += mark.sign.split()
                lines.append(mark.text)
                if overlay.paints == "dim":
                    classes.append("dim")
                    continue
                fill = fill if overlay.paints == "edge" else mark.colour
                edge = edge if overlay.paints == "fill" else mark.colour
        _box(dot, node.id, [" ".join([*signs, title]), *lines], classes, is_cut, fill, edge)

    def _op_lines(self, index: int) -> list[str]:
        op = self.table.ops[index]
        title = symbols.describe(op).removeprefix("stablehlo.")
        title += "".join(
            f" @{name}"
            for name in (path[-1] for path in attributes.references(op))
            if name in self.functions
        )
        body = list(self.table.children(index))
        if len(body) == 2 and Node(body[0]) not in self.flow.nodes:
            title += " " + self.table.ops[body[0]].name.rpartition(".")[2]
        if direction := attributes.get(op, "comparison_direction"):
            title += " " + direction.case
        if op.results and (name := self.names[op.results[0]].partition("#")[0]):
            title = f"{name} {title}"
        folded = [
            self._constant(source.op)
            for source in map(self.flow.source, op.operands)
            if source not in self.flow.nodes and symbols.is_constant(self.table.ops[source.op])
        ]
        return [title, f"const {', '.join(folded)}" if folded else ""]

    def _constant(self, index: int) -> str:
        op = self.table.ops[index]
        value = attributes.get(op, "value") or ""
        if not (scalar := _SCALAR.match(value)):
            return self.names[op.results[0]]
        try:
            return f"{float(scalar[1]):g}"
        except ValueError:
            return scalar[1]


def _text(lines: list[str]) -> str:
    """A label in which nothing is markup: not backslashes, entities or a leading `<`."""
    cut = (line if len(line) <= 48 else line[:47] + "…" for line in lines if line)
    plain = (inert(line).replace("\n", " ").replace("&", "&amp;") for line in cut)
    return str(graphviz.nohtml("\\n".join(line.replace("\\", "\\\\") for line in plain)))
