"""What the user may say of a repair, checked before any work begins."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from irlens.model.errors import InputError

SECONDS = 100

Inputs = Sequence[Sequence[Any]] | None
"""As the user gives them: argument tuples to verify on."""


class Settings(NamedTuple):
    max_steps: int | None
    inputs: Sequence[tuple[Any, ...]]
    seconds: float


def checked(max_steps: object, inputs: object, seconds: object) -> Settings:
    if not (max_steps is None or (type(max_steps) is int and max_steps > 0)):
        raise InputError(f"max_steps must be a positive whole number, not {max_steps!r}.")
    if not (seconds is None or (isinstance(seconds, int | float) and seconds >= 0)):
        raise InputError(f"seconds must be a number that is not negative, not {seconds!r}.")
    return Settings(max_steps, listed(inputs), SECONDS if seconds is None else seconds)


def listed(inputs: object) -> list[tuple[Any, ...]]:
    if inputs is None:
        return []
    given = inputs if isinstance(inputs, list | tuple) else ()
    if given and all(type(one) in (tuple, list) and one for one in given):
        return list(map(tuple, given))
    raise InputError(
        "inputs must be a list with one or more tuples of arguments, such as [(x,), (2 * x,)]."
    )
