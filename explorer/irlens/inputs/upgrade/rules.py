"""The table of upgrades. To read one more old form, add a row: the parser's error, and its fix."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from irlens.inputs.upgrade import mpi, properties, renames, stand_ins
from irlens.inputs.upgrade.edits import Edit, Fix, ParseError, in_code, substitute


class UpgradeRule(NamedTuple):
    error: str
    """A pattern to search for in the parser's message."""
    fix: Fix
    why: str = ""
    """For the note. Empty if only the spelling differs, which the user need not be told."""


def _dense_to_array(problem: ParseError) -> Iterator[list[Edit]]:
    def array(found: re.Match[str]) -> str:
        items = re.findall(r"-?\w+", found[2])
        if len(items) == 1:
            items *= int(found[3])
        return f"{found[1]}array<{found[4]}{': ' if items else ''}{', '.join(items)}>"

    dense = rf"(\b{problem.error['key']}\s*=\s*)dense<([^>]*)>\s*:\s*tensor<(\d{{1,2}})x(i64|i1)>"
    yield from substitute(dense, array)(problem)


def _undefined_locations(problem: ParseError) -> Iterator[list[Edit]]:
    defined = set(re.findall(r"(#loc\d*) *=", problem.text))
    uses = in_code(re.compile(r" loc\((#loc\d*)\)"), problem.text)
    yield [Edit(*use.span(), "") for use in uses if use[1] not in defined]


def _unpack_bits(problem: ParseError) -> Iterator[list[Edit]]:
    """Booleans were packed eight to a byte, lowest bit first. Now each has a byte."""
    literal = re.compile(r'dense<"0x([0-9A-Fa-f]++)">\s*:\s*(?:tensor|vector)<((?:\d+x)+)i1[>,]')
    edits = []
    for found in in_code(literal, problem.text):
        count = math.prod(map(int, found[2].split("x")[:-1]))
        if count > 1 and len(found[1]) == 2 * math.ceil(count / 8):
            packed = np.frombuffer(bytes.fromhex(found[1]), np.uint8)
            bits = np.unpackbits(packed, count=count, bitorder="little")
            edits.append(Edit(*found.span(1), bits.tobytes().hex()))
    yield edits


def _number_aliases(problem: ParseError) -> Iterator[list[Edit]]:
    """The aliases of a kernel's call used to belong to its results by their order alone."""
    lists = re.compile(r"output_operand_aliases\s*=\s*\[(?>\s*#[\w.]+<[^<>]*>\s*,?)++")
    edits = []
    for found in in_code(lists, problem.text):
        indices = list(re.finditer(r"output_tuple_indices\s*=\s*\[([^\]]*)\]", found[0]))
        if len(indices) > 1 and not any(index[1].strip() for index in indices):
            for result, index in enumerate(indices):
                start, end = found.start() + index.start(), found.start() + index.end()
                edits.append(Edit(start, end, f"output_tuple_indices = [{result}]"))
    yield edits


