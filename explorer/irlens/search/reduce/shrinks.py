"""Ways to make a subject plainer without taking ops out: shapes, constants and the pipeline."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache

import numpy as np

from irlens.ir import resizing, tensors
from irlens.ir.draft import Value
from irlens.model.halving import chunks
from irlens.pipeline import steps, tree
from irlens.pipeline.steps import Step
from irlens.search.reduce.subject import Subject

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

    @cache
    def resized(value: Value) -> Value:
        new = Value(value.type.resized(lambda size: sizes.get(size, size)))
        if value in subject.active:
            active.add(new)
        if value in subject.data:
            data[new] = resizing.cut(subject.data[value], sizes)
        return new

    made = replace(subject.copy(resized), data=data, active=active)
    resizing.follow(made.ops, sizes)
    return made


def plainer_constants(subject: Subject) -> Iterator[Subject]:
    """Each element the same as the first."""
    named = [n for n, op in enumerate(subject.ops) if op.name.endswith(".constant") and op.results]
    for chunk in chunks(named):
        made = subject.copy()
        ops = made.ops
        for position in chunk:
            resizing.set_constant(ops[position], lambda a: np.asarray(a.flat[0]) if a.size else a)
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
