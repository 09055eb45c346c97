"""out-of-memory: XLA sets aside more for the final stage than the device has."""

from contextlib import suppress

from irlens.analyses import stacks
from irlens.analyses.profile import measuring
from irlens.analyses.profile.results import Buffer, Profiled
from irlens.checks import blame
from irlens.execute.runnable import parsed
from irlens.model.errors import Refused
from irlens.model.finding import Finding
from irlens.model.kinds import Kind
from irlens.model.sizes import size
from irlens.model.table import NONE
from irlens.model.words import listed
from irlens.record.run import Run
from irlens.record.stage import StageRecord
from irlens.workers import limits

_MOST_NAMED = 3


def check(run: Run) -> Finding | None:
    """It runs nothing, and compiles only if all the values together would not fit."""
    if run.final is None:
        return None
    with suppress(Refused):  # trying to run it will tell what is wrong
        table = parsed(run.final).table
        sizes = (stacks.bytes_of(table, value) or 0 for value in range(len(table.values)))
        if sum(sizes) > limits.machine_bytes():
            return finding(run.final, measuring.profile(run.final, runs=False))
    return None


def finding(final: StageRecord, profiled: Profiled) -> Finding | None:
    memory = profiled.memory
    if memory.fits:
        return None
    device = "this machine" if profiled.backend == "cpu" else f"the {profiled.backend.upper()}"
    message = f"It needs {size(memory.bytes)}, and {device} has {size(memory.room)}"
    largest = [buffer for buffer in memory.peak if buffer.use != "gaps"][:_MOST_NAMED]
    largest = [buffer for buffer in largest if buffer.bytes * 100 > memory.bytes] or largest
    site = largest[0].site if largest else None
    if site:
        message += f"; {size(largest[0].bytes)} is for {site.words}"
    found = Finding(Kind.OUT_OF_MEMORY, "error", f"{message}.")
    if largest:
        found = found.plus(f"At the peak it holds {listed(list(map(_in_words, largest)))}.")
    if any(buffer.use == "stack" for buffer in largest) and final.run.after_ad:
        found = found.plus(
            advice="To keep fewer of the loop's steps, use irlens.checkpointed, or "
            "the option checkpointing of Reactant's @trace."
        )
    found = found.plus(advice="trace.profile() or `irlens profile` lists all that is held.")
    return blame.at(found, final, site.op if site and final.snapshot else NONE)


def _in_words(buffer: Buffer) -> str:
    what = f"{buffer.shape} ({size(buffer.bytes)})"
    if buffer.site is None:
        return f"{what} as argument {buffer.name}"
    stacked = " that a loop stacks" if buffer.use == "stack" else ""
    return f"{what}{stacked} from {buffer.site.words}"
