"""A JAX function and its arguments as a Program."""

import functools
import inspect
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax._src import config as jax_config
from jaxlib.mlir import ir

from irlens.enzyme import ad_call
from irlens.inputs import programs
from irlens.inputs.jax import enzyme_jax, pytrees, source_lines
from irlens.inputs.pipelines import Resolved
from irlens.model.errors import InputError, Refused
from irlens.model.finding import Finding
from irlens.model.program import Mode, Program
from irlens.model.types import Type
from irlens.pipeline import steps, tree

Result = TypeVar("Result")

_DEEPEST_STACK = 64
"""JAX keeps 10 frames, and a library such as diffrax has more than that under the user's."""


@dataclass(frozen=True)
class Call:
    """A function with its arguments flattened, and the derivative that is asked of it."""

    function: Callable[..., Any]
    leaves: pytrees.Leaves
    mode: Mode | None
    active: list[int]
    """The leaves to differentiate by."""
    cotangents: list[Any] | None

    @property
    def name(self) -> str:
        function = self.function
        while isinstance(function, functools.partial):
            function = function.func
        return getattr(function, "__name__", type(function).__name__)

    def flat(self, *arrays: Any) -> list[Any]:
        return list(jax.tree.leaves(self.function(*self.leaves.rebuild(arrays))))

    def by_jax(self, *arrays: Any) -> list[Any]:
        """What the module's entry function computes, with JAX doing the AD."""
        count = len(self.leaves.arrays)
        primals, seeds = arrays[:count], arrays[count:]
        if self.mode is None:
            return self.flat(*primals)

        def of_active(*active: Any) -> tuple[list[Any], list[Any]]:
            chosen = dict(zip(self.active, active, strict=True))
            outputs = self.flat(*(chosen.get(i, primal) for i, primal in enumerate(primals)))
            return [output for output in outputs if _is_inexact(output)], outputs

        at = [primals[i] for i in self.active]
        if self.mode == "forward":
            _, tangents, outputs = jax.jvp(of_active, at, list(seeds), has_aux=True)
            return [*outputs, *tangents]
        inexact, pull_back, _ = jax.vjp(of_active, *at, has_aux=True)
        return list(pull_back(list(seeds) or [jnp.ones_like(output) for output in inexact]))

    def arrays(self) -> list[Any]:
        """Copies of the arguments and cotangents, as the entry function takes them."""
        given = [*self.leaves.arrays, *(self.cotangents or ())]
        return [
            _on_host(leaf) for leaf in given if getattr(leaf, "dtype", None) != jax.dtypes.float0
        ]

    def lowering_by_jax(self) -> Callable[[], str]:
        """Put off until it is wanted, but with today's setting of `jax_enable_x64`."""
        x64 = bool(jax.config.jax_enable_x64)  # type: ignore[attr-defined]
        plain = jax.eval_shape(lambda *leaves: leaves, *self.leaves.arrays)
        shapes = [
            shape.update(sharding=leaf.sharding) if len(_devices(leaf)) > 1 else shape
            for shape, leaf in zip(plain, self.leaves.arrays, strict=True)
        ]

        @functools.cache
        def lower() -> str:
            try:
                with jax.enable_x64(x64):
                    seeds = _seeds(self, jax.eval_shape(self.flat, *shapes))
                    return str(
                        _lower(self.by_jax, self, [*shapes, *seeds]).as_text(debug_info=True)
                    )
            except (TypeError, ValueError, NotImplementedError) as error:
                raise Refused(f"JAX has none: {str(error).splitlines()[0]}") from error

        return lower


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


def program(traced: Call, pipeline: Resolved, seconds: float | None) -> Program:
    """If the function gives a module and a pipeline to Enzyme-JAX, those are the Program."""
    with enzyme_jax.intercepted(seconds) as compilations:
        lowered = _lower(traced.flat, traced, traced.leaves.arrays)
        seeds = _seeds(traced, jax.tree.leaves(lowered.out_info))
        if compilations and traced.mode:
            compilations.clear()
            _lower(traced.by_jax, traced, [*traced.leaves.arrays, *seeds])
    if compilations:
        text, pipeline = _most_telling(compilations)
    else:
        text = _module_text(traced, lowered)
    sources = source_lines.collect(text)
    why = "the pipeline that Enzyme-JAX ran" if compilations else programs.ENZYME_JAX_DEFAULT
    return Program(
        text,
        pipeline.text,
        traced.name,
        None,
        traced.mode,
        sources,
        pipeline.notes,
        host="jax",
        pipeline_choice=why,
    )


