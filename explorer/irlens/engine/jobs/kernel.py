"""Compile a kernel with Enzyme's JIT, and run it in a child process that may die of it."""

import ctypes
import mmap
import os
import re
import sys
import tempfile
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from irlens.engine.jobs import wheel
from irlens.engine.protocol import Kernel, KernelCall, KernelRun, Stop
from irlens.enzyme import diagnostics
from irlens.ir.tensors import Array
from irlens.model.errors import KernelStopped, Refused
from irlens.workers.exits import exit_cause

_JIT = "lower-jit{jit=true backend=cpu openmp=false}"
_ALLOCA_BYTES = 1 << 20
# The words of guard.mlir.
_COUNT, _FIRST_BUFFER, _SHADOW_WORDS = 7, 72, 3


def prepare(kernels: list[Kernel]) -> None:
    for kernel in kernels:
        _compiled(kernel.text)


@lru_cache(maxsize=1024)
def _compiled(text: str) -> Callable[[object], None]:
    with tempfile.TemporaryFile() as log:
        usual = os.dup(2)
        os.dup2(log.fileno(), 2)
        try:
            _, lowered = wheel.enzyme_call().run_pass_pipeline([], text, _JIT)
        except (RuntimeError, ValueError):
            log.seek(0)
            said = diagnostics.last_words(log.read().decode(errors="replace"))
            raise Refused(f"Enzyme's JIT cannot compile the kernel: {said[:300]}") from None
        finally:
            os.dup2(usual, 2)
            os.close(usual)
    # The pass leaves the function's address as the first bytes of a string.
    (config,) = re.findall(r'backend_config = "((?:[^"\\]|\\.)*)"', lowered)
    raw = re.sub(rb"\\(\\|\w\w)", _unescaped, config.encode())
    return ctypes.CFUNCTYPE(None, ctypes.c_void_p)(int.from_bytes(raw[:8], sys.byteorder))


def _unescaped(found: re.Match[bytes]) -> bytes:
    return found[1] if found[1] == b"\\" else bytes.fromhex(found[1].decode())


def run(call: KernelCall, arrays: list[Array], want_writers: bool = False) -> KernelRun:
    kernel, function = call.kernel, _compiled(call.kernel.text)
    buffers = [_shared(array.size, array.dtype).reshape(array.shape) for array in arrays]
    for buffer, array in zip(buffers, arrays, strict=True):
        buffer[...] = array
    memory = [*buffers, *(_shared(_ALLOCA_BYTES, np.uint8) for _ in range(kernel.allocas or 0))]
    shadows = [_shared(one.size * _SHADOW_WORDS, np.int32) for one in memory]
    words = _shared(_FIRST_BUFFER + 5 * (len(memory) + 1), np.int64)
    words[_COUNT] = len(memory) + 1
    for row, one, shadow in zip(
        words[_FIRST_BUFFER + 5 :].reshape(-1, 5), memory, shadows, strict=True
    ):
        log2 = one.itemsize.bit_length() - 1
        row[:] = one.ctypes.data, one.nbytes, log2, shadow.ctypes.data, one.nbytes
    if kernel.allocas is None:
        addresses = [buffer.ctypes.data for buffer in buffers]
    else:
        addresses = [(number << 40) + (1 << 39) for number in range(1, len(buffers) + 1)]
    pointers = (ctypes.c_void_p * (len(buffers) + 1))(words.ctypes.data, *addresses)

    if (child := os.fork()) == 0:
        try:
            function(pointers)
            words[0] = words[0] or -1
        finally:
            os._exit(0)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if words[0] != -1:
        raise _stopped(call, words[:5].tolist(), status, buffers)
    writers = (shadows[at][2::_SHADOW_WORDS].copy() for at in call.returned if want_writers)
    return KernelRun([buffers[at].copy() for at in call.returned], list(writers))


def _shared(count: int, dtype: np.typing.DTypeLike) -> Array:
    """Zeros that a child's writes reach, and that take no memory until then."""
    return np.frombuffer(mmap.mmap(-1, count * np.dtype(dtype).itemsize or 1), dtype, count)


def _stopped(call: KernelCall, words: list[int], status: int, buffers: list[Array]) -> Refused:
    why, op, *details = words
    op = op or call.op
    if why == Stop.INDEX:
        dimension, index, size = details
        what = f"uses index {index} in dimension {dimension}, whose size is {size}"
        return KernelStopped("out-of-bounds", op, what)
    if why == Stop.OUTSIDE:
        number, offset, size = details
        begins = "too many bytes from " if number and 0 <= offset < size else ""
        return KernelStopped("out-of-bounds", op, f"accesses {begins}{_place(details, buffers)}")
    if why == Stop.RACE:
        what = f"accesses {_place(details, buffers)}, as another thread does, and one writes it"
        return KernelStopped("race", op, what)
    if why == Stop.UNDEFINED:
        return KernelStopped("undefined", op, "has no defined result")
    if why == Stop.TOO_LARGE:
        return Refused("The kernel has an alloca of over 1 MB, or over 32 nested parallel loops.")
    return KernelStopped("undefined", op, f"ends its process ({exit_cause(status)})")


def _place(details: list[int], buffers: list[Array]) -> str:
    number, offset, size = details
    if number == 0:
        return "an address that is in no buffer"
    if number > len(buffers):
        return f"byte {offset} of a local buffer of {size}"
    buffer = buffers[number - 1]
    element, within = divmod(offset, buffer.itemsize)
    if within:
        return f"byte {offset} of buffer {number - 1}, which has {size}"
    return f"element {element} of buffer {number - 1}, which has {buffer.size}"
