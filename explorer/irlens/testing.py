"""A check of Enzyme's gradient for your own test suite."""

from collections.abc import Callable, Sequence
from typing import Any

from irlens.api.entry import trace
from irlens.repair.settings import Inputs

__all__ = ["assert_gradient"]


def assert_gradient(
    f: Callable[..., Any],
    *args: Any,
    argnums: int | Sequence[int] = 0,
    has_aux: bool = False,
    static_argnums: int | Sequence[int] = (),
    inputs: Inputs = None,
) -> None:
    """Raise AssertionError, with the findings, unless Enzyme's own gradient of `f` verifies.

    Nothing is repaired. It tries `args`, and then `inputs` or else generated ones.
    """
    __tracebackhide__ = True
    traced = trace(
        f, *args, ad="reverse", argnums=argnums, has_aux=has_aux, static_argnums=static_argnums
    )
    verified = traced.verify(inputs=inputs)
    if verified.verdict == "fails":
        raise AssertionError(f"Enzyme's gradient fails:\n{verified}")
    if verified.verdict == "unknown":
        raise AssertionError(f"Enzyme's gradient could not be checked whole:\n{verified}")
