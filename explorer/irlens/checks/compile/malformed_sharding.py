"""invalid-ir: a sharding that XLA would refuse."""

from irlens.analyses import sharding
from irlens.checks import blame
from irlens.model.errors import EngineError
from irlens.model.finding import Finding
from irlens.record.stage import StageRecord


def findings(first: StageRecord) -> list[Finding]:
    """To MLIR an `mhlo.sharding` is any string, so nothing else would notice before XLA does."""
    if first.snapshot is None or "mhlo.sharding" not in first.run.program.text:
        return []
    try:
        faults = sharding.of_stage(first)[1]
    except EngineError as error:
        return [Finding("not-checked", "note", f"The shardings were not checked. {error}")]
    found = []
    for op, why in faults.items():
        message = f"The sharding on {blame.subject(first, op)} is malformed: {why}."
        found.append(blame.at(Finding("invalid-ir", "error", message), first, op))
    return found
