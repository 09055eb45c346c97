"""A function, its arguments and the derivative that is asked of it, and how JAX lowers that."""

import functools
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax._src import config as jax_config

from irlens.inputs.jax import pytrees
from irlens.model.errors import InputError, NoDerivative
from irlens.model.program import Ad, StaticArgument

Result = TypeVar("Result")

_DEEPEST_STACK = 64
"""JAX keeps 10 frames, and a library such as diffrax has more than that under the user's."""

_apart = jax.make_user_context(False)
"""Part of JAX's cache keys. A replayed jaxpr leaves its own source lines in the caches."""


_IF_AUX = "if the second of the pair is not to be differentiated, pass has_aux=True."


class Returned(NamedTuple):
    leaves: pytrees.Leaves
    """Of the result and of aux, with each array's type in its place."""
    is_pair: bool

    @property
    def aux(self) -> int:
        """How many of the arrays are aux's."""
        return self.leaves.positions.count(1)

    def split(self, items: Sequence[Any]) -> tuple[list[Any], list[Any]]:
        """What comes before aux's items, and those."""
        first = len(items) - self.aux
        return list(items[:first]), list(items[first:])


@dataclass(frozen=True)
class Call:
    """A function with its arguments flattened, and the derivative that is asked of it."""

    function: Callable[..., Any]
    leaves: pytrees.Leaves
    mode: Ad | None
    active: list[int]
    """The leaves to differentiate by."""
    cotangents: list[Any] | None
    body: Callable[..., list[Any]] | None = None
    """From leaves to leaves, to be run in place of `function`."""
    argnums: int | tuple[int, ...] = 0
    has_aux: bool = False
    static: tuple[StaticArgument, ...] = ()
    platform: str | None = "cpu"
    """What it is lowered for: where irlens runs modules, or None for JAX's default."""
    _seen: list[Returned] = field(default_factory=list)

    @property
    def name(self) -> str:
        return name_of(self.function)

    @property
    def varied(self) -> list[bool]:
        """For each leaf, whether it is differentiated by."""
        return [leaf in self.active for leaf in range(len(self.leaves.arrays))]

    def with_static_arguments(self) -> Callable[..., Any]:
        """The function of its other arguments. One that is itself a function is static too."""
        listed = {one.position for one in self.static}
        fixed = {
            at: value
            for at, value in enumerate(self.leaves.rebuild(self.leaves.arrays))
            if at in listed or (callable(value) and at not in self.leaves.positions)
        }

        def bound(*args: Any) -> Any:
            whole = list(args)
            for at, value in fixed.items():
                whole.insert(at, value)
            return self.function(*whole)

        return bound if fixed else self.function

    def flat(self, *arrays: Any) -> list[Any]:
        """From the leaves of the arguments to those of the result, and then of aux."""
        if self.body:
            return self.body(*arrays)
        value = self.function(*self.leaves.rebuild(arrays))
        is_pair = returns_a_pair(value, self.name, self.has_aux)
        outputs = pytrees.flatten(value if self.has_aux else [value], ["result", "aux"])
        for name, position, leaf in outputs.strangers:
            if position == 0:
                remedy = f"; {_IF_AUX}" if is_pair and not self.has_aux else "."
                raise InputError(
                    f"{self.name} returns a {type(leaf).__name__} as {name}, not an array{remedy}"
                )
        types = [jax.typeof(array) for array in outputs.arrays]
        self._seen[:] = [Returned(replace(outputs, arrays=types), is_pair)]
        return outputs.arrays

    @property
    def returned(self) -> Returned:
        """Known once `flat` has been traced."""
        return self._seen[0]

    def by_jax(self, *arrays: Any) -> list[Any]:
        """What the module's entry function computes, with JAX doing the AD."""
        count = len(self.leaves.arrays)
        primals, added = arrays[:count], list(arrays[count:])
        if self.mode is None:
            return self.flat(*primals)

        def of_active(*active: Any) -> tuple[list[Any], tuple[list[Any], list[Any]]]:
            chosen = dict(zip(self.active, active, strict=True))
            leaves = self.flat(*(chosen.get(i, primal) for i, primal in enumerate(primals)))
            outputs, aux = self.returned.split(leaves)
            return [output for output in outputs if is_inexact(output)], (outputs, aux)

        def gradient(*active: Any, given: Sequence[Any] = ()) -> tuple[list[Any], list[Any]]:
            inexact, pull_back, plain = jax.vjp(of_active, *active, has_aux=True)
            _, aux = plain
            return list(pull_back(list(given) or [jnp.ones_like(one) for one in inexact])), aux

        at = [primals[i] for i in self.active]
        if self.mode == "forward":
            _, tangents, (outputs, aux) = jax.jvp(of_active, at, added, has_aux=True)
            return [*outputs, *tangents, *aux]
        if self.mode == "hvp":
            _, derivatives, aux = jax.jvp(gradient, at, added, has_aux=True)
        else:
            derivatives, aux = gradient(*at, given=added)
        return [*derivatives, *aux]

    def arrays(self) -> list[Any]:
        """Copies of the arguments and cotangents, as the entry function takes them."""
        given = (leaf for leaf in self.leaves.arrays if not _is_float0(leaf))
        return [*map(on_host, given), *self._cotangents_on_host()]

    def _cotangents_on_host(self) -> list[Any]:
        """Each with the element type of its result."""
        if not (self.cotangents and self._seen):
            return []
        outputs, _ = self.returned.split(self.returned.leaves.arrays)
        copies = map(on_host, _for_inexact(self.cotangents, outputs))
        pairs = zip(copies, filter(is_inexact, outputs), strict=False)
        return [None if copy is None else copy.astype(output.dtype) for copy, output in pairs]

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

    def lowered(self, staged: Any) -> Any:
        with _settings():
            return staged.lower(lowering_platforms=(self.platform,) if self.platform else None)

    def shapes(self) -> list[Any]:
        """Of the arguments' arrays, with the shardings of those that are on several devices."""
        plain = jax.eval_shape(lambda *leaves: leaves, *self.leaves.arrays)
        return [
            shape.update(sharding=leaf.sharding) if len(_devices(leaf)) > 1 else shape
            for shape, leaf in zip(plain, self.leaves.arrays, strict=True)
        ]

    def lowering(self) -> Callable[["Call"], str]:
        """Lowers `by_jax` of a variant of this call, later, but with today's `jax_enable_x64`."""
        later, shapes = as_now(), self.shapes()

        def lower(variant: Call) -> str:
            try:
                with later():
                    added = []
                    if variant.mode:
                        added = seeds(self, jax.eval_shape(lambda *a: variant.flat(*a), *shapes))
                    staged = self.staged(variant.by_jax, [*shapes, *added])
                    return str(self.lowered(staged).as_text(debug_info=True))
            except (TypeError, ValueError, NotImplementedError) as error:
                said = str(error).partition("\n")[0]
                raise NoDerivative(f"JAX has none: {said}") from error

        return lower

    def lowering_by_jax(self) -> Callable[[], str]:
        return functools.cache(functools.partial(self.lowering(), self))


