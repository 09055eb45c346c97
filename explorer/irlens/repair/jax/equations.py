"""Replace equations of a jaxpr, however deep they lie, knowing which of their operands vary."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
from jax._src import core, source_info_util
from jax.extend.core import ClosedJaxpr

from irlens.inputs.jax.rules import line_of
from irlens.model.table import Frame

Function = Callable[..., Sequence[Any]]
"""From an equation's operands to its results."""

_CALLS = ("jit", "pjit", "closed_call", "custom_jvp_call", "custom_vjp_call", "checkpoint", "cond")
"""Their last operands are the arguments of their jaxprs."""


class Equation(NamedTuple):
    equation: Any
    frame: Frame | None
    """The user's line that it comes from."""
    varied: list[bool]
    """For each operand, whether it may depend on an argument that varies."""

    def run(self, *operands: Any) -> list[Any]:
        equation = self.equation
        variables = [core.Var(operand.aval) for operand in equation.invars]
        results = [core.Var(result.aval) for result in equation.outvars]
        alone = equation.replace(invars=variables, outvars=results)
        about = core.DebugInfo("repair", equation.primitive.name, None, None)
        jaxpr = core.Jaxpr([], variables, results, [alone], equation.effects, about)
        return list(core.eval_jaxpr(jaxpr, [], *operands))


def replaced(jaxpr: Any, varied: Sequence[bool], by: Callable[[Equation], Function | None]) -> Any:
    """`by` is asked about each equation that has a varied operand, and then those inside it."""
    return _within(jaxpr, varied, None, by)


def _within(
    held: Any,
    varied: Sequence[bool],
    caller: Frame | None,
    by: Callable[[Equation], Function | None],
) -> Any:
    """Any parameter of an equation. It is the same object if nothing in it was replaced."""
    if type(held) is tuple:  # the branches of a cond
        items = tuple(_within(item, varied, caller, by) for item in held)
        return held if all(new is old for new, old in zip(items, held, strict=True)) else items
    if isinstance(held, ClosedJaxpr) and not isinstance(held, core.Jaxpr):  # one class in newer JAX
        inner = _within(held.jaxpr, varied, caller, by)
        return held if inner is held.jaxpr else held.replace(jaxpr=inner)
    if not isinstance(held, core.Jaxpr):
        return held

    # An argument that has no flag, such as what a loop carries, may vary.
    steady = {v for v, on in zip(reversed(held.invars), reversed(varied), strict=False) if not on}
    varying = set(held.invars) - steady
    equations = []
    for equation in held.eqns:
        flags = [isinstance(v, core.Var) and v in varying for v in equation.invars]
        if any(flags):
            varying.update(equation.outvars)
            equation = _equation(Equation(equation, line_of(equation, caller), flags), by)
        equations.append(equation)
    same = all(new is old for new, old in zip(equations, held.eqns, strict=True))
    return held if same else held.replace(eqns=equations)


def _equation(found: Equation, by: Callable[[Equation], Function | None]) -> Any:
    equation = found.equation
    if function := by(found):
        with source_info_util.user_context(equation.source_info.traceback):
            body = jax.make_jaxpr(lambda *operands: list(function(*operands)))(
                *(operand.aval for operand in equation.invars)
            )
        return equation.replace(primitive=core.closed_call_p, params={"call_jaxpr": body})
    flags = found.varied if equation.primitive.name in _CALLS else ()
    old = equation.params
    new = {name: _within(value, flags, found.frame, by) for name, value in old.items()}
    return equation if all(new[name] is old[name] for name in old) else equation.replace(params=new)
