"""Which passes turn the ops that XLA does not know into ones that it does."""

import re

from irlens.enzyme import checkpoints, jax_pipelines
from irlens.pipeline import steps

KERNEL_CALL = "enzymexla.kernel_call"
KERNEL_CALLS = frozenset({KERNEL_CALL, "enzymexla.jit_call"})
RAISES_KERNELS = "raise-affine-to-stablehlo"
_RAISE = "arith-raise{stablehlo=true}"
_CLEAN_UP = "canonicalize,remove-unnecessary-enzyme-ops"
_BEFORE_AN_OUTER_AD = f"{_RAISE},{_CLEAN_UP},{_RAISE}"
POSTPASSES_FOR_NESTING = (_CLEAN_UP, _BEFORE_AN_OUTER_AD)
"""A derivative that is differentiated again must have been cleaned up. The shortest is first."""
AFTER_AD = f"{_RAISE},enzyme-batch-to-stablehlo,canonicalize,remove-unnecessary-enzyme-ops"
_SHAPE_PATTERNS = ("rotate", "wrap", "extend", "multirotate", "multislice", "updatewithoutcorners")
SHAPE_OPS = r"enzymexla\.(rotate|wrap|extend|multi_.*|update_without_corners)"
LOWERS_SHAPE_OPS = steps.pattern_run(f"lower_{op}" for op in _SHAPE_PATTERNS)

_LOWERINGS = (
    (r"enzymexla\.(kernel|jit)_call", jax_pipelines.RAISE_KERNELS),
    (r"enzyme\.batch", "enzyme-batch"),
    (r"enzyme\.(autodiff|fwddiff)_region", "outline-enzyme-regions"),
    (r"enzyme\.(autodiff|fwddiff)", f"enzyme{{postpasses={_BEFORE_AN_OUTER_AD}}},{AFTER_AD}"),
    (r"enzyme\.binomial_progress", checkpoints.BINOMIAL_LOWERING),
    (r"enzyme\..*|cf\..*", AFTER_AD),
    (r"enzymexla\.(math|ml)\..*", "lower-enzymexla-math"),
    (r"enzymexla\.linalg\..*", "lower-enzymexla-linalg{backend=tpu}"),
    (r"enzymexla\.lapack\..*", "lower-enzymexla-lapack{backend=tpu}"),
    (r"enzymexla\.blas\..*", "lower-enzymexla-blas{backend=tpu}"),
    (SHAPE_OPS, LOWERS_SHAPE_OPS),
    (r"(arith|math|complex)\..*", _RAISE),
    (r"tensor\.empty", "tensor-empty-raise"),
)
"""The ops that call for a lowering, and its passes. The TPU's lowerings are plain StableHLO."""

BEFORE_LOOPS = "inline," + steps.pattern_run(["while_simplify<1>(1)"])
"""Enzyme needs a loop's bounds in plain sight before it can differentiate it."""
NEVER_RUN = ("enzyme.", "enzymexla.", "llvm.", "nvvm.", "gpu.", "affine.", "memref.")
"""XLA crashes on some of these, where it should refuse them."""


def needed(names: set[str]) -> str | None:
    """The passes for the first kind of op among these that XLA does not take."""
    found = (passes for ops, passes in _LOWERINGS if any(re.fullmatch(ops, name) for name in names))
    return next(found, None)
