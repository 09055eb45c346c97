"""The wrong rule behind a `check` op that fails already in the input.

The input only runs once its batched calls and derivatives are made, so their rules have a part.
"""

from collections.abc import Iterator

from irlens.analyses import flows
from irlens.checks import blame
from irlens.checks.run import verify
from irlens.enzyme import ad_ops
from irlens.execute.samples import GIVEN, Sample
from irlens.ir import symbols
from irlens.model.finding import Finding, errors
from irlens.model.kinds import Kind
from irlens.model.reach import reachable
from irlens.model.table import Table
from irlens.pipeline import steps
from irlens.record import sources
from irlens.record.run import Run
from irlens.workers import limits

_BATCH = ("enzyme.batch",)
_DERIVATIVE = tuple(ad_ops.MODES)


def may_have_a_rule(run: Run, fault: Finding) -> bool:
    """Whether this is a failed check, in an input that batches or differentiates."""
    is_in_input = (fault.kind, fault.pass_name, fault.stage) == (Kind.WRONG_VALUE, None, 0)
    asks = any(name in run.stages[0].counts for name in (*_BATCH, *_DERIVATIVE))
    return is_in_input and asks and fault.op == "stablehlo.custom_call"


def wrong_rule(run: Run, fault: Finding) -> Finding | None:
    """A wrong rule of an op that the check's operands are computed with, on the same inputs."""
    limits.report("Looking for a wrong rule behind the check")
    first = run.stages[0]
    if (check := blame.op_of(first, fault)) <= 0:
        return None
    table, feeding = first.table, list(_feeding(first.table, check))
    sample = Sample(GIVEN, list(fault.inputs or ()), kind="given")
    for found in errors(verify.verify(run, samples=[sample]).findings):
        if found.cause != "batching" and found.pass_name not in steps.AD_PASSES:
            continue
        names = _BATCH if found.cause == "batching" else _DERIVATIVE
        requests = [op for op in feeding if table.ops[op].name in names]
        for op in (*requests, *symbols.run_by(table, requests)):
            source = sources.source(first, op)
            if (table.ops[op].name, str(source) if source else None) == (found.op, found.source):
                return found
    return None


def _feeding(table: Table, op: int) -> Iterator[int]:
    scopes = symbols.SymbolTable(table)
    links = (flows.through(table, one, scopes.callees(one)) for one in range(len(table.ops)))
    back = flows.graph(link for own in links for link in own).back
    starts: list[flows.Node] = [*table.ops[op].operands]
    for node in reachable(starts, lambda node: back.get(node, ())):
        if isinstance(node, int):
            yield table.values[node].op
