"""The rule that Enzyme applies to an op, read from the ops that it makes of that op alone.

In the whole derivative, the ops of neighbouring rules are merged and folded. So each kind of op is
differentiated once more, by the same compiler, with the same types, constants and active operands.
"""

from dataclasses import replace
from typing import NamedTuple

from irlens.analyses import activity
from irlens.engine import tools
from irlens.enzyme import ad_ops
from irlens.ir import attributes, formula, surgery, symbols
from irlens.ir.draft import Op, Value, text_of
from irlens.model import halving
from irlens.model.program import Mode
from irlens.model.table import Table
from irlens.pipeline import tree
from irlens.record import derivatives
from irlens.record.stage import StageRecord

_AD = tree.parse(
    'enzyme{postpasses="arith-raise{stablehlo=true},canonicalize,remove-unnecessary-enzyme-ops"}'
)
_CONTROL_FLOW = ("func", "call", "while", "for", "if", "case")
_MOST_OPS = 80


class _Lone(NamedTuple):
    """One op in a function of its own."""

    function: Op
    active: list[bool]
    """By argument."""


def of(stage: StageRecord, op: int) -> str | None:
    """For an op before AD, or one that AD made of it. None if no rule was applied to it."""
    if roles := derivatives.roles(stage):
        stage, op = roles.before_ad, roles.owners[op]
    return all_of(stage).get(op)


def all_of(stage: StageRecord) -> dict[int, str]:
    """By op, if this is the module that AD got. The first line names the operands."""
    run = stage.run
    run.wait()
    is_before_ad = run.before_ad is not None and run.before_ad.base is stage.base
    return stage.remember(_rules) if is_before_ad and run.after_ad else {}


def _rules(stage: StageRecord) -> dict[int, str]:
    table, draft = stage.table, stage.draft()
    made = derivatives.roles(stage.run.after_ad or stage)
    mode: Mode = "reverse" if made and "reverse" in made.phases else "forward"
    is_strong = any(attributes.get(op, "strong_zero") == "true" for op in table.ops)
    is_strong |= any(s.is_ad and s.first.option("strongZero") == "true" for s in stage.run.steps)
    makers = {value: op for op in draft.ops for value in op.results}
    found = activity.of(stage)
    judged = found.contexts.values() if found else ()
    active = {draft.values[value] for context in judged for value in context.values}

    distinct: dict[tuple[str, tuple[bool, ...]], tuple[_Lone, list[int]]] = {}
    for op in draft.ops[1:]:
        is_plain = not _holds_others(op) and _holds_others(draft.ops[table.ops[op.origin].parent])
        if is_plain and active.intersection(op.results) and active.intersection(op.operands):
            lone = _alone(op, makers, active)
            key = text_of(lone.function, lambda _: ""), tuple(lone.active)
            distinct.setdefault(key, (lone, []))[1].append(op.origin)

    rules: dict[int, str] = {}

    def differentiate(group: list[tuple[_Lone, list[int]]]) -> bool:
        draft.module.body.ops = [
            function
            for number, (lone, _) in enumerate(group)
            for function in _with_request(lone, number, mode, is_strong)
        ]
        outcome, written = stage.run.compiler.capture(stage.whole(draft.text()), _AD)
        outcome.raise_unless_definite()
        if written:
            result = tools.read_table(written.snapshot.text)
            for number, (lone, ops) in enumerate(group):
                if rule := _read(result, number, lone, mode):
                    rules.update(dict.fromkeys(ops, rule))
        return written is not None

    halving.failing(list(distinct.values()), differentiate)
    return rules


def _holds_others(op: Op) -> bool:
    """Whether it is differentiated by way of other ops, unlike a `reduce` with its body."""
    return op.name.partition(".")[2] in _CONTROL_FLOW or op.get("fn") is not None


def _alone(op: Op, makers: dict[Value, Op], active: set[Value]) -> _Lone:
    """A constant of one number stays. Other operands become arguments, each use its own."""
    numbers = {
        value: Op(maker.name, properties=maker.properties)
        for value in surgery.captured(op)
        if (maker := makers.get(value)) and symbols.is_constant(maker) and formula.number(maker)
    }
    function, taken = surgery.isolate([replace(op, attributes="")], numbers, per_use=True)
    return _Lone(function, [value in active for value in taken])


def _with_request(lone: _Lone, number: int, mode: Mode, is_strong: bool) -> list[Op]:
    function = lone.function
    function.set(sym_name=f'"op{number}"')
    arguments, results = function.body.arguments, surgery.returned(function)
    wanted = [value.type.is_inexact for value in results]
    request = ad_ops.request(mode, f"op{number}", arguments, lone.active, results, wanted)
    request.operands = [Value(value.type) for value in request.operands]
    request.set(strong_zero="true" if is_strong else None)
    caller = surgery.function(f"request{number}", request.operands, [request], request.results)
    return [function, caller]


def _read(table: Table, number: int, lone: _Lone, mode: Mode) -> str | None:
    functions = symbols.functions(table)
    primal, request = functions[f"op{number}"], functions[f"request{number}"]
    call = next(op for op in table.children(request) if table.ops[op].name == "func.call")
    derivative = functions[attributes.references(table.ops[call])[0][0]]
    if table.ends[derivative] - derivative > _MOST_OPS:
        return None

    results = symbols.returned(table, primal)[-1]
    xs, ys = _names(len(lone.active), "x", "abcuvw"), _names(len(results), "y", "")
    dxs = [f"d{x}" for x, is_active in zip(xs, lone.active, strict=True) if is_active]
    dys = [f"d{y}" for y, v in zip(ys, results, strict=True) if table.values[v].type.is_inexact]
    if mode == "reverse":
        given, assigned = [*xs, *dys], [f"{dx} +=" for dx in dxs]
    else:
        given = [name for x in xs for name in (x, f"d{x}") if name == x or name in dxs]
        assigned = [f"{dy} =" for dy in dys]

    named = dict(zip(symbols.arguments(table, primal), xs, strict=True))
    named |= zip(symbols.arguments(table, derivative), given, strict=True)
    formulas = formula.Formulas(table, named)
    head = f"{', '.join(ys)} = {formulas.of_op(table.values[results[0]].op).text}"
    for value, y in zip(results, ys, strict=True):
        if not (term := formulas.of(value)).text.isalnum():
            formulas.alias(term, y)
    terms = map(formulas.of, symbols.returned(table, derivative)[-1])
    lines = [f"{target} {term.text}" for target, term in zip(assigned, terms, strict=True)]
    return "\n".join([head, *formulas.definitions, *lines])


def _names(count: int, only: str, several: str) -> list[str]:
    if count == 1:
        return [only]
    return [*several[:count]] if count <= len(several) else [f"{only}{n}" for n in range(count)]
