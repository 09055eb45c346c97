"""Repair: the work behind that button, and what it gave."""

from irlens.api.repair import Repair
from irlens.api.trace import Trace
from irlens.model.document import Code, Document
from irlens.repair.remedies import loops
from irlens.session import snippets


def repair(trace: Trace) -> Document:
    """With the bound that the user last gave in Python. All that takes time is done here."""
    last = trace.last_repair
    done = trace.repair(max_steps=last.state.settings.max_steps if last else None)
    document, python = done.document(), _in_python(done, trace)
    document.blocks.append(Document("In Python", [Code.of(python)], copies={"Copy": python}))
    return document


def _in_python(done: Repair, trace: Trace) -> str:
    outcome, (bound, _, seconds) = done.state.outcome, done.state.settings
    given = [f"max_steps={bound}"] if bound else []
    before, reached = snippets.reach(trace)
    call = f"{reached}.repair({''.join(given)})"
    is_kept = trace.state.family.loading is None
    lines = {
        f"repair = {call}": "this result, at once" if is_kept else "the same repair",
        "repair.trace": "the changed module and pipeline, in an explorer",
    }
    if not outcome.is_complete:
        longer = [*given, f"seconds={seconds * 10 or 100:g}"]
        lines = {f"repair = {reached}.repair({', '.join(longer)})": "again, with more time"}
    elif done.state.has_function:
        whose = "JAX's own derivative" if done.by == "jax" else "the result"
        lines["repair.function"] = f"{whose} as a jittable function"
    elif not done.remaining:
        lines["repair.trace.final.text"] = "the module after all passes"
    if not bound and any(loops.may_need_a_bound(outcome.last.run, f) for f in done.remaining):
        lines[f"{reached}.repair(max_steps=100)"] = "again, with your own bound for the loop"
    width = max(map(len, lines))
    commented = (f"{code:<{width}}  # {words}" for code, words in lines.items())
    return "\n".join([*before, *commented])
