"""Decode `mhlo.sharding` and Shardy's annotations: which device holds which tile of a value."""

import math
import re
from collections.abc import Iterator, Mapping
from functools import cache
from typing import NamedTuple

import numpy as np

from irlens.engine import runtimes
from irlens.ir import attributes, symbols, syntax, tensors
from irlens.model.table import NONE, Op, Table
from irlens.record.stage import StageRecord

MOST_DEVICES = 1 << 16


_HLO = re.compile(
    r"\{\s*devices=\[(?P<tiles>[\d,\s]+)\]\s*"
    r"(?:<=\[(?P<iota>[\d,\s]+)\](?:T\((?P<order>[\d,\s]+)\))?|(?P<ids>[\d,\s]*\d))"
    r"\s*(?:(?P<one>last_tile_dim_replicate)|last_tile_dims=\{(?P<kinds>[a-z,\s]+)\})?\s*\}"
)
_HLO_WHOLE = re.compile(r"\{\s*(replicated|manual|unknown|unreduced|maximal device=(-?\d+))\s*\}")
_HLO_EXTRAS = re.compile(r"\s*(?:metadata=\{(?:[^{}]|\{[^{}]*\})*\}|shard_(?:as|like) \d+)")
_AXIS = re.compile(rf"({syntax.STRING})(?::\((\d+)\)(\d+))?")
_MESH_AXIS = re.compile(rf"({syntax.STRING})\s*=\s*(\d+)")


class Sharding(NamedTuple):
    tiles: tuple[int, ...]
    """Into how many pieces each dimension is cut."""
    devices: tuple[tuple[int, ...], ...]
    """For each tile, in row-major order, the devices that hold it. Empty if that is all of them."""
    text: str
    """In short, such as `[x, -]` or `4x2 tiles`."""


class _Mesh(NamedTuple):
    axes: dict[str, int]
    ids: list[int]


def _numbers(text: str | None) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", text or "")]


def _grouped(ids: tensors.Array, tiles: list[int], text: str) -> Sharding:
    groups = ids.reshape(math.prod(tiles), -1).tolist()
    return Sharding(tuple(tiles), tuple(tuple(sorted(group)) for group in groups), text)


def from_hlo(text: str, rank: int | None) -> Sharding:
    """From one that XLA has parsed. Raises ValueError for one that it would not compile."""
    text = _HLO_EXTRAS.sub("", text.strip())
    if whole := _HLO_WHOLE.fullmatch(text):
        alone = ((int(whole[2]),),) if whole[2] else ()
        return Sharding((1,) * (rank or 0), alone, f"on device {whole[2]}" if alone else whole[1])
    if not (found := _HLO.fullmatch(text)):
        return Sharding((1,) * (rank or 0), (), text)  # it can be quoted, but not drawn
    sizes, shape = _numbers(found["tiles"]), _numbers(found["iota"])
    ids = np.array(_numbers(found["ids"]))
    count = math.prod(shape) if shape else len(ids)
    if math.prod(sizes) != count or not 0 < count <= MOST_DEVICES:
        raise ValueError(f"it has {math.prod(sizes)} tiles for {count} devices")
    if shape:
        order = _numbers(found["order"]) or list(range(len(shape)))
        if sorted(order) != list(range(len(shape))):
            raise ValueError(f"T({found['order']}) is not a permutation of {len(shape)} dimensions")
        ids = np.arange(count).reshape(shape).transpose(order)
    elif len(set(ids.tolist())) < count:
        raise ValueError("it names a device twice")
    tiles = sizes[: len(sizes) - (1 if found["one"] else len(syntax.split(found["kinds"] or "")))]
    if rank is not None and len(tiles) != rank:
        raise ValueError(f"it cuts {len(tiles)} dimension(s) of a value that has {rank}")
    return _grouped(ids, tiles, "x".join(map(str, tiles)) + " tiles")


def _mesh(text: str) -> _Mesh:
    axes = {syntax.unquote(name): int(size) for name, size in _MESH_AXIS.findall(text)}
    return _Mesh(axes, _numbers(text.partition("device_ids")[2]))


def meshes(table: Table) -> dict[int, dict[str, _Mesh]]:
    """By the module that defines them, since modules side by side may use one name."""
    found: dict[int, dict[str, _Mesh]] = {}
    for op in (op for op in table.ops if op.name == "sdy.mesh"):
        mesh = _mesh(attributes.get(op, "mesh") or "")
        found.setdefault(op.parent, {})[symbols.symbol(op) or ""] = mesh
    return found


