"""Try the Python of a workaround in a fresh process, under each of JAX's transformations."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from irlens.checks.run import gradients
from irlens.engine import runtimes
from irlens.engine.protocol import Pasting, Point, RouteResult
from irlens.execute import samples
from irlens.execute.reference import Reference
from irlens.execute.runnable import Runnable, parsed
from irlens.ir import tensors
from irlens.ir.tensors import Array
from irlens.model.errors import EngineError, Refused
from irlens.model.words import listed
from irlens.record.run import Run

_ROUTES = ("jax.jit", "jax.grad", "jax.value_and_grad", "jax.jvp")
_STEP = 1e-6


class Pasted(NamedTuple):
    is_right: bool
    words: str


class _Expected(NamedTuple):
    point: Point
    value: float
    size: float
    """Of the terms that add up to the value."""
    slope: float
    """Along the point's direction. NaN where the function is not smooth."""


def tried(python: str, run: Run, inputs: Sequence[Any], under_x64: Run | None = None) -> Pasted:
    """`run` has the program with the workaround, and `inputs` showed the fault."""
    try:
        function, active = _function(run)
        expected = _references(function, active, inputs)
        (results,) = function.results(expected[0].point.arguments)
        pasting = Pasting(
            python,
            function.lowered.text,
            _function(under_x64)[0].lowered.text if under_x64 else "",
            [(result.shape, result.dtype) for result in results],
            active,
            [one.point for one in expected],
        )
        done, death = runtimes.try_pasted(pasting, 4 * run.seconds)
    except EngineError as error:
        return Pasted(False, f"Its Python was not run. {error}")
    routes = _ROUTES if active else _ROUTES[:1]
    faults = {one.route: _fault(one, expected) for one in done}
    if death and (unreached := [route for route in routes if route not in faults]):
        faults |= dict.fromkeys(unreached, "not reached") | {unreached[0]: f"it dies of {death}"}
    right = [route for route, fault in faults.items() if not fault]
    if wrong := [f"{route} ({fault})" for route, fault in faults.items() if fault]:
        others = f" It is right under {listed(right)}." if right else ""
        return Pasted(False, f"But its Python fails under {listed(wrong)}.{others}")
    return Pasted(True, f"Its Python is right under {listed(right)}, in a fresh process.")


def _function(run: Run) -> tuple[Runnable, list[int]]:
    """What the user's `f` lowers to, and the arguments that it is differentiated by."""
    stage = parsed(run.stages[0])
    for request in gradients.requests(stage):
        if derivative := request.derivative:
            layout = derivative.layout
            return derivative.primal, sorted(
                layout.given if layout.mode == "forward" else layout.derived
            )
    function = Runnable(stage)
    return function, [at for at, type_ in enumerate(function.parameters) if type_.is_inexact]


def _references(function: Runnable, active: list[int], own: Sequence[Any]) -> list[_Expected]:
    """On the user's arguments if they are this function's, and on generated ones."""
    wanted = list(filter(None, map(tensors.parse, function.parameters)))
    if len(wanted) < function.arity:
        raise Refused("The function takes something other than arrays.")
    own = own[: len(wanted)]
    pairs = zip(own, function.parameters, strict=False)
    fits = all(array is None or tensors.type_of(array) == type_ for array, type_ in pairs)
    chosen = samples.samples(wanted, own if fits else ())[:3]
    found = [_reference(function, active, sample.arrays) for sample in chosen]
    found = [one for one in found if math.isfinite(one.value)]
    if not any(math.isfinite(one.slope) for one in found):
        raise Refused("No input was found at which the function is finite and smooth.")
    return found


def _reference(function: Runnable, active: list[int], arguments: list[Array]) -> _Expected:
    """By central differences in float64, with no pass and no AD."""
    random = np.random.default_rng(0)

    def like(array: Array) -> Array:
        signs = random.choice([-1, 1], array.shape)
        return np.asarray(signs * random.uniform(0.5, 1, array.shape)).astype(array.dtype)

    direction = [like(arguments[at]) for at in active]
    wide = function.wide.fit(arguments)
    calls = [[*wide], wide, [*wide]]
    for at, change in zip(active, direction, strict=True):
        step = _STEP * tensors.widest(change)
        calls[0][at], calls[2][at] = np.asarray(wide[at] - step), np.asarray(wide[at] + step)
    results = (function.held or function.wide).results(*calls)
    weights = {at: like(result.real.astype(np.float32)) for at, result in enumerate(results[1])}
    terms = [[(one[at] * weight).real for at, weight in weights.items()] for one in results]
    low, value, high = (float(sum(map(np.sum, one))) for one in terms)
    size = _norm(terms[1])
    left, right = (value - low) / _STEP, (high - value) / _STEP
    is_smooth = abs(left - right) <= 1e-4 * (abs(left) + abs(right)) + 1e-8 * size
    slope = (left + right) / 2 if is_smooth else math.nan
    return _Expected(Point(arguments, direction, weights), value, size, slope)


def _norm(arrays: Sequence[Array]) -> float:
    return math.hypot(*(float(np.linalg.norm(np.ravel(array))) for array in arrays))


def _fault(tried: RouteResult, expected: list[_Expected]) -> str:
    for (value, derivative), want in zip(tried.found, expected, strict=False):
        epsilons = (tensors.epsilon(array.dtype) for array in want.point.arguments)
        tolerance = 4 * math.sqrt(max([tensors.epsilon(np.dtype("f4")), *epsilons]))
        if value is not None and _is_off(value, want.value, tolerance * want.size):
            return "the value is wrong"
        if derivative is None or math.isnan(want.slope):
            continue
        terms = [derivative]
        if isinstance(derivative, list):
            pairs = zip(derivative, want.point.direction, strict=True)
            terms = [(tensors.widest(a) * tensors.widest(b)).real for a, b in pairs]
        allowed = tolerance * (_norm(terms) + 0.01 * want.size)
        if _is_off(sum(map(np.sum, terms)), want.slope, allowed):
            return "the derivative is wrong"
    return tried.error


def _is_off(got: float, expected: float, allowed: float) -> bool:
    reference = Reference([np.array(expected)], tolerances=[lambda: [allowed]])
    return not math.isfinite(allowed) or reference.compare([np.array(got)]).verdict != "holds"