def name_of(function: Callable[..., Any]) -> str:
    while isinstance(function, functools.partial):
        function = function.func
    return getattr(function, "__name__", type(function).__name__)


def returns_a_pair(value: object, name: str, has_aux: bool) -> bool:
    """It has to with `has_aux`."""
    is_pair = isinstance(value, tuple | list) and len(value) == 2
    if has_aux and not is_pair:
        found = "one array" if pytrees.is_array(value) else f"a {type(value).__name__}"
        found += f" of {len(value)}" if isinstance(value, tuple | list) else ""
        raise InputError(
            f"has_aux=True needs a pair (result, aux), but {name} returns {found}; "
            "return a pair, or leave has_aux out."
        )
    return is_pair


@contextmanager
def _settings() -> Iterator[None]:
    # Newer JAX would make each array that the function closes over a hidden argument.
    with (
        jax_config.embedded_constants_max_bytes(1 << 62),
        jax_config.traceback_in_locations_limit(_DEEPEST_STACK),
    ):
        yield


def as_now() -> Callable[[], AbstractContextManager[None]]:
    """A context in which to trace a variant of a call later, with today's `jax_enable_x64`."""
    x64 = bool(jax.config.jax_enable_x64)  # type: ignore[attr-defined]

    @contextmanager
    def later() -> Iterator[None]:
        with jax.enable_x64(x64), _apart(True):
            yield

    return later


