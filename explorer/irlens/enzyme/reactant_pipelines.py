"""Reactant.jl's pipelines for the CPU, one for each name of its `optimize=`.

They follow `src/compiler/Compiler.jl` and `OptimizationPasses.jl` of Reactant 0.2.280. The lists
of patterns come from the installed Enzyme, as Reactant's come from its own.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from irlens.enzyme.reactant_options import PREFIX, Direction, Options
from irlens.pipeline import steps, tree
from irlens.pipeline.tree import Pipeline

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

FIRST_LOWERING = "lower-enzymexla-linalg"
"""It and the passes after it are for one backend. Those of the option `raise` come before it."""


class PatternChoice(NamedTuple):
    """What Enzyme is told when it is asked for its lists of patterns."""

    options: Options
    is_sharded: bool = False
    raise_to_blas: bool = True


class Patterns(NamedTuple):
    optimising: str
    lowering: str
    """Of wrap, extend and rotate."""


PatternsFor = Callable[[PatternChoice], Patterns]

_NEVER_USED = ("convert_mul_convert", "associative_binary_op_reordering<1>")
_OPPOSITE: dict[Direction, Direction] = {"up": "down", "down": "up", "none": "none"}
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


def build(options: Options, patterns_for: PatternsFor, is_sharded: bool = False) -> Pipeline:
    """What `@compile` runs with these options. Shardy's passes are not part of it."""
    name, choice = options.optimization_passes, PatternChoice(options, is_sharded)
    without_patterns = {
        "none": "",
        "canonicalize": f"{_MARK_EFFECTS},canonicalize",
        "just_batch": "enzyme-batch",
        "only_enzyme": f"{_MARK_EFFECTS},enzyme-batch,{_AD},{_CLEAN_UP}",
        "noopt": f"{_MARK_EFFECTS},enzyme-batch,{_AD},{_CLEAN_UP},{_LIBRARY_CALLS},{_JIT}",
    }
    if name in without_patterns:
        return tree.parse(without_patterns[name])

    optimise = _optimiser(choice, patterns_for)
    first = _optimiser(choice, patterns_for, first=True, with_patterns=name != "after_enzyme")
    opening, raising = f"{_MARK_EFFECTS},{first}", f"{_KERNELS},{_raising(choice, optimise)}"
    early, late = (raising, "") if options.raise_first else ("", raising)
    start, after_ad = f"{opening},{early},enzyme-batch", f"{optimise},{_CLEAN_UP},{optimise}"
    middle = f"enzyme-batch,{optimise},{_AD},{after_ad}"
    lowering = f"{late},{_LIBRARY_CALLS}"
    texts = {
        "all": f"{opening},{early},{middle},{lowering},{_JIT},{_tidying(choice, patterns_for)}",
        "after_enzyme": f"{start},{_AD},{after_ad},{lowering},{_JIT}",
        "before_enzyme": f"{start},{optimise},{_AD},{_CLEAN_UP},{lowering},{_JIT}",
        "before_kernel": opening if options.raise_first else f"{opening},{middle}",
        "no_enzyme": f"{opening},{middle}",  # in spite of its name
        "before_raise": opening if options.raise_first else f"{opening},{middle},{_KERNELS}",
        "before_jit": f"{opening},{early},{middle},{late}",
        "probprog": f"{start},{optimise},{_IMPULSE},{_AD},{after_ad},{lowering},"
        f"lower-impulse-trace-ops{{backend=cpu}},{_JIT}",
    }
    return tree.parse(texts[name])


def last_lowerings(patterns_for: PatternsFor) -> Pipeline:
    """All that Reactant still does to the ops that XLA does not know, wherever a pipeline stops."""
    shape_ops = _run(patterns_for(PatternChoice(Options())).lowering, ())
    text = f"enzyme-batch,{_AD},{_CLEAN_UP},{shape_ops},{_KERNELS},{_LIBRARY_CALLS},{_JIT}"
    return tree.parse(text)


def _raising(choice: PatternChoice, optimise: str) -> str:
    options = choice.options
    if isinstance(options.raise_, str):
        return options.raise_
    if not (options.raise_ or choice.is_sharded):  # Reactant could not shard a kernel
        return "canonicalize"
    is_bare = options.optimization_passes == "after_enzyme"
    return _RAISE_KERNELS if is_bare else f"{_RAISE_KERNELS},{optimise}"


def _optimiser(
    choice: PatternChoice,
    patterns_for: PatternsFor,
    first: bool = False,
    with_patterns: bool = True,
) -> str:
    options = choice.options
    # Without what does not choose patterns, so that an answer is found again.
    asked = replace(options, optimization_passes="all", raise_=False, raise_first=False)
    patterns = patterns_for(choice._replace(options=replace(asked, excluded_passes=())))
    passes = ["inline{default-pipeline=canonicalize max-iterations=4}"]
    if first:
        passes += ["propagate-constant-bounds", _SROA, "canonicalize", _SROA]
        passes += ["libdevice-funcs-raise", "canonicalize", "remove-duplicate-func-def"]
    passes += ["canonicalize", "cse", "canonicalize"]
    if with_patterns:
        passes.append(_run(patterns.optimising, options.excluded_passes))
    if not choice.is_sharded:  # else they wait until Shardy has run
        passes.append(_run(patterns.lowering, options.excluded_passes))
    return ",".join(passes)


def _tidying(choice: PatternChoice, patterns_for: PatternsFor) -> str:
    """Transposes and reshapes that could not be moved up and away are moved down."""
    transposes, reshapes = choice.options.transpose_propagate, choice.options.reshape_propagate
    if "up" not in (transposes, reshapes):
        return ""
    opposite = replace(
        choice.options,
        transpose_propagate=_OPPOSITE[transposes],
        reshape_propagate=_OPPOSITE[reshapes],
    )
    turns = (opposite, choice.options, opposite)
    return ",".join(
        _optimiser(PatternChoice(options, choice.is_sharded, False), patterns_for)
        for options in turns
    )


def _run(patterns: str, excluded: tuple[str, ...]) -> str:
    usable = (p for p in patterns.split(";") if p and p not in _NEVER_USED)
    return steps.pattern_run(p for p in usable if steps.pattern_name(p) not in excluded)
