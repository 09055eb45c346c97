"""The Python that the explorer offers. It runs as it is pasted, and reads no variable."""

from typing import NamedTuple

from irlens.api import recall
from irlens.api.trace import Trace
from irlens.enzyme import jax_lines
from irlens.pipeline import steps, tree
from irlens.record.changes import LeaveOut
from irlens.repair.workarounds import Fix
from irlens.search.bisect import Bisection
from irlens.surveys.experiment import recipes


class Reached(NamedTuple):
    """After these lines, the expression is the trace."""

    lines: list[str]
    expression: str


def reach(trace: Trace) -> Reached:
    """In the kernel that shows it or, where there is none, in any Python process."""
    family = trace.state.family
    if family.loading is None:
        return Reached(["import irlens"], f'irlens.recall("{recall.key_of(trace)}")')
    if trace.state is family.first:
        return Reached(["import irlens", f"trace = {family.loading}"], "trace")
    return Reached([experiment(trace)], "experiment")


def experiment(trace: Trace) -> str:
    """It makes the experiment again from the first run."""
    first = Trace.of(trace.state.family.first)
    lines, reached = reach(first)
    recipe = recipes.python(trace.state.plan, first.state.run, "first_run")
    return "\n".join([*lines, f"first_run = {reached}", recipe])


def workaround(fix: Fix, trace: Trace, bisection: Bisection) -> str:
    """On the traced function if there is one, and else on the module."""
    if trace.state.family.loading is None and (name := _function_name(trace)):
        lines, reached = reach(trace)
        static = "  # without the static arguments" if _has_static_arguments(trace) else ""
        call = f"{name}_fixed = with_workaround({reached}.function){static}"
        return "\n".join([*lines, "", "", jax_lines.with_ending(fix.python, call)])
    if (change := _on_the_module(fix, trace, bisection)) is None:
        return for_any_function(fix)
    lines, reached = reach(trace)
    made = f"fixed = {reached}{change}  # the trace with the workaround"
    return "\n".join([*lines, made, "", "", for_any_function(fix)])


def for_any_function(fix: Fix) -> str:
    """For a reader who has no trace to reach, it only defines `with_workaround`."""
    how = f"# In place of enzyme_jax_ir, for a JAX function f: {jax_lines.REBINDING}"
    return jax_lines.with_ending(fix.python, how) if fix.is_for_jax else fix.python


def _function_name(trace: Trace) -> str | None:
    """None too for a function that calls `enzyme_jax_ir`, whose own passes would still run."""
    traced = trace.state.run.program.traced
    if not (traced and traced.call and traced.replay):
        return None
    name: str = traced.call.name
    return name if name.isidentifier() else "function"


def _has_static_arguments(trace: Trace) -> bool:
    traced = trace.state.run.program.traced
    return traced is not None and trace.function is not traced.call.function


def _on_the_module(fix: Fix, trace: Trace, bisection: Bisection) -> str | None:
    """None if the workaround is no change of the pipeline."""
    run = trace.state.run
    if fix.pipeline == run.program.pipeline:
        return None
    for name in filter(None, [*bisection.patterns, bisection.pass_name]):
        if tree.unparse(steps.join(LeaveOut((name,)).to_steps(run.steps, run))) == fix.pipeline:
            return f".without({name!r})"
    return f"[0].apply({fix.pipeline!r}, exact=True)"
