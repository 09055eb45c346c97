"""The answer about activity: all the paths of a stage at once, so that a page can hold them."""

from irlens.analyses import activity, activity_paths
from irlens.model.table import NONE
from irlens.record.stage import StageRecord
from irlens.session.answers import Activity, pooled


def answer(stage: StageRecord) -> dict[str, Activity | None]:
    found, paths = activity.of(stage), activity_paths.of(stage)
    if found is None or paths is None:
        return {"paths": None}
    ops = range(len(stage.table.ops))
    through = list(map(paths.link_through, ops))
    described = Activity(
        active=pooled(op in found.ops for op in ops),
        reasons=pooled(paths.reason(op) if through[op] == NONE else None for op in ops),
        links=paths.links,
        linkOf=paths.link_of,
        results=paths.results,
        idle=paths.idle_arguments(),
    )
    return {"paths": described}
