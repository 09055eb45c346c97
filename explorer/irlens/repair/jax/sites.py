"""The places in a traced function at which JAX's rule can be grafted on, and the function then."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from jax._src import core

from irlens.inputs.jax import equations, rules
from irlens.inputs.jax.equations import Equation
from irlens.model import frames
from irlens.model.program import Replay, Rule
from irlens.model.table import Frame
from irlens.repair.jax import graft
from irlens.repair.remedy import Site, Way

OWN_RULES = (*equations.CUSTOM_RULES, "custom_linear_solve")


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
    met: dict[int, Site] = {}
    for one in equations.find(replay.jaxpr, replay.varied):
        met[id(one.equation)] = site = site_of(one)
        contents = found.setdefault(site, Contents(is_one_op=is_one_op(one.equation)))
        for inner, frame in equations.inside(one.equation, one.frame):
            contents.primitives.add(inner.primitive.name)
            contents.lines.add(frame)

    jaxpr = replay.jaxpr.jaxpr
    while len(outer := [equation for equation in jaxpr.eqns if id(equation) in met]) == 1:
        contents = found[met[id(outer[0])]]
        contents.is_everything = not contents.is_one_op
        if (jaxpr := next(core.jaxprs_in_params(outer[0].params), None)) is None:
            break
    return found


def with_grafts(replay: Replay, ways: Mapping[Site, Way]) -> Any:
    """The jaxpr with JAX's rule at these sites. Raises Refused if JAX cannot give one."""

    def stand_in(one: Equation) -> Any:
        way = ways.get(site_of(one))
        return grafted(one, way) if way else None

    return equations.replaced(replay.jaxpr, replay.varied, stand_in, _obeys_stops(replay, ways))


def grafted(one: Equation, way: Way) -> Any:
    """The equation with JAX's rule. Raises Refused if JAX cannot give it."""
    site = site_of(one)
    if site.primitive == "stop_gradient":
        return one.computed_by(lambda x: [graft.hold(x, not equations.is_jaxs_own(one.equation))])
    held = [inner for inner, _ in equations.inside(one.equation, None)]
    is_meant = not site.from_library and site.primitive in OWN_RULES
    is_meant |= any(inner.primitive.name == graft.ROUNDING for inner in held)
    is_meant |= any(
        rules.rule_of(inner, None) and not equations.is_jaxs_own(inner) for inner in held
    )
    return one.computed_by(graft.grafted(one.run, one.varied, way, is_meant))


def rules_left(replay: Replay, ways: Collection[Site]) -> set[Rule]:
    """Each `stop_gradient` or custom rule that lowering still drops, with grafts at these sites."""
    outside = _outside_grafts(replay, ways, _obeys_stops(replay, ways))
    return {rule for one in outside if (rule := rules.rule_of(one.equation, one.frame))}


def _obeys_stops(replay: Replay, ways: Collection[Site]) -> bool:
    """Whether Enzyme will obey each `stop_gradient` that JAX's derivative meets."""
    outside = _outside_grafts(replay, ways, respects_stops=True)
    return all(one.equation.primitive.name != "stop_gradient" for one in outside)


def _outside_grafts(replay: Replay, ways: Collection[Site], respects_stops: bool) -> list[Equation]:
    """The equations that Enzyme still differentiates by its own rules."""
    found = []

    def note(one: Equation) -> Any:
        if site_of(one) in ways:
            return one.equation
        found.append(one)
        return None

    equations.replaced(replay.jaxpr, replay.varied, note, respects_stops)
    return found


def _function_of(equation: Any) -> Any:
    """What JAX knows of the Python function that an equation calls."""
    called = equation.params.get("call_jaxpr") or equation.params.get("jaxpr")
    is_call = equation.primitive.name.endswith(("jit", "_call"))
    return getattr(called, "jaxpr", called).debug_info if called and is_call else None


def site_of(one: Equation) -> Site:
    primitive, function = one.equation.primitive.name, _function_of(one.equation)
    if function is None:
        return Site(one.frame, primitive, primitive)
    is_library = frames.is_library(function.func_filename or "")
    return Site(one.frame, primitive, function.func_name, is_library)


def is_one_op(equation: Any) -> bool:
    """A function of `jnp.linalg` counts as one: its rule is not that of its LAPACK calls."""
    if function := _function_of(equation):
        is_linalg = (function.func_filename or "").endswith("linalg.py")
        return is_linalg or equation.primitive.name in OWN_RULES
    return equation.primitive.name not in ("scan", "while", "cond", "remat2")
