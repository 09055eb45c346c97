"""Ops of dialects that the compiler lacks, written as ops that it has and will not remove."""

import re
from collections.abc import Iterator

from irlens.inputs.upgrade.edits import Edit, ParseError, in_code
from irlens.ir import syntax
from irlens.ir.syntax import USE

_TENSOR = r"tensor<(?>[^<>]|<[^<>]*>)*+>"
_OPTIONS = r"(?>\s*,\s*\w+\s*=\s*[\w.+\-]+(?:\s*:\s*\w+\b(?!<))?)*+"
_CUSTOM_CHECK = re.compile(
    rf"(?<![@\w\"])check\.(?P<name>expect_\w+)\s+(?P<actual>{USE})\s*,\s*"
    rf"(?P<expected>{USE}|dense\s*<[^>]*+>)(?P<before>{_OPTIONS})\s*(?:\{{(?P<early>[^}}]*)\}})?"
    rf"\s*:\s*(?P<type>{_TENSOR})(?:\s*,\s*{_TENSOR})?"
    rf"(?P<after>{_OPTIONS})(?: *\{{(?P<late>[^}}]*)\}})?"
)
_GENERIC_CHECK = re.compile(
    rf'"check\.(?P<name>expect_\w+)"\((?P<actual>{USE})(?:\s*,\s*(?P<expected>{USE}))?\)'
    rf"\s*(?:<?\{{(?P<early>[^}}]*)\}}>?)?\s*:\s*\((?P<type>{_TENSOR})(?:\s*,\s*{_TENSOR})?\)\s*->\s*\(\)"
)
_FUNCTION = re.compile(r'^[ \t]*(?="?(?:func|llvm|gpu)\.func\b)', re.MULTILINE)
_TYPE = r"(?:[!\w.]++(?:<(?>->|[^<>\n]|<(?>->|[^<>\n]|<[^<>\n]*>)*+>)*+>)?)"
_SIGNATURE = rf"\((?>[^()\n]|\([^()\n]*\))*+\)\s*->\s*(?:\((?>[^()\n]|\([^()\n]*\))*+\)|{_TYPE})"


def checks(problem: ParseError) -> Iterator[list[Edit]]:
    """As `stablehlo.custom_call @check.*`, the form that StableHLO's own test data uses."""
    edits = []
    for found in (*in_code(_CUSTOM_CHECK, problem.text), *in_code(_GENERIC_CHECK, problem.text)):
        parts = found.groupdict("")
        written = ",".join(parts.get(key, "") for key in ("before", "early", "after", "late"))
        options = syntax.entries(written)
        expected = parts["expected"] or options.pop("value", "").rpartition(":")[0]
        if parts["name"].startswith("expect_almost_eq"):
            options.setdefault("tolerance", "1.0e-4")  # the op's own; a custom call allows more
        type_, constant = parts["type"], ""
        if not expected.startswith("%"):
            name = f"%expected_{found.start()}"
            constant, expected = f"{name} = stablehlo.constant {expected} : {type_} ", name
        attributes = syntax.dictionary({**options, "has_side_effect": "true"})
        call = (
            f"stablehlo.custom_call @check.{parts['name'].removesuffix('_const')}"
            f"({parts['actual']}, {expected}) {{{attributes}}} : ({type_}, {type_}) -> ()"
        )
        edits.append(Edit(*found.span(), constant + call))
    yield edits


def external_calls(problem: ParseError) -> Iterator[list[Edit]]:
    """As calls to declared functions, whose effects are unknown too. Not for ops with regions."""
    text = problem.text
    named = re.search(r'"([\w$.]+)"\s*$', text[max(0, problem.offset - 200) : problem.offset])
    if not named:
        return
    op = rf'"{re.escape(named[1])}"\s*(\([^()]*\)(?:\s*\{{[^{{}}]*\}})?)\s*:\s*({_SIGNATURE})'
    functions = [found.end() for found in _FUNCTION.finditer(text)]
    edits: list[Edit] = []
    for found in in_code(re.compile(op), text):
        if home := [start for start in functions if start < found.start()]:
            symbol = f'@"{named[1]}.{text.count(chr(10), 0, found.start()) + 1}.{len(edits)}"'
            edits.append(Edit(home[-1], home[-1], f"func.func private {symbol}{found[2]} "))
            edits.append(Edit(*found.span(), f"func.call {symbol}{found[1]} : {found[2]}"))
    yield edits
