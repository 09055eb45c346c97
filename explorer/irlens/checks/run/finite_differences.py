"""Check a derivative against finite differences of its primal, which are taken in float64."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from functools import partial
from itertools import chain, tee
from types import MappingProxyType
from typing import Literal, NamedTuple

import numpy as np

from irlens.checks.run import directions
from irlens.checks.run.directions import Direction
from irlens.engine import runtimes
from irlens.enzyme.ad_ops import Layout
from irlens.execute import naming
from irlens.execute.closeness import largest
from irlens.execute.reference import Reference
from irlens.execute.runnable import Runnable
from irlens.ir import tensors
from irlens.ir.tensors import Array

_STEPS = (1e-6, 1e-7, 1e-8)
"""Relative to the arguments. A finer one crosses fewer kinks, but has more rounding error."""
_WORK_FOR_FINER = 1e7
"""With fewer elements computed, a kink within a step is at the point itself."""
_POINTS = (-2, -1, 0, 1, 2, 0.382)
"""In steps. At even distances alone, a function with many jumps in a step can look smooth."""

Status = Literal["agrees", "differs", "non-finite", "unknown"]
_WRONG = ("differs", "non-finite")
Claim = Mapping[int, Array]
"""The results of a derivative, by position."""


class Slope(NamedTuple):
    """`unknown`: the primal is not finite or not smooth here, so differences say nothing."""

    status: Status
    got: float = 0.0
    expected: float = 0.0
    where: str = ""
    is_at_ties: bool = False
    """Whether it was taken along a direction that keeps equal elements equal."""


class Derivative(NamedTuple):
    primal: Runnable
    derived: Runnable
    layout: Layout
    names: Sequence[str] = ()
    """Of the primal's arguments, where they have any."""
    results: Mapping[int, str] = MappingProxyType({})
    """The same of its results."""
    work: float = 0
    """Of the primal, in elements computed."""

    def check(
        self,
        operands: Sequence[Array],
        seconds: float | None = None,
        without: Sequence[str] = (),
        known: Iterable[Claim] = (),
        is_thorough: bool = False,
    ) -> Slope:
        """The primal is compiled `without` these passes of XLA.

        `known` are results that it gave elsewhere. It is only run if none of them is right.
        If it `is_thorough`, a gradient among kinks is also tested in finer steps, and along a line
        that keeps its ties.
        """
        layout, operands = self.layout, self.primal.wide.fit(operands)

        def own() -> Iterator[Claim]:
            yield dict(enumerate(self.derived.wide.results(operands, seconds=seconds)[0]))

        primal = _Primal(self.primal, [operands[at] for at in layout.primals], seconds, without)
        reverse = partial(self._reverse, is_thorough=is_thorough)
        check = self._forward if layout.mode == "forward" else reverse
        slopes: list[Slope] = []
        for lane, claims in enumerate(tee(chain(known, own()), layout.width)):
            at = (lane,) if layout.width > 1 else ()
            given = {key: operands[position][at] for key, position in layout.given.items()}
            slopes += check(primal, given, map(partial(self._derived, at), claims))
        order = ("differs", "non-finite", "agrees", "unknown")
        return min(slopes, key=lambda slope: order.index(slope.status), default=Slope("agrees"))

    def _derived(self, lane: tuple[int, ...], claim: Claim) -> Direction:
        places = self.layout.derived.items()
        return {key: tensors.widest(claim[at], copy=False)[lane] for key, at in places}

    def _forward(
        self, primal: "_Primal", tangents: Direction, claims: Iterator[Direction]
    ) -> list[Slope]:
        first = next(claims)
        ((step, outputs),) = primal.along([tangents])

        def judged(derived: Direction) -> Iterator[Slope]:
            for result, tangent in derived.items():
                size = _cancelled(primal.size, outputs[2][result])
                for part in (np.real, np.imag)[: 1 + np.iscomplexobj(tangent)]:
                    values = np.stack([part(output[result]) for output in outputs])
                    slope, at = _judge(part(tangent), values, step, size)
                    name = self.results.get(result)
                    element = str(list(at) or "") if name else _index(at)
                    yield slope._replace(where=naming.tangent(name or f"result {result}") + element)

        return _best(chain([first], claims), judged)[1]

    def _reverse(
        self, primal: "_Primal", seeds: Direction, claims: Iterator[Direction], is_thorough: bool
    ) -> Iterator[Slope]:
        gradients = next(claims)
        chosen = list(directions.chosen(primal.point, gradients, self.work))
        for step in _STEPS if is_thorough and self.work > _WORK_FOR_FINER else _STEPS[:1]:
            primal.step = step
            lines = primal.seeded(seeds, chosen)
            gradients, slopes = _best(chain([gradients], claims), partial(_slopes, lines))
            if any(slope.status != "unknown" for slope in slopes):
                break
        for line, slope in zip(lines, slopes, strict=True):
            if slope.status not in _WRONG:
                yield slope
                continue
            # Halve a wrong direction until one element of one argument is left.
            while wrong := [
                half
                for half in primal.seeded(seeds, directions.halves(line.direction))
                if half.judged(gradients).status in _WRONG
            ]:
                line = wrong[0]
            slope = line.judged(gradients)
            yield slope._replace(where=self._in_words(line.direction))
            if slope.status == "differs":
                return
        if is_thorough and any(slope.status == "unknown" for slope in slopes):
            yield from self._at_ties(primal, seeds, chain([gradients], claims))

    def _at_ties(
        self, primal: "_Primal", seeds: Direction, claims: Iterator[Direction]
    ) -> Iterator[Slope]:
        """Only a difference counts: to agree along this one line says little."""
        first = next(claims)
        direction = directions.keeping_ties(primal.point, first)
        for line in primal.seeded(seeds, [direction] if direction else []):
            _, (slope,) = _best(chain([first], claims), partial(_slopes, [line]))
            if slope.status == "differs":
                where = f"the gradient of {self._named(direction)} along a line that keeps its ties"
                yield slope._replace(where=where, is_at_ties=True)

    def _named(self, direction: Direction) -> str:
        return ", ".join(self._name(argument) or f"argument {argument}" for argument in direction)

    def _name(self, argument: int) -> str:
        return self.names[argument] if argument < len(self.names) else ""

    def _in_words(self, direction: Direction) -> str:
        said = self._named(direction)
        if directions.halves(direction):
            return f"the gradient of {said} along a random direction"
        at = next(map(tuple, np.argwhere(next(iter(direction.values()))).tolist()), ())
        return (
            f"the gradient of {said}{list(at) if self._name(min(direction)) and at else _index(at)}"
        )


