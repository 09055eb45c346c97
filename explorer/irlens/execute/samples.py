"""Seeded inputs. Plain random values miss the faults that need zeros, ties or bad indices."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from irlens.ir import tensors
from irlens.ir.tensors import Array, Tensor
from irlens.model.errors import Refused

GIVEN = "the given arguments"
KINDS = ("random", "positive", "negative", "zeros", "ties", "out-of-range")
_LABELS = {
    "zeros": "inputs with zeros",
    "ties": "inputs with ties",
    "out-of-range": "out-of-range indices",
}
_MOST_BYTES = 256 << 20
_DYNAMIC_SIZE = 3


class Sample(NamedTuple):
    label: str
    arrays: list[Array]
    special: bool = False
    """Made to sit on kinks and edges, where a difference of convention is to be expected."""
    names: Sequence[str] = ()
    """Of the arguments, where they have any."""
    kind: str = "other"
    """`given` for the user's own arguments, or one of `KINDS`."""

    @property
    def is_given(self) -> bool:
        return self.kind == "given"

    def is_like(self, other: "Sample") -> bool:
        return [a.tobytes() for a in self.arrays] == [a.tobytes() for a in other.arrays]


def samples(parameters: Sequence[Tensor], own: Sequence[Array | None] = ()) -> list[Sample]:
    """The user's own arguments first, with random ones where they gave none."""
    given = [*own, *[None] * (len(parameters) - len(own))]
    largest = max((size or 0 for tensor in parameters for size in tensor.shape), default=0)
    size = sum(math.prod(n or 1 for n in t.shape) * t.dtype.itemsize for t in parameters)
    if size > _MOST_BYTES:
        if own and all(array is not None for array in given):
            return [Sample(GIVEN, list(own), kind="given")]  # type: ignore[arg-type]
        raise Refused(f"Its arguments take {size >> 20:,} MB, too much to generate; give your own.")
    letters = {tensors.kind(tensor.dtype) for tensor in parameters}
    # The user's integers may be counts or labels, whose valid range only they know.
    integers = [a if a is not None and tensors.kind(a.dtype) in "iu" else None for a in given]
    found = []
    for seed, kind in enumerate(KINDS if parameters else KINDS[:1]):
        if kind == "out-of-range" and not letters & set("iu"):
            continue
        random = np.random.default_rng(seed)
        arrays = [generate(tensor, kind, random, largest) for tensor in parameters]
        if kind == "ties":
            _oppose_signs(arrays)
        if seed == 0 and any(array is not None for array in given):
            found.append(Sample(GIVEN, _overlaid(arrays, given), kind="given"))
        if kind != "out-of-range":
            arrays = _overlaid(arrays, integers)
        found.append(Sample(_LABELS.get(kind, f"{kind} inputs"), arrays, bool(found), kind=kind))
    return found


def like(arrays: Sequence[Array]) -> list[Sample]:
    """Those of the same types. No value of the arrays goes into them."""
    return samples([Tensor(a.shape, tensors.type_of(a).element, a.dtype) for a in arrays])


def are_generated(arrays: Sequence[Array]) -> bool:
    """Whether they are surely not the user's, nor mixed with the user's integers."""
    try:
        return any(map(Sample("", list(arrays)).is_like, like(arrays)))
    except Refused:  # too large to be generated
        return False


def with_small_integers(sample: Sample) -> list[Sample]:
    """For integers that turn out to be indices into something short, from 0 or from 1."""

    def within(low: int, high: int) -> Sample:
        arrays = [
            np.asarray(low + a % (high - low + 1), a.dtype) if a.dtype.kind in "iu" else a
            for a in sample.arrays
        ]
        return sample._replace(label=f"integers from {low} to {high}", arrays=arrays, kind="other")

    made = [within(1, 7), within(1, 2), within(0, 1)]
    return made if any(array.dtype.kind in "iu" for array in sample.arrays) else []


def _overlaid(generated: list[Array], own: list[Array | None]) -> list[Array]:
    return [made if array is None else array for made, array in zip(generated, own, strict=True)]


def _oppose_signs(arrays: list[Array]) -> None:
    """By chance, small arguments could have equal signs in every sample, and no product below 0."""
    reals = [array for array in arrays if array.size and tensors.kind(array.dtype) == "f"]
    for position, array in enumerate(reals):
        array.flat[0] = -1.0 if position % 2 else 0.5


def generate(tensor: Tensor, kind: str, random: np.random.Generator, largest: int = 0) -> Array:
    shape = tuple(_DYNAMIC_SIZE if size is None else size for size in tensor.shape)
    count, letter = math.prod(shape), tensors.kind(tensor.dtype)
    flat: Array
    if letter == "b":
        flat = random.random(count) < 0.5
    elif letter in "iu":
        flat = _integers(count, kind, random, largest)
        flat = np.abs(flat) if letter == "u" else flat
    else:
        flat = _reals(count, kind, random)
        flat = flat + 1j * _reals(count, kind, random) if letter == "c" else flat
    return flat.reshape(shape).astype(tensor.dtype)


def _reals(count: int, kind: str, random: np.random.Generator) -> Array:
    if kind == "ties":  # sums and products of these are exact, in any order
        return random.choice([-1.0, 0.5, 0.5, 1.0], count)
    if kind in ("positive", "negative"):
        return random.uniform(0.1, 0.9, count) * (1 if kind == "positive" else -2)
    values = random.normal(size=count)
    if kind == "zeros":
        values[random.permutation(count)[: (count + 1) // 2]] = 0
    return values


def _integers(count: int, kind: str, random: np.random.Generator, largest: int) -> Array:
    """Distinct where that is no matter, since a scatter may promise unique indices."""
    distinct = random.permutation(count)
    if kind == "out-of-range":
        return (distinct + largest + 1) * np.where(distinct % 2 == count % 2, -1, 1)
    if kind == "ties":
        return distinct // 2 + 1
    if kind == "positive" or (kind == "random" and count == 1):
        return distinct + 1
    return -distinct - 1 if kind == "negative" else distinct
