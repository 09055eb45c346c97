"""The inputs for a stage: the user's arrays, checked against its arguments, or generated ones."""

import sys
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np

from irlens.enzyme import ad_request
from irlens.execute import naming, samples
from irlens.execute.runnable import parsed
from irlens.execute.samples import Sample
from irlens.ir import symbols, tensors
from irlens.ir.tensors import Array, Tensor
from irlens.model.errors import InputError, Refused
from irlens.model.table import NONE
from irlens.record.run import Run
from irlens.record.stage import StageRecord

_NARROWED = {"float64": "float32", "int64": "int32", "uint64": "uint32", "complex128": "complex64"}
"""What JAX does to an array without `jax_enable_x64`, and so what the user expects here."""


class Parameter(NamedTuple):
    name: str
    type: str
    tensor: Tensor


class CallSample(Sample):
    """For a module of a call that uses `enzyme_jax_ir`, when the user gave the call's arguments."""

    of_call: list[Array]


def parameters(stage: StageRecord) -> list[Parameter]:
    table = stage.table
    if (entry := symbols.entry(table)) == NONE:
        raise Refused("The module has no function to run.")
    found = []
    labels = naming.arguments(table, entry)
    for number, type_ in enumerate(table.types(symbols.arguments(table, entry))):
        name = f"{number} ({labels[number]})" if labels[number] else str(number)
        if (tensor := tensors.standing_for(type_)) is None:
            raise Refused(f"Argument {name} is a {type_}, which no array can stand for.")
        found.append(Parameter(name, type_, tensor))
    return found


def for_stage(stage: StageRecord, args: Sequence[Any]) -> list[Sample]:
    """The user's arguments, else the traced ones, and then generated ones."""
    expected = parameters(stage)
    own: Sequence[Array | None]
    if args:
        own = checked(expected, _with_seed(stage, expected, _given(stage.run, expected, args)))
    else:
        own = _traced(stage, expected)
    return samples.samples([parameter.tensor for parameter in expected], own)


def made_up(stage: StageRecord) -> list[str]:
    """If arrays were traced, the stage's arguments that they leave to be generated."""
    if all(array is None for array in stage.run.program.arguments):
        return []
    expected = parameters(stage)
    pairs = zip_longest(expected, _traced(stage, expected))
    return [parameter.name for parameter, array in pairs if parameter and array is None]


def for_inputs(run: Run, inputs: Sequence[Sequence[Any]]) -> list[Sample]:
    """The user's `inputs`. Tangents and cotangents that they leave out are the usual ones."""
    run.wait()
    made = []
    for number, args in enumerate(inputs):
        try:
            sample = for_run(run, _with_added(run, args))[0]
        except InputError as error:
            raise InputError(f"In inputs[{number}]: {error}") from None
        made.append(sample._replace(label=f"inputs[{number}]", kind="given"))
    return made


def _with_added(run: Run, args: Sequence[Any]) -> list[Any]:
    traced = run.program.traced
    if not (traced and traced.replay and len(args) == traced.call.leaves.arity):
        return list(args)
    count = len(traced.replay.varied)
    if len(parameters(parsed(run.stages[0]))) == count:
        return list(args)
    return [*args, *for_run(run, ())[0].arrays[count:]]


def for_run(run: Run, args: Sequence[Any]) -> list[Sample]:
    """For the signature that the entry function ends with, since enzyme-wrap changes it."""
    run.wait()
    table = (first := parsed(run.stages[0])).table
    last, whole = parsed(run.after_ad or first), _of_whole_call(run, args)
    try:
        made = for_stage(last, args)
    except InputError:
        if not whole:
            raise
        made = for_stage(last, ())
    names = naming.arguments(table, symbols.entry(table))
    made = [sample._replace(names=names) for sample in made]
    if whole:
        made[0] = with_call = CallSample(*made[0])
        with_call.of_call = whole
    return made


def for_whole_call(stage: StageRecord, own: Sequence[Array | None]) -> list[Sample]:
    """For the call around a module that Enzyme-JAX compiles."""
    return samples.samples([parameter.tensor for parameter in parameters(stage)], own)


def _of_whole_call(run: Run, args: Sequence[Any]) -> list[Array]:
    """`args`, if they are like those that a function which uses `enzyme_jax_ir` was traced with."""
    whole = run.program.traced.whole if run.program.traced else None
    if not (args and whole) or any(array is None for array in whole.arguments):
        return []
    types = map(tensors.type_of, whole.arguments)
    expected = [Parameter("", type_, tensor) for type_ in types if (tensor := tensors.parse(type_))]
    try:
        return checked(expected, _given(run, expected, args))
    except InputError:
        return []


