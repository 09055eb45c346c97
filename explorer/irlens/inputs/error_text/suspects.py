"""The pass, pattern and op that a native stack was in, by the names that users know."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from irlens.inputs.error_text.cpp_symbols import Method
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
    r"PatternApplicator|Op(?:OrInterface|Interface|Trait)?(?:Rewrite|Conversion)Pattern(?:Base)?"
    r"|(?:Conversion|Rewrite|Fn|ConvertOpToLLVM)Pattern|OpToOpPassAdaptor|Pass|"
)
"""MLIR's own classes, which stand between any pass or pattern and its caller."""
_WRAPPER = re.compile(r"Checked\w*Pattern")
"""Enzyme-JAX's. Its template arguments are an op or a trait, and then the pattern."""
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
        rewrite, run = map(frame.symbol.method, ("matchAndRewrite", "runOnOperation"))
        if rewrite and not found.pattern_class and (classes := _pattern_classes(rewrite)):
            types = (*rewrite.template_arguments, *rewrite.parameters)
            named = ((_registered(_spellings(one, types), patterns), one) for one in classes)
            name, class_ = next((pair for pair in named if pair[0]), (None, classes[0]))
            found = found._replace(pattern=name, pattern_class=class_, lines=(frame.line,))
            found = found._replace(op=_op(types) or found.op)
        elif run:
            owner = run.owner or (frame.file if frame.names[0] == "runOnOperation" else "")
            if not _PLUMBING.fullmatch(owner):
                stem = owner.removesuffix("Pass")
                name = _registered([_PASSES.get(stem, stem)], passes)
                lines = (*found.lines, frame.line)
                return found._replace(pass_name=name, pass_class=owner, lines=lines)
        elif not found.pattern_class and not found.op:
            found = found._replace(op=_op(frame.names))
    # Only one pass applies a transform script, so its own frame may be cut off.
    if frame_of_script := next((one for one in frames if "ApplyPatternsOp" in one.names), None):
        lines = (*found.lines, frame_of_script.line)
        name = "transform-interpreter"
        return found._replace(pass_name=name, pass_class="InterpreterPass", lines=lines)
    return found


def _pattern_classes(rewrite: Method) -> list[str]:
    """The likeliest first. A template that patterns share has each of them as an argument."""
    owner, pairs = rewrite.owner, pairwise(("", *rewrite.template_arguments))
    arguments = [pair[1] for pair in pairs if pair[1][0].isupper() and "OpTrait" not in pair]
    if _WRAPPER.fullmatch(owner):
        ops = (n for n, name in enumerate(arguments) if name.endswith("Op"))
        start = 0 if "Trait" in owner else next(ops, -1) + 1
        owner, *arguments = arguments[start:] or [""]
    if _PLUMBING.fullmatch(owner):
        return []
    others = [name for name in arguments if not name.endswith("Op")][-1:]
    return [*others, owner] if owner.endswith("Base") else [owner, *others]


def _spellings(name: str, types: Sequence[str]) -> list[str]:
    """A template gives one pattern for each op, which is named after both: `cse_slice`."""
    ops = [one.removesuffix("Op") for one in types if re.fullmatch(r"[A-Z]\w+Op", one)]
    spellings = [name]
    for op in ops[:1]:
        spellings += [name + op, op + re.sub(r"^(?:Unary|Binary)", "", name)]
        if name.endswith("Base"):
            spellings.append(name.removesuffix("Base").replace("Slice", op))
    return spellings


def _registered(spellings: list[str], names: Iterable[str]) -> str | None:
    by_letters = {_letters(name): name for name in sorted(names, key=len)}
    return next((by_letters[key] for key in map(_letters, spellings) if key in by_letters), None)


def _letters(name: str) -> str:
    return re.sub(r"[-_]", "", name.lower())


def _op(names: Sequence[str]) -> str | None:
    for dialect, name in pairwise(names):
        if dialect in _DIALECTS and name.endswith("Op"):
            stem = name.removesuffix("Op")
            words = re.sub(r"(?<=.)(?=[A-Z])", "_", stem).lower()
            return f"{dialect}.{_STABLEHLO.get(stem, words)}"
    return None
