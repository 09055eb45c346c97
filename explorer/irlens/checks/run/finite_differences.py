"""Check a derivative against finite differences of its primal, both in float64."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext
from functools import partial
from types import MappingProxyType
from typing import Literal, NamedTuple

import numpy as np

from irlens.engine import runtimes
from irlens.enzyme.ad_ops import Layout
from irlens.execute import naming
from irlens.execute.reference import Reference
from irlens.execute.runnable import Runnable
from irlens.ir import tensors
from irlens.ir.tensors import Array

_STEP = 1e-6
_POINTS = (-2, -1, 0, 1, 2, 0.382)
"""In steps. At even distances alone, a function with many jumps in a step can look smooth."""
_EACH_ELEMENT = 48
"""A gradient up to this size is checked element by element, a larger one in random directions."""
_MOST_GROUPS = 12
_BYTES_AT_ONCE = 200 << 20

Status = Literal["agrees", "differs", "non-finite", "unknown"]
_WRONG = ("differs", "non-finite")
Direction = dict[int, Array]
"""By argument."""


class Slope(NamedTuple):
    """`unknown`: the primal is not finite or not smooth here, so differences say nothing."""

    status: Status
    got: float = 0.0
    expected: float = 0.0
    where: str = ""


class Derivative(NamedTuple):
    primal: Runnable
    derived: Runnable
    layout: Layout
    names: Sequence[str] = ()
    """Of the primal's arguments, where they have any."""
    results: Mapping[int, str] = MappingProxyType({})
    """The same of its results."""

    def check(
        self, operands: Sequence[Array], seconds: float | None = None, without: Sequence[str] = ()
    ) -> Slope:
        """The primal is compiled `without` these passes of XLA."""
        layout, operands = self.layout, self.primal.wide.fit(operands)
        (results,) = self.derived.wide.results(operands, seconds=seconds)
        point = [operands[position] for position in layout.primals]
        slopes: list[Slope] = []
        for lane in range(layout.width):
            at = (lane,) if layout.width > 1 else ()
            given = {key: operands[position][at] for key, position in layout.given.items()}
            derived = {key: results[position][at] for key, position in layout.derived.items()}
            check = self._forward if layout.mode == "forward" else self._reverse
            with runtimes.without_passes(*without) if without else nullcontext():
                slopes += check(point, given, derived, seconds)
        order = ("differs", "non-finite", "agrees", "unknown")
        return min(slopes, key=lambda slope: order.index(slope.status), default=Slope("agrees"))

    def _forward(
        self, point: list[Array], tangents: Direction, derived: Direction, seconds: float | None
    ) -> Iterator[Slope]:
        (outputs,) = self._along(point, [tangents], seconds)
        for result, tangent in derived.items():
            for part in (np.real, np.imag)[: 1 + np.iscomplexobj(tangent)]:
                slope, at = _judge(
                    part(tangent),
                    np.stack([part(o[result]) for o in outputs.values]),
                    outputs.step,
                    _cancelled(point, outputs.values[2][result]),
                )
                name = self.results.get(result)
                element = str(list(at) or "") if name else _index(at)
                yield slope._replace(where=naming.tangent(name or f"result {result}") + element)

    def _reverse(
        self, point: list[Array], seeds: Direction, gradients: Direction, seconds: float | None
    ) -> Iterator[Slope]:
        slopes = partial(self._slopes, point, seeds, gradients, seconds=seconds)
        for direction, slope in slopes(list(_directions(point, gradients))):
            if slope.status not in _WRONG:
                yield slope
                continue
            # Halve a wrong direction until one element of one argument is left.
            while wrong := [
                half for half in slopes(_halves(direction)) if half[1].status in _WRONG
            ]:
                direction, slope = wrong[0]
            yield slope._replace(where=self._in_words(direction))
            if slope.status == "differs":
                return

    def _in_words(self, direction: Direction) -> str:
        names = [self.names[a] if a < len(self.names) else "" for a in direction]
        said = ", ".join(name or f"argument {a}" for name, a in zip(names, direction, strict=True))
        if _halves(direction):
            return f"the gradient of {said} along a random direction"
        at = next(map(tuple, np.argwhere(next(iter(direction.values()))).tolist()), ())
        return f"the gradient of {said}{list(at) if names[0] and at else _index(at)}"

    def _slopes(
        self,
        point: list[Array],
        seeds: Direction,
        gradients: Direction,
        directions: list[Direction],
        seconds: float | None,
    ) -> Iterator[tuple[Direction, Slope]]:
        sizes = {result: np.abs(seed) for result, seed in seeds.items()}
        lines = self._along(point, directions, seconds)
        for direction, (step, outputs) in zip(directions, lines, strict=True):
            with np.errstate(all="ignore"):
                values = np.array([_inner(seeds, dict(enumerate(output))) for output in outputs])
                size = _inner(sizes, dict(enumerate(map(np.abs, outputs[2]))))
                size += sum(_cancelled(point, outputs[2][k]) * v.sum() for k, v in sizes.items())
                slope, _ = _judge(np.array(_inner(direction, gradients)), values, step, size)
            yield direction, slope

    def _along(
        self, point: list[Array], directions: list[Direction], seconds: float | None
    ) -> Iterator["_Line"]:
        """The primal at `_POINTS` of a line through `point`, for each direction."""
        size = 2 * len(_POINTS) * sum(array.nbytes for array in point) + 1
        batch = max(1, _BYTES_AT_ONCE // size)
        for start in range(0, len(directions), batch):
            some = directions[start : start + batch]
            steps = [_step(point, direction) for direction in some]
            calls = [
                [
                    np.asarray(x + k * step * direction[i]) if i in direction else x
                    for i, x in enumerate(point)
                ]
                for direction, step in zip(some, steps, strict=True)
                for k in _POINTS
            ]
            if held := self.primal.held:
                outputs = held.results(*([*point, *call] for call in calls), seconds=seconds)
            else:
                outputs = self.primal.wide.results(*calls, seconds=seconds)
            for n, step in enumerate(steps):
                yield _Line(step, outputs[len(_POINTS) * n : len(_POINTS) * (n + 1)])


class _Line(NamedTuple):
    step: float
    values: list[list[Array]]


def _step(point: list[Array], direction: Direction) -> float:
    """Small beside the elements that move."""
    ratios = []
    for argument, change in direction.items():
        moving = np.asarray(change) != 0
        sizes = np.abs(point[argument][moving & np.isfinite(point[argument])])
        if sizes.size:
            ratios.append((float(sizes.mean()) or 1.0) / float(np.abs(change).max()))
    return _STEP * min(ratios, default=1.0)


def _directions(point: list[Array], gradients: Direction) -> Iterator[Direction]:
    arguments = [a for a in gradients if tensors.kind(point[a].dtype) in "fc"]
    if sum(point[argument].size for argument in arguments) <= _EACH_ELEMENT:
        for argument in arguments:
            for at in np.ndindex(point[argument].shape):
                for unit in (1, 1j)[: 1 + np.iscomplexobj(point[argument])]:
                    basis = np.zeros_like(point[argument])
                    basis[at] = unit
                    yield {argument: basis}
        return
    random = np.random.default_rng(0)
    for first in range(min(len(arguments), _MOST_GROUPS)):
        group = arguments[first::_MOST_GROUPS]
        for _ in range(2):
            direction = {
                a: random.normal(size=point[a].shape).astype(point[a].dtype) for a in group
            }
            for argument in (a for a in group if np.iscomplexobj(point[a])):
                direction[argument] += 1j * random.normal(size=point[argument].shape)
            yield direction


def _halves(direction: Direction) -> list[Direction]:
    """Two directions that share out what moves. One that moves a single element has none."""
    if len(direction) > 1:
        items = list(direction.items())
        return [dict(items[: len(items) // 2]), dict(items[len(items) // 2 :])]
    ((argument, change),) = direction.items()
    moving = np.flatnonzero(change)
    if len(moving) < 2:
        return []
    halves = []
    for part in np.array_split(moving, 2):
        half = np.zeros(change.shape, change.dtype)
        half.flat[part] = change.flat[part] if len(part) > 1 or np.iscomplexobj(change) else 1
        halves.append({argument: half})
    return halves


def _cancelled(point: list[Array], output: Array) -> float:
    """An output that is all rounding error has the noise of the inputs that cancelled in it."""
    largest = max(
        (float(np.abs(x).max(initial=0)) for x in point if x.dtype.kind in "fc"), default=0.0
    )
    return largest if np.abs(output).max(initial=0) < 1e-12 * largest else 0.0


def _inner(weights: Direction, values: Direction) -> float:
    """An element with no weight is left out, so that its NaN does not spread."""
    terms = (np.where(w != 0, np.real(np.conj(w) * values[key]), 0) for key, w in weights.items())
    return float(sum(term.sum() for term in terms))


def _judge(
    claimed: Array, values: Array, step: float, size: float = 0.0
) -> tuple[Slope, tuple[int, ...]]:
    """`values` are the primal's at `_POINTS`."""
    with np.errstate(all="ignore"):
        near, far = (values[3] - values[1]) / (2 * step), (values[4] - values[0]) / (4 * step)
        slope = (4 * near - far) / 3
        noise = 1e-14 * (np.abs(values).max(axis=0) + size) / step + 1e-12
        # These two one-sided slopes are both of second order, so only a kink can part them.
        ahead = (4 * values[3] - values[4] - 3 * values[2]) / (2 * step)
        behind = (3 * values[2] - 4 * values[1] + values[0]) / (2 * step)
        doubt = np.abs(ahead - behind) + np.abs(near - far)
        between, curvature = _POINTS[5], values[3] - 2 * values[2] + values[1]
        on_the_curve = values[2] + between * step * slope + between**2 / 2 * curvature
        has_no_jump = np.abs(values[5] - on_the_curve) / step <= 1e-3 * np.abs(slope) + 100 * noise
        smooth = (
            has_no_jump
            & np.isfinite(values).all(axis=0)
            & (doubt <= 1e-5 * np.abs(slope) + 10 * noise)
        )
        # A rule's own constants may have been rounded to float32.
        allowed = 1e-4 * np.abs(slope) + 10 * (noise + doubt)
        reference = Reference([np.where(smooth, slope, np.nan)], tolerances=[lambda: [allowed]])
        agreement = reference.compare([claimed], finite_only=True)
        verdict, found = agreement if agreement.difference else reference.compare([claimed])
    if found is None:
        return Slope("agrees" if verdict == "holds" else "unknown"), ()
    status: Status = "differs" if found.nature == "differs" else "non-finite"
    return Slope(status, found.got.real, found.expected.real), found.at


def _index(at: tuple[int, ...]) -> str:
    return f" at {list(at)}" if at else ""
