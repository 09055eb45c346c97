"""Which leaves of a function's arguments or results are those of the module, and their names."""

import sys
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import jax

from irlens.inputs.jax import flax_nnx


class Stranger(NamedTuple):
    """A leaf that is no array, number or function, outside any model."""

    name: str
    position: int
    value: Any


class _Leaf(NamedTuple):
    path: str
    value: Any
    in_model: bool = False
    is_state: bool = False
    """Whether an nnx model holds it as something other than a parameter."""
    is_fixed: bool = False

    @property
    def is_dynamic(self) -> bool:
        """Arrays and numbers are. In an equinox module only arrays are, as is its rule."""
        is_data = is_array(self.value) or (is_number(self.value) and not self.in_model)
        return is_data and not self.is_fixed


@dataclass(frozen=True)
class _Tree:
    """One argument without its arrays."""

    outer: Any
    """The structure around its nnx models."""
    models: list[int]
    """Where those are among the leaves of `outer`."""
    graph: Any
    inner: Any
    """The structure of the list of those leaves, with each model's state in its place."""
    fixed: Mapping[int, Any]
    """The static leaves of `inner`."""

    def _nodes(self, arrays: Iterator[Any], fixed: Mapping[int, Any]) -> list[Any]:
        slots = range(self.inner.num_leaves)
        leaves = [fixed.get(slot) if slot in self.fixed else next(arrays) for slot in slots]
        return list(jax.tree.unflatten(self.inner, leaves))

    def rebuild(self, arrays: Iterator[Any]) -> Any:
        nodes = self._nodes(arrays, self.fixed)
        if self.models:
            merged = flax_nnx.merge(self.graph, [nodes[at] for at in self.models])
            for at, model in zip(self.models, merged, strict=True):
                nodes[at] = model
        return jax.tree.unflatten(self.outer, nodes)

    def is_plainly_like(self, other: "_Tree") -> bool:
        """Whether both are arrays in the same lists, tuples and dictionaries, and nothing else."""
        if self.fixed or self.models:
            return False
        is_plain = _is_built_in(self.outer) and _is_built_in(self.inner)
        return is_plain and (self.outer, self.inner) == (other.outer, other.inner)

    def derivative(self, arrays: Iterator[Any]) -> Any:
        nodes = self._nodes(arrays, {})
        for at in self.models:
            nodes[at] = flax_nnx.parameters(nodes[at])
        return jax.tree.unflatten(self.outer, nodes)


@dataclass(frozen=True)
class Leaves:
    arrays: list[Any]
    names: list[str]
    """For each array, its path, such as `args[0]['w']`."""
    positions: list[int]
    """For each array, the argument that it is in."""
    state: set[int]
    """The arrays that an nnx model holds as something other than a parameter."""
    strangers: list[Stranger]
    trees: list[_Tree]

    @property
    def arity(self) -> int:
        return len(self.trees)

    def is_plainly_like(self, other: "Leaves") -> bool:
        pairs = zip(self.trees, other.trees, strict=True)
        return all(a.is_plainly_like(b) for a, b in pairs)

    def rebuild(self, arrays: Sequence[Any]) -> tuple[Any, ...]:
        """The arguments again, with other arrays and the same static leaves."""
        remaining = iter(arrays)
        return tuple(tree.rebuild(remaining) for tree in self.trees)

    def derivative(self, position: int, derivatives: Mapping[int, Any]) -> Any:
        """One argument's gradient, from those of its arrays. A leaf that has none is None."""
        own = (leaf for leaf, at in enumerate(self.positions) if at == position)
        return self.trees[position].derivative(map(derivatives.get, own))


def flatten(
    args: Sequence[Any],
    names: Sequence[str] = (),
    static: Collection[int] = (),
    is_fixed: Callable[[int, Any], bool] = lambda position, leaf: False,
) -> Leaves:
    """An argument at a position in `static` gives no array, nor does a leaf that `is_fixed`."""
    found = Leaves([], [], [], set(), [], [])
    for position, argument in enumerate(args):
        if position in static:
            tree, leaves = _whole(argument)
        else:
            tree, leaves = _taken_apart(argument, partial(is_fixed, position))
        found.trees.append(tree)
        for leaf in leaves:
            name = name_of(position, names) + leaf.path
            if leaf.is_dynamic:
                found.state.update([len(found.arrays)] if leaf.is_state else [])
                found.arrays.append(leaf.value)
                found.names.append(name)
                found.positions.append(position)
            elif not leaf.in_model and not callable(leaf.value):
                found.strangers.append(Stranger(name, position, leaf.value))
    return found


def name_of(position: int, names: Sequence[str]) -> str:
    return names[position] if position < len(names) else f"args[{position}]"


def is_array(leaf: object) -> bool:
    return hasattr(leaf, "shape") and hasattr(leaf, "dtype") and not isinstance(leaf, type)


def is_number(leaf: object) -> bool:
    return isinstance(leaf, int | float | complex)


def _is_built_in(structure: Any) -> bool:
    kind, _ = structure.node_data() or (list, None)
    return kind in (list, tuple, dict, type(None)) and all(map(_is_built_in, structure.children()))


def _whole(argument: Any) -> tuple[_Tree, list[_Leaf]]:
    return _Tree(jax.tree.structure(0), [], None, jax.tree.structure([0]), {0: argument}), []


def _taken_apart(argument: Any, is_fixed: Callable[[Any], bool]) -> tuple[_Tree, list[_Leaf]]:
    def is_model(node: object) -> bool:
        return flax_nnx.is_model(node) or _is_equinox(node)

    with_paths, outer = jax.tree.flatten_with_path(argument, is_leaf=is_model)
    nodes = [node for _, node in with_paths]
    models = [at for at, node in enumerate(nodes) if flax_nnx.is_model(node)]
    graph, states = flax_nnx.split([nodes[at] for at in models]) if models else (None, [])
    for at, state in zip(models, states, strict=True):
        nodes[at] = state
    leaves = []
    for at, (path, _) in enumerate(with_paths):
        leaves += _leaves_of(jax.tree_util.keystr(path), nodes[at], at in models)
    leaves = [leaf._replace(is_fixed=not leaf.in_model and is_fixed(leaf.value)) for leaf in leaves]
    fixed = {slot: leaf.value for slot, leaf in enumerate(leaves) if not leaf.is_dynamic}
    return _Tree(outer, models, graph, jax.tree.structure(nodes), fixed), leaves


def _leaves_of(path: str, node: Any, is_nnx: bool) -> list[_Leaf]:
    if is_nnx:
        pairs = zip(flax_nnx.describe(node), jax.tree.leaves(node), strict=True)
        return [
            _Leaf(path + inner, value, not is_number(value), not is_parameter)
            for (inner, is_parameter), value in pairs
        ]
    return [
        _Leaf(path + jax.tree_util.keystr(inner), value, _is_equinox(node))
        for inner, value in jax.tree.leaves_with_path(node)
    ]


def _is_equinox(node: object) -> bool:
    equinox = sys.modules.get("equinox")
    return equinox is not None and isinstance(node, equinox.Module)
