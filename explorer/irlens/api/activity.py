"""Why an op is active, or why it is not."""

from irlens.analyses import activity_paths
from irlens.api.op import Op
from irlens.api.shown import Shown
from irlens.checks import blame
from irlens.model.document import Columns, Document
from irlens.model.errors import InputError
from irlens.model.finding import Finding
from irlens.model.table import NONE
from irlens.record import sources
from irlens.record.run import Run
from irlens.record.stage import StageRecord

_NEAR = 6
"""Of a long path, so many steps are printed at each end and on each side of the op."""


class Activity(Shown):
    """Why an op is active, or why it is not.

    `enzyme.ignore_derivatives` cuts a path. JAX's `stop_gradient` does not: lowering drops it.
    """

    def __init__(self, stage: StageRecord, op: int) -> None:
        paths, table = activity_paths.of(stage), stage.table
        if paths is None:
            raise InputError(
                f"Stage {stage.index} ({stage.name}) has no activity, since AD does not get that "
                "module. Take an op of trace.before_ad."
            )
        self.op = Op(stage, op)
        """The op in question."""
        self.active = bool(self.op.active)
        """Enzyme's verdict on it."""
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

    def document(self) -> Document:
        if self.reason:
            return Document(f"active, {self.reason}" if self.active else f"inactive: {self.reason}")
        centres = (0, self.path.index(self.op), len(self.path) - 1)
        rows, skipped = [("", f"argument {self.argument}", "")], 0
        for number, op in enumerate(self.path):
            if all(abs(number - centre) >= _NEAR for centre in centres):
                skipped += 1
                continue
            if skipped:
                rows.append(("", f"… {skipped} more", ""))
            rows.append((">" if op == self.op else "", *self._describe(op.index)))
            skipped = 0
        rows.append(("", f"result {self._result}", ""))
        return Document(f"active, through {self.argument}", [Columns((), rows)])

    def _describe(self, index: int) -> tuple[str, str]:
        op, source = self._stage.table.ops[index], sources.source(self._stage, index)
        name = self._stage.value_names[op.results[0]].partition("#")[0]
        return f"{name} {op.name}".strip(), source.label if source else ""


def explain(run: Run, about: Op | Finding | None) -> Activity:
    if isinstance(about, Op):
        return Activity(about.record, about.index)
    if not isinstance(about, Finding):
        raise InputError("activity takes an op of trace.before_ad, or a finding about one.")
    if about.stage not in range(len(run.stages)) or about.stage is None or about.line is None:
        raise InputError(f"This {about.kind} finding is about no op of this trace.")
    return Activity(run.stages[about.stage], blame.op_of(run.stages[about.stage], about))
