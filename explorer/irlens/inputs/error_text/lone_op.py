"""The smallest module around an op that a diagnostic quotes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from irlens.ir import syntax
from irlens.ir.syntax import STRING, VALUE
from irlens.model.program import Mode
from irlens.model.table import Frame
from irlens.model.types import Type

LONGEST = 200_000
"""In characters, of an op with its regions."""

_USE = rf"{VALUE}(?:#\d+)?"
_RESULT = re.compile(rf"{VALUE}(?::\d+)? = ")
_GENERIC = re.compile(r'"\w++\.[\w.]++"(?=\()')
_DEFINED = re.compile(rf"({VALUE})(?::\d+)? = |({VALUE}): ")
_GROUP = re.compile(r"\s*+(?=[(\[{<])")
_COLON = re.compile(r"\s*+:\s*+(?=\()")
_ARROW = re.compile(r"\s*+->\s*+(?:(?=\()|[!\w.]++)")
_BARE_TYPE = re.compile(r"[su]?i\d+|b?f\d\w+|index|![\w.]+")
_MOST_INNER_OPS = 2000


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
        op = f"{_assignment(len(values))}{self.text} loc({_location(stack)})"
        if mode is None:
            return _function("@main", inputs, op, returned)
        primal = _function("private @f", inputs, op, returned)
        return primal + _derivative(mode, inputs, list(returned.values()))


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


def _signature(text: str, start: int) -> tuple[dict[str, str], list[str], int] | None:
    """Of the generic op whose operands begin here: their types, its results' and where it ends."""
    position = syntax.closing(text, start)
    operands = re.findall(_USE, text[start:position])
    while position and (group := _GROUP.match(text, position)):
        position = syntax.closing(text, group.end())
    colon = _COLON.match(text, position) if position else None
    typed = _function_type(text, colon.end()) if colon else None
    if typed is None or len(typed[0]) != len(operands):
        return None
    return dict(zip(operands, typed[0], strict=True)), typed[1], typed[2]


def _function_type(text: str, start: int) -> tuple[list[str], list[str], int] | None:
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
    return syntax.split(text[start + 1 : middle - 1]), syntax.split(results), end


def _custom(line: str) -> LoneOp | None:
    """A one-line op that ends in one type, or in the types of its operands and results."""
    line = syntax.without_locations(line).strip()
    head, colon, types = line.rpartition(" : ")
    operands = re.findall(_USE, head)
    if not colon or not operands:
        return None
    if not types.startswith("("):
        ins, _, outs = types.partition(" -> ")
        types = f"({ins if outs else ', '.join([ins] * len(operands))}) -> {outs or ins}"
    typed = _function_type(types, 0)
    if typed is None or len(typed[0]) != len(operands):
        return None
    return _with_inputs(line, dict(zip(operands, typed[0], strict=True)), typed[1])


def _with_inputs(text: str, free: dict[str, str], results: list[str]) -> LoneOp:
    names = {use: f"%in{n}" for n, use in enumerate(free)}
    renamed = re.sub(rf"{STRING}|{_USE}", lambda found: names.get(found[0], found[0]), text)
    return LoneOp(renamed, tuple(free.values()), tuple(results))


def _is_active(type_: str) -> bool:
    return Type(type_).batched([1]).is_inexact


def _location(stack: Sequence[Frame]) -> str:
    *inner, location = [f"{syntax.quote(frame.file)}:{frame.line}:0" for frame in stack]
    for callee in reversed(inner):
        location = f"callsite({callee} at {location})"
    return location


def _assignment(count: int) -> str:
    return f"%out:{count} = " if count else ""


def _function(name: str, inputs: dict[str, str], op: str, returned: dict[str, str]) -> str:
    arguments = ", ".join(f"{value}: {type_}" for value, type_ in inputs.items())
    values, types = ", ".join(returned), ", ".join(returned.values())
    ending = f"return {values} : {types}" if returned else "return"
    return f"func.func {name}({arguments}) -> ({types}) {{\n  {op}\n  {ending}\n}}\n"


def _derivative(mode: Mode, inputs: dict[str, str], outputs: list[str]) -> str:
    """A `@main` that differentiates `@f` by each of its floating-point arguments."""
    operands: dict[str, str] = {}
    for value, type_ in inputs.items():
        operands[value] = type_
        if mode == "forward" and _is_active(type_):
            operands[f"{value}_tangent"] = type_
    if mode == "forward":
        name, active, results = "fwddiff", "dup", outputs
    else:
        name, active, results = "autodiff", "active", list(filter(_is_active, inputs.values()))
        operands |= {f"%seed{n}": type_ for n, type_ in enumerate(outputs)}
    ins = _activities([active if _is_active(type_) else "const" for type_ in inputs.values()])
    outs = _activities([f"{active}noneed"] * len(outputs))
    call = (
        f'{_assignment(len(results))}"enzyme.{name}"({", ".join(operands)}) '
        f"<{{fn = @f, activity = {ins}, ret_activity = {outs}}}> "
        f": ({', '.join(operands.values())}) -> ({', '.join(results)})"
    )
    return _function("@main", operands, call, {f"%out#{n}": t for n, t in enumerate(results)})


def _activities(names: list[str]) -> str:
    return "[" + ", ".join(f"#enzyme.activity<enzyme_{name}>" for name in names) + "]"
