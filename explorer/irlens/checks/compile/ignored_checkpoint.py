"""`jax.checkpoint` is an order to JAX's own AD. Lowering loses it, so Enzyme never sees it."""

from irlens.checks.compile.registry import check
from irlens.enzyme import ad_request, checkpoints
from irlens.model.finding import Finding
from irlens.model.kinds import Kind
from irlens.record import sources
from irlens.record.run import Run


@check("always")
def notes(run: Run) -> list[Finding]:
    first, traced = run.stages[0], run.program.traced
    in_reverse = "reverse" in ad_request.modes(first.counts, run.steps)
    if traced is None or not in_reverse or not (frames := traced.checkpoints()):
        return []
    places = [place for frame in frames if frame and (place := sources.describe(first, frame))]
    at = f" ({places[0].label}{', and elsewhere' if places[1:] else ''})" if places else ""
    message = f"jax.checkpoint{at} saves no memory here, since Enzyme never sees it."
    advice = (
        f"Enzyme checkpoints only a loop with the attribute {checkpoints.ENABLE}, which "
        "irlens.checkpointed(jax.lax.scan) sets.",
        "trace.tape().checkpointing() measures what that saves.",
    )
    source = str(places[0]) if places else None
    detail = "\n".join(map(str, places)) if places[1:] else None
    return [
        Finding(
            Kind.IGNORED_CHECKPOINT, "note", message, source=source, detail=detail, advice=advice
        )
    ]
