"""Replace equations of a jaxpr, however deep they lie, knowing which of their operands vary."""

import re
from collections.abc import Callable, Iterator, Sequence
from operator import is_
from typing import Any, NamedTuple

import jax
from jax._src import core, source_info_util
from jax.extend.core import ClosedJaxpr

from irlens.inputs.jax.calling import is_inexact
from irlens.model import frames
from irlens.model.table import Frame

Function = Callable[..., Sequence[Any]]
"""From an equation's operands to its results."""

CUSTOM_RULES = ("custom_jvp_call", "custom_vjp_call")
_CALLS = ("jit", core.closed_call_p.name, "remat2", "cond")
"""Their last operands are the arguments of their jaxprs, and their results are those jaxprs'."""
_IN_JAX = re.compile(r"/jax/(?:_src|experimental)/")
_JAXS_FORMULAS = re.compile(r"/jax/_src/(?:nn/|scipy/|random|ops/special|numpy/linalg)")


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

    def computed_by(self, function: Function) -> Any:
        """An equation to take its place."""
        equation = self.equation
        with source_info_util.user_context(equation.source_info.traceback):
            body = jax.make_jaxpr(lambda *operands: list(function(*operands)))(
                *(operand.aval for operand in equation.invars)
            )
        return equation.replace(primitive=core.closed_call_p, params={"call_jaxpr": body})


Replacer = Callable[[Equation], Any]
"""Gives another equation, or None to go on inside this one."""


def replaced(jaxpr: Any, varied: Sequence[bool], by: Replacer, respects_stops: bool = False) -> Any:
    """`by` is asked about each equation that a derivative may pass through.

    Unless it `respects_stops`, a derivative passes through `stop_gradient`, as it does in Enzyme.
    """
    return map_held(jaxpr, lambda inner: _Walk(by, respects_stops).within(inner, varied, None))


def find(jaxpr: Any, varied: Sequence[bool]) -> list[Equation]:
    """Those that `replaced` asks about, each before the ones inside it."""
    found: list[Equation] = []
    replaced(jaxpr, varied, found.append)
    return found


def inside(equation: Any, frame: Frame | None) -> Iterator[tuple[Any, Frame | None]]:
    """The equation and all that it holds, each with its line."""
    yield equation, frame
    for jaxpr in core.jaxprs_in_params(equation.params):
        for inner in jaxpr.eqns:
            yield from inside(inner, line_of(inner, frame))


def map_equations(jaxpr: Any, change: Callable[[Any], Any]) -> Any:
    """Like `map_jaxprs`, it gives the same object if nothing changes, so that JAX's caches hold."""
    new = list(map(change, jaxpr.eqns))
    return jaxpr if all(map(is_, new, jaxpr.eqns)) else jaxpr.replace(eqns=new)


def map_jaxprs(equation: Any, change: Callable[[Any], Any], kept: str | None = None) -> Any:
    """Change the jaxprs in each of its parameters but the one that is `kept`."""
    old = equation.params
    new = {name: held if name == kept else map_held(held, change) for name, held in old.items()}
    return equation if all(map(is_, new.values(), old.values())) else equation.replace(params=new)


def map_held(held: Any, change: Callable[[Any], Any]) -> Any:
    if isinstance(held, core.Jaxpr):
        return change(held)
    if isinstance(held, ClosedJaxpr):  # a class of its own before JAX 0.11
        inner = change(held.jaxpr)
        return held if inner is held.jaxpr else held.replace(jaxpr=inner)
    if type(held) is tuple:  # the branches of a cond
        items = tuple(map_held(item, change) for item in held)
        return held if all(map(is_, items, held)) else items
    return held


def line_of(equation: Any, caller: Frame | None) -> Frame | None:
    """Inside a library's jitted function, no frame is the user's, so the call's line stands."""
    return next((frame for frame in _stack(equation) if not frames.is_library(frame.file)), caller)


def library_line_of(equation: Any, caller: Frame | None) -> Frame | None:
    """`caller` is the user's line, which the stack of a library's jitted function lacks."""
    return frames.library_frame([*_stack(equation), *filter(None, [caller])])


def is_jaxs_own(equation: Any) -> bool:
    """Whether it is a part of a function of JAX's, such as the `stop_gradient` in `softmax`."""
    if equation.primitive.name in CUSTOM_RULES:
        return bool(
            _IN_JAX.search(equation.params["call_jaxpr"].jaxpr.debug_info.func_filename or "")
        )
    for frame in _stack(equation):
        if _JAXS_FORMULAS.search(frame.file) or not _IN_JAX.search(frame.file):
            return bool(_IN_JAX.search(frame.file))
    return False


