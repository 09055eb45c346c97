"""The graph of a stage: which function to draw, around which op, and with which overlays."""

from irlens.analyses import sharding
from irlens.ir import symbols
from irlens.model.table import NONE, Table
from irlens.record import sources
from irlens.record.stage import StageRecord
from irlens.render import graph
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
) -> graph.Drawing:
    """By default the function that holds `around`, else the first finding, else the most ops.

    With `collapse`, a large function with no op to centre on is drawn as groups.
    """
    table = stage.table
    faults = [op for overlay, marks in marked if overlay.depends_on == "findings" for op in marks]
    if around <= 0:
        around = next(iter(faults), NONE)

    if function != NONE:
        root = function
    elif around > 0:
        root = symbols.function_of(table, around)
    else:
        root = max(functions(table).values(), key=lambda op: table.ends[op] - op, default=0)

    inside = table.ends[root] - root
    if collapse and not root < around < root + inside and inside > 2 * limit:
        return graph.draw_collapsed(
            table, root, lambda op: getattr(sources.source(stage, op), "label", "")
        )
    flow = graph.Flow(table, stage.listing, root, keep={around, *faults})
    notes = {value: f" {found.text}" for value, found in sharding.of_stage(stage)[0].items()}
    return graph.draw(flow, flow.nearest(around, limit), stage.value_names, marked, notes)
