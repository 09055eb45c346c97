"""The graph of a stage, coloured by what its step did and by the findings on it."""

from collections.abc import Iterable, Mapping

from irlens.analyses import sharding
from irlens.checks import blame
from irlens.ir import graph, symbols
from irlens.model.finding import Finding
from irlens.model.table import NONE, Table
from irlens.record import derivatives, sources
from irlens.record.stage import StageRecord


def functions(table: Table) -> dict[str, int]:
    """The functions that have a body to draw."""
    return {name: op for name, op in symbols.functions(table).items() if op in table.blocks_of}


def draw(
    stage: StageRecord,
    findings: Iterable[Finding] = (),
    function: int = NONE,
    around: int = NONE,
    limit: int = graph.NODE_LIMIT,
    notes: Mapping[int, str] | None = None,
    collapse: bool = False,
) -> graph.Drawing:
    """By default the function that holds `around`, else the first finding, else the most ops.

    With `collapse`, a large function with no op to centre on is drawn as groups.
    """
    table = stage.table
    faults: dict[int, str] = {}
    for finding in findings:
        if finding.severity != "note" and (op := blame.op_of(stage, finding)) != NONE:
            faults.setdefault(op, finding.severity)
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
    roles = derivatives.roles(stage)

    def tags(op: int) -> list[str]:
        change = stage.links.changes[op] if stage.changed else "same"
        found = [faults.get(op), change if change != "same" else None, roles and roles.phases[op]]
        return [tag for tag in found if isinstance(tag, str) and tag]

    return graph.draw(
        table,
        stage.listing,
        stage.value_names,
        root,
        around=around,
        limit=limit,
        tags=tags,
        notes=notes,
        edge_notes={
            value: f" {found.text}" for value, found in sharding.of_stage(stage)[0].items()
        },
    )
