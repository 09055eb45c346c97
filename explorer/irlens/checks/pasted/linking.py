"""The finding for a pasted report that `lower-jit` could not load a kernel."""

import re
from typing import NamedTuple

from irlens.checks import blame
from irlens.checks.pasted.placing import placed
from irlens.inputs.error_text.error_report import ErrorReport
from irlens.inputs.error_text.linking import LinkError
from irlens.model.finding import Finding
from irlens.model.kinds import Kind

PASS = "lower-jit"
_MOST_NAMED = 5
_RAISE = "With `raise=true`, Reactant turns kernels into StableHLO, which needs no linking."


class _Provider(NamedTuple):
    symbols: str
    """A pattern for how they begin."""
    name: str
    advice: str


_PROVIDERS = (
    _Provider(
        "_?__nv_",
        "CUDA's libdevice",
        "A kernel that runs on the CPU has no libdevice, and pass libdevice-funcs-raise left this "
        "call in it. Write that function with others in the kernel, or try a newer release.",
    ),
    _Provider(
        "_?__oc[mk]l_",
        "ROCm's device library",
        "A kernel that runs on the CPU lacks that library. Write that function with others.",
    ),
    _Provider(
        "_?(?:i?jl_|julia_|gpu_(?:report|signal|malloc|gc))",
        "Julia's runtime",
        "The kernel throws, allocates or dispatches at run time: make it type-stable, and take "
        "out what can throw.",
    ),
    _Provider("_?P?MPI_", "MPI", "Load MPI.jl, and call `MPI.Init()`, before you compile."),
    _Provider(
        "_?(?:cu[A-Z]|cuda[A-Z]|mgpu)",
        "the CUDA driver",
        "The kernel was lowered for a GPU: check that this process has CUDA and a GPU client.",
    ),
    _Provider(
        "_?(?:__kmpc_|omp_)",
        "OpenMP",
        "Load an OpenMP runtime into the process, or give lower-jit `openmp=false`.",
    ),
    _Provider(
        "_?__(?:trunc|extend|gnu_[fh]2|float|fix|u?(?:div|mod|mul)ti)",
        "the compiler's runtime library",
        "The CPU has no instruction for a number type in the kernel: use 32 or 64 bits there.",
    ),
)
_WINDOWS_CONSTANT = re.compile(r"__(?:real|[xyz]mm)@")


def finding(report: ErrorReport, error: LinkError) -> Finding:
    message = f"Pass {PASS} could not load a kernel{blame.quoted(error.words)}"
    evidence, advice = "", ""
    if error.missing:
        first = error.missing[0]
        known = (one for one in _PROVIDERS for name in error.missing if re.match(one.symbols, name))
        provider = next(known, None)
        message = f"Pass {PASS} could not link a kernel: {_not_found(error.missing, provider)}."
        advice = provider.advice if provider else "Load the library that has it before you compile."
        advice += f" Once you have the module, `irlens find module.mlir {first}` finds the call."
    elif any(map(_WINDOWS_CONSTANT.match, error.unmade)):
        evidence = "Those symbols are the kernel's own constants, as Windows names them."
        advice = f"The fault is in the JIT on Windows, and not in your code. {_RAISE}"
    elif report.host != "jax":
        advice = _RAISE
    found = Finding(Kind.PASS_FAILURE, "error", message, pass_name=PASS, detail=error.text)
    return placed(found.plus(evidence, advice=advice), report, None, error.line)


def _not_found(symbols: tuple[str, ...], provider: _Provider | None) -> str:
    names = ", ".join(name[:100] for name in symbols[:_MOST_NAMED])
    if len(symbols) > _MOST_NAMED:
        names += f" and {len(symbols) - _MOST_NAMED} more"
    is_of_all = provider and all(re.match(provider.symbols, name) for name in symbols)
    whose = f", of {provider.name}," if provider and is_of_all else ""
    if len(symbols) == 1:
        return f"the symbol {names}{whose} is not found"
    return f"the symbols {names}{whose} are not found"
