"""Put a function around ops that have none. Every line keeps its number."""

import re
from dataclasses import dataclass

from irlens.engine.compiler import Compiler
from irlens.inputs.text import brackets
from irlens.ir import sketch, syntax
from irlens.ir.syntax import VALUE

_MOST_CORRECTIONS = 100
_USE = re.compile(syntax.USE)
_RESULTS = re.compile(rf"\s*+({sketch.RESULTS})\s*+=")
_BOUND = re.compile(rf"({VALUE})\s*+=")
_BLOCK_ARGUMENT = re.compile(rf"({VALUE}) ?:")
_TERMINATOR = re.compile(r'\s*+"?(?:(?:func\.|stablehlo\.)?return|\w++\.yield)\b')
_CLOSER = re.compile(r"\s*+\}\)?(?: : \(\) -> \(\))?(?: loc\(.*\))?\s*+$")
_DEFINITION = re.compile(
    r'\s*+(?:"?(?:(?:\w++\.)?module|\w++\.func)\b'
    r"|(?![\w.]*call\b)[\w.]++ (?>\w++ )*+@(?!.*%[\w#]++[,)]))"
)
"""A module, a function, or another op that names a symbol and has no operands."""
_OTHER_TYPE = re.compile(r"use of value '(.+?)' expects different type .*?: '(.+)' vs '(.+)'")
_NO_SYMBOL = re.compile(r"unknown mesh: @(\S+)|'([^'\n]+)' does not reference a valid")


@dataclass
class _Op:
    first: int
    last: int
    code: str
    """Its lines, without strings, comments and locations."""


@dataclass
class Wrapped:
    text: str
    rows: range
    """Where the ops are, counted from 1."""
    arguments: list[str]
    missing_symbol: str | None
    """A mesh or a function that the ops name, and that was not copied with them."""

    @property
    def message(self) -> str:
        first, last = self.rows[0], self.rows[-1]
        where = f"line {first}" if first == last else f"lines {first} to {last}"
        names = ", ".join(self.arguments[:8]) + (", ..." if len(self.arguments) > 8 else "")
        takes = f"the undefined {names}" if names else "no arguments"
        return f"No function is around {where}, so one was added that takes {takes}."

    @property
    def advice(self) -> str:
        missing = self.missing_symbol
        return f"The definition of @{missing} is missing: paste it below them." if missing else ""


def wrap(text: str, compiler: Compiler, skipped: int = 0) -> Wrapped | None:
    """A function of the undefined values that returns the unused ones.

    None if the text does not start with loose ops, or if it stops in the middle of one.
    """
    lines = text.split("\n")
    ops = _loose_ops(lines)
    if ops and brackets.stops_in_op(ops[-1].code):
        if not any(map(_CLOSER.match, lines[ops[0].first : ops[-1].first])):
            return None
        ops.pop()  # or the parser would stop at the region's end, and not at the cut
    if not ops:
        return None
    arguments, results = _signature(ops)
    has_functions = any(".func" in line for line in lines[ops[-1].last + 1 :])
    if has_functions and not arguments:
        return None
    if arguments and compiler.run(text, ()).status == "ok":  # so they are defined after all
        return None
    name = "fragment" if "@main(" in text else "main"
    _drop_outer_ends(lines, ops)
    corrected: set[str] = set()
    while True:
        wrapped = _written(lines, ops, name, arguments, results)
        # A guess from the text is wrong for some ops. The parser then says what it should be.
        log = compiler.run(syntax.without_locations(wrapped), ()).log
        wrong = _OTHER_TYPE.search(log)
        if not wrong or wrong[1] in corrected or len(corrected) == _MOST_CORRECTIONS:
            break
        corrected.add(wrong[1])
        if argument := next((a for a in arguments if _as_argument(a) == wrong[1]), None):
            arguments[argument] = wrong[2]
        for result in results:
            if result.partition("#")[0] == wrong[1] and results[result] == wrong[2]:
                results[result] = wrong[3]
    rows = range(skipped + ops[0].first + 1, skipped + ops[-1].last + 2)
    missing = _NO_SYMBOL.search(log)
    symbol = (missing[1] or missing[2]) if missing else None
    return Wrapped(wrapped, rows, list(arguments), symbol)


