"""The directions along which finite differences test a gradient."""

from collections.abc import Iterator

import numpy as np

from irlens.execute.closeness import magnitudes
from irlens.ir import tensors
from irlens.ir.tensors import Array

Direction = dict[int, Array]
"""By argument."""

_EACH_ELEMENT = 48
"""A gradient up to this size is checked element by element, a larger one in random directions."""
_MOST_GROUPS = 12
_MOST_WORK = 2e9
"""For one point of every direction together, in elements computed."""
_MOST_DAMPING = 30


def affordable(work: float) -> int:
    """How many on each input, if a run of the primal is so much `work`."""
    return int(_MOST_WORK / max(work, 1))


def chosen(point: list[Array], gradients: Direction, work: float) -> Iterator[Direction]:
    """Every element moves in one of them. They are fewer if a run of the primal is much `work`."""
    arguments = [a for a in gradients if tensors.kind(point[a].dtype) in "fc"]
    most = max(1, affordable(work))
    if sum(point[argument].size for argument in arguments) <= min(_EACH_ELEMENT, most):
        for argument in arguments:
            for at in np.ndindex(point[argument].shape):
                for unit in (1, 1j)[: 1 + np.iscomplexobj(point[argument])]:
                    basis = np.zeros_like(point[argument])
                    basis[at] = unit
                    yield {argument: basis}
        return
    random, groups = np.random.default_rng(0), min(len(arguments), _MOST_GROUPS, most)
    for first in range(groups):
        weights = _weights({a: (point[a], gradients[a]) for a in arguments[first::groups]})
        for _ in range(min(2, most // groups)):
            yield {a: _normal(random, point[a], weight) for a, weight in weights.items()}


def keeping_ties(point: list[Array], gradients: Direction) -> Direction:
    """Equal elements move alike. Along this a maximum is smooth, even where several share it."""
    real = [argument for argument in gradients if tensors.kind(point[argument].dtype) == "f"]
    return {a: np.asarray(1 + np.nan_to_num(np.cos(7919 * point[a])) / 2) for a in real}


def _normal(random: np.random.Generator, like: Array, size: float) -> Array:
    real = random.normal(scale=size, size=like.shape)
    return real + 1j * random.normal(scale=size, size=like.shape) if np.iscomplexobj(like) else real


def _weights(arguments: dict[int, tuple[Array, Array]]) -> dict[int, float]:
    """Each moves by its own size, or by less if its gradient would then drown the others'."""
    if len(arguments) == 1:
        return dict.fromkeys(arguments, 1.0)
    sizes, shares = {}, {}
    for argument, (value, gradient) in arguments.items():
        sizes[argument] = float(magnitudes(value).sum()) / max(value.size, 1) or 1.0
        shares[argument] = sizes[argument] * float(np.linalg.norm(magnitudes(gradient).ravel()))
    usual = float(np.median([share for share in shares.values() if share] or [1.0]))
    return {a: size / min(max(1.0, shares[a] / usual), _MOST_DAMPING) for a, size in sizes.items()}


def halves(direction: Direction) -> list[Direction]:
    """Two directions that share out what moves. One that moves a single element has none."""
    if len(direction) > 1:
        items = list(direction.items())
        return [dict(items[: len(items) // 2]), dict(items[len(items) // 2 :])]
    ((argument, change),) = direction.items()
    moving = np.flatnonzero(change)
    if len(moving) < 2:
        return []
    both = []
    for part in np.array_split(moving, 2):
        half = np.zeros(change.shape, change.dtype)
        half.flat[part] = change.flat[part] if len(part) > 1 or np.iscomplexobj(change) else 1
        both.append({argument: half})
    return both
