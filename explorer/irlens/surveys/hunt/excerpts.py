"""Cut small functions out of a user's module, for a hunt to vary."""

import math
from collections.abc import Iterator, Mapping
from functools import cache, partial
from itertools import accumulate, pairwise
from random import Random

from irlens.engine.compiler import Compiler
from irlens.ir import dense, resizing, surgery, symbols, tensors
from irlens.ir.draft import Block, Op, Value, text_of
from irlens.model import halving
from irlens.record.stage import StageRecord
from irlens.surveys.hunt.building import shape_of

MOST_ELEMENTS = 1 << 16
_MOST_EXCERPTS = 400
_SMALL = 6
"""Sizes up to this one stay as they are."""
_ELEMENTS = ("f16", "bf16", "f32", "f64", "complex<f32>", "complex<f64>", "i1", "i32", "i64")
_HOLD_BLOCKS = ("func.func", "stablehlo.while", "stablehlo.if", "stablehlo.case")
_NEVER = ("custom_call", "rng", "bitcast", "composite", "all_", "collective", "_id", "reduce_sc")
_IDENTITIES = {
    "add": 0,
    "or": 0,
    "xor": 0,
    "multiply": 1,
    "and": 1,
    "maximum": -math.inf,
    "minimum": math.inf,
}


def of(stage: StageRecord) -> list[Op]:
    """Each is an op with up to seven that lead to it, in smaller sizes if those are valid."""
    draft, random = stage.draft(), Random(0)
    ops = list(draft.module.walk())
    for op in ops:  # a sharding, or what an analysis found, need not hold for a variation
        op.attributes = ""
    constants = {op.results[0]: op for op in ops if op.name == "stablehlo.constant"}
    blocks = (b for op in ops if op.name in _HOLD_BLOCKS for region in op.regions for b in region)
    found: dict[str, Op] = {}
    for chosen in (one for block in blocks for one in _neighbourhoods(block, constants, random)):
        function = surgery.isolate(chosen, constants).function
        found.setdefault(text_of(function), function)
    left = random.sample(list(found.values()), min(len(found), _MOST_EXCERPTS))
    kept = []
    for sizes in (_packed, _divided):
        small = [_resized(function, sizes(_large_sizes(function))) for function in left]
        invalid = halving.failing(small, partial(_are_valid, stage.run.compiler))
        kept += [function for function in small if function not in invalid]
        left = [whole for whole, one in zip(left, small, strict=True) if one in invalid]
    return list(filter(_is_small, [*kept, *left]))


def _neighbourhoods(
    block: Block, constants: Mapping[Value, Op], random: Random
) -> Iterator[list[Op]]:
    usable = [op for op in block.ops if op.results and _is_usable(op, constants)]
    makers = {value: op for op in usable if not symbols.is_constant(op) for value in op.results}
    places = {op: place for place, op in enumerate(usable)}
    for root in dict.fromkeys(makers.values()):
        chosen, most = [root], random.randint(2, 8)
        for op in chosen:
            feeding = dict.fromkeys(makers[v] for v in surgery.captured(op) if v in makers)
            chosen += [maker for maker in feeding if maker not in chosen][: most - len(chosen)]
        yield sorted(chosen, key=places.__getitem__)


def _is_usable(op: Op, constants: Mapping[Value, Op]) -> bool:
    def is_plain(one: Op) -> bool:
        types = [value.type for value in (*one.operands, *one.results)]
        return (
            one.name.startswith(("stablehlo.", "chlo."))
            and not any(part in one.name for part in _NEVER)
            and all(
                t.shape is not None and not t.is_dynamic and t.element in _ELEMENTS for t in types
            )
        )

    return all(is_plain(one) and not _may_be_open(one, constants) for one in (op, *op.walk()))


def _may_be_open(op: Op, constants: Mapping[Value, Op]) -> bool:
    """Whether on some input the specification leaves its result to the implementation."""
    name, inside = op.name.removeprefix("stablehlo."), [inner.name for inner in op.walk()]
    if name in ("reduce", "reduce_window", "select_and_scatter"):
        starts = [constants.get(value) for value in op.operands[-len(op.results) :]]
        combiner = inside[-2].removeprefix("stablehlo.") if len(inside) > 1 else ""
        identity = _IDENTITIES.get(combiner) if len(starts) == 1 else None
        return not all(start and identity in (None, _number(start)) for start in starts)
    if name == "scatter":
        has_promise = "true" in (op.get("unique_indices"), op.get("indices_are_sorted"))
        is_known = op.operands[len(op.results)] in constants
        return not is_known and (has_promise or len(inside) == 1)
    if name in ("divide", "remainder", "power"):
        return not op.results[0].type.is_inexact and op.operands[1] not in constants
    if name == "convert":
        return op.operands[0].type.is_inexact and op.results[0].type.element in ("i32", "i64")
    return False


def _number(constant: Op) -> complex | None:
    literal = constant.get("value") or ""
    return tensors.widest(dense.array(literal)).item() if literal.startswith("dense<") else None


def _values(function: Op) -> list[Value]:
    return [*function.body.arguments, *(value for op in function.walk() for value in op.results)]


def _are_valid(compiler: Compiler, functions: list[Op]) -> bool:
    return compiler.run("".join(f"module {{{text_of(f)}}}" for f in functions), ()).status == "ok"


def _is_small(function: Op) -> bool:
    counts = (math.prod(shape_of(value.type)) for value in _values(function))
    return max(counts) <= MOST_ELEMENTS and "dense_resource" not in text_of(function)


def _large_sizes(function: Op) -> list[int]:
    return sorted({n for value in _values(function) for n in shape_of(value.type) if n > _SMALL})


def _packed(sizes: list[int]) -> dict[int, int]:
    """A small gap between two sizes stays, for a padding or a slice."""
    gaps = (high - low if high - low <= _SMALL else 1 for low, high in pairwise([_SMALL, *sizes]))
    return {size: _SMALL + total for size, total in zip(sizes, accumulate(gaps), strict=True)}


def _divided(sizes: list[int]) -> dict[int, int]:
    """The ratios stay, for a stride or a concatenation."""
    return {size: size // math.gcd(*sizes) * min(2, math.gcd(*sizes)) for size in sizes}


def _resized(function: Op, sizes: Mapping[int, int]) -> Op:
    made = surgery.clone(
        function, cache(lambda v: Value(v.type.resized(lambda n: sizes.get(n, n))))
    )
    resizing.follow([made, *made.walk()], sizes)
    return made
