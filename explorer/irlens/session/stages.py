"""The answers that need nothing but a stage or two."""

import re
from collections import Counter
from functools import partial

from irlens.analyses import kernels, sharding
from irlens.execute import naming
from irlens.ir import symbols
from irlens.model import frames
from irlens.model.table import Frame
from irlens.record import derivatives, history, rewrites, source_files, sources
from irlens.record.comparison import Comparison
from irlens.record.run import Run
from irlens.record.stage import StageRecord
from irlens.render import colouring, drawing
from irlens.session.answers import (
    Code,
    Diff,
    Failure,
    Links,
    Roles,
    Stacks,
    StageEntry,
    pooled,
)
from irlens.workers import parallel

_PATTERN_LIST = re.compile(r"(?<=patterns=)[^}]{200,}")
_ENDINGS = {
    "timeout": "timed out",
    "memory": "too large",
    "cancelled": "stopped",
    "crashed": "crashed",
}


def id_of(stage: StageRecord) -> str:
    outer = stage.run.outer
    return f"{outer.index + 1}.{stage.index}" if outer else str(stage.index)


def opens(run: Run, index: int) -> bool:
    """Whether a step has stages inside it."""
    return not run.outer and (index in run.raw_derivatives or rewrites.has_rewrites(run, index))


def entry(stage: StageRecord) -> StageEntry:
    previous = stage.previous
    counts = Counter(stage.counts)
    counts.subtract(previous.counts if previous else {})
    kinds = sorted((kind for kind in counts if counts[kind]), key=lambda kind: -abs(counts[kind]))
    comparable = previous is not None and (previous.run is stage.run or stage.run.replayed)
    passes = str(stage.step or "")
    return StageEntry(
        id=id_of(stage),
        name=stage.name,
        passes=_PATTERN_LIST.sub(lambda found: f"… {found[0].count(';') + 1} patterns …", passes),
        ops=stage.op_count,
        delta=counts.total() if comparable else None,
        kinds=[(kind, counts[kind]) for kind in kinds],
        changed=stage.changed,
        base=id_of(stage.base),
        previous=id_of(previous) if previous else None,
        seconds=stage.snapshot.seconds if stage.snapshot and stage.step else None,
        opens=opens(stage.run, stage.index),
    )


def failure(run: Run) -> Failure | None:
    if run.outcome is None or not run.stages or run.final:
        return None
    name = run.failed_step.name if run.failed_step else "parse"
    status = _ENDINGS.get(run.outcome.status, "failed")
    return Failure(name=name, status=status, opens=opens(run, len(run.stages)))


def code(stage: StageRecord) -> Code:
    """Without its overlays."""
    parallel.each(partial(getattr, stage), ("listing", "table"), local=True)  # by two workers
    listing, table, names = stage.listing, stage.table, stage.value_names
    lines = list(map(colouring.shown, listing.lines))
    origins = pooled(sources.of_ops(stage))
    functions, shardings = drawing.functions(table), sharding.of_stage(stage)[0]
    scopes, ops = symbols.SymbolTable(table), range(len(table.ops))
    callees = {op: f for op in ops for f in scopes.callees(op) if f in table.blocks_of}
    launches = {op: kernels.launch(table, op, names) for op in callees}
    return Code(
        lines=lines,
        runs=pooled(map(colouring.runs, lines)),
        owners=listing.owners,
        starts=listing.starts,
        names=pooled(op.name for op in table.ops),
        parents=[op.parent for op in table.ops],
        operands=[op.operands for op in table.ops],
        results=[op.results for op in table.ops],
        sources={
            "pool": [at and (at.label, str(at), at.code) for at in origins["pool"]],
            "at": origins["at"],
        },
        stacks=_stacks(stage),
        sourceLines=pooled(source_files.lines_of_ops(stage)),
        overlays={},
        roles=_roles(stage),
        functions={op: name for name, op in functions.items()},
        arguments={
            op: [table.blocks[block].arguments for block in blocks]
            for op, blocks in table.blocks_of.items()
        },
        callees=callees,
        launches={op: launch for op, launch in launches.items() if launch},
        shardings=pooled(map(shardings.get, range(len(table.values)))) if shardings else None,
        values={
            "names": names,
            "types": pooled(value.type for value in table.values),
            "ops": [value.op for value in table.values],
            "labels": naming.returned_values(stage)
            | {value: at.label for value, at in table.argument_places.items() if at.label},
        },
    )


def _roles(stage: StageRecord) -> Roles | None:
    if (roles := derivatives.roles(stage)) is None:
        return None
    before = id_of(roles.before_ad.base)
    return {"before": before, "phases": pooled(roles.phases), "primals": roles.owners}


def _stacks(stage: StageRecord) -> Stacks:
    """Stacks share most of their frames, so each frame is sent once."""
    stacks = pooled(sources.stacks(stage))
    numbers: dict[Frame, int] = {}
    lists = [
        tuple(numbers.setdefault(frame, len(numbers)) for frame in one) for one in stacks["pool"]
    ]
    described = [sources.describe(stage, frame) for frame in numbers]
    return {
        "frames": [s and (s.label, str(s), s.code, frames.is_library(s.file)) for s in described],
        "of": {"pool": lists, "at": stacks["at"]},
    }


def links(stage: StageRecord) -> Links:
    found = history.into_copies(stage, derivatives.links(stage))
    return Links(
        back=found.back,
        forward=found.forward,
        changes=pooled(found.changes),
        fates=pooled(found.fates),
        names=pooled(op.name for op in stage.table.ops),
    )


def diff(old: StageRecord, new: StageRecord) -> Diff:
    comparison = Comparison(old, new)
    rows = comparison.rows
    return Diff(
        kinds=pooled(row.kind for row in rows),
        left=[row.left for row in rows],
        right=[row.right for row in rows],
        spans={n: comparison.spans(row) for n, row in enumerate(rows) if row.kind == "changed"},
        counts=comparison.counts(),
    )
