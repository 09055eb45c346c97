"""Pick out the programs that may show a fault, at a small part of the cost of `verify`.

The interpreter runs each before and after the pipeline. It takes a millisecond, where XLA takes
thirty to compile, so XLA only runs a share of them and those that the interpreter cannot.
"""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np

from irlens.engine import runtimes
from irlens.engine.compiler import Compiler
from irlens.execute import lowering
from irlens.execute.reference import Reference
from irlens.ir import dense, tensors
from irlens.ir.tensors import Array
from irlens.model.errors import EngineError, Refused
from irlens.pipeline.steps import Step
from irlens.surveys.hunt import together
from irlens.surveys.hunt.specimen import Specimen

_SECONDS = 3
_ON_XLA_TOO = 12
"""One program in so many."""
_MOST_INTERPRETED = 2000
"""Elements in all the inputs."""
_STEP = 1e-6
_OF_A_DIFFERENCE = 1e-5
_NOT_FOR_XLA = re.compile(r'(?:= |^ +)"?(?!stablehlo\.|chlo\.|func\.)[a-z_]+\.[a-z]', re.MULTILINE)
_NOT_INTERPRETED = re.compile(r"(?<!#)stablehlo\.(?:fft|batch_norm|chol|triang|dot\b|einsum)")

Runner = Callable[[str, list[list[Array]]], list[list[Array]]]


def suspects(specimens: Sequence[Specimen], compiler: Compiler, steps: Sequence[Step]) -> list[int]:
    """Their positions."""
    modules = together.compiled(specimens, compiler, steps)
    with np.errstate(all="ignore"):
        return [n for n, module in enumerate(modules) if _is_suspect(specimens[n], module)]


def _is_suspect(specimen: Specimen, module: str | None) -> bool:
    if module is None or _NOT_FOR_XLA.search(module):
        return True
    try:
        agrees = _judge(specimen)
    except EngineError:  # nothing can run the function as it was written
        return False
    runners = [_quickly, _on_xla] if specimen.draw % _ON_XLA_TOO == 0 else [_quickly]
    try:
        return not all(agrees(run(module, [specimen.inputs])[0]) for run in runners)
    except EngineError:
        return True


def _judge(specimen: Specimen) -> Callable[[list[Array]], bool]:
    """Tells whether results are those that the function, as it was written, calls for."""
    if specimen.layout:
        return _by_finite_differences(specimen)
    lanes = np.ndindex(specimen.batch)
    calls = [[np.asarray(array[lane]) for array in specimen.inputs] for lane in lanes]
    each = zip(*_quickly(specimen.alone(), calls), strict=True)
    expected = [np.stack(own).reshape((*specimen.batch, *own[0].shape)) for own in each]
    share = 3e-4 if "f32" in specimen.function else 1e-8
    reference = _within(share, expected)
    return lambda results: reference.compare(results).verdict != "fails"


def _by_finite_differences(specimen: Specimen) -> Callable[[list[Array]], bool]:
    """Along the tangents or, in reverse mode, along one direction."""
    layout, inputs = specimen.layout, specimen.inputs
    assert layout is not None
    point = [inputs[position] for position in layout.primals]
    given = {key: inputs[position] for key, position in layout.given.items()}
    direction = given
    if layout.mode == "reverse":
        direction = {key: np.cos(100 * point[key].real) + point[key] for key in layout.derived}

    def moved(step: float) -> list[Array]:
        return [
            np.asarray(x + step * direction[n]) if n in direction else x
            for n, x in enumerate(point)
        ]

    ahead, behind = _quickly(specimen.alone(), [moved(_STEP), moved(-_STEP)])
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


def _quickly(text: str, calls: list[list[Array]]) -> list[list[Array]]:
    is_small = sum(array.size for array in calls[0]) <= _MOST_INTERPRETED
    if is_small and not _NOT_INTERPRETED.search(text):
        with suppress(Refused):
            plain = lowering.without_chlo(text, _SECONDS)
            literals = ([dense.literal(a, tensors.type_of(a)) for a in call] for call in calls)
            return [runtimes.interpret(plain, own, _SECONDS) for own in literals]
    return _on_xla(text, calls)


def _on_xla(text: str, calls: list[list[Array]]) -> list[list[Array]]:
    return runtimes.run(text, calls, "cpu", _SECONDS)
