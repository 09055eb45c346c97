"""Compile and run a StableHLO module on XLA."""

import os
import re
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import lru_cache, partial
from itertools import repeat
from pathlib import Path
from typing import Any

import jax
import numpy as np
from jax._src import compiler, xla_bridge
from jax._src.interpreters import mlir
from jax._src.op_shardings import get_num_ways_dim_sharded
from jax._src.sharding_impls import GSPMDSharding
from jaxlib import lapack, xla_client
from jaxlib.mlir import ir

from irlens.engine.jobs import kernel_calls, reshards
from irlens.engine.protocol import Compiled, KernelCall, ToCompile, ValueSummary, WatchedValues
from irlens.ir import tensors
from irlens.ir.devices import device_count
from irlens.ir.tensors import Array
from irlens.model.errors import InputError, Refused, XlaRefused

# The notebook's process may hold the accelerator too.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
jax.config.update("jax_enable_x64", True)

DONATION = r"tf\.aliasing_output|jax\.buffer_donor"
_MOST_DEVICES = 256
_KEPT_BYTES = 256 << 20
_KEPT_ITERATIONS = 1000
_BYTES_PER_ARRAY = 2048
"""In a replay, charged on top of an array's elements, so that not millions of scalars are kept."""
_UNOPTIMISED = {
    "xla_backend_optimization_level": 0,
    "xla_cpu_use_fusion_emitters": False,
    "xla_cpu_parallel_codegen_split_count": 1,
}


def warm() -> None:
    backend_named("cpu")


def run(
    text: str,
    calls: list[list[Array]],
    backend: str,
    without: tuple[str, ...],
    unoptimised: bool,
    kernels: tuple[KernelCall, ...],
) -> list[list[Array]]:
    """`without` names passes of XLA to leave out."""
    with explained(), kernel_calls.running(kernels):
        executable = _cached(text, backend, without, unoptimised, kernels)
        if len(executable.local_devices()) > 1 or re.search(DONATION, text):
            return [execute(executable, arguments) for arguments in calls]
        # The calls of a finite difference have most of their arguments in common.
        distinct = {id(array): array for arguments in calls for array in arguments}
        placed = jax.device_put(distinct, executable.local_devices()[0])
        return [_results(executable, [placed[id(a)] for a in arguments]) for arguments in calls]


def compile_all(modules: list[ToCompile], threads: int) -> None:
    """For `run` to find them ready. One that XLA refuses is left for `run` to say why."""

    def attempt(module: ToCompile) -> None:
        with suppress(Refused), explained():
            _cached(module.text, "cpu", module.without, module.unoptimised, ())

    with ThreadPoolExecutor(threads) as side_by_side:
        list(side_by_side.map(attempt, modules))


def probe(
    text: str,
    kernels: tuple[KernelCall, ...],
    arguments: list[Array],
    groups: list[list[int]],
    without: tuple[str, ...],
) -> WatchedValues:
    """After those of the kernels, callback number `n` hands over the values in `groups[n]`."""
    seen: dict[int, ValueSummary] = {}
    room = _KEPT_BYTES

    def take(value: int, handed: Any) -> None:
        nonlocal room
        record, array = seen.setdefault(value, ValueSummary()), np.asarray(handed)
        if record.count == len(record.arrays) < _KEPT_ITERATIONS and array.nbytes <= room:
            room -= array.nbytes
            record.arrays.append(array.copy())
        _note(record, array)

    return WatchedValues(_watch(text, kernels, arguments, groups, take, without), seen)