def _best(
    claims: Iterable[Direction], judged: Callable[[Direction], Iterable[Slope]]
) -> tuple[Direction, list[Slope]]:
    """The first claim with no wrong slope, or else the last, and its slopes."""
    for claim in claims:
        slopes = list(judged(claim))
        if not any(slope.status in _WRONG for slope in slopes):
            break
    return claim, slopes


class _Line(NamedTuple):
    """The primal's seeded results, summed, at `_POINTS` along a direction."""

    direction: Direction
    step: float
    values: Array
    size: float
    """Of the terms of that sum."""

    def judged(self, gradients: Direction) -> Slope:
        claimed = np.array(_inner(self.direction, gradients))
        return _judge(claimed, self.values, self.step, self.size)[0]


def _slopes(lines: list[_Line], gradients: Direction) -> list[Slope]:
    return [line.judged(gradients) for line in lines]


class _Primal:
    """The differentiated function, near one point."""

    def __init__(
        self, module: Runnable, point: list[Array], seconds: float | None, without: Sequence[str]
    ) -> None:
        self._module, self.point, self._seconds, self._without = module, point, seconds, without
        self.step = _STEPS[0]
        self.size = max((largest(x) for x in point if x.dtype.kind in "fc"), default=0.0)

    def seeded(self, seeds: Direction, along: list[Direction]) -> list[_Line]:
        sizes, lines = {result: np.abs(seed) for result, seed in seeds.items()}, []
        for direction, (step, outputs) in zip(along, self.along(along), strict=True):
            values = np.array([_inner(seeds, dict(enumerate(output))) for output in outputs])
            size = _inner(sizes, dict(enumerate(map(np.abs, outputs[2]))))
            size += sum(_cancelled(self.size, outputs[2][k]) * v.sum() for k, v in sizes.items())
            lines.append(_Line(direction, step, values, size))
        return lines

    def along(self, along: list[Direction]) -> Iterator[tuple[float, list[list[Array]]]]:
        """For each direction, its step and the results at `_POINTS`."""
        if not along:
            return
        steps = [self.step * _reach(self.point, direction) for direction in along]
        moved = (
            [np.asarray(x + k * step * way[i]) if i in way else x for i, x in enumerate(self.point)]
            for way, step in zip(along, steps, strict=True)
            for k in _POINTS
            if k
        )
        outputs = self._results(chain([self.point], moved))
        centre = next(outputs)
        for step in steps:
            yield step, [next(outputs) if k else centre for k in _POINTS]

    def _results(self, calls: Iterator[list[Array]]) -> Iterator[list[Array]]:
        for some in runtimes.in_batches(calls):
            with runtimes.without_passes(*self._without) if self._without else nullcontext():
                if held := self._module.held:
                    both = ([*self.point, *call] for call in some)
                    results = held.results(*both, seconds=self._seconds)
                else:
                    results = self._module.wide.results(*some, seconds=self._seconds)
            yield from results


def _reach(point: list[Array], direction: Direction) -> float:
    """How far along the direction the elements that move have moved by their own size."""
    ratios = []
    for argument, change in direction.items():
        moving = np.asarray(change) != 0
        sizes = np.abs(point[argument][moving & np.isfinite(point[argument])])
        if sizes.size:
            ratios.append((float(sizes.mean()) or 1.0) / float(np.abs(change).max()))
    return min(ratios, default=1.0)


def _cancelled(size: float, output: Array) -> float:
    """An output that is all rounding error has the noise of the inputs that cancelled in it."""
    return size if np.abs(output).max(initial=0) < 1e-12 * size else 0.0


def _inner(weights: Direction, values: Direction) -> float:
    """An element with no weight is left out, so that its NaN does not spread."""
    with np.errstate(all="ignore"):
        terms = (
            np.where(w != 0, np.real(w.conj() * values[key]), 0).sum() for key, w in weights.items()
        )
        return float(sum(terms))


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
