"""The smallest module around an op that a diagnostic quotes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from irlens.enzyme import ad_ops
from irlens.ir import draft, surgery, syntax
from irlens.ir.draft import Value
from irlens.ir.syntax import STRING, USE, VALUE
from irlens.model.program import Mode
from irlens.model.table import Frame
from irlens.model.types import Type

LONGEST = 200_000
"""In characters, of an op with its regions."""

_RESULT = re.compile(rf"{VALUE}(?::\d+)? = ")
_GENERIC = re.compile(r'"\w++\.[\w.]++"(?=\()')
_DEFINED = re.compile(rf"({VALUE})(?::\d+)? = |({VALUE}): ")
_GROUP = re.compile(r"\s*+(?=[(\[{<])")
_COLON = re.compile(r"\s*+:\s*+(?=\()")
_ARROW = re.compile(r"\s*+->\s*+(?:(?=\()|[!\w.]++)")
_BARE_TYPE = re.compile(r"[su]?i\d+|b?f\d\w+|index|![\w.]+")
_MOST_INNER_OPS = 2000

_Signature = tuple[dict[str, str], list[str], int]
"""The type of each operand of an op, the types of its results, and where it ends."""


@dataclass(frozen=True)
class LoneOp:
    text: str
    """Without its results. What it takes from outside is called `%in0`, `%in1` and so on."""
    inputs: tuple[str, ...]
    results: tuple[str, ...]

    @property
    def is_differentiable(self) -> bool:
        return any(map(_is_active, self.inputs)) and any(map(_is_active, self.results))

    def module(self, mode: Mode | None, stack: Sequence[Frame]) -> str:
        """`@main` is the op or, with a mode, its derivative. The op's location is the stack."""
        values = [f"%out#{n}" for n in range(len(self.results))]
        returned = dict(zip(values, self.results, strict=True))
        if mode:
            returned = {value: type_ for value, type_ in returned.items() if _is_active(type_)}
        inputs = {f"%in{n}": type_ for n, type_ in enumerate(self.inputs)}
        assignment = f"%out:{len(values)} = " if values else ""
        op = f"{assignment}{self.text} loc({_location(stack)})"
        if mode is None:
            return _function("@main", inputs, op, returned)
        primal = _function("private @f", inputs, op, returned)
        return primal + _derivative(mode, self.inputs, list(returned.values()))


def parse(quoted: str) -> LoneOp | None:
    """None if the op is cut off, too long, or does not give the types of what it uses."""
    text = quoted[:LONGEST]
    if result := _RESULT.match(text):
        text = text[result.end() :]
    if not _GENERIC.match(text):
        return _custom(text.partition("\n")[0])
    if (outer := _signature(text, text.index("("))) is None:
        return None
    _, results, end = outer
    text = syntax.without_locations(text[:end])
    ops = list(_GENERIC.finditer(text))
    if len(ops) > _MOST_INNER_OPS:
        return None
    defined = {result or argument for result, argument in _DEFINED.findall(text)}
    free: dict[str, str] = {}
    for op in ops:
        if (signature := _signature(text, op.end())) is None:
            return None
        free |= {use: t for use, t in signature[0].items() if use.partition("#")[0] not in defined}
    return _with_inputs(text, free, results)


def _signature(text: str, start: int) -> _Signature | None:
    """Of the generic op whose operands begin here."""
    position = syntax.closing(text, start)
    operands = re.findall(USE, text[start:position])
    while position and (group := _GROUP.match(text, position)):
        position = syntax.closing(text, group.end())
    colon = _COLON.match(text, position) if position else None
    return _function_type(text, colon.end(), operands) if colon else None


def _function_type(text: str, start: int, operands: list[str]) -> _Signature | None:
    middle = syntax.closing(text, start)
    if middle is None or not (arrow := _ARROW.match(text, middle)):
        return None
    goes_on = text.startswith(("(", "<"), arrow.end())
    if (end := syntax.closing(text, arrow.end()) if goes_on else arrow.end()) is None:
        return None
    results = text[middle:end].partition("->")[2].strip()
    if not goes_on and not _BARE_TYPE.fullmatch(results):
        return None
    if results.startswith("("):
        results = results[1:-1]
    if len(takes := syntax.split(text[start + 1 : middle - 1])) != len(operands):
        return None
    return dict(zip(operands, takes, strict=True)), syntax.split(results), end


def _custom(line: str) -> LoneOp | None:
    """A one-line op that ends in one type, or in the types of its operands and results."""
    line = syntax.without_locations(line).strip()
    head, colon, types = line.rpartition(" : ")
    operands = re.findall(USE, head)
    if not colon or not operands:
        return None
    if not types.startswith("("):
        ins, _, outs = types.partition(" -> ")
        types = f"({ins if outs else ', '.join([ins] * len(operands))}) -> {outs or ins}"
    typed = _function_type(types, 0, operands)
    return _with_inputs(line, typed[0], typed[1]) if typed else None


def _with_inputs(text: str, free: dict[str, str], results: list[str]) -> LoneOp:
    names = {use: f"%in{n}" for n, use in enumerate(free)}
    renamed = re.sub(rf"{STRING}|{USE}", lambda found: names.get(found[0], found[0]), text)
    return LoneOp(renamed, tuple(free.values()), tuple(results))


def _is_active(type_: str) -> bool:
    return Type(type_).batched([1]).is_inexact


def _location(stack: Sequence[Frame]) -> str:
    *inner, location = [f"{syntax.quote(frame.file)}:{frame.line}:0" for frame in stack]
    for callee in reversed(inner):
        location = f"callsite({callee} at {location})"
    return location


def _function(name: str, inputs: dict[str, str], op: str, returned: dict[str, str]) -> str:
    arguments = ", ".join(f"{value}: {type_}" for value, type_ in inputs.items())
    values, types = ", ".join(returned), ", ".join(returned.values())
    ending = f"return {values} : {types}" if returned else "return"
    return f"func.func {name}({arguments}) -> ({types}) {{\n  {op}\n  {ending}\n}}\n"


def _derivative(mode: Mode, inputs: Sequence[str], outputs: Sequence[str]) -> str:
    """A `@main` that differentiates `@f` by each of its floating-point arguments."""
    arguments, results = ([Value(Type(type_)) for type_ in side] for side in (inputs, outputs))
    active, wanted = list(map(_is_active, inputs)), [True] * len(outputs)
    call = ad_ops.request(mode, "f", arguments, active, results, wanted)
    main = surgery.function("main", call.operands, [call], call.results)
    return draft.text_of(main, lambda op: "") + "\n"
