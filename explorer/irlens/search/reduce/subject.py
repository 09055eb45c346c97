"""The thing that is shrunk: one function, what it needs, and how it is called."""

import copy
import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from irlens.enzyme import ad_ops, ad_request
from irlens.execute import samples
from irlens.ir import surgery, symbols, syntax, tensors
from irlens.ir.draft import Draft, Op, Value
from irlens.ir.tensors import Array
from irlens.model.program import Mode
from irlens.pipeline import tree
from irlens.pipeline.steps import Step
from irlens.search.case import Case


class Caller(NamedTuple):
    """What stands around the function. It is written anew for each signature.

    `wrap`: the pipeline's enzyme-wrap. `fixed`: something that cannot be written anew.
    """

    kind: Literal["plain", "derivative", "batch", "wrap", "fixed"] = "plain"
    mode: Mode = "reverse"
    shape: tuple[int, ...] = ()
    """Of the batch, or the width of the derivative."""


@dataclass
class Subject:
    draft: Draft
    function: Op
    caller: Caller
    steps: list[Step]
    active: set[Value]
    data: dict[Value, Array]
    """What each value was when the symptom showed."""

    def copy(self, values: Callable[[Value], Value] = lambda value: value) -> "Subject":
        draft = copy.copy(self.draft)
        draft.module = surgery.clone(self.draft.module, values)
        position = self.draft.module.body.ops.index(self.function)
        return replace(self, draft=draft, function=draft.module.body.ops[position])

    @property
    def ops(self) -> list[Op]:
        """In an order that is the same for a copy."""
        return list(self.draft.module.walk())

    @property
    def is_free(self) -> bool:
        """Whether the function's signature may change."""
        return self.caller.kind != "fixed" and len(self.function.regions[0]) == 1

    def size(self) -> tuple[int, ...]:
        ops = self.ops
        values = [v for block in self.draft.module.blocks() for v in block.arguments]
        values += [value for op in ops for value in op.results]
        shapes = (t.shape for value in values if (t := tensors.parse(value.type)))
        return (
            len(ops) + (1 if self.caller.kind in ("derivative", "batch") else 0),
            len(values) + sum(len(op.operands) for op in ops),
            sum(math.prod(size or 1 for size in shape) + len(shape) for shape in shapes),
            sum(len(op.properties) + len(op.attributes) for op in (self.draft.module, *ops)),
            sum(len(str(step)) for step in self.steps),
        )

    def case(self, like: Case, render: Callable[[Draft], str], with_inputs: bool) -> Case:
        made = self.copy()
        function, (kind, mode, shape) = made.function, self.caller
        arguments = function.body.arguments
        main, steps = function, self.steps
        active = [value in self.active for value in arguments]
        results = surgery.returned(function) if self.is_free else []
        wanted = [value.type.is_inexact for value in results]
        request = None
        if kind == "batch":
            request = ad_ops.batch("f", arguments, results, shape)
        elif kind in ("derivative", "wrap"):
            request = ad_ops.request(mode, "f", arguments, active, results, wanted, *shape)
        if request and kind == "wrap":
            steps = [_rewrapped(step, request) if step.is_wrap else step for step in steps]
        elif request:
            renamed = {"f": "f.before", symbols.symbol(function) or "": "f"}
            surgery.rename(made.draft, renamed)
            main = surgery.function("irlens.main", request.operands, [request], request.results)
        if kind != "fixed":
            surgery.make_main(made.draft, main)
        case = like.with_text(render(made.draft)).with_steps(steps)
        if kind == "fixed":
            return case
        operands = request.operands if request else arguments
        given = arguments if kind == "batch" else operands
        inputs = map(self._input, operands, given, range(len(operands))) if with_inputs else ()
        return replace(case, inputs=tuple(inputs))

    def _input(self, value: Value, like: Value, position: int) -> Array:
        tensor = tensors.standing_for(value.type)
        if tensor is None:
            return np.zeros(())
        if (known := self.data.get(like)) is not None and None not in tensor.shape:
            return np.broadcast_to(known, tensor.shape).astype(tensor.dtype)  # type: ignore[arg-type]
        return samples.generate(tensor, "positive", np.random.default_rng(position))

    def adopt(self, inputs: tuple[Array, ...]) -> None:
        """Remember the inputs of a case that showed the symptom."""
        arguments, position = self.function.body.arguments, 0
        self.data = dict(self.data)
        if not inputs or self.caller.kind in ("batch", "fixed"):
            return
        for value in arguments:
            self.data[value] = inputs[position]
            paired = self.caller.kind != "plain" and self.caller.mode == "forward"
            position += 2 if paired and value in self.active else 1

    def settle(self, keep_unused: bool = True) -> "Subject":
        """Make the module whole again after ops were taken out.

        A value that is gone becomes an argument, or a constant where the signature is fixed.
        A value that lost its users is returned, so that passes do not delete its op.
        """
        for function in self.draft.module.body.ops:
            if function.regions and function.regions[0]:
                free = function is self.function and self.is_free
                _settle(function, free, keep_unused)
        if self.caller.kind != "fixed":
            surgery.prune(self.draft, [self.function])
        return self


def _rewrapped(step: Step, request: Op) -> Step:
    ins, outs = (ad_ops.activities(request.get(key)) for key in ("activity", "ret_activity"))
    wrap = ad_request.in_steps([step])[0].on_main()
    wrap = wrap.with_option("argTys", ",".join(f"enzyme_{kind}" for kind in ins))
    kinds = (f"enzyme_{kind.removesuffix('noneed')}" for kind in outs)
    pipeline: tree.Pipeline = (wrap.with_option("retTys", ",".join(kinds)),)
    return Step(step.name, pipeline)


def _settle(function: Op, free: bool, keep_unused: bool) -> None:
    body = function.body
    # A kernel can be raised only while it takes memrefs alone, and returns nothing.
    if body.arguments and all(value.type.startswith("memref") for value in body.arguments):
        free = free and bool(surgery.returned(function))
    defined = {v for block in function.blocks() for v in block.arguments}
    defined |= {value for op in function.walk() for value in op.results}
    if free:
        results = surgery.returned(function)
        computed = defined.difference(body.arguments)
        results[:] = dict.fromkeys(value for value in results if value in computed)

    uses = Counter(value for op in function.walk() for value in op.operands)
    for block in reversed(list(function.blocks())):
        for op in reversed(list(block.ops)):
            if not op.results or any(uses[value] for value in op.results):
                continue
            if free and keep_unused and block is body and (op.operands or op.regions):
                surgery.returned(function).extend(op.results)
            else:
                block.ops.remove(op)
                uses.subtract(v for inner in (op, *op.walk()) for v in inner.operands)

    missing = [value for value, count in uses.items() if count > 0 and value not in defined]
    if free:
        body.arguments = [value for value in body.arguments if uses[value] > 0] + missing
        surgery.update_signature(function)
        return
    for value in missing:
        if tensor := tensors.parse(value.type):
            one = {"b": "true", "f": "1.0", "c": "(1.0, 0.0)"}.get(tensors.kind(tensor.dtype), "1")
            literal = syntax.dictionary({"value": f"dense<{one}> : {value.type}"})
            body.ops.insert(0, Op("stablehlo.constant", [], [value], literal))
        elif (scalar := tensors.standing_for(value.type)) and "memref" not in value.type:
            one = "1.0" if tensors.kind(scalar.dtype) == "f" else "1"
            body.ops.insert(0, Op("arith.constant", [], [value], f"value = {one} : {value.type}"))
