"""Ops and attributes that Enzyme and Enzyme-JAX have renamed."""

import re
from collections.abc import Iterator

from irlens.inputs.upgrade.edits import Edit, ParseError, in_code
from irlens.ir import syntax

_NOW_MATH = ("gelu", "relu", "softplus", "lgamma", "tgamma")
_NOW_IMPULSE = (
    "cholesky",
    "dot",
    "dynamic_slice",
    "dynamic_update_slice",
    "if",
    "log_add_exp",
    "logistic",
    "popcount",
    "random",
    "randomSplit",
    "reshape",
    "select",
    "slice",
    "triangular_solve",
)
NEW_NAMES = {
    **{f"enzymexla.ml.{name}": f"enzymexla.math.{name}" for name in _NOW_MATH},
    **{f"enzyme.{name}": f"impulse.{name}" for name in _NOW_IMPULSE},
    "enzyme.for_loop": "impulse.for",
    "enzyme.while_loop": "impulse.while",
    "enzymexla.lapack.symm": "enzymexla.blas.symm",
    "enzymexla.math.binomial_progress": "enzyme.binomial_progress",
}

_OP = re.compile(r"(?<![\w.$@#!%])enzyme(?:xla)?\.[\w.]+")
_BINOMIAL = re.compile(r"(?<![\w.\"])enzymexla\.math\.binomial_progress(?=\s*\()")
_REGION_ATTRIBUTES = re.compile(r"(?<=\})\s*(attributes\s*)\{")
_REGION_PROPERTIES = ("activity", "ret_activity", "width", "strong_zero", "fn")


def ops(problem: ParseError) -> Iterator[list[Edit]]:
    text, old = problem.text, problem.error["op"]
    if old not in NEW_NAMES:
        return
    names = {old: NEW_NAMES[old]}
    # The ops that differentiate a region still end it with `enzyme.yield`.
    if old in ("enzyme.if", "enzyme.for_loop", "enzyme.while_loop") and "diff_region" not in text:
        names["enzyme.yield"] = "impulse.yield"
    # Its old custom form is the generic form, but for the quotes.
    unquoted = {found.start() for found in _BINOMIAL.finditer(text)}
    yield [
        Edit(*found.span(), f'"{new}"' if found.start() in unquoted else new)
        for found in in_code(_OP, text)
        if (new := names.get(found[0]))
    ]


def region_attributes(problem: ParseError) -> Iterator[list[Edit]]:
    """After the region of `enzyme.autodiff_region`, `attributes {...}` has become `<{...}>`."""
    text, edits = problem.text, []
    for found in in_code(_REGION_ATTRIBUTES, text):
        if (end := syntax.closing(text, found.end() - 1)) is None:
            continue
        others = syntax.entries(text[found.end() : end - 1])
        own = {key: others.pop(key) for key in _REGION_PROPERTIES if key in others}
        if "ret_activity" in own:
            rest = f" attributes {{{syntax.dictionary(others)}}}" if others else ""
            edits.append(Edit(found.start(1), end, f"<{{{syntax.dictionary(own)}}}>{rest}"))
    yield edits
