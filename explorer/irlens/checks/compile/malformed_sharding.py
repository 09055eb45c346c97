"""invalid-ir: a sharding that XLA would refuse."""

from irlens.analyses import sharding
from irlens.checks import blame
from irlens.checks.compile.registry import check
from irlens.model.errors import EngineError
from irlens.model.finding import Finding, not_checked
from irlens.model.kinds import Kind
from irlens.record.run import Run


@check("always")
def findings(run: Run) -> list[Finding]:
    """To MLIR an `mhlo.sharding` is any string, so nothing else would notice before XLA does."""
    first = run.stages[0]
    if first.snapshot is None or "mhlo.sharding" not in first.run.program.text:
        return []
    try:
        faults = sharding.of_stage(first)[1]
    except EngineError as error:
        return [not_checked("The shardings were not checked.", error)]
    found = []
    for op, why in faults.items():
        message = f"The sharding on {blame.subject(first, op)} is malformed: {why}."
        found.append(blame.at(Finding(Kind.INVALID_IR, "error", message), first, op))
    return found
