"""A function, its arguments and the derivative that is asked of it, and how JAX lowers that."""

import functools
import inspect
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax._src import config as jax_config

from irlens.inputs.jax import pytrees
from irlens.model.errors import InputError, Refused
from irlens.model.program import Mode

Result = TypeVar("Result")

_DEEPEST_STACK = 64
"""JAX keeps 10 frames, and a library such as diffrax has more than that under the user's."""

_apart = jax.make_user_context(False)
"""Part of JAX's cache keys. A replayed jaxpr leaves its own source lines in the caches."""


@dataclass(frozen=True)
class Call:
    """A function with its arguments flattened, and the derivative that is asked of it."""

    function: Callable[..., Any]
    leaves: pytrees.Leaves
    mode: Mode | None
    active: list[int]
    """The leaves to differentiate by."""
    cotangents: list[Any] | None
    body: Callable[..., list[Any]] | None = None
    """From leaves to leaves, to be run in place of `function`."""

    @property
    def name(self) -> str:
        function = self.function
        while isinstance(function, functools.partial):
            function = function.func
        return getattr(function, "__name__", type(function).__name__)

    def flat(self, *arrays: Any) -> list[Any]:
        if self.body:
            return self.body(*arrays)
        return list(jax.tree.leaves(self.function(*self.leaves.rebuild(arrays))))

    def by_jax(self, *arrays: Any) -> list[Any]:
        """What the module's entry function computes, with JAX doing the AD."""
        count = len(self.leaves.arrays)
        primals, added = arrays[:count], arrays[count:]
        if self.mode is None:
            return self.flat(*primals)

        def of_active(*active: Any) -> tuple[list[Any], list[Any]]:
            chosen = dict(zip(self.active, active, strict=True))
            outputs = self.flat(*(chosen.get(i, primal) for i, primal in enumerate(primals)))
            return [output for output in outputs if is_inexact(output)], outputs

        at = [primals[i] for i in self.active]
        if self.mode == "forward":
            _, tangents, outputs = jax.jvp(of_active, at, list(added), has_aux=True)
            return [*outputs, *tangents]
        inexact, pull_back, _ = jax.vjp(of_active, *at, has_aux=True)
        return list(pull_back(list(added) or [jnp.ones_like(output) for output in inexact]))

    def arrays(self) -> list[Any]:
        """Copies of the arguments and cotangents, as the entry function takes them."""
        given = [*self.leaves.arrays, *(self.cotangents or ())]
        return [
            _on_host(leaf) for leaf in given if getattr(leaf, "dtype", None) != jax.dtypes.float0
        ]

    @property
    def symbol(self) -> str:
        return re.sub(r"\W", "", self.name, flags=re.ASCII) or "f"

    def staged(self, function: Callable[..., Any], arrays: Sequence[Any]) -> Any:
        """`function` as JAX traces it, under this call's name."""

        def fresh(*leaves: Any) -> Any:  # a new function, which JAX has in none of its caches
            return function(*leaves)

        fresh.__name__ = self.symbol
        with _settings():
            return jax.jit(fresh, keep_unused=True).trace(*arrays)

    def lowering(self) -> Callable[["Call"], str]:
        """Lowers `by_jax` of a variant of this call, later, but with today's `jax_enable_x64`."""
        x64 = bool(jax.config.jax_enable_x64)  # type: ignore[attr-defined]
        plain = jax.eval_shape(lambda *leaves: leaves, *self.leaves.arrays)
        shapes = [
            shape.update(sharding=leaf.sharding) if len(_devices(leaf)) > 1 else shape
            for shape, leaf in zip(plain, self.leaves.arrays, strict=True)
        ]

        def lower(variant: Call) -> str:
            try:
                with jax.enable_x64(x64), _apart(True):
                    added = []
                    if self.mode:
                        added = seeds(self, jax.eval_shape(lambda *a: variant.flat(*a), *shapes))
                    staged = self.staged(variant.by_jax, [*shapes, *added])
                    return str(lowered(staged).as_text(debug_info=True))
            except (TypeError, ValueError, NotImplementedError) as error:
                said = str(error).partition("\n")[0]
                raise Refused(f"JAX has none: {said}") from error

        return lower

    def lowering_by_jax(self) -> Callable[[], str]:
        return functools.cache(functools.partial(self.lowering(), self))


def lowered(staged: Any) -> Any:
    with _settings():
        return staged.lower()