def with_x64(work: Callable[[], Result]) -> Callable[[], Result] | None:
    """None if `jax_enable_x64` is on already."""

    def wide() -> Result:
        with jax.enable_x64(True):
            return work()

    return None if jax.config.jax_enable_x64 else wide  # type: ignore[attr-defined]


def _devices(leaf: Any) -> Any:
    return getattr(getattr(leaf, "sharding", None), "device_set", ())


def on_host(leaf: Any) -> Any:
    if isinstance(leaf, jax.ShapeDtypeStruct | jax.core.Tracer):
        return None
    array = np.array(data_of(leaf))
    return array.astype(jax.dtypes.canonicalize_dtype(array.dtype))


def data_of(leaf: Any) -> Any:
    """A module has a key's data in place of the key."""
    is_key = isinstance(leaf, jax.Array) and jnp.issubdtype(leaf.dtype, jax.dtypes.prng_key)
    return jax.random.key_data(leaf) if is_key else leaf


def is_inexact(array: Any) -> bool:
    if not hasattr(array, "dtype"):
        return isinstance(array, float | complex)
    return bool(jnp.issubdtype(array.dtype, jnp.inexact))


def _is_float0(leaf: Any) -> bool:
    return bool(getattr(leaf, "dtype", None) == jax.dtypes.float0)


def _for_inexact(cotangents: list[Any], outputs: list[Any]) -> list[Any]:
    """If each output has a cotangent, those of the integer ones are left out."""
    if len(cotangents) != len(outputs):
        return cotangents
    return [seed for seed, output in zip(cotangents, outputs, strict=True) if is_inexact(output)]


def seeds(traced: Call, outputs: list[Any]) -> list[Any]:
    """The arguments that AD adds: tangents, or the cotangents once they are seen to fit."""
    outputs, _ = traced.returned.split(outputs)
    inexact = [output for output in outputs if is_inexact(output)]
    if traced.mode and not inexact:
        raise InputError(f"{traced.name} returns no floating-point array, so it has no derivative.")
    tangents = [traced.leaves.arrays[leaf] for leaf in traced.active]
    if traced.mode in (None, "forward"):
        return tangents
    shapes = [output.shape for output in inexact]
    if traced.cotangents is None:
        if (
            len(outputs) > 1
            or shapes != [()]
            or jnp.issubdtype(inexact[0].dtype, jnp.complexfloating)
        ):
            found = ", ".join(f"{output.dtype}{list(output.shape)}" for output in outputs)
            what, remedy = "Reverse mode", "sum it, or pass cotangent=."
            if traced.mode == "hvp":
                what, remedy = "A Hessian-vector product", "sum it."
            if traced.returned.is_pair and not traced.has_aux:
                remedy = f"{_IF_AUX} Otherwise {remedy}"
            raise InputError(
                f"{what} needs a real scalar loss, but {traced.name} returns {found}; {remedy}"
            )
        return tangents if traced.mode == "hvp" else []
    given = _for_inexact(traced.cotangents, outputs)
    if (found_shapes := [tuple(getattr(seed, "shape", ())) for seed in given]) != shapes:
        raise InputError(
            f"cotangent has shapes {found_shapes}, but {traced.name} returns {shapes}."
        )
    for seed, output in zip(given, inexact, strict=True):
        if jnp.iscomplexobj(seed) and not jnp.iscomplexobj(output):
            raise InputError(f"cotangent is complex where {traced.name} returns {output.dtype}.")
    return [jax.ShapeDtypeStruct(output.shape, output.dtype) for output in inexact]