def _loose_ops(lines: list[str]) -> list[_Op]:
    """The outermost ops, up to the first definition. They may run past the end of a region."""
    ops: list[_Op] = []
    parts: list[list[str]] = []
    depth = 0
    for number, line in enumerate(lines):
        start = line.strip()
        if not start or start.startswith("//") or (start[0] in "#!" and not ops):
            continue
        if depth <= 0 and ops and _CLOSER.match(line):
            continue
        if depth <= 0 and (_DEFINITION.match(line) or start[0] in "#!"):
            break
        if depth <= 0 and (sketch.OP.match(start) or _RESULTS.match(start)):
            ops.append(_Op(number, number, ""))
            parts.append([])
        if not ops:
            break
        ops[-1].last = number
        parts[-1].append(brackets.code(syntax.without_locations(line)))
        depth += brackets.depth_change(line)
    for op, code in zip(ops, parts, strict=True):
        op.code = "\n".join(code)
    return ops


def _signature(ops: list[_Op]) -> tuple[dict[str, str], dict[str, str]]:
    """The undefined values and the values to return, each with a guess at its type."""
    types: dict[str, str] = {}
    used: dict[str, str] = {}
    defined: set[str] = set()
    returned: list[str] = []
    for op in ops:
        head = _RESULTS.match(op.code)
        rest = op.code[head.end() :] if head else op.code
        takes, gives = _types(rest)
        for position, value in enumerate(_USE.findall(rest)):
            used.setdefault(value, takes[min(position, len(takes) - 1)])
        for position, value in enumerate(_results(head[1]) if head else []):
            types[value] = gives[min(position, len(gives) - 1)]
        if _TERMINATOR.match(op.code):
            returned = _USE.findall(rest)
        for line in op.code.split("\n"):
            defined.update(_BOUND.findall(line))
            if inner := _RESULTS.match(line):
                defined.update(re.findall(VALUE, inner[1]))
            if line.lstrip().startswith(("^", "reducer")) or line.rstrip().endswith(") {"):
                defined.update(_BLOCK_ARGUMENT.findall(line))
    arguments = {v: type_ for v, type_ in used.items() if v.partition("#")[0] not in defined}
    returned = returned or [value for value in types if value not in used]
    return arguments, {value: types.get(value) or used[value] for value in returned}


def _results(written: str) -> list[str]:
    values = []
    for result in syntax.split(written):
        value, _, count = result.partition(":")
        values += [f"{value}#{n}" for n in range(min(int(count[:6]), 4096))] if count else [value]
    return values


def _types(code: str) -> tuple[list[str], list[str]]:
    """The types after an op's own last colon: those of its operands, and of its results."""
    lines = code.split("\n")
    own = lines[-1] if lines[-1].lstrip().startswith("})") or len(lines) == 1 else lines[0]
    signature = re.split(r"\s:\s", own if " : " in own else code)[-1]
    takes, _, gives = " ".join(signature.split()).partition(" -> ")

    def listed(types: str) -> list[str]:
        found = syntax.split(types.removeprefix("(").removesuffix(")"))
        return [t if re.fullmatch(r"!?[\w.]+(?:<.*>)?", t) else "none" for t in found] or ["none"]

    return listed(takes), listed(gives or takes)


def _drop_outer_ends(lines: list[str], ops: list[_Op]) -> None:
    """Blank the terminators and the closing braces of whatever the ops were copied out of."""
    for op in ops:
        if _TERMINATOR.match(op.code):
            for number in range(op.first, op.last + 1):
                lines[number] = ""
    depth = 0
    for number in range(ops[0].first, len(lines)):
        if depth == 0 and _CLOSER.match(lines[number]):
            lines[number] = ""
        depth += brackets.depth_change(lines[number])


def _as_argument(value: str) -> str:
    """One result of many, such as `%5#1`, is no name for an argument."""
    return "%from_" + value[1:].replace("#", "_") if "#" in value else value


def _written(
    lines: list[str], ops: list[_Op], name: str, arguments: dict[str, str], results: dict[str, str]
) -> str:
    def renamed(text: str) -> str:
        return _USE.sub(lambda use: _as_argument(use[0]) if use[0] in arguments else use[0], text)

    first, last = ops[0].first, ops[-1].last
    lines = [*lines[:first], *map(renamed, lines[first : last + 1]), *lines[last + 1 :], ""]
    takes = ", ".join(f"{_as_argument(value)}: {type_}" for value, type_ in arguments.items())
    gives = ", ".join(results.values())
    ending = f"return {renamed(', '.join(results))} : {gives}" if results else "return"
    lines[last + 1] = f"{ending} }} {lines[last + 1]}"
    at = first - 1 if first and not lines[first - 1].strip() else first
    lines[at] = f"func.func @{name}({takes}) -> ({gives}) {{ {lines[at]}"
    return "\n".join(lines)
