"""Why an op is active, or why it is not."""

from irlens.analyses import activity_paths
from irlens.api.op import Op
from irlens.checks import blame
from irlens.model.errors import InputError
from irlens.model.finding import Finding, inert
from irlens.model.table import NONE
from irlens.record import sources
from irlens.record.run import Run
from irlens.record.stage import StageRecord

_NEAR = 6
"""Of a long path, so many steps are printed at each end and on each side of the op."""


class Activity:
    def __init__(self, stage: StageRecord, op: int) -> None:
        paths, table = activity_paths.of(stage), stage.table
        if paths is None:
            raise InputError(
                f"Stage {stage.index} ({stage.name}) has no activity, since AD does not get that "
                "module. Take an op of trace.before_ad."
            )
        self.op = Op(stage, op)
        self.active = bool(self.op.active)
        self.argument: str | None = None
        """The differentiated argument at which the path starts."""
        self.path: list[Op] = []
        """The ops on a shortest way from that argument, through this op, to a result."""
        self.reason: str | None = None
        """Why there is no path."""
        self._stage = stage
        if (link := paths.link_through(op)) == NONE:
            self.reason = paths.reason(op).text
            return
        links = paths.path(link)
        values = [paths.links[link].value for link in links]
        place = table.argument_places.get(values[0])
        self.argument = (place and place.label) or stage.value_names[values[0]]
        self.path = [Op(stage, table.values[v].op) for v in values if table.values[v].block == NONE]
        self._result = paths.results[links[-1]]

    def __str__(self) -> str:
        if self.reason:
            return inert(f"active, {self.reason}" if self.active else f"inactive: {self.reason}")
        centres = (0, self.path.index(self.op), len(self.path) - 1)
        rows, skipped = [("", f"argument {self.argument}", "")], 0
        for number, op in enumerate(self.path):
            if all(abs(number - centre) >= _NEAR for centre in centres):
                skipped += 1
                continue
            if skipped:
                rows.append(("", f"… {skipped} more", ""))
            rows.append((">" if op == self.op else "", *self._describe(op._index)))
            skipped = 0
        rows.append(("", f"result {self._result}", ""))
        width = max(len(what) for _, what, _ in rows)
        lines = (f"{sign:1} {what:{width}}  {where}".rstrip() for sign, what, where in rows)
        return inert("\n".join([f"active, through {self.argument}", *lines]))

    __repr__ = __str__

    def _describe(self, index: int) -> tuple[str, str]:
        op, source = self._stage.table.ops[index], sources.source(self._stage, index)
        name = self._stage.value_names[op.results[0]].partition("#")[0]
        return f"{name} {op.name}".strip(), source.label if source else ""


def explain(run: Run, about: Op | Finding | None) -> Activity:
    if isinstance(about, Op):
        return Activity(about._stage, about._index)
    if not isinstance(about, Finding):
        raise InputError("activity takes an op of trace.before_ad, or a finding about one.")
    if about.stage not in range(len(run.stages)) or about.stage is None or about.line is None:
        raise InputError(f"This {about.kind} finding is about no op of this trace.")
    return Activity(run.stages[about.stage], blame.op_of(run.stages[about.stage], about))
