"""A program to try: a function, what is asked of it, and one input."""

from dataclasses import replace
from random import Random
from typing import Literal, NamedTuple

import numpy as np

from irlens.enzyme import ad_ops
from irlens.execute import samples
from irlens.ir import surgery, tensors
from irlens.ir.draft import Op, Value, text_of
from irlens.ir.tensors import Array
from irlens.model.types import Type
from irlens.surveys.hunt.building import Builder, Node, kind_of, shape_of
from irlens.surveys.hunt.sorts import SORTS

Mode = Literal["none", "reverse", "forward", "batch"]

_ENTRY, _CALLED = "irlens_entry", "irlens_called"
_BATCHES = ((2,), (3,), (3,), (1,), (2, 2))


class Sketch(NamedTuple):
    """The seeds of a sort of program."""

    sorts: int
    """Chooses the few sorts of op that it is mostly made of."""
    tree: int
    """Chooses which of them stands where."""


class Specimen(NamedTuple):
    mode: Mode
    sketch: Sketch
    draw: int
    function: str
    """With its name left open, as is that of `caller`."""
    caller: str
    """Asks for the derivative or the batch. Without AD, there is none."""
    inputs: list[Array]
    layout: ad_ops.Layout | None
    batch: tuple[int, ...]
    traits: frozenset[str]

    def text(self, name: str = "main") -> str:
        if not self.caller:
            return self.alone(name)
        called = "f" if name == "main" else f"{name}_f"
        private = self.function.replace("<{", '<{sym_visibility = "private", ', 1)
        return f"{private}\n{self.caller}".replace(_ENTRY, name).replace(_CALLED, called)

    def plain(self) -> "Specimen":
        """The function alone, on the same input or its first lane."""
        given = [self.inputs[n] for n in self.layout.primals] if self.layout else self.inputs
        inputs = [np.asarray(array[(0,) * len(self.batch)]) for array in given]
        return self._replace(mode="none", caller="", inputs=inputs, layout=None, batch=())

    def alone(self, name: str = "main") -> str:
        return self.function.replace(_CALLED, name)


def builder_for(mode: Mode, sketch: Sketch, draw: int) -> Builder:
    """Finite differences need float64."""
    random = Random(sketch.sorts)
    chosen = random.choices(SORTS, [one.weight for one in SORTS], k=random.randint(2, 4))
    reals = random.choice([["f32"], ["f32"], ["f64"], ["f32", "f64"]])
    favourites = [one._replace(weight=1) for one in chosen]
    return Builder(SORTS, favourites, Random(draw), ["f64"] if has_ad(mode) else reals)


def generated(mode: Mode, sketch: Sketch, draw: int) -> Specimen | None:
    builder = builder_for(mode, sketch, draw)
    top, first = Node(builder, Type(""), 0, sketch.tree, draw), builder.favourites[0]
    kinds = "".join(k for k in ("ffffffc" if has_ad(mode) else "ffffffciib") if k in first.kinds)
    rank = max(first.least_rank, top.sketch.choice([0, 1, 1, 2, 2, 2, 2, 3, 3]))
    type_ = top.like([top.size() for _ in range(rank)], top.some_element(kinds or "f"))
    results = [replace(top.child(type_), depth=top.sketch.choice([2, 2, 3, 3, 4])).value()]
    if top.sketch.random() < 0.15:  # many patterns care whether an op has other users
        results.append(builder.random.choice(builder.in_scope or results))
    return specimen(mode, sketch, draw, builder.arguments, builder.ops, results)


def specimen(
    mode: Mode,
    sketch: Sketch,
    draw: int,
    arguments: list[Value],
    ops: list[Op],
    results: list[Value],
) -> Specimen | None:
    """None if there is nothing to compute, or to differentiate."""
    function, request = surgery.function(_CALLED, arguments, ops, results), None
    batch: tuple[int, ...] = ()
    if mode == "reverse" or mode == "forward":
        active, wanted = ([v.type.is_inexact for v in side] for side in (arguments, results))
        if not (any(active) and any(wanted)):
            return None
        request = ad_ops.request(mode, _CALLED, arguments, active, results, wanted)
    elif mode == "batch":
        batch = Random(draw).choice(_BATCHES)
        request = ad_ops.batch(_CALLED, arguments, results, batch)
    if not ops or (request and not arguments):
        return None
    caller = request and surgery.function(_ENTRY, request.operands, [request], request.results)
    random = np.random.default_rng(draw)
    kind = "random" if has_ad(mode) else ("random", "random", "ties", "zeros")[draw % 4]
    return Specimen(
        mode,
        sketch,
        draw,
        text_of(function),
        text_of(caller) if caller else "",
        [_input(value, kind, random) for value in (request.operands if request else arguments)],
        ad_ops.layout_of(request) if request and has_ad(mode) else None,
        batch,
        frozenset(map(trait, function.walk())),
    )


def trait(op: Op) -> str:
    """What a compiler's support of an op hangs on: its name, elements and combiner."""
    combiner = [inner.name for inner in op.walk()] if len(op.regions) == 1 else []
    elements = (kind_of(value.type) for value in (*op.operands[:1], *op.results[:1]))
    is_empty = any(0 in (value.type.shape or ()) for value in (*op.operands, *op.results))
    return " ".join([op.name, *elements, *combiner, *["empty"] * is_empty])


def any_element(trait: str) -> str:
    """Without its letters for the kinds of element."""
    return " ".join(word for word in trait.split() if len(word) > 1)


def has_ad(mode: Mode) -> bool:
    return mode in ("reverse", "forward")


def _input(value: Value, kind: str, random: np.random.Generator) -> Array:
    tensor = tensors.parse(value.type)
    assert tensor is not None
    if tensor.dtype.kind == "i":
        return np.asarray(random.integers(-2, 7, shape_of(value.type)), tensor.dtype)
    return samples.generate(tensor, kind, random)