def _stack(equation: Any) -> Iterator[Frame]:
    traceback = equation.source_info.traceback
    return (Frame(f.file_name, f.line_num) for f in (traceback.frames if traceback else ()))


class _Walk:
    def __init__(self, by: Replacer, respects_stops: bool) -> None:
        self._by, self._respects_stops = by, respects_stops
        self._known: dict[tuple[int, tuple[bool, ...]], set[Any]] = {}

    def within(self, jaxpr: Any, varied: Sequence[bool], caller: Frame | None) -> Any:
        varying, useful = self._varying(jaxpr, varied), self._useful(jaxpr)

        def changed(equation: Any) -> Any:
            flags = _flags(equation.invars, varying)
            if not any(flags) or useful.isdisjoint(equation.outvars):
                return equation
            found = Equation(equation, line_of(equation, caller), flags)
            if other := self._by(found):
                return other
            handed_in = self._handed_in(equation, flags)
            return map_jaxprs(
                equation, lambda inner: self.within(inner, handed_in, found.frame), "cond_jaxpr"
            )

        return map_equations(jaxpr, changed)

    def _is_a_stop(self, equation: Any) -> bool:
        return self._respects_stops and equation.primitive.name == "stop_gradient"

    def _useful(self, jaxpr: Any) -> set[Any]:
        """The variables from which a derivative may reach a result of this jaxpr."""
        useful = _with_derivatives(jaxpr.outvars)
        for equation in reversed(jaxpr.eqns):
            if not (self._is_a_stop(equation) or useful.isdisjoint(equation.outvars)):
                useful |= _with_derivatives(equation.invars)
        return useful

    def _varying(self, jaxpr: Any, varied: Sequence[bool]) -> set[Any]:
        """`varied` is about its last arguments. One that has no flag may vary."""
        if (key := (id(jaxpr), tuple(varied))) not in self._known:
            flagged = zip(reversed(jaxpr.invars), reversed(varied), strict=False)
            varying = _with_derivatives(jaxpr.invars) - {one for one, on in flagged if not on}
            for equation in jaxpr.eqns:
                if any(flags := _flags(equation.invars, varying)) and not self._is_a_stop(equation):
                    results = zip(equation.outvars, self._handed_out(equation, flags), strict=True)
                    varying |= _with_derivatives([result for result, on in results if on])
            self._known[key] = varying
        return self._known[key]

    def _results(self, jaxpr: Any, varied: Sequence[bool]) -> list[bool]:
        return _flags(jaxpr.outvars, self._varying(jaxpr, varied))

    def _handed_in(self, equation: Any, flags: list[bool]) -> list[bool]:
        """For the arguments of the equation's jaxprs."""
        if equation.primitive.name in (*_CALLS, *CUSTOM_RULES):
            return flags
        if (loop := _loop(equation)) is None:
            return []
        body, carried = loop
        while True:
            pairs = zip(flags[carried], self._results(body, flags), strict=False)
            if (carries := [before or after for before, after in pairs]) == flags[carried]:
                return flags
            flags = [*flags[: carried.start], *carries, *flags[carried.stop :]]

    def _handed_out(self, equation: Any, flags: list[bool]) -> list[bool]:
        if equation.primitive.name in _CALLS:
            each = (self._results(one, flags) for one in core.jaxprs_in_params(equation.params))
            return list(map(any, zip(*each, strict=True)))
        if (loop := _loop(equation)) is None:
            return [True] * len(equation.outvars)
        body, carried = loop
        flags = self._handed_in(equation, flags)
        return [*flags[carried], *self._results(body, flags)[carried.stop - carried.start :]]


def _loop(equation: Any) -> tuple[Any, slice] | None:
    """Its body, and which of its operands it carries."""
    params, count = equation.params, len(equation.invars)
    if equation.primitive.name == "while":
        return params["body_jaxpr"].jaxpr, slice(count - len(equation.outvars), count)
    if equation.primitive.name != "scan":
        return None
    if "ft_in" in params:  # since JAX 0.11
        first, carried, _ = map(len, params["ft_in"].unpack())
    else:
        first, carried = params["num_consts"], params["num_carry"]
    return params["jaxpr"].jaxpr, slice(first, first + carried)


def _flags(atoms: Sequence[Any], varying: set[Any]) -> list[bool]:
    return [isinstance(atom, core.Var) and atom in varying for atom in atoms]


def _with_derivatives(atoms: Sequence[Any]) -> set[Any]:
    return {atom for atom in atoms if isinstance(atom, core.Var) and is_inexact(atom.aval)}