def replay(
    text: str,
    kernels: tuple[KernelCall, ...],
    arguments: list[Array],
    groups: list[list[int]],
    value: int,
    time: int,
) -> dict[int, Array]:
    """What `probe` had no room for: `value` by time, for as many times around `time` as fit."""
    kept: dict[int, Array] = {}
    count = 0

    def take(which: int, handed: Any) -> None:
        nonlocal count
        if which == value:
            array = np.asarray(handed)
            span = max(1, _KEPT_BYTES // (array.nbytes + _BYTES_PER_ARRAY))
            if count // span == time // span:
                kept[count] = array.copy()
            count += 1

    _watch(text, kernels, arguments, groups, take, ())
    return kept


def _watch(
    text: str,
    kernels: tuple[KernelCall, ...],
    arguments: list[Array],
    groups: list[list[int]],
    take: Callable[[int, Any], None],
    without: tuple[str, ...],
) -> list[Array]:
    def callback(group: list[int], *arrays: Any) -> tuple[()]:
        for value, array in zip(group, arrays, strict=True):
            take(value, array)
        return ()

    callbacks = [*kernel_calls.callbacks(kernels), *(partial(callback, group) for group in groups)]
    with explained(), kernel_calls.running(kernels):
        return execute(compiled(text, "cpu", _leaving_out(without), callbacks), arguments)


def _note(record: ValueSummary, array: Array) -> None:
    numbers = tensors.widest(array)
    finite = np.isfinite(numbers)
    magnitudes = np.abs(numbers) if numbers.dtype.kind == "c" else numbers
    if finite.any():
        record.low = min(record.low, float(magnitudes[finite].min()))
        record.high = max(record.high, float(magnitudes[finite].max()))
    nans = int(np.isnan(numbers).sum())
    record.nans += nans
    record.infinities += int((~finite).sum()) - nans
    if not finite.all() and record.first_bad is None:
        record.first_bad = record.count
    record.count += 1


def passes(text: str, backend: str, folder: str) -> Compiled:
    """XLA writes its module after each pass that changed it."""
    with explained():
        executable = compiled(text, backend, {"xla_dump_to": folder, "xla_dump_hlo_pass_re": ".*"})
    dumps = [("hlo", path.read_text()) for path in Path(folder).glob("*.before_optimizations.txt")]
    for path in sorted(Path(folder).glob("*.txt")):
        if found := re.search(r"\.\d{4}\.([^.]+)\.after_(.+?)(?:\.before_.*)?\.txt$", path.name):
            dumps.append((found[1] if found[2] == "pipeline-start" else found[2], path.read_text()))
    dumps.append(("compiled", executable.hlo_modules()[0].to_string()))
    return Compiled(dumps, *estimates(executable))


def estimates(executable: Any) -> tuple[float | None, float | None, int]:
    """FLOPs, bytes accessed, and the most bytes held at once."""
    cost, memory = executable.cost_analysis() or {}, executable.get_compiled_memory_stats()
    sizes = (memory.argument_size_in_bytes, memory.output_size_in_bytes, memory.temp_size_in_bytes)
    return cost.get("flops"), cost.get("bytes accessed"), sum(sizes) - memory.alias_size_in_bytes


def temporaries(text: str) -> int:
    """The bytes that a module needs on the CPU beyond its arguments and results."""
    with explained():
        return int(compiled(text, "cpu").get_compiled_memory_stats().temp_size_in_bytes)


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except (ir.MLIRError, jax.errors.JaxRuntimeError) as error:
        raise XlaRefused(" ".join(str(error).split())[:4000]) from None


def backend_named(name: str | None) -> Any:
    try:
        return xla_bridge.get_backend(name)
    except RuntimeError:
        known = ", ".join(xla_bridge.backends())
        raise InputError(
            f"There is no backend {name!r} here, only {known}, and interpreter for running a stage."
        ) from None


@lru_cache(maxsize=4)
def _client(backend: str, devices: int) -> Any:
    client = backend_named(backend)
    if devices <= len(client.devices()):
        return client
    if backend != "cpu" or devices > _MOST_DEVICES:
        raise Refused(f"It needs {devices} devices, which backend {backend} does not have.")
    return xla_client.make_cpu_client(num_devices=devices)


@lru_cache(maxsize=24)
def _cached(
    text: str,
    backend: str,
    without: tuple[str, ...],
    unoptimised: bool,
    kernels: tuple[KernelCall, ...],
) -> Any:
    flags, callbacks = _leaving_out(without), kernel_calls.callbacks(kernels)
    if unoptimised:
        # Whether XLA takes a module is for its usual settings to say, and it may not know these.
        with suppress(jax.errors.JaxRuntimeError):
            return compiled(text, backend, flags | _UNOPTIMISED, callbacks)
    return compiled(text, backend, flags, callbacks)


def _leaving_out(names: tuple[str, ...]) -> dict[str, Any]:
    return {"xla_disable_hlo_passes": ",".join(names)} if names else {}


def compiled(
    text: str, backend: str, flags: dict[str, Any] | None = None, callbacks: list[Any] | None = None
) -> Any:
    count = device_count(text)
    client = _client(backend, count)
    if "lapack_" in text:  # JAX does this when it lowers such a call, and without it XLA crashes
        lapack._lapack.initialize()  # type: ignore[attr-defined]  # noqa: SLF001
    chosen = client.devices()[:count]
    ids = np.array([[device.id for device in chosen]])
    options = compiler.get_compile_options(1, count, ids, env_options_overrides=flags)
    if count > 1:
        build = options.executable_build_options
        build.use_shardy_partitioner = "sdy." in text
        build.allow_spmd_sharding_propagation_to_output = [True]
    with mlir.make_ir_context() as context:
        context.allow_unregistered_dialects = True
        module = ir.Module.parse(text)
        # The compiler that printed this made `@main` private, and XLA would delete it.
        main = ir.SymbolTable(module.operation)["main"]
        main.attributes["sym_visibility"] = ir.StringAttr.get("public")
        if "sdy." in text:
            reshards.to_constraints(module)
        devices = xla_client.DeviceList(tuple(chosen))
        return client.compile_and_load(module, devices, options, *filter(None, [callbacks]))


def buffers(executable: Any, arguments: list[Array]) -> list[Any]:
    """Copies, because a module may donate its arguments and calls may share them."""
    devices = executable.local_devices()
    if len(devices) == 1:
        return [jax.device_put(array.copy(), devices[0]) for array in arguments]
    layouts = (GSPMDSharding(devices, one) for one in executable.get_parameter_shardings() or ())
    return [jax.device_put(a.copy(), layout) for a, layout in zip(arguments, layouts, strict=True)]


def execute(executable: Any, arguments: list[Array]) -> list[Array]:
    return _results(executable, buffers(executable, arguments))


def _results(executable: Any, given: list[Any]) -> list[Array]:
    devices = executable.local_devices()
    pieces = executable.execute_sharded(given).disassemble_into_single_device_arrays()
    if len(devices) == 1:
        return [np.array(whole) for (whole,) in pieces]
    layouts = (GSPMDSharding(devices, one) for one in executable.get_output_shardings())
    return list(map(_assembled, pieces, layouts))


def _assembled(pieces: list[Any], layout: Any) -> Array:
    """XLA only shards a result evenly."""
    sharding = layout._to_xla_hlo_sharding(pieces[0].ndim)  # noqa: SLF001 (JAX has no public way)
    tiles = get_num_ways_dim_sharded(sharding)[0]
    shape = tuple(
        size * count for size, count in zip(pieces[0].shape, tiles or repeat(1), strict=False)
    )
    return np.array(jax.make_array_from_single_device_arrays(shape, layout, pieces))
