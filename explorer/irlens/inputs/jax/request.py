"""Check the arguments and options of `trace`, and make a Call of them."""

import inspect
from collections.abc import Callable, Sequence
from itertools import combinations
from typing import Any, cast, get_args

from irlens.inputs.jax import flax_nnx, pytrees, static_arguments
from irlens.inputs.jax.calling import Call, is_inexact
from irlens.model.errors import InputError
from irlens.model.program import Ad, StaticArgument


def call(
    function: Callable[..., Any],
    args: tuple[Any, ...],
    mode: str | None,
    argnums: int | Sequence[int],
    cotangent: Any,
    has_aux: bool = False,
    static_argnums: int | Sequence[int] | None = (),
) -> Call:
    if not callable(function):
        what = type(function).__name__
        raise InputError(
            f"The first argument must be a function, not a {what}; IR or a file needs irlens.load."
        )
    if mode not in (None, *get_args(Ad)):
        raise InputError(f"ad must be None, 'reverse', 'forward' or 'hvp', not {mode!r}.")
    if cotangent is not None and mode != "reverse":
        raise InputError("cotangent= needs ad='reverse'.")
    names = parameter_names(function)
    static = positions("static_argnums", () if static_argnums is None else static_argnums, args)
    leaves = pytrees.flatten(args, names, static)
    static_arguments.refuse_strangers(leaves, static)
    refuse_shared_variables(args, names, static)
    wanted = positions("argnums", argnums, args) if mode else []
    if both := [position for position in wanted if position in static]:
        raise InputError(
            f"Argument {pytrees.name_of(both[0], names)} is static, so it has no derivative; "
            "choose another with argnums=."
        )
    return Call(
        function,
        leaves,
        cast(Ad | None, mode),
        active_leaves(leaves, wanted, argnums) if mode else [],
        None if cotangent is None else _cotangents(cotangent),
        argnums=tuple(wanted) if isinstance(argnums, Sequence) or not mode else wanted[0],
        has_aux=bool(has_aux),
        static=tuple(
            StaticArgument(at, pytrees.name_of(at, names), repr(args[at])) for at in sorted(static)
        ),
    )


def parameter_names(function: Callable[..., Any]) -> list[str]:
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return []
    return [p.name for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]


def positions(option: str, given: int | Sequence[int], args: Sequence[Any]) -> list[int]:
    numbers, count = list(given) if isinstance(given, Sequence) else [given], len(args)
    if not all(isinstance(number, int) and -count <= number < count for number in numbers):
        raise InputError(f"{option}={given!r} does not fit a call with {count} argument(s).")
    if len({number % count for number in numbers}) < len(numbers):
        raise InputError(f"{option}={given!r} names an argument twice.")
    return [number % count for number in numbers]


def refuse_shared_variables(args: Sequence[Any], names: list[str], static: list[int]) -> None:
    """Each argument is taken apart on its own, which would make two variables of one."""
    held = {at: flax_nnx.variables(arg) for at, arg in enumerate(args) if at not in static}
    for first, second in combinations((at for at in held if held[at]), 2):
        if held[first] & held[second]:
            raise InputError(
                f"Arguments {pytrees.name_of(first, names)} and {pytrees.name_of(second, names)} "
                "share an nnx variable; pass them as one argument, such as a tuple."
            )


def active_leaves(leaves: pytrees.Leaves, wanted: list[int], argnums: object) -> list[int]:
    inexact = [
        leaf
        for number in wanted
        for leaf, position in enumerate(leaves.positions)
        if position == number and is_inexact(leaves.arrays[leaf])
    ]
    if active := [leaf for leaf in inexact if leaf not in leaves.state]:
        return active
    what = "nnx.Param" if inexact else "floating-point array"
    raise InputError(f"argnums={argnums!r} selects no {what} to differentiate by.")


def _cotangents(cotangent: Any) -> list[Any]:
    leaves = pytrees.flatten((cotangent,), ["cotangent"])
    for name, _, value in leaves.strangers:
        raise InputError(f"{name} is a {type(value).__name__}, not an array.")
    return leaves.arrays
