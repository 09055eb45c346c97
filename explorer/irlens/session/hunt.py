"""What the table of a hunt shows."""

from typing import TypedDict

from irlens.api.hunt import Hunt
from irlens.session import tasks
from irlens.session.answers import Task


class HuntRow(TypedDict):
    name: str
    guilty: str  # the pattern, or else the pass
    kind: str
    op: str
    releases: str
    summary: str


class HuntTable(TypedDict):
    rows: list[HuntRow]
    headline: str
    remarks: list[str]
    task: Task


def table(hunt: Hunt) -> HuntTable:
    rows = [
        HuntRow(
            name=fault.name,
            guilty=fault.guilty,
            kind=fault.kind,
            op=fault.op or "",
            releases=", ".join(fault.releases),
            summary=fault.summary,
        )
        for fault in hunt.so_far
    ]
    task = tasks.describe("hunt", hunt.job)
    return HuntTable(rows=rows, headline=hunt.headline, remarks=hunt.remarks, task=task)