RULES = (
    UpgradeRule(r"custom op '(?P<op>[^']+)' is unknown", renames.ops, "the op was renamed"),
    UpgradeRule(r"unregistered operation '(?P<op>[^']+)'", renames.ops, "the op was renamed"),
    UpgradeRule(
        r"expected '<'|unknown attribute",
        substitute(r"#enzyme<(rng_distribution|transpose) +", r"#impulse.\1<"),
        "the attribute was renamed",
    ),
    UpgradeRule(r"missing required attribute: (?:ret_)?activity", renames.region_attributes),
    UpgradeRule(
        r"'comm\.mpi\.|^expected ':'", mpi.fix, "the types and the order of operands have changed"
    ),
    UpgradeRule(
        r"elements hex data size is invalid.*i1\b", _unpack_bits, "booleans are no longer packed"
    ),
    UpgradeRule(
        r"attribute '\w+' failed to satisfy constraint: 32-bit signless integer",
        substitute(r"(\b(?:(?:left_|right_)?amount|dimension)\s*=\s*-?\d+\s*:\s*)si32\b", r"\1i32"),
    ),
    UpgradeRule(
        r"attribute and type have different integer types: 'index'",
        substitute(
            r"(llvm\.mlir\.constant\(-?\w+\s*:\s*)index(\)\s*(?:\{[^{}]*\}\s*)?:\s*(i\d+))",
            r"\1\3\2",
        ),
    ),
    UpgradeRule(
        r"attribute and type have different integer types: 'index'",
        substitute(
            r'("llvm\.mlir\.constant"\(\)\s*<?\{value = -?\w+ : )'
            r"index(\}>?\s*:\s*\(\)\s*->\s*(i\d+))",
            r"\1\3\2",
        ),
    ),
    UpgradeRule(
        r"atomic_rmw' expected .* attribute 'ordering'",
        substitute(
            r"(enzyme\.(?:affine_)?atomic_rmw\b[^\[\n]*\[[^\]\n]*\])(?=\s*[:{])", r"\1 acq_rel"
        ),
        "it now names its ordering, and this is that of `memref.atomic_rmw`",
    ),
    UpgradeRule(
        r"output_operand_alias must index the result",
        _number_aliases,
        "an alias now names its result",
    ),
    UpgradeRule(
        r"expected '<'|unknown attribute",
        substitute(r"#(enzyme\w*|impulse|tessera)<(\w+) +", r"#\1.\2<"),
    ),
    UpgradeRule(r"custom op '(?P<op>[^']+)' inherent attribute '(?P<key>\w+)'", properties.fix),
    UpgradeRule(
        r"custom op '(?P<op>[^']+)' invalid prop.*key entry for (?P<key>\w+)", properties.fix
    ),
    UpgradeRule(
        r"properties dictionary is missing required attribute: (?P<key>\w+)", properties.fix
    ),
    UpgradeRule(r"expected '<'", substitute(r"\b(approximation\s*=\s*)([A-Z]+)\b", r"\1<\2>")),
    UpgradeRule(
        r"Invalid attribute `(?P<key>\w+)` in property conversion: dense<", _dense_to_array
    ),
    UpgradeRule(
        r"attribute '(?P<key>\w+)' failed to satisfy constraint.*(?:array|Array)", _dense_to_array
    ),
    UpgradeRule(
        r"attribute and type have different integer element types",
        substitute(r"(llvm\.mlir\.constant\(.*x)ui(\d+>\) : !llvm\.array)", r"\1i\2"),
    ),
    UpgradeRule(
        r"(?:integer literal|floating point value) not valid for specified type",
        substitute(r"(\.constant\s+)(-?\d[\w.+\-]*)(?=\s*:\s*(?:tensor|vector)<)", r"\1dense<\2>"),
        "a scalar cannot have a tensor type",
    ),
    UpgradeRule(
        r"expected (?:attribute value|element literal|string containing hex)|unexpected character",
        substitute(
            r'opaque<"(?:_|elided_large_const)", "0xDEADBEEF">|dense<[\["]*(?:\.\.\.|…)[\]"]*>',
            "dense_resource<__elided__>",
        ),
        "the constant was elided",
    ),
    UpgradeRule(
        r"location alias was never defined|undefined symbol alias id 'loc",
        _undefined_locations,
        "the definitions of its locations are missing",
    ),
    UpgradeRule(
        r"@ identifier expected|unexpected character",
        substitute(r"@(?=[\w$.]*[^\x00-\x7f])((?:[\w$.]|[^\x00-\x7f“”])+)", r'@"\1"'),
        "such a name needs quotes",
    ),
    UpgradeRule(
        r"@ identifier expected|unexpected character",
        substitute("[“”]", '"'),
        "the quotes were curled",
    ),
    UpgradeRule(
        r"Dialect `check' not found|unregistered dialect|'check\.",
        stand_ins.checks,
        "this compiler has no check dialect; the check is kept",
    ),
)

UNREGISTERED = UpgradeRule(
    r"unregistered dialect",
    stand_ins.external_calls,
    "this compiler cannot allow unregistered dialects",
)
"""Only for a file that asks for `--allow-unregistered-dialect`."""
