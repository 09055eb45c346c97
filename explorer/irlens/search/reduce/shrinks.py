"""Ways to make a subject plainer without taking ops out: shapes, constants and the pipeline."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache

import numpy as np

from irlens.ir import dense, syntax, tensors
from irlens.ir.draft import Op, Value
from irlens.ir.tensors import Array
from irlens.model.halving import chunks
from irlens.pipeline import steps, tree
from irlens.pipeline.steps import Step
from irlens.search.reduce.subject import Subject

_SHAPE = re.compile(r"(?<=tensor<)(?:\d+x)+")
_SIZES = ("limit_indices", "slice_sizes", "fft_length")
_LARGEST_READ = 1 << 16
_CLEANS_UP = re.compile(r"raise|lower|remove|legalize|-to-")


def smaller_shapes(subject: Subject) -> Iterator[Subject]:
    values = (v for op in subject.ops for v in (*op.operands, *op.results))
    shapes = {t.shape for value in values if (t := tensors.parse(value.type))}
    sizes = sorted({size for shape in shapes for size in shape if size and size > 1}, reverse=True)
    maps = [dict.fromkeys(sizes, 1), dict.fromkeys(sizes, 2)]
    # Sizes that differ by a padding or a slice have to move together.
    maps += [
        {size: size - step for size in sizes} for step in _steps(sizes[-1] - 1 if sizes else 0)
    ]
    maps += [{size: size - step} for size in sizes for step in _steps(size - 1)]
    yield from (_resized(subject, sizes) for sizes in maps if sizes)


def _steps(most: int) -> list[int]:
    return [step for step in dict.fromkeys([most, most - 1, (most + 1) // 2]) if step > 0]


def _resized(subject: Subject, sizes: dict[int, int]) -> Subject:
    data, active = {}, set()

    def numbers(text: str) -> str:
        return re.sub(r"(?<![i\d])\d+", lambda n: str(sizes.get(int(n[0]), n[0])), text)

    def retype(type_: str) -> str:
        return _SHAPE.sub(lambda shape: numbers(shape[0]), type_)

    def cut(array: Array) -> Array:
        return np.asarray(array[tuple(slice(sizes.get(size)) for size in array.shape)])

    @cache
    def resized(value: Value) -> Value:
        new = Value(value.type.resized(lambda size: sizes.get(size, size)))
        if value in subject.active:
            active.add(new)
        if value in subject.data:
            data[new] = cut(subject.data[value])
        return new

    made = replace(subject.copy(resized), data=data, active=active)
    for op in (op for op in made.ops if op.properties):
        entries = syntax.entries(op.properties)
        op.set(**{key: numbers(entries[key]) for key in _SIZES if key in entries})
        if "function_type" in entries:
            op.set(function_type=retype(entries["function_type"]))
        if op.name.endswith(".constant") and op.results:
            _set_constant(op, cut)
    return made


def _set_constant(op: Op, change: Callable[[Array], Array]) -> None:
    literal, type_ = op.get("value") or "", op.results[0].type
    payload = literal.rpartition(" : ")[0]
    if (tensor := tensors.parse(type_)) is None or None in tensor.shape:
        return
    if "resource" in payload or payload.startswith(("dense<[", 'dense<"')):
        is_unread = "resource" in payload or len(literal) > _LARGEST_READ
        array = np.ones((), tensor.dtype) if is_unread else change(dense.array(literal))
        payload = dense.readable(array).rpartition(" : ")[0]
    op.set(value=f"{payload} : {type_}")


def plainer_constants(subject: Subject) -> Iterator[Subject]:
    """Each element the same as the first."""
    named = [n for n, op in enumerate(subject.ops) if op.name.endswith(".constant") and op.results]
    for chunk in chunks(named):
        made = subject.copy()
        ops = made.ops
        for position in chunk:
            _set_constant(ops[position], lambda a: np.asarray(a.flat[0]) if a.size else a)
        yield made


def fewer_attributes(subject: Subject) -> Iterator[Subject]:
    ops = [subject.draft.module, *subject.ops]
    named = [n for n, op in enumerate(ops) if op.attributes or "_attrs" in op.properties or not n]
    for chunk in chunks(named):
        made = subject.copy()
        ops = [made.draft.module, *made.ops]
        for op in (ops[position] for position in chunk):
            op.attributes = ""
            op.set(arg_attrs=None, res_attrs=None)
            op.properties = "" if op is made.draft.module else op.properties
        yield made


def shorter_pipeline(subject: Subject, keep_clean_up: bool) -> Iterator[Subject]:
    """Without `keep_clean_up`, any op could be made to survive by dropping what removes it."""

    def may_go(name: str) -> bool:
        return not (keep_clean_up and _CLEANS_UP.search(name))

    current = subject.steps
    for chunk in chunks([n for n, step in enumerate(current) if may_go(step.name)]):
        yield replace(subject, steps=[step for n, step in enumerate(current) if n not in chunk])
    for number, step in enumerate(current):
        for changed in _shorter(step, may_go):
            yield replace(subject, steps=[*current[:number], changed, *current[number + 1 :]])


def _shorter(step: Step, may_go: Callable[[str], bool]) -> Iterator[Step]:
    patterns = steps.patterns(step.first)
    for some in chunks(patterns):
        yield steps.with_patterns(step, [p for p in patterns if p not in some])
    inner = steps.split(step.inner) if step.pipeline == (step.first,) else []
    for chunk in chunks([n for n, part in enumerate(inner) if may_go(part.name)]):
        rest = tree.unparse(steps.join([part for n, part in enumerate(inner) if n not in chunk]))
        yield Step(step.name, (step.first.with_option("postpasses", rest or None),))
