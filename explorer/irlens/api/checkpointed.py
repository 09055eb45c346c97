"""Ask Enzyme to checkpoint a loop of a JAX function."""

from collections.abc import Callable
from numbers import Integral
from typing import Any

from irlens.enzyme.checkpoints import Setting
from irlens.model.errors import InputError


def checkpointed(
    loop: Callable[..., Any], *, period: int | None = None, binomial: int | None = None
) -> Callable[..., Any]:
    """`loop`, such as `jax.lax.scan`, with Enzyme's checkpointing on its outermost loops.

    Of n steps, Enzyme keeps `period` states and the tape of the n / `period` steps between two,
    or else at most `binomial` states. With neither, the period is the square root of n. JAX's own
    AD sees the plain loop.
    """
    from irlens.inputs.jax.checkpointed import wrap

    if not callable(loop):
        raise InputError("checkpointed takes a function: irlens.checkpointed(jax.lax.scan)(...).")
    if period is not None and binomial is not None:
        raise InputError("Give period or binomial, not both.")
    if period is not None:
        return wrap(loop, Setting("period", _count("period", period)))
    if binomial is not None:
        return wrap(loop, Setting("binomial", _count("binomial", binomial)))
    return wrap(loop, Setting("square root"))


def _count(name: str, given: object) -> int:
    if not isinstance(given, Integral) or int(given) < 2:
        raise InputError(f"{name} must be a whole number from 2 up, not {given!r}.")
    return int(given)
