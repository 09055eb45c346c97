"""Questions about two traces: A is the other one, and B the one on show."""

from irlens.api.comparing import Compared
from irlens.session.workbench import answers, probes
from irlens.surveys.experiment.alignment import AlignedStep


def compared(both: Compared) -> answers.Compared:
    rows = both.rows
    parting = next((at for at, row in enumerate(rows) if row.differs), None)
    return {"rows": list(map(_aligned, rows)), "parting": parting, "summary": both.summary}


def compared_row(both: Compared, row: int) -> answers.SideBySide:
    return probes.side_by_side(both.rows[row].a, both.rows[row].b)


def compared_values(both: Compared) -> answers.ValuesParting:
    pair = both.parting_in_values()
    if pair is None:
        return {"row": None, "words": "Their last stages agree on every input that was tried."}
    return {"row": both.pairs.index(pair), "words": repr(pair)}


def _aligned(row: AlignedStep) -> answers.Aligned:
    sides = list(zip(row.steps, (row.a, row.b), row.failed, strict=True))
    return answers.Aligned(
        sides=[(step, stage.index, stage.op_count, failed) for step, stage, failed in sides],
        differs=row.differs,
        isIdle=row.is_idle,
    )
