"""A call of a function that stands for `jax.grad(f)`: its keywords, its models, and its results."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp

from irlens.inputs.jax import calling, flattening, flax_nnx, pytrees, request
from irlens.inputs.jax.calling import Call
from irlens.model.errors import InputError
from irlens.model.program import Ad


@dataclass(frozen=True)
class Transformation:
    """What is asked of a function, for any arguments."""

    function: Callable[..., Any]
    mode: Ad | None = "reverse"
    argnums: int | Sequence[int] = 0
    has_aux: bool = False
    with_value: bool = False
    cotangents: list[Any] | None = None
    static: Collection[int] = ()
    traces_numbers: bool = False
    """Whether Python's numbers become arrays, as under `jit` and unlike under `jax.grad`."""

    @property
    def name(self) -> str:
        return calling.name_of(self.function)

    def call(self, args: Sequence[Any], kwargs: Mapping[str, Any], traces_little: bool) -> Call:
        """Its last argument holds the keywords, and its aux all that comes with a derivative.

        If it `traces_little`, what is not differentiated stays as it is, also if it is an array.
        """
        wanted = request.positions("argnums", self.argnums, args) if self.mode else []
        given, names = (*args, dict(kwargs)), self.names(args)

        def is_fixed(position: int, leaf: Any) -> bool:
            if position in wanted or isinstance(leaf, jax.core.Tracer):
                return False
            return traces_little or (pytrees.is_number(leaf) and not self.traces_numbers)

        def function(*traced: Any) -> tuple[Any, Any]:
            *own, keywords = (
                new if position in wanted else _in_order(new, old)
                for position, (new, old) in enumerate(zip(traced, given, strict=True))
            )
            changes = flax_nnx.watch(traced)
            value = self.function(*own, **keywords)
            is_pair = calling.returns_a_pair(value, self.name, self.has_aux)
            result, aux = value if self.has_aux else (value, None)
            if self.mode == "reverse" and self.cotangents is None:
                self._refuse_all_but_a_loss(result, is_pair)
            return result, (aux, result if self.with_value else None, changes())

        function.__name__ = self.name
        leaves = pytrees.flatten(given, names, self.static, is_fixed)
        request.refuse_shared_variables(given, names, list(self.static))
        for position in wanted:
            request.active_leaves(leaves, [position], position)
        return Call(
            function,
            leaves,
            self.mode,
            request.active_leaves(leaves, wanted, self.argnums) if wanted else [],
            self.cotangents,
            argnums=wanted[0] if wanted and isinstance(self.argnums, int) else tuple(wanted),
            has_aux=True,
        )

    def names(self, args: Sequence[Any]) -> list[str]:
        known = request.parameter_names(self.function)
        return [*(pytrees.name_of(position, known) for position in range(len(args))), "kwargs"]

    def results(
        self, call: Call, arrays: Sequence[Any], args: Sequence[Any], kwargs: Mapping[str, Any]
    ) -> Any:
        """What JAX's own transformation returns. The user's nnx models get their new state."""
        *found, (aux, value, changes) = flattening.results(call, arrays)
        flax_nnx.update((*args, dict(kwargs)), changes)
        if self.with_value:
            return (value, aux) if self.has_aux else value, *found
        if self.has_aux:
            found.append(aux)
        return found[0] if len(found) == 1 else tuple(found)

    def _refuse_all_but_a_loss(self, result: Any, is_pair: bool) -> None:
        if pytrees.is_array(result) or pytrees.is_number(result):
            type_ = jax.typeof(result)
            if type_.shape == () and jnp.issubdtype(type_.dtype, jnp.floating):
                return
            found = f"{type_.dtype}{list(type_.shape)}"
        else:
            found = f"a {type(result).__name__}"
        remedy = "; pass has_aux=True" if is_pair and not self.has_aux else ""
        raise InputError(
            f"A gradient needs a real scalar, but {self.name} returns {found}{remedy}."
        )


def _in_order(new: Any, old: Any) -> Any:
    """Flattening sorts a dictionary, and `jax.grad` sorts only those that it differentiates."""
    if new is old:
        return new
    if type(old) is dict:
        return {key: _in_order(new[key], old[key]) for key in old}
    if type(old) in (list, tuple):
        return type(old)(map(_in_order, new, old))
    return new
