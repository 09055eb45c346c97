"""The derivative rules that a jaxpr holds and lowering loses, and the jaxpr without them."""

from collections.abc import Callable, Collection
from typing import Any

from jax._src import core
from jax._src.ad_checkpoint import remat_p
from jax._src.lax.lax import copy_p
from jax.extend.core import ClosedJaxpr

from irlens.inputs.jax.equations import is_jaxs_own, library_line_of, line_of
from irlens.model import frames
from irlens.model.program import Rule
from irlens.model.table import Frame

_KINDS = {
    "stop_gradient": "stop_gradient",
    "custom_jvp_call": "custom_jvp",
    "custom_vjp_call": "custom_vjp",
}


def of(jaxpr: ClosedJaxpr) -> list[Rule]:
    """Each rule once, and an inner one before the one that holds it."""
    dropper = _Dropper(())
    dropper.within(jaxpr, None)
    return list(dropper.seen)


def checkpoints(jaxpr: ClosedJaxpr) -> list[Frame | None]:
    """The lines that call a `jax.checkpoint` which JAX's own AD has not yet acted on."""
    dropper = _Dropper(())
    dropper.within(jaxpr, None)
    return list(dropper.checkpoints)


def without(jaxpr: ClosedJaxpr, dropped: Collection[Rule]) -> Callable[..., list[Any]]:
    """A function with the same values, in which JAX differentiates the code behind these rules."""
    function: Callable[..., list[Any]] = core.jaxpr_as_fun(_Dropper(dropped).within(jaxpr, None))
    return function


class _Dropper:
    def __init__(self, dropped: Collection[Rule]) -> None:
        self._dropped = dropped
        self._done: dict[tuple[int, Frame | None], Any] = {}
        self.seen: dict[Rule, None] = {}
        self.checkpoints: dict[Frame | None, None] = {}

    def within(self, held: Any, caller: Frame | None) -> Any:
        """Any parameter of an equation. It is the same object if nothing in it was dropped."""
        if isinstance(held, core.Jaxpr):
            if (key := (id(held), caller)) not in self._done:
                equations = [self._equation(equation, caller) for equation in held.eqns]
                same = all(new is old for new, old in zip(equations, held.eqns, strict=True))
                self._done[key] = held if same else held.replace(eqns=equations)
            return self._done[key]
        if isinstance(held, ClosedJaxpr):  # in newer versions of JAX, another name for Jaxpr
            inner = self.within(held.jaxpr, caller)
            return held if inner is held.jaxpr else held.replace(jaxpr=inner)
        if type(held) is tuple:  # the branches of a cond
            items = tuple(self.within(item, caller) for item in held)
            return held if all(new is old for new, old in zip(items, held, strict=True)) else items
        return held

    def _equation(self, equation: Any, caller: Frame | None) -> Any:
        kind = _KINDS.get(equation.primitive.name)
        if kind is None and not any(core.jaxprs_in_params(equation.params)):
            return equation
        frame = line_of(equation, caller)
        if equation.primitive is remat_p and not equation.params["differentiated"]:
            self.checkpoints[frame] = None
        params = {name: self.within(value, frame) for name, value in equation.params.items()}
        if rule := rule_of(equation, frame):
            self.seen[rule] = None
            if rule in self._dropped and kind == "stop_gradient":
                return equation.replace(primitive=copy_p)
            if rule in self._dropped:
                body = {"call_jaxpr": params["call_jaxpr"]}
                return equation.replace(primitive=core.closed_call_p, params=body)
        same = all(params[name] is value for name, value in equation.params.items())
        return equation if same else equation.replace(params=params)


def rule_of(equation: Any, frame: Frame | None) -> Rule | None:
    if (kind := _KINDS.get(equation.primitive.name)) is None:
        return None
    where = is_jaxs_own(equation), library_line_of(equation, frame)
    if kind == "stop_gradient":
        return Rule(kind, "", frame, False, *where)
    info = equation.params["call_jaxpr"].jaxpr.debug_info
    is_library = frames.is_library(info.func_filename or "")
    return Rule(kind, info.func_name, frame, is_library, *where)
