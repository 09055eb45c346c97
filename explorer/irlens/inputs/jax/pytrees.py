"""Which leaves of a function's arguments become arguments of the module."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import jax

from irlens.model.errors import InputError

_BIND = "bind static arguments with functools.partial."


@dataclass(frozen=True)
class Leaves:
    arrays: list[Any]
    names: list[str]
    """For each array, its path, such as `args[0]['w']`."""
    positions: list[int]
    """For each array, the argument that it is in."""
    _all: list[Any]
    _slots: list[int]
    _tree: Any

    def rebuild(self, arrays: Sequence[Any]) -> Any:
        """The arguments again, with other arrays and the same static leaves."""
        leaves = list(self._all)
        for slot, array in zip(self._slots, arrays, strict=True):
            leaves[slot] = array
        return jax.tree.unflatten(self._tree, leaves)


def flatten(args: tuple[Any, ...], names: Sequence[str] = ()) -> Leaves:
    """Arrays and numbers are arguments. In an equinox module only arrays are, as is its rule."""
    equinox = sys.modules.get("equinox")

    def is_module(node: object) -> bool:
        return equinox is not None and isinstance(node, equinox.Module)

    nodes = jax.tree.leaves(args, is_leaf=is_module)
    in_module = [is_module(node) for node in nodes for _ in jax.tree.leaves(node)]
    paths, tree = jax.tree.flatten_with_path(args)
    slots, labels, positions = [], [], []
    for slot, ((path, leaf), filtered) in enumerate(zip(paths, in_module, strict=True)):
        position = path[0].idx
        name = names[position] if position < len(names) else f"args[{position}]"
        name += jax.tree_util.keystr(path[1:])
        if _is_array(leaf) or (isinstance(leaf, int | float | complex) and not filtered):
            slots.append(slot)
            labels.append(name)
            positions.append(position)
        elif not filtered and not callable(leaf):
            raise InputError(
                f"Argument {name} is a {type(leaf).__name__}, not an array; "
                + (f"for AD write ad={leaf!r}." if leaf in ("reverse", "forward") else _BIND)
            )
    leaves = [leaf for _, leaf in paths]
    return Leaves([leaves[slot] for slot in slots], labels, positions, leaves, slots, tree)


def _is_array(leaf: object) -> bool:
    return hasattr(leaf, "shape") and hasattr(leaf, "dtype")
