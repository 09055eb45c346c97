"""The derivative rules that a jaxpr holds and lowering loses, and the jaxpr without them."""

from collections.abc import Callable, Collection
from functools import partial
from typing import Any

from jax._src import core
from jax._src.ad_checkpoint import remat_p
from jax._src.lax.lax import copy_p
from jax.extend.core import ClosedJaxpr

from irlens.inputs.jax import equations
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
    return list(_Dropper(jaxpr).seen)


def checkpoints(jaxpr: ClosedJaxpr) -> list[Frame | None]:
    """The lines that call a `jax.checkpoint` which JAX's own AD has not yet acted on."""
    return list(_Dropper(jaxpr).checkpoints)


def without(jaxpr: ClosedJaxpr, dropped: Collection[Rule]) -> Callable[..., list[Any]]:
    """A function with the same values, in which JAX differentiates the code behind these rules."""
    function: Callable[..., list[Any]] = core.jaxpr_as_fun(_Dropper(jaxpr, dropped).result)
    return function


class _Dropper:
    def __init__(self, jaxpr: ClosedJaxpr, dropped: Collection[Rule] = ()) -> None:
        self._dropped = dropped
        self._done: dict[tuple[int, Frame | None], Any] = {}
        self.seen: dict[Rule, None] = {}
        self.checkpoints: dict[Frame | None, None] = {}
        self.result = equations.map_held(jaxpr, partial(self._within, None))

    def _within(self, caller: Frame | None, jaxpr: Any) -> Any:
        if (key := (id(jaxpr), caller)) not in self._done:
            self._done[key] = equations.map_equations(jaxpr, partial(self._equation, caller))
        return self._done[key]

    def _equation(self, caller: Frame | None, equation: Any) -> Any:
        kind = _KINDS.get(equation.primitive.name)
        if kind is None and not any(core.jaxprs_in_params(equation.params)):
            return equation
        frame = equations.line_of(equation, caller)
        if equation.primitive is remat_p and not equation.params["differentiated"]:
            self.checkpoints[frame] = None
        equation = equations.map_jaxprs(equation, partial(self._within, frame))
        if rule := rule_of(equation, frame):
            self.seen[rule] = None
            if rule in self._dropped and kind == "stop_gradient":
                return equation.replace(primitive=copy_p)
            if rule in self._dropped:
                body = {"call_jaxpr": equation.params["call_jaxpr"]}
                return equation.replace(primitive=core.closed_call_p, params=body)
        return equation


def rule_of(equation: Any, frame: Frame | None) -> Rule | None:
    if (kind := _KINDS.get(equation.primitive.name)) is None:
        return None
    where = equations.is_jaxs_own(equation), equations.library_line_of(equation, frame)
    if kind == "stop_gradient":
        return Rule(kind, "", frame, False, *where)
    info = equation.params["call_jaxpr"].jaxpr.debug_info
    is_library = frames.is_library(info.func_filename or "")
    return Rule(kind, info.func_name, frame, is_library, *where)
