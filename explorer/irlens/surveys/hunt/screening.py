"""Pick out the programs that may show a fault, at a small part of the cost of `verify`.

The interpreter runs each before and after the pipeline. It takes a millisecond, where XLA takes
thirty to compile, so XLA only runs a share of them and those that the interpreter cannot.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from irlens.engine import runtimes
from irlens.engine.compiler import Compiler
from irlens.execute import lowering
from irlens.execute.reference import Reference
from irlens.ir import dense, tensors
from irlens.ir.tensors import Array
from irlens.model.errors import Crashed, EngineError, Refused
from irlens.pipeline.steps import Step
from irlens.surveys.hunt import together
from irlens.surveys.hunt.specimen import Specimen, any_element

_SECONDS = 3
_ON_XLA_TOO = 16
"""One program in so many."""
_MOST_INTERPRETED = 2000
"""Elements in all the inputs."""
_STEP = 1e-6
_OF_A_DIFFERENCE = 1e-5
_NOT_FOR_XLA = re.compile(r'(?:= |^ +)"?(?!stablehlo\.|chlo\.|func\.)[a-z_]+\.[a-z]', re.MULTILINE)
_NOT_INTERPRETED = re.compile(r"(?<!#)stablehlo\.(?:fft|batch_norm|chol|triang|dot\b|einsum)")

Runner = Callable[[str, list[list[Array]]], list[list[Array]]]
Judge = Callable[[list[Array]], bool]
"""Tells whether results are those that the function, as it was written, calls for."""


@dataclass(frozen=True)
class Sieve:
    compiler: Compiler
    steps: list[Step]
    misread: frozenset[str] = frozenset()
    """The traits, for any element, of the ops on which the interpreter has a known fault."""

    def suspects(self, specimens: Sequence[Specimen]) -> list[int]:
        """Their positions."""
        modules = together.compiled(specimens, self.compiler, self.steps)
        with np.errstate(all="ignore"):
            return [n for n, module in enumerate(modules) if self._is_suspect(specimens[n], module)]

    def _is_suspect(self, specimen: Specimen, module: str | None) -> bool:
        if module is None or _NOT_FOR_XLA.search(module):
            return True
        quickly: Runner = (
            _quickly
            if self.misread.isdisjoint(map(any_element, specimen.traits))
            else _on_plain_xla
        )
        run = _or_abort if quickly is _quickly and specimen.mode == "none" else quickly
        try:
            agrees = (_by_finite_differences if specimen.layout else _by_lanes)(specimen, run)
        except EngineError as error:  # else nothing can run the function as it was written
            return isinstance(error, Crashed)
        runners = [quickly, _on_xla] if specimen.draw % _ON_XLA_TOO == 0 else [quickly]
        try:
            return not all(agrees(one(module, [specimen.inputs])[0]) for one in runners)
        except EngineError:
            return True


def _quickly(text: str, calls: list[list[Array]]) -> list[list[Array]]:
    try:
        return _or_abort(text, calls)
    except Crashed:
        return _on_plain_xla(text, calls)


def _or_abort(text: str, calls: list[list[Array]]) -> list[list[Array]]:
    """On the interpreter, unless it is too slow for the module or refuses it."""
    is_small = sum(array.size for array in calls[0]) <= _MOST_INTERPRETED
    if is_small and not _NOT_INTERPRETED.search(text):
        literals = ([dense.literal(a, tensors.type_of(a)) for a in call] for call in calls)
        try:
            plain = lowering.without_chlo(text, _SECONDS)
            return [runtimes.interpret(plain, own, _SECONDS) for own in literals]
        except Refused as error:
            if isinstance(error, Crashed):
                raise
    return _on_plain_xla(text, calls)


def _on_plain_xla(text: str, calls: list[list[Array]]) -> list[list[Array]]:
    return runtimes.run(text, calls, "cpu", _SECONDS, unoptimised=True)


def _on_xla(text: str, calls: list[list[Array]]) -> list[list[Array]]:
    return runtimes.run(text, calls, "cpu", _SECONDS)


def _by_lanes(specimen: Specimen, run: Runner) -> Judge:
    """A program that is not batched has one lane."""
    lanes = np.ndindex(specimen.batch)
    calls = [[np.asarray(array[lane]) for array in specimen.inputs] for lane in lanes]
    each = zip(*run(specimen.alone(), calls), strict=True)
    expected = [np.stack(own).reshape((*specimen.batch, *own[0].shape)) for own in each]
    reference = _within(3e-4 if "f32" in specimen.function else 1e-8, expected)
    return lambda results: reference.compare(results).verdict != "fails"


def _by_finite_differences(specimen: Specimen, run: Runner) -> Judge:
    """Along the tangents or, in reverse mode, along one direction."""
    layout, inputs = specimen.layout, specimen.inputs
    assert layout is not None
    point = [inputs[position] for position in layout.primals]
    given = {key: inputs[position] for key, position in layout.given.items()}
    direction = given
    if layout.mode == "reverse":
        direction = {key: np.cos(100 * point[key].real) + point[key] for key in layout.derived}

    def moved(step: float) -> list[Array]:
        pairs = enumerate(point)
        return [np.asarray(x + step * direction[n]) if n in direction else x for n, x in pairs]

    ahead, behind = run(specimen.alone(), [moved(_STEP), moved(-_STEP)])
    outputs = given if layout.mode == "reverse" else layout.derived
    slopes = {key: np.asarray((ahead[key] - behind[key]) / (2 * _STEP)) for key in outputs}

    def agrees(results: list[Array]) -> bool:
        derived = {key: results[position] for key, position in layout.derived.items()}
        got, expected = list(derived.values()), list(slopes.values())
        if layout.mode == "reverse":
            got, expected = [_product(direction, derived)], [_product(given, slopes)]
        reference = _within(_OF_A_DIFFERENCE, expected)
        return reference.compare(got, finite_only=True).verdict != "fails"

    return agrees


def _product(left: dict[int, Array], right: dict[int, Array]) -> Array:
    return np.asarray(sum(np.vdot(left[key], right[key]).real for key in left))


def _within(share: float, expected: list[Array]) -> Reference:
    sizes = (np.nan_to_num(np.abs(tensors.widest(one)), posinf=0) for one in expected)
    allowed = [share * (1 + size) if size.dtype.kind == "f" else 0.0 for size in sizes]
    return Reference(expected, tolerances=[lambda: allowed])