@contextmanager
def _settings() -> Iterator[None]:
    # Newer JAX would make each array that the function closes over a hidden argument.
    with (
        jax_config.embedded_constants_max_bytes(1 << 62),
        jax_config.traceback_in_locations_limit(_DEEPEST_STACK),
    ):
        yield


def with_x64(work: Callable[[], Result]) -> Callable[[], Result] | None:
    """None if `jax_enable_x64` is on already."""

    def wide() -> Result:
        with jax.enable_x64(True):
            return work()

    return None if jax.config.jax_enable_x64 else wide  # type: ignore[attr-defined]


def _devices(leaf: Any) -> Any:
    return getattr(getattr(leaf, "sharding", None), "device_set", ())


def _on_host(leaf: Any) -> Any:
    if isinstance(leaf, jax.ShapeDtypeStruct):
        return None
    if isinstance(leaf, jax.Array) and jnp.issubdtype(leaf.dtype, jax.dtypes.prng_key):
        leaf = jax.random.key_data(leaf)
    array = np.array(leaf)
    return array.astype(jax.dtypes.canonicalize_dtype(array.dtype))


def call(
    function: Callable[..., Any],
    args: tuple[Any, ...],
    mode: str | None,
    argnums: int | Sequence[int],
    cotangent: Any,
) -> Call:
    """Check the user's request."""
    if not callable(function):
        what = type(function).__name__
        raise InputError(
            f"The first argument must be a function, not a {what}; IR or a file needs irlens.load."
        )
    if mode not in (None, "reverse", "forward"):
        raise InputError(f"ad must be None, 'reverse' or 'forward', not {mode!r}.")
    if cotangent is not None and mode != "reverse":
        raise InputError("cotangent= needs ad='reverse'.")
    leaves = pytrees.flatten(args, _parameter_names(function))
    active = _active(leaves, argnums, len(args)) if mode else []
    given = None if cotangent is None else pytrees.flatten((cotangent,), ["cotangent"]).arrays
    return Call(function, leaves, mode, active, given)  # type: ignore[arg-type]


def is_inexact(array: Any) -> bool:
    if not hasattr(array, "dtype"):
        return isinstance(array, float | complex)
    return bool(jnp.issubdtype(array.dtype, jnp.inexact))


def _parameter_names(function: Callable[..., Any]) -> list[str]:
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return []
    return [p.name for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]


def _active(leaves: pytrees.Leaves, argnums: int | Sequence[int], count: int) -> list[int]:
    numbers = list(argnums) if isinstance(argnums, Sequence) else [argnums]
    if not all(isinstance(number, int) and -count <= number < count for number in numbers):
        raise InputError(f"argnums={argnums!r} does not fit a call with {count} argument(s).")
    if len({number % count for number in numbers}) < len(numbers):
        raise InputError(f"argnums={argnums!r} names an argument twice.")
    active = [
        leaf
        for number in numbers
        for leaf, position in enumerate(leaves.positions)
        if position == number % count and is_inexact(leaves.arrays[leaf])
    ]
    if not active:
        raise InputError(
            f"argnums={argnums!r} selects no floating-point array to differentiate by."
        )
    return active


def seeds(traced: Call, outputs: list[Any]) -> list[Any]:
    """The arguments that AD adds: tangents, or the cotangents once they are seen to fit."""
    inexact = [output for output in outputs if is_inexact(output)]
    if traced.mode and not inexact:
        raise InputError(f"{traced.name} returns no floating-point array, so it has no derivative.")
    if traced.mode != "reverse":
        return [traced.leaves.arrays[leaf] for leaf in traced.active]
    shapes = [output.shape for output in inexact]
    if traced.cotangents is None:
        if (
            len(outputs) > 1
            or shapes != [()]
            or jnp.issubdtype(inexact[0].dtype, jnp.complexfloating)
        ):
            found = ", ".join(f"{output.dtype}{list(output.shape)}" for output in outputs)
            raise InputError(
                f"Reverse mode needs a real scalar loss, but {traced.name} returns {found}; "
                "sum it, or pass cotangent=."
            )
        return []
    given = traced.cotangents
    if len(given) == len(outputs):
        given = [seed for seed, output in zip(given, outputs, strict=True) if is_inexact(output)]
    if (found_shapes := [tuple(getattr(seed, "shape", ())) for seed in given]) != shapes:
        raise InputError(
            f"cotangent has shapes {found_shapes}, but {traced.name} returns {shapes}."
        )
    return [jax.ShapeDtypeStruct(output.shape, output.dtype) for output in inexact]
