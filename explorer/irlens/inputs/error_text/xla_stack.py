"""Where a native stack was in XLA, and in which of the libraries that XLA calls."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from irlens.inputs.error_text.crashes import NativeFrame

Backend = Literal["GPU", "CPU", "TPU"]
Phase = Literal["compiling", "running"]

_LIBRARIES: tuple[tuple[str, str, Backend], ...] = (
    ("cudnn", "cuDNN", "GPU"),
    ("cublas", "cuBLAS", "GPU"),
    ("cusolver", "cuSOLVER", "GPU"),
    ("cusparse", "cuSPARSE", "GPU"),
    ("cufft", "cuFFT", "GPU"),
    ("nccl", "NCCL", "GPU"),
    ("cuda", "the CUDA driver", "GPU"),
    ("miopen", "MIOpen", "GPU"),
    ("rocblas", "rocBLAS", "GPU"),
    ("amdhip", "the HIP runtime", "GPU"),
    ("tpu", "libtpu", "TPU"),
)
"""How the names of a library's files begin after `lib`, its name, and whose it is."""
_NAMESPACES: dict[str, Backend] = {"gpu": "GPU", "cpu": "CPU", "jellyfish": "TPU"}
_PARTS = {
    "convolution autotuner": re.compile(r"ConvAlgorithmPicker"),
    "autotuner": re.compile(r"Autotun|AlgorithmPicker"),
    "partitioner": re.compile(r"SpmdPartition|ShardyXLA"),
}
_PHASES: dict[Phase, re.Pattern[str]] = {
    "compiling": re.compile(r"Compile|^HloPass|^RunHloPasses$|^RunBackend$|AlgorithmPicker"),
    "running": re.compile(r"Thunk|Execute"),
}
_ENTRIES = ("ClientCompile", "ClientCompileWithProto", "XLAExecute", "XLAExecuteSharded")
"""The functions by which Reactant enters XLA."""
_IN_PYTHON: dict[Phase, re.Pattern[str]] = {
    "compiling": re.compile(r"jax/_src/compiler\.py.* in backend_compile"),
    "running": re.compile(r"jax/_src/interpreters/pxla\.py.* in __call__"),
}


class InXla(NamedTuple):
    phase: Phase | None
    backend: Backend | None
    library: str | None
    part: str | None
    """Such as `convolution autotuner`, or `pass` and a C++ class."""
    lines: tuple[int, ...]
    """The lines of the paste that name the library and the part."""

    @property
    def is_autotuning(self) -> bool:
        return (self.part or "").endswith("autotuner")


def of(frames: Sequence[NativeFrame], text: str) -> InXla | None:
    """None unless XLA was compiling or running: Enzyme's passes also call its helpers."""
    own = [frame for frame in frames if _is_xlas(frame)]
    phase = _phase(own, text)
    libraries = ((frame, entry) for frame in frames for entry in _LIBRARIES)
    in_library = next(((f, e) for f, e in libraries if f.library.lower().startswith(e[0])), None)
    if phase is None and in_library is None:
        return None
    spaces = (_NAMESPACES.get(name) for frame in own for name in frame.names[:2])
    backend = next(filter(None, spaces), in_library[1][2] if in_library else None)
    part, named_by = _part(own)
    shown = (in_library[0] if in_library else None, named_by or next(iter(own), None))
    lines = tuple(frame.line for frame in shown if frame)
    return InXla(phase, backend, in_library[1][1] if in_library else None, part, lines)


def _is_xlas(frame: NativeFrame) -> bool:
    return bool({"xla", "stream_executor", *_ENTRIES}.intersection(frame.names[:2]))


def _phase(own: list[NativeFrame], text: str) -> Phase | None:
    """Compiling comes first, since the autotuner runs kernels."""
    names = [name for frame in own for name in frame.names[:4]]
    native = (phase for phase, sign in _PHASES.items() if any(map(sign.search, names)))
    lines = [line for line in text.split("\n") if len(line) < 1000]
    python = (phase for phase, sign in _IN_PYTHON.items() if any(map(sign.search, lines)))
    return next(native, None) or next(python, None)


def _part(own: list[NativeFrame]) -> tuple[str | None, NativeFrame | None]:
    for part, sign in _PARTS.items():
        if frame := next((f for f in own if any(map(sign.search, f.names[:4]))), None):
            return part, frame
    for frame in own:
        for owner, method in pairwise(frame.names[:5]):
            is_a_pass = method in ("Run", "RunImpl") and not re.search("HloPass|Compiler", owner)
            if is_a_pass and any("HloPassPipeline" in outer.names for outer in own):
                return f"pass {owner}", frame
    return None, None
