"""The collectives that XLA's partitioner adds to a sharded module."""

import re
from itertools import islice
from typing import NamedTuple

from irlens.execute import xla_passes
from irlens.ir import hlo
from irlens.model.reach import reachable
from irlens.model.table import NONE
from irlens.record.run import Run
from irlens.record.stage import StageRecord

_KINDS = (
    "all-gather",
    "all-reduce",
    "all-to-all",
    "collective-permute",
    "reduce-scatter",
    "collective-broadcast",
    "ragged-all-to-all",
)


class Added(NamedTuple):
    kind: str
    type: str
    bytes: int
    """Of its result on each device, each time that it runs."""
    op: int
    """The op of the final stage that caused it, or NONE."""


def find(run: Run) -> list[Added]:
    """As partitioning left them. Later passes merge collectives, and then their causes are lost."""
    passes, _ = xla_passes.follow(run)
    assert run.final is not None
    stage = next((s for s in passes.stages if _is_partitioned(s)), None)
    if stage is None:
        return []
    table, found = stage.table, []
    for index, op in enumerate(table.ops):
        if op.name in _KINDS:
            type_ = re.sub(r"\{[\d,]*\}", "", table.values[op.results[0]].type)
            size = hlo.bytes_of(type_)
            found.append(Added(op.name, type_, size, _cause(run.final, stage, index)))
    return found


def _is_partitioned(stage: StageRecord) -> bool:
    return bool(re.search(r"^ENTRY %\S+_spmd ", stage.written.text, re.MULTILINE))


def _cause(final: StageRecord, stage: StageRecord, index: int) -> int:
    """Its own location or, if XLA gave it none, that of the nearest op that uses it."""
    table = stage.table
    near = reachable([index], lambda op: (u for v in table.ops[op].results for u in table.users[v]))
    marked = (op for user in islice(near, 64) for op in final.marked(table.places[user].marks))
    return next(marked, NONE)
