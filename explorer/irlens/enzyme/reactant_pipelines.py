"""Reactant.jl's pipelines for the CPU, one for each name of its `optimize=`.

They follow `src/compiler/Compiler.jl` and `OptimizationPasses.jl` of Reactant 0.2.280. The lists
of patterns come from the installed Enzyme, as Reactant's come from its own.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from irlens.pipeline import steps, tree
from irlens.pipeline.tree import Pipeline

PREFIX = "reactant:"
NAMES = tuple(
    PREFIX + name
    for name in (
        "all",
        "none",
        "noopt",
        "only_enzyme",
        "no_enzyme",
        "before_enzyme",
        "after_enzyme",
        "before_kernel",
        "before_raise",
        "before_jit",
        "canonicalize",
        "just_batch",
        "probprog",
    )
)
DEFAULT = NAMES[0]

Direction = Literal["none", "up", "down"]


@dataclass(frozen=True)
class Options:
    """Those of Reactant's `CompileOptions` that choose patterns, with its defaults."""

    no_nan: bool = False
    all_finite: bool = False
    propagate: Direction = "up"
    """Where transposes and reshapes are moved."""
    scatter_gather: bool = True
    pad: bool = True
    detect_structured_tensors: bool = False
    raise_to_blas: bool = True
    is_sharded: bool = False


class Patterns(NamedTuple):
    optimising: str
    lowering: str
    """Of wrap, extend and rotate."""


PatternsFor = Callable[[Options], Patterns]

_NEVER_USED = ("convert_mul_convert", "associative_binary_op_reordering<1>")
_MARK_EFFECTS = "mark-func-memory-effects"
_SROA = "sroa-wrappers{instcombine=false instsimplify=true attributor=true}"
_AD = (
    'enzyme{postpasses="arith-raise{stablehlo=true},canonicalize,cse,canonicalize,'
    "remove-unnecessary-enzyme-ops,enzyme-simplify-math,canonicalize,cse,canonicalize,"
    'arith-raise{stablehlo=true}"}'
)
_CLEAN_UP = "canonicalize,remove-unnecessary-enzyme-ops,enzyme-simplify-math"
_KERNELS = "lower-kernel{backend=cpu},canonicalize"
_IMPULSE = (
    'expand-impulse{debug-dump=false postpasses="arith-raise{stablehlo=true}"},'
    "lower-impulse-to-stablehlo{backend=cpu},outline-enzyme-regions"
)
_LIBRARY_CALLS = ",".join(
    [
        *(
            f"lower-enzymexla-{kind}{{backend=cpu blas_int_width=64}}"
            for kind in ("linalg", "blas", "lapack")
        ),
        "lower-enzymexla-math",
        "lower-enzymexla-mpi{backend=cpu}",
    ]
)
# Reactant's own has jit=true, which makes and loads machine code. The IR differs in an address.
_JIT = "lower-jit{openmp=true backend=cpu jit=false},symbol-dce"
_RAISE_KERNELS = (
    "canonicalize,llvm-to-memref-access,canonicalize,convert-llvm-to-cf,canonicalize,"
    "enzyme-lift-cf-to-scf,canonicalize,func.func(canonicalize-loops),canonicalize-scf-for,"
    "canonicalize,libdevice-funcs-raise,canonicalize,affine-cfg,canonicalize,"
    "func.func(canonicalize-loops),canonicalize,llvm-to-affine-access,canonicalize,"
    "delinearize-indexing,canonicalize,simplify-affine-exprs,affine-cfg,canonicalize,"
    "func.func(affine-loop-invariant-code-motion),canonicalize,sort-memory,func.func(kernelcast),"
    "raise-affine-to-stablehlo{prefer_while_raising=false},canonicalize,arith-raise{stablehlo=true}"
)


def build(name: str, options: Options, patterns_for: PatternsFor) -> Pipeline:
    """What `@compile optimize=:NAME` runs. Shardy's passes are not part of it."""
    name = name.removeprefix(PREFIX)
    without_patterns = {
        "none": "",
        "canonicalize": f"{_MARK_EFFECTS},canonicalize",
        "just_batch": "enzyme-batch",
        "only_enzyme": f"{_MARK_EFFECTS},enzyme-batch,{_AD},{_CLEAN_UP}",
        "noopt": f"{_MARK_EFFECTS},enzyme-batch,{_AD},{_CLEAN_UP},{_LIBRARY_CALLS},{_JIT}",
    }
    if name in without_patterns:
        return tree.parse(without_patterns[name])

    optimise = _optimiser(options, patterns_for)
    opening = _optimiser(options, patterns_for, first=True, with_patterns=name != "after_enzyme")
    start = f"{_MARK_EFFECTS},{opening},enzyme-batch"
    after_ad = f"{optimise},{_CLEAN_UP},{optimise}"
    middle = f"{start},{optimise},{_AD},{after_ad}"
    raising = "canonicalize"
    if options.is_sharded:  # Reactant then raises kernels, which it could not shard otherwise
        raising = _RAISE_KERNELS if name == "after_enzyme" else f"{_RAISE_KERNELS},{optimise}"
    lowering = f"{_KERNELS},{raising},{_LIBRARY_CALLS}"
    texts = {
        "all": f"{middle},{lowering},{_JIT},{_last_tidying(options, patterns_for)}",
        "after_enzyme": f"{start},{_AD},{after_ad},{lowering},{_JIT}",
        "before_enzyme": f"{start},{optimise},{_AD},{_CLEAN_UP},{lowering},{_JIT}",
        "no_enzyme": middle,  # in spite of its name
        "before_kernel": middle,
        "before_raise": f"{middle},{_KERNELS}",
        "before_jit": f"{middle},{_KERNELS},{raising}",
        "probprog": f"{start},{optimise},{_IMPULSE},{_AD},{after_ad},{lowering},"
        f"lower-impulse-trace-ops{{backend=cpu}},{_JIT}",
    }
    return tree.parse(texts[name])


def last_lowerings(patterns_for: PatternsFor) -> Pipeline:
    """All that Reactant still does to the ops that XLA does not know, wherever a pipeline stops."""
    shape_ops = _run(patterns_for(Options()).lowering)
    text = f"enzyme-batch,{_AD},{_CLEAN_UP},{shape_ops},{_KERNELS},{_LIBRARY_CALLS},{_JIT}"
    return tree.parse(text)


def _optimiser(
    options: Options, patterns_for: PatternsFor, first: bool = False, with_patterns: bool = True
) -> str:
    patterns = patterns_for(options)
    passes = ["inline{default-pipeline=canonicalize max-iterations=4}"]
    if first:
        passes += ["propagate-constant-bounds", _SROA, "canonicalize", _SROA]
        passes += ["libdevice-funcs-raise", "canonicalize", "remove-duplicate-func-def"]
    passes += ["canonicalize", "cse", "canonicalize"]
    if with_patterns:
        passes.append(_run(patterns.optimising))
    if not options.is_sharded:  # else they wait until Shardy has run
        passes.append(_run(patterns.lowering))
    return ",".join(passes)


def _last_tidying(options: Options, patterns_for: PatternsFor) -> str:
    """Transposes and reshapes that could not be moved up and away are moved down."""
    if options.propagate != "up":
        return ""
    up = replace(options, raise_to_blas=False)
    down = replace(up, propagate="down")
    return ",".join(_optimiser(direction, patterns_for) for direction in (down, up, down))


def _run(patterns: str) -> str:
    return steps.pattern_run(p for p in patterns.split(";") if p and p not in _NEVER_USED)
