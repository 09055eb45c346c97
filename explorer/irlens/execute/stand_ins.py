"""Give XLA a value for each constant that is held as a resource, or was elided."""

import math
import re
import zlib

import numpy as np

from irlens.execute import samples
from irlens.ir import dense, tensors
from irlens.ir.draft import Draft
from irlens.model.errors import Refused

_RESOURCE = re.compile(r"dense_resource<(?!irlens_)([^>]+)> : (tensor<(?:[^<>]|<[^<>]*>)*>)")
_MOST_BYTES = 256 << 20


def fill(draft: Draft) -> int:
    """Returns how many constants got stand-in values."""
    # A blob starts with four bytes that give its alignment.
    blobs = dict(re.findall(r'(\S+): "0x[0-9A-Fa-f]{8}([0-9A-Fa-f]*)"', draft.table.resources))
    ops = [op for op in draft.module.walk() if "dense_resource" in op.properties]
    resources = (found for op in ops for found in _RESOURCE.findall(op.properties))
    size = sum(_bytes(type_) for key, type_ in resources if key not in blobs)
    if size > _MOST_BYTES:
        shown = f"{size / 1e9:,.0f} GB" if size >= 1e10 else f"{math.ceil(size / 2**20):,} MB"
        raise Refused(
            f"Stand-ins for its elided constants would take {shown}, and the limit is "
            f"{_MOST_BYTES >> 20} MB."
        )
    stand_ins = 0

    def value(found: re.Match[str]) -> str:
        nonlocal stand_ins
        key, type_ = found.groups()
        if key in blobs:
            return f'dense<"0x{blobs[key]}"> : {type_}'
        if (tensor := tensors.parse(type_)) is None:
            return found[0]
        # Seeded by type, since passes take elided constants of one type for equal and merge them.
        stand_ins += 1
        random = np.random.default_rng(zlib.crc32(type_.encode()))
        return dense.literal(samples.generate(tensor, "positive", random), type_)

    for op in ops:
        op.properties = _RESOURCE.sub(value, op.properties)
    return stand_ins


def _bytes(type_: str) -> int:
    """A narrow element counts as four bytes, since it is generated wider and written as text."""
    if (tensor := tensors.parse(type_)) is None:
        return 0
    return math.prod(size or 0 for size in tensor.shape) * max(4, tensor.dtype.itemsize)
