"""The graph of a stage: which function to draw, around which op, and with which overlays."""

from dataclasses import replace
from itertools import chain

from irlens.analyses import sharding, tape
from irlens.execute import naming
from irlens.ir import symbols
from irlens.model.table import NONE, Table
from irlens.record import derivatives, sources
from irlens.record.stage import StageRecord
from irlens.render import graph, sweeps
from irlens.render.flow import DrawnFlow
from irlens.render.overlays.overlay import Marked


def functions(table: Table) -> dict[str, int]:
    """The functions that have a body to draw."""
    return {name: op for name, op in symbols.functions(table).items() if op in table.blocks_of}


def draw(
    stage: StageRecord,
    marked: Marked = (),
    function: int = NONE,
    around: int = NONE,
    limit: int = graph.NODE_LIMIT,
    collapse: bool = False,
    layout: graph.Layout | None = "flow",
) -> graph.Drawing:
    """By default the function that holds `around`, else the first finding, else the most ops.

    With `collapse`, a large function with no op to centre on is drawn as groups. With no
    `layout`, a reverse derivative is laid out by its sweeps if all of it is drawn.
    """
    table = stage.table
    faults = [op for overlay, marks in marked if overlay.depends_on == "findings" for op in marks]
    if around <= 0:
        around = next(iter(faults), NONE)

    roles = derivatives.roles(stage)

    def sweeps_of(function: int) -> sweeps.Sweeps | None:
        return sweeps.split(table, roles.phases, function) if roles else None

    if function != NONE:
        root = function
    elif around > 0:
        root = symbols.function_of(table, around)
    else:
        largest_first = sorted(functions(table).values(), key=lambda op: op - table.ends[op])
        derived = filter(sweeps_of, largest_first if layout != "flow" else ())
        root = next(chain(derived, largest_first), 0)

    inside, sides = table.ends[root] - root, sweeps_of(root)
    is_large = not root < around < root + inside and inside > 2 * limit
    if collapse and is_large and not (sides and layout == "sweeps"):
        drawn = graph.draw_collapsed(
            table, root, lambda op: getattr(sources.source(stage, op), "label", "")
        )
        return replace(drawn, has_sweeps=sides is not None)
    flow = DrawnFlow(table, stage.listing, root, keep={around, *faults})
    notes = {value: f" {found.text}" for value, found in sharding.of_stage(stage)[0].items()}
    for value, name in naming.returned_values(stage).items():
        notes[value] = f"{notes.get(value, '')} {name}"
    reads_well = sides is not None and sides.is_reverse and len(flow.nodes) <= limit
    apart = None
    if sides and (layout == "sweeps" or (layout is None and reads_well)):
        apart = sides._replace(kept=frozenset(row.value for row in tape.kept(stage)))
        if around <= 0:
            around = min((op for op in sides.second if table.ops[op].operands), default=NONE)
    shown = flow.nearest(around, limit)
    drawn = graph.Painter(flow, shown, stage.value_names, marked, notes, apart).draw()
    return replace(drawn, has_sweeps=sides is not None)
