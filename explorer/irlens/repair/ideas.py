"""The remedies to try for a fault, least invasive first, and what to say if none works."""

from collections.abc import Iterator

from irlens.model.errors import EngineError, InputError
from irlens.model.finding import Finding
from irlens.record.starting import start
from irlens.repair import loops, pipelines
from irlens.repair.attempt import Attempt
from irlens.repair.remedy import Remedy


def for_fault(now: Attempt, fault: Finding, max_steps: int | None) -> Iterator[Remedy]:
    if fault.cause == "killed" or not now.run.began:
        return
    if fault.kind == "non-finite":
        yield from pipelines.strong_zero(now.run, fault)
    elif fault.kind not in ("dropped-rule", "gradient-convention"):
        yield from pipelines.remedies(now.run, fault)
        yield from loops.remedies(now.run, fault, max_steps)
    is_about_ad = now.run.before_ad is not None and fault.cause not in ("primal", "also-in-jax")
    traced = now.original.program.traced
    if is_about_ad and fault.kind != "wrong-value":
        from irlens.repair.jax import choosing, precautions, splicing

        if traced and traced.replay:
            yield from choosing.remedies(now, fault, traced.replay)
            if (every := precautions.of(now.original, now.grafts).remedy) and every.grafts:
                yield every
        else:
            yield from splicing.remedies(now, fault)


def why_not(now: Attempt, fault: Finding, failures: list[str], max_steps: int | None) -> str:
    """Sentences, to follow the fault's message. They are few if they are for a warning."""
    is_brief = now.demands.is_jax_enough
    if failures and is_brief:
        sentences = [f"Not repaired. Tried first: {failures[0]}."]
    elif failures:
        sentences = [f"Not repaired. Tried: {'; '.join(failures)}."]
    elif not now.run.began:
        sentences = ["Not repaired: the compiler cannot read the input."]
    elif fault.cause == "also-in-jax":
        sentences = ["Not repaired: the fault is the program's own."]
    else:
        sentences = ["Not repaired: irlens knows no change for this fault."]
    if max_steps is None and loops.may_need_a_bound(now.run, fault):
        sentences.append(
            "If you know the most iterations that this loop can take, give that as max_steps "
            "(--max-steps)."
        )
    if not is_brief and _works_in_forward_mode(now):
        sentences.append('Forward mode works: with ad="forward", verify finds no error.')
    return " ".join(sentences)


def _works_in_forward_mode(now: Attempt) -> bool:
    original = now.original
    traced = original.program.traced
    if not (now.compile_errors and original.program.mode == "reverse" and traced and traced.replay):
        return False
    try:
        attempt = Attempt(
            start(traced.replay.in_forward_mode(), original.compiler, original.seconds)
        )
        return (
            not attempt.faults and attempt.run.stages[-1].base.index in attempt.verification.marks
        )
    except (EngineError, InputError):  # nothing is claimed then
        return False
