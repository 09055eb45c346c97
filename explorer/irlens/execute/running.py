"""Run a stage for the user, and say what that took."""

from collections.abc import Sequence
from typing import Any

from irlens.execute import arguments
from irlens.execute.runnable import Runnable, parsed
from irlens.ir.tensors import Array
from irlens.model.errors import EngineError
from irlens.record.stage import StageRecord


def run(
    stage: StageRecord, args: Sequence[Any], backend: str | None
) -> tuple[list[Array], list[str]]:
    """The results, and notes on how they were got."""
    try:
        readable = parsed(stage)
        runnable = Runnable(readable, raises_kernels=backend not in (None, "cpu"))
        done = runnable.execute(arguments.for_stage(readable, args)[0].arrays, backend)
    except EngineError as error:
        raise EngineError(f"Stage {stage.index} ({stage.name}) did not run. {error}") from None
    for check, why in done.failed_checks[:1]:
        line = readable.listing.starts[check.origin] + 1
        raise EngineError(f"In stage {stage.index} ({stage.name}), line {line}: {why}.")
    notes = [*runnable.caveats(), *done.notes]
    if not args and (names := arguments.made_up(readable)):
        notes.append(
            f"Random values were made up for argument {', '.join(names[:8])}"
            f"{' and more' if len(names) > 8 else ''}, which the traced call does not give. "
            "Pass all arguments to choose them."
        )
    if passes := runnable.prepared.passes:
        notes.insert(0, f"Stage {stage.index} was lowered to run, with: {passes}")
    return done.results, notes
