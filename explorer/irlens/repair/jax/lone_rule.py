"""JAX's derivative of one op as a module of its own, for whoever writes Enzyme's rule."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from irlens.checks.run.finite_differences import Derivative
from irlens.enzyme.ad_ops import Layout
from irlens.execute import arguments
from irlens.execute.runnable import Runnable, parsed
from irlens.inputs.jax.equations import Function
from irlens.ir import dense, surgery, tensors
from irlens.ir.draft import Op
from irlens.ir.tensors import Array
from irlens.model.errors import Refused
from irlens.model.program import Mode, Program
from irlens.record.run import Run
from irlens.record.stage import StageRecord
from irlens.repair.jax import counterparts, graft, splicing
from irlens.repair.jax.regions import Definitions

_TIDY = "inline,canonicalize,cse,symbol-dce"
_MOST_ELEMENTS = 1 << 16


class LoneRule(NamedTuple):
    text: str
    signature: str
    """What its `@main` takes and returns, as a sentence."""
    inputs: int
    """On how many it agreed with finite differences."""


def verified(stage: StageRecord, index: int, mode: Mode) -> LoneRule:
    """For an op of the module that AD gets. Raises Refused, with the reason, if there is none."""
    try:
        return _verified(stage, index, mode)
    except (LookupError, NotImplementedError, TypeError, ValueError) as error:
        # An attribute that the reducer took away, or a case that JAX has no rule for.
        said = f"{type(error).__name__}: {error}".splitlines()[0]
        raise Refused(f"JAX gives no rule for the op as it stands ({said}).") from None


def _verified(stage: StageRecord, index: int, mode: Mode) -> LoneRule:
    draft = stage.draft()
    op = draft.ops[index]
    around = Definitions(draft)
    function, constants = counterparts.of(op, around), around.constants
    alone, free = surgery.isolate([op], constants)
    active = splicing.active_operands(stage, index) or [True] * len(op.operands)
    moving = {value for value, on in zip(op.operands, active, strict=False) if on}
    varied = [n for n, value in enumerate(free) if value in moving and value.type.is_inexact]
    results = [value for value in op.results if value.type.is_inexact]
    if not varied or not results:
        raise Refused("The op has no operand or no result to differentiate.")
    if any(math.prod(filter(None, v.type.shape or ())) > _MOST_ELEMENTS for v in free + results):
        raise Refused("The op is too large to check in passing.")

    surgery.returned(alone)[:] = results

    def of_free(*given: Any) -> Sequence[Any]:
        known = dict(zip(free, given, strict=True))
        return function(
            *(known[v] if v in known else _array(stage, constants[v]) for v in op.operands)
        )

    seeded = [free[n] for n in varied] if mode == "forward" else results
    rule = _derivative(of_free, len(free), varied, mode)
    text = str(counterparts.lowered(rule, free + seeded, op).as_text())
    run = Run(Program(text, _TIDY, "JAX's rule"), stage.run.compiler, stage.run.seconds).start()
    run.wait()
    if run.final is None:
        raise Refused("The compiler does not read JAX's rule.")
    sides = [varied, list(range(len(results)))]
    given, derived = sides if mode == "forward" else reversed(sides)
    layout = Layout(
        mode,
        list(range(len(free))),
        {key: len(free) + n for n, key in enumerate(given)},
        {key: n for n, key in enumerate(derived)},
    )
    derivative = Derivative(
        Runnable(stage, lambda _: surgery.clone(alone)), Runnable(parsed(run.final)), layout
    )
    is_lapack = op.name == "stablehlo.custom_call"
    agreed = _agreements(derivative, _inputs(run, len(free), is_lapack))
    positions = [op.operands.index(free[n]) for n in varied]
    return LoneRule(run.final.text, _signature(positions, mode), agreed)


def _array(stage: StageRecord, constant: Op) -> Any:
    return jnp.asarray(dense.array(stage.whole(constant.get("value") or "")))


def _derivative(function: Function, arity: int, varied: Sequence[int], mode: Mode) -> Function:
    def rule(*given: Any) -> list[Any]:
        point, seeds = [given[n] for n in varied], list(given[arity:])
        of_varied = graft.of_moving(function, given[:arity], varied)
        if mode == "forward":
            return list(jax.jvp(of_varied, point, seeds)[1])
        # Enzyme's complex cotangents are the conjugates of JAX's.
        _, pull_back = jax.vjp(of_varied, *point)
        return list(map(jnp.conj, pull_back(list(map(jnp.conj, seeds)))))

    return rule


def _inputs(run: Run, arity: int, is_lapack: bool) -> Iterator[list[Array]]:
    """The usual ones, and large ones for ops such as acosh and cholesky.

    LAPACK gets only the latter: where it fails, it leaves finite numbers that mean nothing.
    """
    samples = [sample.arrays for sample in arguments.for_run(run, ())]
    seeds = samples[0][arity:]  # random ones: a zero would hide whatever it multiplies
    for arrays in samples:
        if not is_lapack:
            yield [*arrays[:arity], *seeds]
        yield [*map(_large, arrays[:arity]), *seeds]


def _large(array: Array) -> Array:
    """Above 1, and positive definite if it is square."""
    if tensors.kind(array.dtype) not in "fc":
        return array
    large = np.abs(tensors.widest(array)) + 1.5
    if array.ndim > 1 and array.shape[-1] == array.shape[-2]:
        large = large + 2 * large.sum(-1, keepdims=True) * np.eye(array.shape[-1])
    return np.asarray(large).astype(array.dtype)


def _agreements(derivative: Derivative, inputs: Iterator[list[Array]]) -> int:
    with np.errstate(all="ignore"):
        statuses = [derivative.check(arrays).status for arrays in inputs]
    if "differs" in statuses or "non-finite" in statuses:
        raise Refused("JAX's rule does not agree with finite differences of the op.")
    if "agrees" not in statuses:
        raise Refused("The op was not finite and smooth on any input that was tried.")
    return statuses.count("agrees")


def _signature(positions: Sequence[int], mode: Mode) -> str:
    operands = f"operand{'s' * (len(positions) > 1)} {', '.join(map(str, positions))}"
    results = "each floating-point result"
    kind, given, derived = (
        ("tangent", operands, results) if mode == "forward" else ("cotangent", results, operands)
    )
    return (
        "Its `@main` takes the op's operands that are not constants, "
        f"then the {kind} of {given}, and returns the {kind} of {derived}."
    )
