"""Give Enzyme JAX's rule for a function, though Enzyme has no op for a custom rule.

With `h = hold(x)`, `y = f(x)` becomes `hold(f(h)) + zero(L(x))`, where `L` is the linear map that
JAX's rule gives at `h`, and `zero` is 0 with a slope of 1. The value is the same, and Enzyme has
only `L` to differentiate.
"""

import math
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax._src import core
from jax.extend.core import Primitive
from jax.interpreters import mlir
from jaxlib.mlir import ir

from irlens.enzyme.ad_ops import GRAFT_MARK, IGNORE
from irlens.inputs.jax.calling import is_inexact
from irlens.inputs.jax.equations import Function
from irlens.model.errors import Cancelled, Refused
from irlens.repair.jax import linear
from irlens.repair.remedy import Way

MOST_JACOBIAN_ELEMENTS = 1 << 24
ROUNDING = "reduce_precision"
"""Its true derivative is 0, and JAX's rule passes the derivative through on purpose."""

_hold = Primitive("ignore_derivatives")
_hold.def_abstract_eval(lambda x, is_meant: x)


def _lower_hold(context: Any, x: Any, is_meant: bool) -> list[Any]:
    context.module_context.context.allow_unregistered_dialects = True
    marks: dict[str, Any] = {} if is_meant else {GRAFT_MARK: ir.UnitAttr.get()}
    return list(ir.Operation.create(IGNORE, [x.type], [x], marks).results)


_max_number = Primitive("max_number")
"""A maximum that passes over a NaN, and whose derivative in Enzyme goes to that NaN even so."""
_max_number.def_abstract_eval(lambda x, floor: x)


def _lower_max_number(context: Any, x: Any, floor: Any) -> list[Any]:
    context.module_context.context.allow_unregistered_dialects = True
    return list(ir.Operation.create("arith.maxnumf", [x.type], [x, floor]).results)


mlir.register_lowering(_hold, _lower_hold)
mlir.register_lowering(_max_number, _lower_max_number)


def hold(x: Any, is_meant: bool = True) -> Any:
    """`x`, through which Enzyme lets no derivative pass. Only Enzyme can compile it."""
    return _hold.bind(x, is_meant=is_meant) if is_inexact(x) else x


def _zero(x: Any, is_meant: bool) -> Any:
    """-0.0, which changes no sum, with the derivative of `x`. Both hold if `x` is not finite.

    `x - hold(x)` would be NaN there, and a select around that would lose the derivative.
    """
    if jnp.iscomplexobj(x):
        return jax.lax.complex(_zero(x.real, is_meant), _zero(x.imag, is_meant))
    gap = hold(x, is_meant) - x
    floor = jnp.where(jnp.isnan(gap), 0, jnp.finfo(x.dtype).min).astype(x.dtype)
    return -_max_number.bind(gap, floor)


def grafted(function: Function, varied: Sequence[bool], way: Way, is_meant: bool) -> Function:
    """Raises Refused, when it is traced, if JAX cannot give the rule in this way.

    `is_meant` says that the rule is not supposed to be the true derivative, as with `custom_vjp`.
    """

    def graft(*operands: Any) -> list[Any]:
        added = iter(changes(function, varied, way, is_meant)(*operands))
        results = function(*(hold(operand, is_meant) for operand in operands))
        return [hold(y, is_meant) + next(added) if is_inexact(y) else y for y in results]

    return graft


def changes(function: Function, varied: Sequence[bool], way: Way, is_meant: bool) -> Function:
    """`zero(L(x))`, for each result that has a derivative."""

    def linear_part(*operands: Any) -> list[Any]:
        at = [hold(operand, is_meant) for operand in operands]
        moving = [i for i, on in enumerate(varied) if on and is_inexact(operands[i])]
        try:
            if not (moving := [i for i in moving if _has_rule(function, at, i)]):
                raise Refused("JAX has no rule for it either.")
            point, steps = [at[i] for i in moving], [operands[i] for i in moving]
            linear_map = _linearised if way == "linear" else _by_jacobian
            moved = linear_map(of_moving(function, at, moving), point, steps)
            return [_zero(one, is_meant) for one in moved]
        except (Refused, Cancelled):
            raise
        except Exception as error:  # a rule of the user's may raise anything
            said = str(error).partition("\n")[0]
            raise Refused(f"JAX cannot give it: {said}") from error

    return linear_part


def of_moving(function: Function, at: Sequence[Any], moving: Sequence[int]) -> Function:
    """From the moving operands to the results that have a derivative."""

    def part(*moved: Any) -> list[Any]:
        chosen = dict(zip(moving, moved, strict=True))
        results = function(*(chosen.get(i, operand) for i, operand in enumerate(at)))
        return list(filter(is_inexact, results))

    return part


def _has_rule(function: Function, at: Sequence[Any], operand: int) -> bool:
    """An operand may only seem to vary, like the order of `polygamma` inside a loop."""
    if sum(map(is_inexact, at)) == 1 or len(at) > 4:
        return True
    part = of_moving(function, at, [operand])
    try:
        jax.eval_shape(lambda x: jax.vjp(part, x)[0], at[operand])
    except NotImplementedError:
        return False
    except (TypeError, ValueError):  # the way that is chosen will meet this too, and say so
        return True
    return True


def _linearised(function: Function, point: list[Any], steps: list[Any]) -> Sequence[Any]:
    if _has_custom_vjp(jax.make_jaxpr(function)(*point).jaxpr):  # it has no forward rule
        return linear.for_enzyme(_transposed(function, point), steps)
    return linear.for_enzyme(jax.linearize(function, *point)[1], steps)


def _transposed(function: Function, point: list[Any]) -> Function:
    """The forward rule that a reverse rule stands for. It fails if that one is not linear."""
    results, pull_back = jax.vjp(function, *point)
    transposed = jax.linear_transpose(pull_back, results)
    return lambda *moved: transposed(moved)[0]


def _has_custom_vjp(jaxpr: Any) -> bool:
    names = (equation.primitive.name for equation in jaxpr.eqns)
    return "custom_vjp_call" in names or any(map(_has_custom_vjp, core.subjaxprs(jaxpr)))


def _by_jacobian(function: Function, point: list[Any], steps: list[Any]) -> Sequence[Any]:
    results = jax.eval_shape(function, *point)
    if any(jnp.iscomplexobj(array) for array in (*point, *results)):
        raise Refused("A Jacobian is not made for complex numbers.")
    columns, rows = (sum(math.prod(a.shape) for a in side) for side in (point, results))
    if rows * columns > MOST_JACOBIAN_ELEMENTS:
        raise Refused(
            f"Its Jacobian would have {rows * columns:,} elements, "
            f"and the limit is {MOST_JACOBIAN_ELEMENTS:,}."
        )
    if _has_custom_vjp(jax.make_jaxpr(function)(*point).jaxpr):
        # No matrix stands for a rule that clips, however well one fits the inputs that are tried.
        jax.eval_shape(lambda *at: _transposed(function, list(at))(*at), *point)
    operands = tuple(range(len(point)))
    try:
        blocks = jax.jacrev(function, operands)(*point)
    except ValueError:  # a while loop has only a forward rule
        blocks = jax.jacfwd(function, operands)(*point)

    def times(block: Any, step: Any) -> Any:
        return jnp.tensordot(block, step.astype(block.dtype), step.ndim, precision="highest")

    return [
        sum(times(block, step).astype(result.dtype) for block, step in zip(row, steps, strict=True))
        for row, result in zip(blocks, results, strict=True)
    ]
