"""The JAX functions for StableHLO's linear algebra, and for the LAPACK calls that JAX writes."""

from collections.abc import Callable
from typing import Any

import jax.numpy as jnp
from jax import lax

from irlens.inputs.jax.equations import Function
from irlens.ir.attributes import Attribute
from irlens.ir.draft import Op
from irlens.model.errors import Refused
from irlens.repair.jax.regions import Definitions


def cholesky(op: Op, _: Definitions) -> Function:
    return lambda a: [_factor(a, op.get("lower") == "true")]


def triangular_solve(op: Op, _: Definitions) -> Function:
    left, lower, unit = (op.get(name) == "true" for name in ("left_side", "lower", "unit_diagonal"))
    transpose = op.get("transpose_a") or Attribute("NO_TRANSPOSE")
    return _solving(left, lower, unit, transpose.case[0])


def lapack(routine: str, op: Op) -> Function:
    """`routine` is one of `ROUTINES`."""
    arity, make = ROUTINES[routine]
    if len(op.operands) != arity:
        raise Refused(f"This LAPACK call has {len(op.operands)} operands, and JAX's has {arity}.")
    if not _is_column_major(op):
        raise Refused("This LAPACK call does not lay its matrices out by columns, as JAX's does.")
    return make(op)


def _is_column_major(op: Op) -> bool:
    """LAPACK sees only the memory, so any other layout gives it another matrix."""
    rank = len(op.operands[0].type.shape or ())
    wanted = [rank - 2, rank - 1, *reversed(range(rank - 2))]
    operands, results = (op.get(f"{side}_layouts") for side in ("operand", "result"))
    if operands is None or results is None:
        return False
    return all(one.startswith(f"dense<{wanted}>") for one in (*operands.items, *results.items[:1]))


def _letter(op: Op, name: str) -> str:
    """An option of a LAPACK call, which is written as a character's code."""
    config = op.get("mhlo.backend_config") or op.get("backend_config") or Attribute("{}")
    if name not in config.entries:
        raise Refused(f"This LAPACK call lacks its option {name}.")
    return chr(config.entries[name].integer or 0)


def _adjoint(a: Any) -> Any:
    return jnp.conj(jnp.swapaxes(a, -1, -2))


def _hermitian(a: Any, lower: bool) -> Any:
    """LAPACK and StableHLO read one triangle only. LAPACK also takes the diagonal to be real."""
    a = a if lower else _adjoint(a)
    diagonal = jnp.where(jnp.eye(a.shape[-1], dtype=bool), a.real, 0)
    return jnp.tril(a, -1) + diagonal + _adjoint(jnp.tril(a, -1))


def _factor(a: Any, lower: bool) -> Any:
    factor = lax.linalg.cholesky(_hermitian(a, lower), symmetrize_input=False)
    return factor if lower else _adjoint(factor)


def _potrf(op: Op) -> Function:
    """It leaves the other triangle as it was."""
    lower = _letter(op, "uplo") == "L"
    return lambda a: [_factor(a, lower) + (jnp.triu(a, 1) if lower else jnp.tril(a, -1))]


def _solving(left: bool, lower: bool, unit: bool, transpose: str) -> Function:
    options = {"left_side": left, "lower": lower, "unit_diagonal": unit}
    options |= {"transpose_a": transpose != "N", "conjugate_a": transpose in "AC"}
    return lambda a, b: [lax.linalg.triangular_solve(a, b, **options)]


def _trsm(op: Op) -> Function:
    side, uplo, diag, transpose = (_letter(op, n) for n in ("side", "uplo", "diag", "trans_x"))
    return _solving(side == "L", uplo == "L", diag == "U", transpose)


def _eigh(op: Op) -> Function:
    """The signs of the eigenvectors depend on the triangle that LAPACK is told to read."""
    if _letter(op, "mode") != "V":
        raise Refused("This LAPACK call leaves out the eigenvectors, and JAX's computes them.")
    lower = _letter(op, "uplo") == "L"
    return lambda a: lax.linalg.eigh(_hermitian(a, lower), lower=lower, symmetrize_input=False)


ROUTINES: dict[str, tuple[int, Callable[[Op], Function]]] = {
    "getrf": (1, lambda _: lambda a: lax.linalg.lu(a)[:1]),
    "heevd": (1, _eigh),
    "potrf": (1, _potrf),
    "syevd": (1, _eigh),
    "trsm": (2, _trsm),
}
"""Each with the number of its operands."""
