"""`repair.function`: the traced function's transformation, which starts from that repair."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import jax
from jax.custom_derivatives import SymbolicZero, zero_from_primal

from irlens.enzyme import ad_request
from irlens.inputs.jax import own_route
from irlens.inputs.jax.calling import Call, is_inexact
from irlens.inputs.jax.transforming import Transformation
from irlens.model.finding import Finding
from irlens.model.program import Program
from irlens.repair.jax.function import RepairedDerivative, as_function
from irlens.repair.jax.modules import Search
from irlens.repair.repairing import RepairOutcome


def function(outcome: RepairOutcome, search: Search, failure: Finding | None) -> Callable[..., Any]:
    program = outcome.last.original.program
    assert program.traced is not None
    call, replay = program.traced.call, program.traced.replay
    if replay:
        remedies = [made.remedy for made in outcome.made]
        search = replace(search, pipeline=program.pipeline, remedies=remedies)
    elif call.mode is None and failure is None:
        return _on_enzyme_jaxs_route(call, program, search)
    derivative = RepairedDerivative(_asked(call), search, failure)
    if replay and failure is None and not outcome.last.run.stages[0].is_sharded:
        with replay.as_traced():
            derivative.adopt(call, replay.jaxpr, outcome)
    return as_function(derivative, call.leaves.arity if call.mode in ("forward", "hvp") else None)


def _asked(call: Call) -> Transformation:
    cotangents = None if call.cotangents is None else call.arrays()[len(call.leaves.arrays) :]
    static = [one.position for one in call.static]
    return Transformation(
        call.function,
        call.mode,
        call.argnums,
        call.has_aux,
        cotangents=cotangents,
        static=static,
        traces_numbers=True,
    )


def _on_enzyme_jaxs_route(call: Call, program: Program, search: Search) -> Callable[..., Any]:
    """The user's own call, with a repaired module for each that Enzyme-JAX would make."""
    modes = {request.mode for request in ad_request.in_pipeline(program.pipeline)}
    stand_in = _forward if "forward" in modes else _reverse if modes else _plain

    def computed(_: Callable[..., Any], flat: own_route.Flat, arrays: Sequence[Any]) -> Any:
        return stand_in(flat, arrays, search)

    def repaired(*args: Any, **kwargs: Any) -> Any:
        with own_route.standing_in(computed):
            return call.function(*args, **kwargs)

    return repaired


def _plain(flat: own_route.Flat, arrays: Sequence[Any], search: Search) -> Any:
    return RepairedDerivative(Transformation(flat, None), search)(arrays, {})


def _forward(flat: own_route.Flat, arrays: Sequence[Any], search: Search) -> Any:
    function = jax.custom_jvp(flat)

    def rule(primals: Sequence[Any], tangents: Sequence[Any]) -> Any:
        moving = tuple(at for at, one in enumerate(tangents) if not isinstance(one, SymbolicZero))
        asked = Transformation(flat, "forward", moving)
        values, changes = RepairedDerivative(asked, search)(
            primals, {}, [tangents[at] for at in moving]
        )
        pairs = zip(values, changes, strict=True)
        return values, [zero_from_primal(v) if c is None else c for v, c in pairs]

    function.defjvp(rule, symbolic_zeros=True)
    return function(*arrays)


def _reverse(flat: own_route.Flat, arrays: Sequence[Any], search: Search) -> Any:
    function = jax.custom_vjp(flat)
    moving: list[int] = []

    def forward(*given: Any) -> Any:
        moving[:] = [at for at, one in enumerate(given) if one.perturbed]
        primals = [one.value for one in given]
        return flat(*primals), primals

    def backward(primals: list[Any], seeds: list[Any]) -> tuple[Any, ...]:
        cotangents = [
            jax.numpy.zeros(seed.shape, seed.dtype) if isinstance(seed, SymbolicZero) else seed
            for seed in filter(is_inexact, seeds)
        ]
        asked = Transformation(flat, "reverse", tuple(moving), cotangents=cotangents)
        gradients = dict(zip(moving, RepairedDerivative(asked, search)(primals, {}), strict=True))
        return tuple(map(gradients.get, range(len(primals))))

    function.defvjp(forward, backward, symbolic_zeros=True)
    return function(*arrays)
