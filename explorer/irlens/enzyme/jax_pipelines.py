"""The pipelines that have a name, after Reactant's `optimize=`."""

from collections.abc import Callable
from dataclasses import dataclass

from irlens.pipeline import steps
from irlens.pipeline.tree import Pipeline, parse

NAMES = (
    "all",
    "none",
    "before_enzyme",
    "after_enzyme",
    "only_enzyme",
    "canonicalize",
    "before_kernel",
    "before_raise",
    "raise",
)

_EXPORT = "tensor-empty-raise,drop-unsupported-attributes"
"""What Enzyme-JAX appends to every pipeline before it hands the module to XLA."""
_CLEAN_UP = "canonicalize,remove-unnecessary-enzyme-ops,enzyme-simplify-math"
_LOWER_KERNELS = "lower-kernel{backend=cpu},symbol-dce,canonicalize"
_LOOPS = "func.func(canonicalize-loops)"
_RAISING = (
    "llvm-to-memref-access,convert-llvm-to-cf,enzyme-lift-cf-to-scf",
    f"{_LOOPS},canonicalize-scf-for,libdevice-funcs-raise",
    f"affine-cfg,{_LOOPS}",
    "llvm-to-affine-access,delinearize-indexing",
    "simplify-affine-exprs,affine-cfg",
    "func.func(affine-loop-invariant-code-motion),sort-memory",
    "raise-affine-to-stablehlo",
    "arith-raise{stablehlo=true},symbol-dce",
)
RAISE_KERNELS = ",canonicalize,".join([_LOWER_KERNELS.removesuffix(",canonicalize"), *_RAISING])
"""From a call of an LLVM, NVVM or affine kernel to StableHLO."""


@dataclass(frozen=True)
class Recipes:
    """Pipelines as the installed Enzyme-JAX builds them."""

    full: str
    optimise: str


def build(name: str, get_recipes: Callable[[], Recipes]) -> Pipeline:
    if name in ("none", "canonicalize"):
        return parse("" if name == "none" else name)
    recipes = get_recipes()
    ad = next(str(step) for step in steps.split(parse(recipes.full)) if step.is_ad)
    before = f"{recipes.optimise},enzyme-batch,{recipes.optimise}"
    texts = {
        "before_kernel": recipes.optimise,
        "before_raise": f"{recipes.optimise},{_LOWER_KERNELS}",
        "raise": f"{recipes.optimise},{RAISE_KERNELS},{recipes.full},symbol-dce,{_EXPORT}",
        "before_enzyme": f"{before},{ad},{_CLEAN_UP},{_EXPORT}",
        "after_enzyme": f"enzyme-batch,{ad},{_CLEAN_UP},{recipes.optimise},{_EXPORT}",
        "only_enzyme": f"enzyme-batch,{ad},{_CLEAN_UP},{_EXPORT}",
    }
    if name in texts:
        return parse(f"mark-func-memory-effects,{texts[name]}")
    return parse(f"{recipes.full},{_EXPORT}")
