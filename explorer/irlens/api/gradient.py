"""`grad` and `value_and_grad`, which drop in for JAX's."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from irlens.api import waiting
from irlens.engine.compiler import Compiler
from irlens.inputs.jax.transforming import Transformation
from irlens.model.errors import InputError
from irlens.repair import settings
from irlens.repair.jax.function import RepairedDerivative, as_function
from irlens.repair.jax.modules import Search
from irlens.repair.settings import Inputs


def grad(
    f: Callable[..., Any],
    argnums: int | Sequence[int] = 0,
    has_aux: bool = False,
    *,
    inputs: Inputs = None,
    seconds: float | None = None,
    max_steps: int | None = None,
) -> Callable[..., Any]:
    """Like `jax.grad`, by Enzyme, repaired and verified when a program is first traced.

    It is verified on `inputs`, a list of argument tuples, or else on generated ones. If no repair
    verifies within `seconds`, by default 100, it warns and is JAX's own gradient. `max_steps`
    bounds a loop whose trip count is known only at run time.

    Keyword arguments are passed on, and an nnx model's state is updated. An integer leaf gets None.
    Under `vmap`, examples run one after the other; if it is differentiated again, JAX takes both
    derivatives. Its `jax.export` needs neither irlens nor Enzyme.

    Verified modules, with their constants, are kept in `gradients/` under `IRLENS_CACHE`, readable
    by you alone: at most 1,000 and 256 MB. The key holds the program, `inputs`, `max_steps`, x64,
    platform and versions. A failure is not kept.
    """
    asked = Transformation(f, "reverse", argnums, bool(has_aux))
    return _transformed(asked, settings.checked(max_steps, inputs, seconds))


def value_and_grad(
    f: Callable[..., Any],
    argnums: int | Sequence[int] = 0,
    has_aux: bool = False,
    *,
    inputs: Inputs = None,
    seconds: float | None = None,
    max_steps: int | None = None,
) -> Callable[..., Any]:
    """Like `jax.value_and_grad`, in the way of `irlens.grad`."""
    asked = Transformation(f, "reverse", argnums, bool(has_aux), with_value=True)
    return _transformed(asked, settings.checked(max_steps, inputs, seconds))


def _transformed(asked: Transformation, chosen: settings.Settings) -> Callable[..., Any]:
    if not callable(asked.function):
        raise InputError(f"f must be a function, not a {type(asked.function).__name__}.")
    function = as_function(RepairedDerivative(asked, Search(Compiler(), chosen, waiting.progress)))
    # With the signature, `jax.jit` can find `static_argnames`.
    return functools.wraps(asked.function, updated=())(function)
