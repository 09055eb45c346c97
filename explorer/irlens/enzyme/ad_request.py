"""What Enzyme is asked to differentiate: by an AD op in the module, or by `enzyme-wrap`."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from irlens.enzyme import ad_ops
from irlens.enzyme.ad_ops import Layout
from irlens.ir import attributes, symbols
from irlens.model.program import Mode
from irlens.model.table import NONE, Table
from irlens.pipeline import steps, tree
from irlens.pipeline.steps import Step
from irlens.pipeline.tree import Pass


class AdRequest(NamedTuple):
    mode: Mode
    name: str
    """Of the function that is differentiated."""
    arguments: list[str]
    """The activity of each, such as `active`, `dup` or `const`."""
    results: list[str]
    layout: Layout | None
    """None if it is not about plain values."""
    op: int = NONE
    """The AD op, if one asks."""
    wrap: Pass | None = None
    """The pass, if one asks."""

    def function(self, table: Table) -> int:
        """The function that is differentiated; NONE unless this module has its body."""
        named = [symbols.functions(table).get(self.name, NONE)]
        callees = named if self.wrap else symbols.SymbolTable(table).callees(self.op)
        return next((function for function in callees if function in table.blocks_of), NONE)

    @property
    def result_name(self) -> str:
        """Of the derivative that a pass makes. By default it takes the function's place."""
        return (self.wrap.option("outfn") if self.wrap else None) or self.name

    def on_main(self) -> Pass:
        """The pass, for a module in which the function has become `@main`."""
        assert self.wrap is not None
        return self.wrap.with_option("infn", "main").with_option("outfn", "")


def of_op(table: Table, index: int) -> AdRequest:
    op = table.ops[index]
    ins, outs = (ad_ops.activities(attributes.get(op, key)) for key in ("activity", "ret_activity"))
    name = next((path[-1] for path in attributes.references(op)), "")
    return AdRequest(ad_ops.MODES[op.name], name, ins, outs, ad_ops.layout_of(op), index)


def in_module(table: Table) -> list[AdRequest]:
    return [of_op(table, index) for index, op in enumerate(table.ops) if op.name in ad_ops.MODES]


def in_steps(chosen: Iterable[Step | None]) -> list[AdRequest]:
    return [_of_wrap(step.first) for step in chosen if step and step.is_wrap]


def in_pipeline(pipeline: str) -> list[AdRequest]:
    return in_steps(steps.split(tree.parse(pipeline))) if steps.WRAP in pipeline else []


def modes(op_names: Collection[str], chosen: Iterable[Step] = ()) -> set[Mode]:
    """Those that a module with such ops, and these steps, ask for. No module is read for it."""
    by_ops = {mode for name, mode in ad_ops.MODES.items() if name in op_names}
    return by_ops | {request.mode for request in in_steps(chosen)}


def _of_wrap(wrap: Pass) -> AdRequest:
    ins, outs = (ad_ops.activities(wrap.option(key)) for key in ("argTys", "retTys"))
    mode: Mode = "reverse" if "Reverse" in (wrap.option("mode") or "") else "forward"
    count = ins.count("active")
    if mode == "forward":
        count = sum(kind.startswith("dup") + (not kind.endswith("noneed")) for kind in outs)
    layout = ad_ops.layout(mode, ins, outs, count)
    return AdRequest(mode, wrap.option("infn") or "", ins, outs, layout, wrap=wrap)
