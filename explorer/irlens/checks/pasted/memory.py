"""The finding for a pasted report that XLA ran out of memory."""

from irlens.checks import blame
from irlens.checks.pasted.placing import label, placed
from irlens.inputs.error_text.error_report import ErrorReport
from irlens.inputs.error_text.memory import OutOfMemory
from irlens.model.finding import Finding
from irlens.model.frames import user_frame
from irlens.model.kinds import Kind
from irlens.model.program import Host
from irlens.model.sizes import size

_SMALL = 10**9
"""A request below this fails because the device is full, and not because one value is large."""
_SHARES: dict[Host | None, str] = {
    "reactant": "XLA_REACTANT_GPU_MEM_FRACTION",
    "jax": "XLA_PYTHON_CLIENT_MEM_FRACTION",
}


def finding(report: ErrorReport, error: OutOfMemory) -> Finding:
    where = f" on the {error.device.upper()}" if error.device else ""
    message = f"XLA ran out of memory{where}"
    if error.wanted is None:
        message += blame.quoted(error.words)
    else:
        room = f", and had {size(error.available)}" if error.available is not None else ""
        message += f": it needed {size(error.wanted)}{room}."
    detail = report.text.split("\n")[error.line - 1].strip()
    found = Finding(Kind.OUT_OF_MEMORY, "error", message, detail=detail)
    own = user_frame([error.largest.frame]) if error.largest and error.largest.frame else None
    if error.is_on_chip:
        found = found.plus(
            "That is the fast memory in which one kernel works, and not the device's.",
            advice="If the kernel is your own, give it smaller blocks; else report it to XLA.",
        )
    else:
        found = found.plus(_largest(error), advice=_how_to_find(report))
        found = found.plus(advice=_room(report, error))
    return placed(found, report, own, error.line, did="failed")


def _largest(error: OutOfMemory) -> str:
    if buffer := error.largest:
        shape = f" of {buffer.shape}" if buffer.shape else ""
        op = f", from {buffer.op}" if buffer.op else ""
        at = f" ({label(buffer.frame)})" if buffer.frame else ""
        return f"The largest buffer that it lists is {size(buffer.bytes)}{shape}{op}{at}."
    if error.wanted is None or error.wanted < _SMALL:
        return ""
    return (
        f"That is {error.wanted // 4:,} numbers of 32 bits, in one value or in all the "
        "temporaries, which XLA allocates together."
    )


def _how_to_find(report: ErrorReport) -> str:
    profile, tape = "`irlens profile --no-run module.mlir`", "`irlens tape --checkpointing`"
    if report.host == "jax":
        profile, tape = "`trace.profile(run=False)`", "`trace.tape().checkpointing()`"
    return (
        f"Get the module as below. Then {profile} names the largest values and their lines, and "
        f"allocates no array. For a gradient through a loop, {tape} tries to keep less."
    )


def _room(report: ErrorReport, error: OutOfMemory) -> str:
    sentences = []
    if error.wanted is not None and error.wanted < _SMALL:
        sentences.append("The request is small, so also look for arrays that are still held.")
    if report.host == "reactant":
        sentences.append("If earlier calls worked, `GC.gc()` between them frees their results.")
    if error.device == "gpu" and (share := _SHARES.get(report.host)):
        sentences.append(f"XLA takes 75% of a GPU's memory unless {share} says otherwise.")
    return " ".join(sentences)
