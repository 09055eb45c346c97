"""A profile as an optional key of a saved trace."""

from typing import Any, TypeVar, get_args

from irlens.analyses.profile.results import (
    Against,
    Buffer,
    Cost,
    LineAgainst,
    Memory,
    Profiled,
    Site,
    Step,
    Use,
    Verdict,
)
from irlens.record import archive
from irlens.record.archive import Json
from irlens.record.sources import Source

Plain = TypeVar("Plain")


def describe(profiled: Profiled) -> Json:
    """Sites and sources are listed once, and then go by their numbers."""
    pools: dict[type, dict[Any, int]] = {Site: {}, Source: {}}

    def fields(record: Any) -> Json:
        return {name: plain(value) for name, value in record._asdict().items()}

    def plain(value: Any) -> Any:
        if (pool := pools.get(type(value))) is not None:
            return pool.setdefault(value, len(pool))
        if hasattr(value, "_asdict"):
            return fields(value)
        return list(map(plain, value)) if isinstance(value, list | tuple) else value

    described = fields(profiled)
    sites = list(map(fields, pools[Site]))
    return {**described, "sites": sites, "sources": list(map(fields, pools[Source]))}


def restored(saved: Json, op_count: int | None) -> Profiled:
    """Raises ValueError or LookupError if it is damaged. `op_count` is that of its stage."""
    sources = [
        Source(
            archive.text(s["file"]),
            int(s["line"]),
            archive.text(s["label"]),
            archive.text(s["code"]),
        )
        for s in saved["sources"]
    ]

    def site_from(fields: Json) -> Site:
        op, source, phase = int(fields["op"]), fields["source"], fields["phase"]
        if op < 0 or (op_count is not None and op > op_count):
            raise ValueError("its profile names an op that the stage lacks")
        line = None if source is None else sources[source]
        return Site(op, archive.text(fields["name"]), line, phase and archive.text(phase))

    sites = list(map(site_from, saved["sites"]))

    def site(number: int | None) -> Site | None:
        return None if number is None else sites[number]

    def cost(fields: Json) -> Cost:
        first, *others = (sites[number] for number in fields["sites"])
        added, seconds = archive.text(fields["added"]), _seconds(fields["seconds"])
        return Cost((first, *others), added, seconds, int(fields["bytes"]))

    def buffer(fields: Json) -> Buffer:
        use = _among(fields["use"], get_args(Use))
        shape, name = archive.text(fields["shape"]), archive.text(fields["name"])
        return Buffer(int(fields["bytes"]), shape, use, site(fields["site"]), name)

    def line(fields: Json) -> LineAgainst:
        return LineAgainst(
            sources[fields["source"]],
            float(fields["seconds"]),
            float(fields["other_seconds"]),
            float(fields["low"]),
            float(fields["high"]),
            _among(fields["verdict"], get_args(Verdict)),
            tuple(sources[number] for number in fields["fused_with"]),
            site(fields["site"]),
        )

    def against(fields: Json) -> Against:
        return Against(
            archive.text(fields["name"]),
            float(fields["seconds"]),
            int(fields["bytes"]),
            float(fields["ratio"]),
            _among(fields["verdict"], get_args(Verdict)),
            list(map(line, fields["lines"])),
        )

    held = saved["memory"]
    course = [Step(int(step["bytes"]), sites[step["site"]]) for step in held["course"]]
    return Profiled(
        archive.text(saved["backend"]),
        list(map(cost, saved["costs"])),
        Memory(int(held["bytes"]), int(held["room"]), list(map(buffer, held["peak"])), course),
        _seconds(saved["seconds"]),
        list(map(archive.text, saved["notes"])),
        against(saved["against"]) if saved["against"] else None,
    )


def _seconds(value: Any) -> float | None:
    return None if value is None else float(value)


def _among(value: object, known: tuple[Plain, ...]) -> Plain:
    return known[known.index(value)]
