"""The places in a traced function at which JAX's rule can be grafted on, and the function then."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from jax._src import core

from irlens.inputs.jax.calling import is_inexact
from irlens.inputs.jax.rules import line_of
from irlens.model import frames
from irlens.model.program import Replay
from irlens.model.table import Frame
from irlens.repair.jax import equations, graft
from irlens.repair.jax.equations import Equation, Function
from irlens.repair.remedy import Site, Way

_OWN_RULES = ("custom_jvp_call", "custom_vjp_call", "custom_linear_solve")


@dataclass
class Contents:
    """What the equations of a site hold, themselves included."""

    primitives: set[str] = field(default_factory=set)
    lines: set[Frame | None] = field(default_factory=set)
    is_one_op: bool = True
    """False for a loop, or for a call whose ops JAX differentiates one by one."""
    is_everything: bool = False
    """Whether Enzyme would have nothing else to differentiate."""


def find(replay: Replay) -> dict[Site, Contents]:
    """Those that depend on a differentiated argument, each before the ones inside it."""
    found: dict[Site, Contents] = {}
    met: list[tuple[Site, int]] = []

    def note(one: Equation) -> None:
        equation, site = one.equation, _site(one)
        if not any(is_inexact(result.aval) for result in equation.outvars):
            return
        contents = found.setdefault(site, Contents(is_one_op=_is_one_op(equation)))
        for inner, frame in _inside(equation, one.frame):
            contents.primitives.add(inner.primitive.name)
            contents.lines.add(frame)
        met.append((site, id(equation)))

    equations.replaced(replay.jaxpr, replay.varied, note)
    jaxpr = replay.jaxpr.jaxpr
    while len(outer := [(s, e) for e in jaxpr.eqns for s, at in met if at == id(e)]) == 1:
        [(site, equation)] = outer
        found[site].is_everything = not found[site].is_one_op
        if (jaxpr := next(core.jaxprs_in_params(equation.params), None)) is None:
            break
    return found


def with_grafts(replay: Replay, ways: Mapping[Site, Way]) -> Any:
    """The jaxpr with JAX's rule at these sites. Raises Refused if JAX cannot give one."""

    def stand_in(one: Equation) -> Function | None:
        site = _site(one)
        if site not in ways:
            return None
        if site.primitive == "stop_gradient":
            return lambda x: [graft.hold(x)]
        inside = {inner.primitive.name for inner, _ in _inside(one.equation, None)}
        is_meant = not site.from_library and site.primitive in _OWN_RULES
        is_meant |= not _is_one_op(one.equation) and "stop_gradient" in inside
        is_meant |= graft.ROUNDING in inside
        return graft.grafted(one.run, one.varied, ways[site], is_meant)

    return equations.replaced(replay.jaxpr, replay.varied, stand_in)


def rules_given(replay: Replay, grafted: Collection[Site]) -> set[object]:
    """The line and kind of each `stop_gradient` or custom rule that JAX sees to at these sites."""
    found = find(replay)
    return {
        (frame, primitive.removesuffix("_call"))
        for site in grafted
        if site in found
        for frame in found[site].lines
        for primitive in found[site].primitives
    }


def _function_of(equation: Any) -> Any:
    """What JAX knows of the Python function that an equation calls."""
    called = equation.params.get("call_jaxpr") or equation.params.get("jaxpr")
    is_call = equation.primitive.name.endswith(("jit", "_call"))
    return getattr(called, "jaxpr", called).debug_info if called and is_call else None


def _site(one: Equation) -> Site:
    primitive, function = one.equation.primitive.name, _function_of(one.equation)
    if function is None:
        return Site(one.frame, primitive, primitive)
    is_library = frames.is_library(function.func_filename or "")
    return Site(one.frame, primitive, function.func_name, is_library)


def _is_one_op(equation: Any) -> bool:
    """A function of `jnp.linalg` counts as one: its rule is not that of its LAPACK calls."""
    if function := _function_of(equation):
        is_linalg = (function.func_filename or "").endswith("linalg.py")
        return is_linalg or equation.primitive.name in _OWN_RULES
    return equation.primitive.name not in ("scan", "while", "cond", "checkpoint", "remat2")


def _inside(equation: Any, frame: Frame | None) -> Iterator[tuple[Any, Frame | None]]:
    yield equation, frame
    for jaxpr in core.jaxprs_in_params(equation.params):
        for inner in jaxpr.eqns:
            yield from _inside(inner, line_of(inner, frame))
