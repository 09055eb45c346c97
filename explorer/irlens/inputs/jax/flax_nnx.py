"""Flax nnx models as plain pytrees. Flax is used only if the user has imported it."""

import sys
from collections.abc import Callable, Sequence
from typing import Any

import jax


def _nnx() -> Any:
    return sys.modules.get("flax.nnx")


def is_model(node: object) -> bool:
    """A module, or another of nnx's objects with state, such as `nnx.Rngs`."""
    return isinstance(node, getattr(_nnx(), "Pytree", ()))


def models_in(tree: Any) -> list[Any]:
    return list(filter(is_model, jax.tree.leaves(tree, is_leaf=is_model)))


def variables(tree: Any) -> set[int]:
    """The identity of each variable in the models of a pytree."""
    nodes = (node for model in models_in(tree) for _, node in _nnx().iter_graph(model))
    return {id(node) for node in nodes if _is_variable(node)}


def watch(tree: Any) -> Callable[[], Any]:
    """Gives, later, the state that has changed since in the models of a pytree, for `update`."""
    if not (models := models_in(tree)):
        return lambda: None
    before = {id(leaf): leaf for leaf in jax.tree.leaves(_nnx().state(models))}

    def is_new(_: object, held: Any) -> bool:
        return any(id(leaf) not in before for leaf in jax.tree.leaves(held))

    return lambda: _nnx().state(models, is_new)


def update(tree: Any, changes: Any) -> None:
    for number, model in enumerate(models_in(tree) if changes else ()):
        if number in changes:
            _nnx().update(model, changes[number])


def split(models: Sequence[Any]) -> tuple[Any, list[Any]]:
    """All of the models but their state, and the state of each. A shared variable is there once."""
    graph, state = _nnx().split(list(models))
    return graph, [state.get(number, _nnx().State({})) for number in range(len(models))]


def merge(graph: Any, states: Sequence[Any]) -> list[Any]:
    """New models, so that a function which updates them leaves the user's own alone."""
    state = _nnx().State({number: own for number, own in enumerate(states) if own})
    return list(_nnx().merge(graph, state))


def describe(state: Any) -> list[tuple[str, bool]]:
    """For each leaf, its path as Python spells it, and whether it is in an `nnx.Param`."""
    described = []
    for path, held in jax.tree.leaves_with_path(state, is_leaf=_is_variable):
        keys = (getattr(step, "key", step) for step in path)
        name = "".join(f".{key}" if str(key).isidentifier() else f"[{key!r}]" for key in keys)
        is_parameter = isinstance(held, _nnx().Param)
        for inner, _ in jax.tree.leaves_with_path(held):
            described.append((name + jax.tree_util.keystr(inner[1:]), is_parameter))
    return described


def parameters(state: Any) -> Any:
    """What `nnx.grad` keeps of a state."""
    return _nnx().filter_state(state, _nnx().Param)


def _is_variable(node: object) -> bool:
    return isinstance(node, _nnx().Variable)
