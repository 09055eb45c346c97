"""Whose code a frame of a Python or Julia stack is in, judged by its file's name."""

import re
from collections.abc import Iterable
from enum import IntEnum
from functools import lru_cache
from itertools import takewhile
from pathlib import Path

from irlens.model.table import INPUT_FILE, Frame


class Owner(IntEnum):
    """The lower, the more use a line is to the user."""

    USER = 0
    PROBABLY_USER = 1
    """A Julia file with no folder. Julia gives a user's own files their whole path, as a rule."""
    PACKAGE = 2
    INPUT = 3
    """The file that holds the IR itself."""
    HOST = 4
    """Julia's Base, Reactant and Enzyme, through which every op passes."""


_IRLENS = str(Path(__file__).parents[1]).replace("\\", "/") + "/"
_CALLED_BY_THE_USER = f"{_IRLENS}inputs/jax/checkpointed.py"
_MODELS_OF_OUR_OWN = "/suite.py"
"""The benchmark's models are in irlens, and stand in the place of a user's code."""
_PACKAGE = re.compile(
    r"/(?:(?:site|dist)-packages|lib/python3\.\d+|\.julia/packages|packages/\w+/\w{5})/|^<frozen "
)
_NO_LIBRARY = re.compile(r"-packages/jax(?:lib)?/|/lib/python3\.\d+/(?!\w+-packages/)|^<frozen ")
_JULIA_HOST = re.compile(
    r"/share/julia/|/stdlib/v\d|/julia[\w.+-]*/base/"
    r"|(?:^|/)(?:Reactant|ReactantCore|Enzyme|EnzymeCore)(?:\.jl)?/(?:\w{5}/)?(?:src|ext|lib)/"
)
_BASE_FOLDERS = ("strings", "compiler", "special", "docs", "ryu")
_BASE_FILES = """
    Base Base_compiler abstractarray abstractarraymath abstractdict abstractset accumulate anyall
    array arraymath bitarray bitset bool boot broadcast cartesian client combinatorics complex
    deepcopy dict error essentials fastmath float floatfuncs generator genericmemory iddict idset
    indices int intfuncs irrationals iterators loading lock logging math multidimensional namedtuple
    ntuple number operators ordering pair permuteddimsarray promotion range rational reduce
    reducedim reflection refvalue reinterpretarray reshapedarray rounding scopedvalues set simdloop
    slicearray sort subarray task timing tuple twiceprecision views
"""
"""Julia names the files of Base relative to its own folder."""


@lru_cache(maxsize=4096)
def owner(file: str) -> Owner:
    path = file.replace("\\", "/")
    if file in (INPUT_FILE, "<stdin>"):
        return Owner.INPUT
    if path.endswith(".jl") and (_JULIA_HOST.search(path) or _is_in_base(path)):
        return Owner.HOST
    if path in ("none", "<missing>", "<unknown>"):
        return Owner.HOST
    if _PACKAGE.search(path) or is_irlens(path):
        return Owner.PACKAGE
    return Owner.PROBABLY_USER if re.fullmatch(r"(?:\./)?\w+\.jl", path) else Owner.USER


def _is_in_base(path: str) -> bool:
    folder, _, name = path.removeprefix("./").removesuffix(".jl").rpartition("/")
    return folder in _BASE_FOLDERS if folder else name in _BASE_FILES.split()


def is_irlens(file: str) -> bool:
    return file.startswith(_IRLENS) and not file.endswith(_MODELS_OF_OUR_OWN)


def of_the_program(stack: Iterable[Frame]) -> tuple[Frame, ...]:
    """Without irlens and what called it. `irlens.checkpointed` is called by the program itself."""
    others = (frame for frame in stack if frame.file != _CALLED_BY_THE_USER)
    return tuple(takewhile(lambda frame: not is_irlens(frame.file), others))


def is_library(file: str) -> bool:
    return owner(file) in (Owner.PACKAGE, Owner.HOST)


def user_frame(frames: Iterable[Frame]) -> Frame | None:
    """The innermost frame in the user's own code, of a stack that is given innermost first."""
    own = (frame for frame in frames if owner(frame.file) <= Owner.PROBABLY_USER)
    return min(own, key=lambda frame: owner(frame.file), default=None)


def library_frame(stack: Iterable[Frame]) -> Frame | None:
    """The innermost frame of a library that the user's code called. JAX itself is no such one."""
    found = None
    for frame in stack:
        if owner(frame.file) <= Owner.PROBABLY_USER:
            return found
        if owner(frame.file) == Owner.PACKAGE and not _NO_LIBRARY.search(frame.file):
            found = found or (None if is_irlens(frame.file) else frame)
    return None


def in_its_package(file: str) -> str:
    """Such as `flax/linen/linear.py`, without the folders that differ from machine to machine."""
    path = file.replace("\\", "/")
    return re.sub(r".*/(?:site-|dist-)?packages/", "", path)
