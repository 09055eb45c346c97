"""The functions of a module that run as they are, where a graft would only add work and ops."""

from collections.abc import Iterable, Sequence

from irlens.enzyme import ad_ops
from irlens.ir import surgery, symbols, syntax
from irlens.ir.draft import Draft, Op
from irlens.model.reach import reachable
from irlens.pipeline.steps import Step


def set_apart(draft: Draft, steps: Sequence[Step]) -> list[Op]:
    """Those that no AD op reaches. A function that runs both ways is first made into two.

    It gives none if a pass or a region asks for a derivative, which may then be of any function.
    """
    has_regions = any(op.name.endswith("diff_region") for op in draft.module.walk())
    if has_regions or any(step.is_wrap for step in steps):
        return []
    functions = {name: op for name, op in surgery.symbols(draft).items() if op.name == "func.func"}

    def named_by(ops: Iterable[Op]) -> list[str]:
        names = {name for op in ops if not op.regions for name in surgery.references(op)}
        return sorted(names & functions.keys())

    def called_by(name: str) -> list[str]:
        return named_by(op for op in functions[name].walk() if op.name not in ad_ops.MODES)

    inside = set(reachable(named_by(_requests(draft)), called_by))
    plain = [name for name in functions if name not in inside]
    shared = inside.intersection(reachable(plain, called_by))
    copies = {name: surgery.clone(functions[name]) for name in shared}

    # AD keeps the originals, which other edits find by their place in the input.
    renamed = {name: _unused(f"{name}.differentiated", draft) for name in shared}
    for name, copy in copies.items():
        draft.module.body.ops.insert(draft.module.body.ops.index(functions[name]), copy)
        functions[name].set(sym_name=syntax.quote(renamed[name]), sym_visibility='"private"')
    for op in {*_requests(draft), *(op for name in inside for op in functions[name].walk())}:
        surgery.redirect(op, renamed)
    return [*(functions[name] for name in plain), *copies.values()]


def _requests(draft: Draft) -> list[Op]:
    """Those of a nested module name its own functions."""
    functions = (op for op in draft.module.body.ops if not symbols.is_module(op))
    return [op for function in functions for op in function.walk() if op.name in ad_ops.MODES]


def _unused(name: str, draft: Draft) -> str:
    while name in surgery.symbols(draft):
        name += "_"
    return name