def from_sdy(text: str, known: Mapping[str, _Mesh]) -> Sharding:
    """From `<@mesh, [{"x"}, {}]>`, which MLIR has verified."""
    name, dimensions, *more = syntax.split(text[text.index("<") + 1 : -1])
    mesh = known.get(syntax.unquote(name)) if name.startswith("@") else _mesh(name)
    if mesh is None or math.prod(mesh.axes.values()) > MOST_DEVICES:
        raise ValueError(f"there is no mesh {name} that can be drawn")
    used = [_AXIS.findall(dimension) for dimension in syntax.split(dimensions[1:-1])]
    count = math.prod(mesh.axes.values())
    if not mesh.axes:
        where = f"on device {mesh.ids[0]}" if mesh.ids else "replicated"
        return Sharding((1,) * len(used), (tuple(mesh.ids),) if mesh.ids else (), where)

    # Each device's place along each axis gives its tile, as the digits of a number do.
    digits = np.unravel_index(np.arange(count), list(mesh.axes.values()))
    places = dict(zip(mesh.axes, digits, strict=True))
    tile, tiles = np.zeros(count, int), []
    for axes in used:
        tiles.append(1)
        for quoted, before, part in axes:
            whole = mesh.axes[axis := syntax.unquote(quoted)]
            size = int(part or whole)
            tile = tile * size + places[axis] // (whole // (int(before or 1) * size)) % size
            tiles[-1] *= size
    names = [
        "·".join(syntax.unquote(a) + (f":{part}" if part else "") for a, _, part in axes) or "-"
        for axes in used
    ]
    words = f"[{', '.join(names)}]" if any(used) else "replicated"
    if any(item.startswith("unreduced") for item in more):
        words += ", unreduced"
    ids = np.array(mesh.ids or range(count))
    return _grouped(ids[np.argsort(tile, kind="stable")], tiles, words)


def annotations(table: Table) -> Iterator[tuple[int, tuple[int, ...], str]]:
    """Each annotation with its op and its values, of which a function's result has none."""
    for index, op in enumerate(table.ops):
        if "sharding" not in op.properties and "sharding" not in op.attributes:
            continue
        entries = attributes.all_of(op)
        arguments = symbols.arguments(table, index) if index in table.blocks_of else ()
        for key, values in (("arg_attrs", arguments), ("res_attrs", ())):
            for position, item in enumerate(entries[key].items if key in entries else ()):
                own = item.entries
                if text := own.get("sdy.sharding") or own.get("mhlo.sharding"):
                    yield index, tuple(values[position : position + 1]), text
        yield from ((index, *annotation) for annotation in _of_results(op, entries))


def _of_results(op: Op, entries: Mapping[str, str]) -> list[tuple[tuple[int, ...], str]]:
    keys = ("sdy.sharding", "out_shardings", "out_sharding", "sharding")
    text = next((entries[k] for k in keys if "#sdy.sharding" in entries.get(k, "")), "")
    if text.startswith("#sdy.sharding_per_value<["):
        each = syntax.split(text[text.index("[") + 1 : -2])
        return [(op.results[n : n + 1], one) for n, one in enumerate(each)]
    text = text or entries.get("mhlo.sharding", "")
    return [(op.results, text)] if text else []


def _decode(stage: StageRecord) -> tuple[dict[int, Sharding], dict[int, str]]:
    table = stage.table
    known = meshes(table)
    found: dict[int, Sharding] = {}
    faults: dict[int, str] = {}

    @cache
    def decoded(text: str, types: tuple[str, ...], home: int) -> list[Sharding]:
        if text.startswith('"'):
            return _of_values(runtimes.parse_sharding(syntax.unquote(text)), types)
        return [from_sdy(text, known.get(home, {}))]

    for op, values, text in annotations(table):
        if text.startswith('"\\') or text in ('""', '"{}"'):
            continue  # an old build's serialised protocol buffer, or none
        home = next((holder for holder in table.ancestors(op) if holder in known), NONE)
        types = tuple(table.values[value].type for value in values)
        try:
            found.update(zip(values, decoded(text, types, home), strict=False))
        except (ValueError, KeyError, ZeroDivisionError) as error:
            faults.setdefault(op, str(error))
    return found, faults


def _of_values(leaves: list[str] | str, types: tuple[str, ...]) -> list[Sharding]:
    """Share out a tuple sharding among values, which may be tuples themselves."""
    if isinstance(leaves, str):
        raise ValueError(leaves)
    ranks = [_leaf_ranks(type_) for type_ in types]
    count = sum(map(len, ranks))
    if len(leaves) == 1 and count:
        leaves = leaves * count
    if len(leaves) < count:
        raise ValueError(f"it has {len(leaves)} shardings for {count} values")
    if len(leaves) > count:  # XLA's op may give more than MLIR's, such as a token
        for leaf in leaves:
            from_hlo(leaf, None)
        return []
    rest, shardings = iter(leaves), []
    for type_, own in zip(types, ranks, strict=True):
        parts = [from_hlo(next(rest), rank) for rank in own]
        if type_.startswith("tuple<"):
            shardings.append(Sharding((), (), f"({', '.join(part.text for part in parts)})"))
        else:
            shardings += parts
    return shardings


def _leaf_ranks(type_: str) -> list[int | None]:
    if type_.startswith("tuple<"):
        return [rank for inner in syntax.split(type_[6:-1]) for rank in _leaf_ranks(inner)]
    tensor = tensors.parse(type_)
    return [len(tensor.shape) if tensor else None]


def of_stage(stage: StageRecord) -> tuple[dict[int, Sharding], dict[int, str]]:
    """The sharding of each value that has one, and for each op with a malformed one, why."""
    return stage.remember(_decode)
