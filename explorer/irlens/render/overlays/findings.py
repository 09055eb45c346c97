"""The ops that an error or a warning is about."""

from irlens.checks import blame
from irlens.model.finding import errors_first
from irlens.render.overlays.overlay import Mark, MarkedStage, Overlay

_MARKS = {"error": Mark("error", "✕", "red"), "warning": Mark("warning", "!", "amber")}


def _marks(subject: MarkedStage) -> dict[int, Mark]:
    marks: dict[int, Mark] = {}
    for finding in errors_first(subject.findings):
        if finding.severity in _MARKS and (op := blame.op_of(subject.stage, finding)) > 0:
            marks.setdefault(op, _MARKS[finding.severity])
    return marks


OVERLAY = Overlay("findings", "Errors and warnings", _marks, depends_on="findings", paints="both")