def _traced(stage: StageRecord, expected: Sequence[Parameter]) -> list[Array | None]:
    traced = _with_seed(stage, expected, stage.run.program.arguments)
    if len(traced) > len(expected):
        return []
    try:
        return [a if a is None else _array(p, a) for p, a in zip(expected, traced, strict=False)]
    except InputError:
        # Enzyme-JAX compiles an inner function, whose arguments need not be the traced ones.
        return []


def _with_seed(stage: StageRecord, expected: Sequence[Parameter], own: Sequence[Any]) -> list[Any]:
    """In reverse mode enzyme-wrap adds a seed to the arguments. For a loss it is 1, as in JAX."""
    wraps = ad_request.in_steps(earlier.step for earlier in stage.chain())
    is_reverse = any(wrap.mode == "reverse" for wrap in wraps)
    if own and is_reverse and len(expected) == len(own) + 1 and expected[-1].tensor.shape == ():
        return [*own, 1.0]
    return list(own)


def _given(run: Run, expected: Sequence[Parameter], args: Sequence[Any]) -> list[Any]:
    """The static arguments of a traced function may be repeated in their places, or left out."""
    static = {one.position: one for one in run.program.static}
    if static and max(static) < len(args):
        others = [arg for at, arg in enumerate(args) if at not in static]
        is_repeated = all(repr(args[at]) == one.value for at, one in static.items())
        is_array = any(getattr(args[at], "shape", None) is not None for at in static)
        if len(flatten(others)) == len(expected) and (is_repeated or not is_array):
            for at, one in static.items():
                one.check(args[at])
            args = others
    flat, traced = flatten(args), run.program.traced
    is_flat = len(flat) == len(args) and all(a is b for a, b in zip(flat, args, strict=True))
    if traced and traced.flatten and not is_flat and len(flat) == len(expected):
        return traced.flatten(*args)
    return flat


def flatten(args: Sequence[Any]) -> list[Any]:
    """Pytrees are flattened as `trace` flattens them. Plain arrays need no JAX."""
    if all(isinstance(arg, np.ndarray | np.generic | int | float | complex) for arg in args):
        return list(args)
    from irlens.inputs.jax import pytrees

    leaves = pytrees.flatten(args)
    for name, _, value in leaves.strangers:
        raise InputError(f"Argument {name} is a {type(value).__name__}, not an array.")
    return leaves.arrays


def checked(expected: Sequence[Parameter], given: Sequence[Any]) -> list[Array]:
    if len(given) != len(expected):
        types = ", ".join(parameter.type for parameter in expected[:8])
        if len(expected) > 8:
            types += ", …"
        raise InputError(
            f"The entry function takes {len(expected)} argument(s) ({types}), not {len(given)}."
        )
    return list(map(_array, expected, given))


def _array(parameter: Parameter, value: Any) -> Array:
    shape, _, dtype = parameter.tensor
    jax = sys.modules.get("jax")
    if (
        jax
        and isinstance(value, jax.Array)
        and jax.dtypes.issubdtype(value.dtype, jax.dtypes.prng_key)
    ):
        value = jax.random.key_data(value)
    array = np.asarray(value)
    if array.dtype.name.startswith("void") and array.itemsize == dtype.itemsize:
        array = array.view(dtype)  # what an .npz file makes of bfloat16 and the like
    if array.dtype == object:
        raise InputError(
            f"Argument {parameter.name} must be an array, not a {type(value).__name__}."
        )
    if type(value) in (bool, int, float, complex):
        given, wanted = (tensors.kind(one).replace("u", "i") for one in (array.dtype, dtype))
        fits = "bifc".index(given) <= "bifc".index(wanted)
        if given == wanted == "i" and int(array.astype(dtype)) != value:
            raise InputError(
                f"Argument {parameter.name} is a {parameter.type}, which cannot hold {value}."
            )
    else:
        fits = array.dtype == dtype or _NARROWED.get(array.dtype.name) == dtype.name
    sizes_fit = all(want in (None, size) for want, size in zip(shape, array.shape, strict=False))
    if not fits or array.ndim != len(shape) or not sizes_fit:
        raise InputError(
            f"Argument {parameter.name} must be a {parameter.type}, "
            f"but it is {array.dtype}{list(array.shape)}."
        )
    return array.astype(dtype, copy=False)
