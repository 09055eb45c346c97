"""What a stranger's kernel may hold, once it is lowered to the LLVM dialect.

Each op either computes a value from values, or is one that `guarding` replaces or checks.
"""

import re
from graphlib import CycleError, TopologicalSorter

from irlens.ir import attributes, surgery
from irlens.ir.draft import Draft, Op
from irlens.ir.symbols import symbol

GUARD = "irlens.guard."
"""What the names of the functions in guard.mlir begin with."""

_PURE = """
    add sub mul udiv sdiv urem srem and or xor shl lshr ashr icmp
    fadd fsub fmul fdiv frem fneg fcmp select freeze
    trunc zext sext fptrunc fpext fptosi fptoui sitofp uitofp bitcast addrspacecast ptrtoint
    getelementptr extractvalue insertvalue extractelement insertelement shufflevector
    mlir.constant mlir.zero mlir.undef mlir.poison
    br cond_br switch return unreachable
"""
_INTRINSICS = """
    abs smax smin umax umin ctlz cttz ctpop bitreverse bswap fshl fshr
    sadd.with.overflow ssub.with.overflow smul.with.overflow
    uadd.with.overflow usub.with.overflow umul.with.overflow sadd.sat ssub.sat uadd.sat usub.sat
    fabs copysign maximum minimum maxnum minnum fma fmuladd is.fpclass
    ceil floor trunc round roundeven rint nearbyint sqrt pow powi ldexp
    exp exp2 exp10 log log2 log10 sin cos tan asin acos atan atan2 sinh cosh tanh
    assume expect trap memcpy memmove memset
"""
_HINTS = "lifetime.start lifetime.end dbg.value dbg.declare stackrestore"
HINTS = [f"llvm.intr.{name}" for name in (*_HINTS.split(), "experimental.noalias.scope.decl")]
"""Ops that change no value, and are left out."""
_OPS = {
    *(f"llvm.{name}" for name in _PURE.split()),
    *(f"llvm.intr.{name}" for name in _INTRINSICS.split()),
    *("llvm.load", "llvm.store", "llvm.atomicrmw", "llvm.alloca", "llvm.call"),
    *("llvm.intr.stacksave", *HINTS),
}
_MATHS = """
    acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp10 exp2 expm1
    fabs fdim floor fma fmax fmin fmod hypot ldexp log log10 log1p log2 nearbyint nextafter pow
    remainder rint round roundeven sin sinh sqrt tan tanh tgamma trunc
"""
_LIBM = {name + suffix for name in _MATHS.split() for suffix in ("", "f")}
_NUMBER = r"(?:f32|f64|i32)"
_OF_NUMBERS = re.compile(rf"!llvm\.func<{_NUMBER} \({_NUMBER}(?:, {_NUMBER})*\)>")


def in_libm(name: str) -> str | None:
    """The C library's name for a maths function, which may be one of CUDA's libdevice."""
    plain = name.removeprefix("__nv_fast_").removeprefix("__nv_")
    return plain if plain in _LIBM else None


def first_unsafe(draft: Draft) -> tuple[Op, str] | None:
    """An op that is not on the list, and a few words for it."""
    defined = surgery.symbols(draft)
    for top in sorted(draft.module.body.ops, key=lambda op: op.name != "llvm.func"):
        if top.name != "llvm.func":
            return top, top.name
        for op in top.walk():
            if op.name not in _OPS:
                return op, op.name
            if op.name == "llvm.call" and (why := _unsafe_call(op, defined)):
                return op, why
    try:
        TopologicalSorter({n: surgery.references(op) for n, op in defined.items()}).prepare()
    except CycleError as cycle:
        return defined[cycle.args[1][0]], "a function that calls itself"
    return None


def _unsafe_call(call: Op, defined: dict[str, Op]) -> str:
    named = call.get("callee")
    callee = defined.get(named.string) if named else None
    if callee is None or callee.name != "llvm.func":
        return "a call through a pointer"
    name, signature = symbol(callee) or "", attributes.get(callee, "function_type") or ""
    if callee.regions[0]:
        copies = "llvm.byval" in (callee.get("arg_attrs") or "") or "..." in signature
        return f"a call of @{name}, which takes copies or any number of arguments" if copies else ""
    is_maths = in_libm(name) and _OF_NUMBERS.fullmatch(signature)
    return "" if is_maths or name.startswith(GUARD) else f"a call of @{name}"
