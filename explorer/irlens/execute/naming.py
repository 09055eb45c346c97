"""Arguments and results by the names that the user knows them by."""

import re

from irlens.enzyme import ad_ops, ad_request
from irlens.ir import attributes, symbols
from irlens.model.errors import EngineError
from irlens.model.table import NONE, Table
from irlens.record.stage import StageRecord

_SPELLED = {"hvp for": "Hessian-vector product for"}
_ONLY_A_NUMBER = re.compile(r"(result)?(\[\d+\])?")
"""Such a path says no more than the result's position does."""


def arguments(table: Table, function: int) -> list[str]:
    """Each argument's pytree path, or '' if it has no name."""
    values = symbols.arguments(table, function)
    return [place.label if (place := table.argument_places.get(v)) else "" for v in values]


class Derived(str):
    """The name of a derivative, such as "the gradient of w"."""

    def __new__(cls, what: str, of: str) -> "Derived":
        return super().__new__(cls, f"the {_SPELLED.get(what, what)} {of}")

    def __init__(self, what: str, of: str) -> None:
        self.what, self.of, self.label = what, of, f"{what} {of}"

    def __getnewargs__(self) -> tuple[str, str]:  # type: ignore[override]
        return self.what, self.of


def tangent(result: str) -> str:
    if isinstance(result, Derived) and result.what == "gradient of":
        return Derived("hvp for", result.of)
    return Derived("tangent of", result)


def results(first: StageRecord) -> dict[int, str]:
    """The names of the entry function's results, where they have any, from a run's first stage."""
    return first.remember(_results)


def returned_values(stage: StageRecord) -> dict[int, str]:
    """Those names in any stage, by the value that is returned, and short enough for a label."""
    table, first = stage.table, stage.run.stages[0]
    try:
        names = results(first)
    except EngineError:
        return {}
    if not names:
        return {}
    values = _returned(table, symbols.entry(table))
    if len(values) != len(_returned(first.table, symbols.entry(first.table))):
        return {}
    found: dict[int, list[str]] = {}
    for position, name in names.items():
        label = name.label if isinstance(name, Derived) else name
        found.setdefault(values[position], []).append(label)
    return {value: ", ".join(all_) for value, all_ in found.items()}


def results_of(table: Table, function: int, callers: tuple[int, ...] = ()) -> dict[int, str]:
    """By position: the pytree path that JAX gave a result, or what derivative of what it is."""
    if function in callers:
        return {}
    made: dict[int, dict[int, str]] = {}
    names = {}
    for position, index in enumerate(_returned(table, function)):
        value = table.values[index]
        if value.block == NONE and table.ops[value.op].name == "chlo.conj":
            value = table.values[table.ops[value.op].operands[0]]
        if value.block == NONE and table.ops[value.op].name in ad_ops.MODES:
            if value.op not in made:
                made[value.op] = _of_ad_op(table, value.op, (*callers, function))
            names[position] = made[value.op].get(value.position, "")
    return {position: name for position, name in names.items() if name} | _paths(table, function)


def _results(first: StageRecord) -> dict[int, str]:
    if any(step.is_wrap for step in first.run.steps):  # it changes the results
        return {}
    return results_of(first.table, symbols.entry(first.table))


def _returned(table: Table, function: int) -> tuple[int, ...]:
    if function not in table.blocks_of:
        return ()
    last = max(table.children(function), default=function)
    return table.ops[last].operands if table.ops[last].name == "func.return" else ()


def _paths(table: Table, function: int) -> dict[int, str]:
    given = attributes.get(table.ops[function], "res_attrs") if function != NONE else None
    count, paths = len(_returned(table, function)), {}
    for position, own in enumerate(given.items[:count] if given else ()):
        info = own.entries.get("jax.result_info")
        if info and not _ONLY_A_NUMBER.fullmatch(path := info.string):
            paths[position] = f"result{path}" if path[0] in "[." else path  # as older JAX has it
    return paths


def _of_ad_op(table: Table, index: int, callers: tuple[int, ...]) -> dict[int, str]:
    request = ad_request.of_op(table, index)
    if not (layout := request.layout) or (function := request.function(table)) == NONE:
        return {}
    own = results_of(table, function, callers)
    if request.mode == "reverse":
        labels = enumerate(arguments(table, function))
        derived: dict[int, str] = {
            number: Derived("gradient of", label) for number, label in labels if label
        }
    else:
        derived = {number: tangent(name) for number, name in own.items()}
    names = {at: derived.get(number, "") for number, at in layout.derived.items()}
    kept = (number for number, kind in enumerate(request.results) if not kind.endswith("noneed"))
    others = [at for at in range(len(table.ops[index].results)) if at not in names]
    return names | {at: own.get(number, "") for at, number in zip(others, kept, strict=False)}
