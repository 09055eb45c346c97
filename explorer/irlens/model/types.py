"""An MLIR type: its spelling, and what that says."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache

Shape = tuple[int | None, ...]
"""None stands for a dynamic size."""

_TENSOR = re.compile(r"tensor<((?:(?:\d+|\?)x)*)(complex<\w+>|\w+)(,.*)?>")
_INEXACT = re.compile(r"(?:b|t)?f\d|complex<")


@lru_cache(maxsize=1 << 14)
def _parts(spelling: str) -> tuple[Shape | None, str, str]:
    if not (found := _TENSOR.fullmatch(spelling)):
        return None, spelling, ""
    sizes = found[1].split("x")[:-1]
    return tuple(None if size == "?" else int(size) for size in sizes), found[2], found[3] or ""


class Type(str):
    """It is its own spelling, so that a table of many thousands crosses a pipe cheaply."""

    __slots__ = ()

    @staticmethod
    def tensor(shape: Sequence[int | None], element: str, encoding: str = "") -> "Type":
        sizes = "".join("?x" if size is None else f"{size}x" for size in shape)
        return Type(f"tensor<{sizes}{element}{encoding}>")

    @property
    def shape(self) -> Shape | None:
        """None unless it is a ranked tensor of numbers."""
        return _parts(self)[0]

    @property
    def element(self) -> str:
        """Such as `f32`. For anything but a tensor, the whole type."""
        return _parts(self)[1]

    @property
    def is_dynamic(self) -> bool:
        return None in (self.shape or ())

    @property
    def is_inexact(self) -> bool:
        """Whether it is a tensor of real or complex numbers, which can have a derivative."""
        return self.shape is not None and bool(_INEXACT.match(self.element))

    @property
    def is_complex(self) -> bool:
        return self.element.startswith("complex<")

    @property
    def short(self) -> str:
        """`tensor<4x4xf32>` as `4x4xf32`."""
        return self[len("tensor<") : -1] if self.startswith("tensor<") else self

    def batched(self, sizes: Sequence[int]) -> "Type":
        """With these dimensions in front. A scalar becomes a tensor."""
        shape, element, encoding = _parts(self)
        return Type.tensor((*sizes, *(shape or ())), element, encoding) if sizes else self

    def resized(self, change: Callable[[int], int]) -> "Type":
        shape, element, encoding = _parts(self)
        if shape is None:
            return self
        return Type.tensor([size and change(size) for size in shape], element, encoding)
