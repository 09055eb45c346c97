"""The pass, pattern and op that a native stack was in, by the names that users know."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from irlens.inputs.error_text.crashes import NativeFrame

_PASSES = {
    "ArithRaising": "arith-raise",
    "AffineToStableHLORaising": "raise-affine-to-stablehlo",
    "Batch": "enzyme-batch",
    "BatchDiff": "enzyme-diff-batch",
    "Canonicalizer": "canonicalize",
    "CanonicalizeFor": "canonicalize-scf-for",
    "ConsumingInterpreter": "enzyme-consuming-transform-interpreter",
    "ConvertLLVMToControlFlow": "convert-llvm-to-cf",
    "Differentiate": "enzyme",
    "DifferentiateWrapper": "enzyme-wrap",
    "EnzymeBatch": "enzyme-batch",
    "EnzymeLiftControlFlowToSCF": "enzyme-lift-cf-to-scf",
    "EnzymeMLIR": "enzyme",
    "Inliner": "inline",
    "Interpreter": "transform-interpreter",
    "LibDeviceFuncsRaising": "libdevice-funcs-raise",
    "MarkFunctionMemoryEffects": "mark-func-memory-effects",
    "MathematicSimplification": "enzyme-simplify-math",
    "RemoveUnusedEnzymeOps": "remove-unnecessary-enzyme-ops",
}
"""The classes and files whose name is not that of their pass."""
_STABLEHLO = {
    "Clz": "count_leading_zeros",
    "Div": "divide",
    "Exp": "exponential",
    "Expm1": "exponential_minus_one",
    "Log1p": "log_plus_one",
    "Max": "maximum",
    "Min": "minimum",
    "Mul": "multiply",
    "Neg": "negate",
    "Pow": "power",
    "Rem": "remainder",
    "Round": "round_nearest_afz",
}
"""The op classes whose name is not that of their op."""
_PLUMBING = re.compile(
    r"[a-z_].*|PatternApplicator|Checked\w*Pattern|Op(?:OrInterface|Interface|Trait)?"
    r"(?:Rewrite|Conversion)Pattern(?:Base)?|(?:Conversion|Rewrite)Pattern|LogicalResult"
    r"|OpTrait|OpToOpPassAdaptor|Pass|\w*Op"
)
_DIALECTS = ("stablehlo", "chlo")


class Suspects(NamedTuple):
    pass_name: str | None = None
    pass_class: str | None = None
    pattern: str | None = None
    """None if the installed compiler has no pattern that is named like the class."""
    pattern_class: str | None = None
    op: str | None = None
    lines: tuple[int, ...] = ()
    """The lines of the paste that name the pattern and the pass."""


def of(frames: Sequence[NativeFrame], passes: Iterable[str], patterns: Iterable[str]) -> Suspects:
    """`passes` and `patterns` are the names that the installed compiler has."""
    found = Suspects()
    for frame in frames:
        if not found.pattern_class and (classes := _classes(frame, "matchAndRewrite")):
            name = _registered(_pattern_spellings(classes, frame), patterns)
            found = found._replace(pattern=name, pattern_class=classes[-1], lines=(frame.line,))
            found = found._replace(op=_op(frame) or found.op)
        elif "runOnOperation" in frame.names:
            owner = next(iter(_classes(frame, "runOnOperation")), frame.file)
            if not _PLUMBING.fullmatch(owner or "Pass"):
                stem = owner.removesuffix("Pass")
                name = _registered([_PASSES.get(stem, stem)], passes)
                lines = (*found.lines, frame.line)
                return found._replace(pass_name=name, pass_class=owner, lines=lines)
        elif not found.pattern_class and not found.op:
            found = found._replace(op=_op(frame))
    # Only one pass applies a transform script, so its own frame may be cut off.
    if frame_of_script := next((one for one in frames if "ApplyPatternsOp" in one.names), None):
        lines = (*found.lines, frame_of_script.line)
        name = "transform-interpreter"
        return found._replace(pass_name=name, pass_class="InterpreterPass", lines=lines)
    return found


def _classes(frame: NativeFrame, method: str) -> list[str]:
    """The class that has this method, then its template arguments, less MLIR's own wrappers."""
    at = next((n for n, name in enumerate(frame.names) if name.startswith(method)), 0)
    return [name for name in frame.names[:at] if not _PLUMBING.fullmatch(name)]


def _pattern_spellings(classes: list[str], frame: NativeFrame) -> list[str]:
    """A template gives one pattern for each op, which is named after both: `cse_slice`."""
    ops = [name.removesuffix("Op") for name in frame.names if re.fullmatch(r"[A-Z]\w+Op", name)]
    spellings = []
    for name in reversed(classes):
        for op in ops[:1]:
            spellings += [name + op, op + re.sub(r"^(?:Unary|Binary)", "", name)]
            if name.endswith("Base"):
                spellings.append(name.removesuffix("Base").replace("Slice", op))
        spellings.insert(0, name)
    return spellings


def _registered(spellings: list[str], names: Iterable[str]) -> str | None:
    by_letters = {_letters(name): name for name in sorted(names, key=len)}
    return next((by_letters[key] for key in map(_letters, spellings) if key in by_letters), None)


def _letters(name: str) -> str:
    return re.sub(r"[-_]", "", name.lower())


def _op(frame: NativeFrame) -> str | None:
    for dialect, name in pairwise(frame.names):
        if dialect in _DIALECTS and name.endswith("Op"):
            stem = name.removesuffix("Op")
            words = re.sub(r"(?<=.)(?=[A-Z])", "_", stem).lower()
            return f"{dialect}.{_STABLEHLO.get(stem, words)}"
    return None
