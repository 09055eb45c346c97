"""The tape, for the explorer's tab."""

from irlens.api.tape import Tape
from irlens.model.sizes import size
from irlens.session import answers
from irlens.session.stages import id_of


def rows(tape: Tape) -> answers.Tape:
    stage = tape.record
    return answers.Tape(
        stage=id_of(stage) if stage else None,
        headline=tape.headline,
        note=tape.note if tape else "",
        total=size(tape.bytes),
        rows=[
            answers.Kept(
                op=row.op.index,
                bytes=row.bytes,
                loops=[(loop.op.index, loop.words()) for loop in row.loops],
                refilled=row.refilled,
                cells=row.cells()[:4],
            )
            for row in tape
        ],
    )


def temporaries(tape: Tape) -> answers.Temporaries:
    figures = [
        answers.Figure(name=name, bytes=count, text=why_not or size(count))
        for name, (count, why_not) in tape.figures().items()
    ]
    return answers.Temporaries(figures=figures)
