"""unbatchable-op: an op that `enzyme-batch` fails on, or can only run in a loop."""

from irlens.checks import blame
from irlens.checks.compile.registry import check
from irlens.enzyme.diagnostics import Diagnostic
from irlens.ir import symbols
from irlens.model.finding import Finding
from irlens.model.kinds import Kind
from irlens.model.table import NONE, Table
from irlens.record.run import Run
from irlens.record.stage import StageRecord

PASS = "enzyme-batch"
_WHILE = "stablehlo.while"


def failures(
    stage: StageRecord, errors: list[Diagnostic]
) -> tuple[list[Diagnostic], list[Finding]]:
    """The errors that name no op, and a finding for each op that the others name.

    The verifier may say several things about one op that was batched by the default rule.
    """
    by_op: dict[int, list[Diagnostic]] = {}
    for error in errors:
        by_op.setdefault(blame.culprit(stage, error), []).append(error)
    others, found = by_op.pop(NONE, []), []
    for op, (first, *_) in by_op.items():
        message = (
            f"Pass {PASS} cannot batch {blame.subject(stage, op)}{blame.quoted(first.message)}"
        )
        finding = Finding(Kind.UNBATCHABLE_OP, "error", message, pass_name=PASS, detail=first.text)
        found.append(blame.at(finding, stage, op))
    return others, found


@check("always")
def notes(run: Run) -> list[Finding]:
    found = []
    for stage in run.stages:
        if stage.name == PASS and stage.changed and stage.previous and stage.snapshot:
            found += _unrolled(stage.previous)
            for op in looped(stage):
                message = (
                    f"{blame.subject(stage.previous, op)} has no batching rule that applies, "
                    "so it runs in a loop over the batch."
                )
                note = Finding(Kind.UNBATCHABLE_OP, "note", message, pass_name=PASS)
                found.append(blame.at(note, stage.previous, op))
    return found


def looped(stage: StageRecord) -> list[int]:
    """The ops before the pass that it put in a loop. It says nothing when it does."""
    before = stage.previous
    if before is None or stage.counts.get(_WHILE, 0) == before.counts.get(_WHILE, 0):
        return []
    table, old = stage.table, before.table
    known = symbols.functions(old)
    fresh = [op for name, op in symbols.functions(table).items() if name not in known]
    causes = []
    for index in (i for f in fresh for i in range(f, table.ends[f]) if table.ops[i].name == _WHILE):
        # Such a loop has the location of its op, and holds a copy of it.
        for cause in stage.parents[index][:1]:
            inside = range(index + 1, table.ends[index])
            if any(
                table.ops[i].name == old.ops[cause].name and cause in stage.parents[i]
                for i in inside
            ):
                causes.append(cause)
    return sorted(set(causes))


def _batched_ops(table: Table) -> list[int]:
    return symbols.run_by(table, (n for n, op in enumerate(table.ops) if op.name == "enzyme.batch"))


def _unrolled(before: StageRecord) -> list[Finding]:
    """A loop in a batched function that an earlier pass replaced by copies of its body."""
    found = []
    for stage in (s for s in before.chain() if s.previous and s.previous.counts.get(_WHILE)):
        assert stage.previous is not None
        old = stage.previous.table
        survivors = {parent for parents in stage.parents for parent in parents}
        loops = {
            p
            for op, ps in enumerate(stage.parents)
            if stage.table.ops[op].name == _WHILE
            for p in ps
        }
        for op in (
            op for op in _batched_ops(old) if old.ops[op].name == _WHILE and op not in loops
        ):
            body = (i for i in range(op + 1, old.ends[op]) if not symbols.is_constant(old.ops[i]))
            if not survivors.isdisjoint(body):
                message = (
                    f"{blame.subject(stage.previous, op)} was unrolled by pass {stage.name} before "
                    "batching, and with more steps would run in a loop over the batch."
                )
                note = Finding(Kind.UNBATCHABLE_OP, "note", message, pass_name=stage.name)
                found.append(blame.at(note, stage.previous, op))
    return found