def _is_inexact(array: Any) -> bool:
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
        if position == number % count and _is_inexact(leaves.arrays[leaf])
    ]
    if not active:
        raise InputError(
            f"argnums={argnums!r} selects no floating-point array to differentiate by."
        )
    return active


def _seeds(traced: Call, outputs: list[Any]) -> list[Any]:
    """The arguments that AD adds: tangents, or the cotangents once they are seen to fit."""
    inexact = [output for output in outputs if _is_inexact(output)]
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
        given = [seed for seed, output in zip(given, outputs, strict=True) if _is_inexact(output)]
    if (found_shapes := [tuple(getattr(seed, "shape", ())) for seed in given]) != shapes:
        raise InputError(
            f"cotangent has shapes {found_shapes}, but {traced.name} returns {shapes}."
        )
    return [jax.ShapeDtypeStruct(output.shape, output.dtype) for output in inexact]


def _lower(function: Callable[..., Any], traced: Call, arrays: Sequence[Any]) -> Any:
    def fresh(*leaves: Any) -> Any:  # a new function, which JAX has in none of its caches
        return function(*leaves)

    fresh.__name__ = _symbol(traced)
    # Newer JAX would make each array that the function closes over a hidden argument.
    with (
        jax_config.embedded_constants_max_bytes(1 << 62),
        jax_config.traceback_in_locations_limit(_DEEPEST_STACK),
    ):
        return jax.jit(fresh, keep_unused=True).lower(*arrays)


def _symbol(traced: Call) -> str:
    return re.sub(r"\W", "", traced.name, flags=re.ASCII) or "f"


def _module_text(traced: Call, lowered: Any) -> str:
    module = lowered.compiler_ir("stablehlo").operation.clone()
    with module.context:
        table = ir.SymbolTable(module.operation)
        main = table["main"]
        block = main.regions[0].blocks[0]
        # Effects such as debug printing add tokens that are not the user's arguments.
        if len(block.arguments) != len(traced.leaves.names):
            raise InputError(f"{traced.name} has side effects or hidden arguments; remove them.")
        for argument, label in zip(block.arguments, traced.leaves.names, strict=True):
            argument.set_location(ir.Location.name(label))
        if traced.mode is None:
            return str(module.get_asm(enable_debug_info=True))
        name = _symbol(traced)
        while name in table:
            name += "_"
        ir.SymbolTable.set_symbol_name(main, name)
        ir.SymbolTable.set_visibility(main, "private")
        arguments = [Type(argument.type) for argument in block.arguments]
        results = [
            Type(value.type) for value in block.operations[len(block.operations) - 1].operands
        ]
        given: Any = main.attributes["arg_attrs"] if "arg_attrs" in main.attributes else ()  # noqa: SIM401
        shardings = [
            next((f"{a.name} = {a.attr}" for a in own if a.name.endswith(".sharding")), "")
            for own in given
        ]
        text: str = module.get_asm(enable_debug_info=True)
    signature = ad_call.Signature(
        name, arguments, traced.leaves.names, results, traced.active, shardings
    )
    if traced.mode == "forward":
        entry = ad_call.forward(signature)
    else:
        entry = ad_call.reverse(signature, seeded=traced.cotangents is not None)
    end = text.rindex("\n} loc(")
    return f"{text[:end]}\n{entry}{text[end:]}"


def _most_telling(compilations: list[enzyme_jax.Compilation]) -> tuple[str, Resolved]:
    """The last compilation that differentiates, else the last one."""

    def ad_depth(compilation: enzyme_jax.Compilation) -> int:
        return sum(s.name == "enzyme-wrap" for s in steps.split(tree.parse(compilation.pipeline)))

    text, passes = max(reversed(compilations), key=ad_depth)
    if (count := len(set(compilations))) == 1:
        return text, Resolved(passes)
    message = (
        f"Enzyme-JAX compiles {count} modules for this call. All of them compile, "
        "but only this one is shown and checked."
    )
    return text, Resolved(passes, (Finding("not-checked", "note", message),))
